"""Reading lists a page at a time, and judging the counts that the source reports."""

import math
from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.asks import PageAsk
from crawler.walking.known import SIDE, UNREPORTED, KnownGraph
from crawler.walking.partial import PartialList
from oracles.protocol import Direction, Traits

_LEAST_CHECKS = 20
_CLOSE, _MOST_OFF = 0.1, 0.1
"""A report is off if it misses the length by more than this share, and reports are not used if
more than this share are. Bluesky's counts run up to 3% high."""
_FAR, _MOST_FAR_OFF = 2, 0.005
"""A few reports that are out by this factor can spoil a sum of them."""
_SHORT_PAGES = 2
"""A list of so few pages is read whole, since its first page and a sampled one cost as much."""
_MOST_EMPTY_PAGES = 100
_NO_NODES = np.zeros(0, np.int32)

Result = TypeVar("Result")
Need = PageAsk | int | list[int]
"""A page, one node's whole lists, or the counts of some nodes."""
Task = Generator[Need, None, Result]
"""Some work that yields what it needs, and goes on when the known graph has it."""


class Trust(NamedTuple):
    """What the lists read whole say of one kind of report."""

    checks: int = 0
    usable: bool = False
    sound: bool = False
    scale: float = 1.0


class Policy(NamedTuple):
    """How a stage reads lists."""

    cap: int
    """The most links that it reads of one node."""
    counts: Trust
    totals: Trust
    samples: bool
    """Whether a long list of known length is sampled. If not, its node is a giant."""


class SampledPage(NamedTuple):
    """A page that was drawn by way of a uniform place in a node's lists."""

    nodes: Array
    place: int
    """The place on the page. It may lie past the end of a page that is shorter than reported."""
    scale: float
    """1 ÷ the chance of drawing this page."""
    first: int
    """The place of its first entry among all the node's links."""


class PagedLists:
    """The known graph's lists, as paged tours read them."""

    def __init__(self, known: KnownGraph, traits: Traits) -> None:
        self.known, self._traits = known, traits
        self.directions = traits.directions
        self._sides = len(self.directions)

    @property
    def page_size(self) -> int | None:
        """A server may give less than was asked for, so a page that was seen comes first."""
        return self.known.page_size or self._traits.page_size

    def is_whole(self, node: int) -> bool:
        return bool(self.known.nodes["asked"][node])

    def counts(self, nodes: Array | slice) -> Array:
        """The reported degrees, or -1."""
        return self._summed(self.known.counts[nodes])

    def _summed(self, reports: Array) -> Array:
        if self._sides == 1:
            return np.maximum(reports[..., 0], UNREPORTED)
        both = reports[..., 0] + reports[..., 1].astype(np.int64)
        return np.where(np.minimum(reports[..., 0], reports[..., 1]) < 0, UNREPORTED, both)

    def reported(self, nodes: Array | slice, policy: Policy) -> Array:
        """The degrees by the reports that `policy` trusts, or -1."""
        counts, totals = self.known.counts[nodes], self.known.totals[nodes]
        if not policy.counts.usable:
            counts = np.full_like(counts, UNREPORTED)
        return self._summed(
            np.where(totals >= 0, totals, counts) if policy.totals.usable else counts
        )

    def lengths(self, nodes: Array) -> Array:
        """How many links each of these whole nodes lists."""
        lengths: Array = self.known.nodes["degree"][nodes]
        if not self.known.directed:
            return lengths
        return lengths + np.array([self.mutual(node) for node in nodes.tolist()], np.int32)

    def mutual(self, node: int) -> int:
        """How many neighbours of a whole node are linked both ways. Its list begins with them."""
        return self.known.directed.get(node, (0, 0))[0]

    def trust(self, reports: Array, lengths: Array) -> Trust:
        """Judge the `reports` of some whole nodes by their lists' `lengths`."""
        reports = self._summed(reports)
        checked = (reports >= 0) & (lengths > 0)
        reports, lengths = reports[checked], lengths[checked]
        gaps = abs(reports - lengths)
        off = gaps > _CLOSE * lengths + 1
        if len(gaps) < _LEAST_CHECKS or off.mean() > _MOST_OFF:
            return Trust(len(gaps))
        far = gaps > (_FAR - 1) * np.minimum(reports, lengths) + 10
        scale = lengths[~off].sum() / max(reports[~off].sum(), 1)
        return Trust(len(gaps), True, bool(far.mean() <= _MOST_FAR_OFF), float(scale))

    def entries_read(self, node: int) -> int:
        parts = (self.known.partial.get((node, way)) for way in self.directions)
        return sum(len(page) for part in parts if part for page in part.pages.values())

    def next_page(self, node: int) -> PageAsk | None:
        """None if the source will give no more of the node's lists."""
        if self.is_whole(node):
            return None
        for way in self.directions:
            part = self.known.partial.get((node, way))
            if part is None or not (part.complete or part.broken):
                return PageAsk(node, way, part.next_page if part else 0)
        return None

    def open(self, node: int) -> Task[None]:
        """Read the first page of each of the node's lists."""
        for way in self.directions:
            if not self.is_whole(node) and (node, way) not in self.known.partial:
                yield PageAsk(node, way, 0)

    def read(self, node: int, policy: Policy) -> Task[bool]:
        """Read the node whole, or enough to sample it. False if it is a giant."""
        if self.is_whole(node):
            return True
        if self._is_reported_giant(node, policy):
            return False
        # A count saves the first page, unless that may show the node private or describe it.
        described = node in self.known.attributes or not self.known.attributes
        if described and not self.known.dead_arcs and self.is_sampled(node, policy):
            return True
        yield from self.open(node)
        if self.is_whole(node):
            return True
        if policy.samples:
            yield from self._read_last_pages(node)
            if self.is_whole(node) or self.is_sampled(node, policy):
                return True
        if self._is_reported_giant(node, policy):
            return False
        size = self.page_size or 1
        while (ask := self.next_page(node)) and self.entries_read(node) < policy.cap:
            if ask.number > policy.cap // size + _MOST_EMPTY_PAGES:
                break
            yield ask
        if self.is_broken(node) and self.entries_read(node) < policy.cap:
            yield node
        return self.is_whole(node)

    def is_broken(self, node: int) -> bool:
        """Whether a list broke off, as when a cursor expires. A whole ask then begins it again."""
        parts = (self.known.partial.get((node, way)) for way in self.directions)
        return not self.is_whole(node) and any(part.broken for part in parts if part)

    def _is_reported_giant(self, node: int, policy: Policy) -> bool:
        if policy.samples or not (policy.counts.usable or policy.totals.usable):
            return False
        return bool(self.reported(slice(node, node + 1), policy)[0] > policy.cap)

    def _read_last_pages(self, node: int) -> Task[None]:
        """A source that gives only the number of pages shows the length by the last of them."""
        for way in self.directions:
            part = self.known.partial[node, way]
            last = (part.page_count or 1) - 1
            unknown = self.known.totals[node, SIDE[way]] < 0 and not self._traits.sampled_pages
            if unknown and last not in part.pages and not (part.broken or self.is_whole(node)):
                yield PageAsk(node, way, last)

    def _length(self, node: int, way: Direction, policy: Policy) -> int | None:
        """The length of one list as far as it can be told, if any page of it can be had."""
        known, size = self.known, self.page_size or 1
        part, total = known.partial.get((node, way)), int(known.totals[node, SIDE[way]])
        if part and part.complete:
            return sum(map(len, part.pages.values()))
        if part and total < 0 and part.page_count and part.page_count - 1 in part.pages:
            total = (part.page_count - 1) * size + len(part.pages[part.page_count - 1])
        if total < 0 and policy.counts.sound:
            total = int(known.counts[node, SIDE[way]])
        belied = part and (part.broken or total <= part.next_page * size)
        return None if total < 0 or belied else total

    def places(self, node: int, policy: Policy) -> int:
        """How many links a node has as far as it can be told, or 0."""
        lengths = [self._length(node, way, policy) for way in self.directions]
        return 0 if None in lengths else sum(filter(None, lengths))

    def is_sampled(self, node: int, policy: Policy) -> bool:
        if not policy.samples or self.is_whole(node):
            return False
        return self.places(node, policy) > _SHORT_PAGES * self._sides * (self.page_size or math.inf)

    def sample(self, node: int, policy: Policy, point: float) -> Task[SampledPage]:
        """The page that lies a share `point` of the way through a sampled node's links."""
        places, size = self.places(node, policy), self.page_size or 1
        place, before = int(point * places), 0
        for way in self.directions:
            length = self._length(node, way, policy) or 0
            if place < length:
                break
            place, before = place - length, before + length
        else:
            return SampledPage(_NO_NODES, 0, 1, 0)
        partial = self.known.partial
        part = partial.get((node, way)) or PartialList()
        if part.complete:
            nodes = np.concatenate([part.pages[number] for number in range(part.next_page)])
            return SampledPage(nodes, place, places / length, before)
        sampling = self._traits.sampled_pages and length > size
        number = len(part.samples) if sampling else place // size
        if sampling or number not in part.pages:
            yield PageAsk(node, way, number, sampling)
        part = partial.get((node, way)) or part
        nodes = (part.samples if sampling else part.pages).get(number, _NO_NODES)
        if sampling:
            scale = places / max(len(nodes), 1)
            return SampledPage(nodes, place * len(nodes) // length, scale, before)
        scale = places / min(size, length - number * size)
        return SampledPage(nodes, place % size, scale, before + number * size)
