"""A graph in memory that answers as an API does: by the page, in some order, with counts."""

import copy
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from oracles.churn import Churn
from oracles.csr import Indices
from oracles.errors import InputError, OracleError
from oracles.graph import Graph
from oracles.memory import MemoryOracle
from oracles.protocol import Direction, NodeId, Page

ABILITIES = ("cursor", "lookup", "inline", "seek", "batch")
ORDERS = ("newest", "oldest", "degree", "shuffled", "id")
ATTRIBUTE_PLACES = ("page", "lists", "lookup")

AGE_SPREAD = 1.5
"""A node's made-up age is the log of its degree plus normal noise of this deviation."""

LONG_LIST = 200
"""A list longer than this is kept once it has been put in order."""

NEWCOMER = "+"
"""Under churn, the id of a node's replacement is the old id followed by this."""


class OrderedLists:
    """A graph's lists, as node indices in one of the `ORDERS`, and as `churn` changes them.

    Older accounts tend to have more links, so with `newest` or `oldest` first a list's first page
    is not a fair sample of it. With `degree`, the nodes with the most links come first.
    """

    def __init__(
        self, graph: Graph, order: str = "newest", seed: int = 0, churn: Churn | None = None
    ) -> None:
        _require_one_of("order", order, ORDERS)
        self._graph, self._order, self._churn = graph, order, churn
        self._keys = np.random.default_rng([seed % 2**64, 1]).normal(size=graph.node_count)
        if order in ("newest", "oldest", "degree"):
            degrees = graph.degrees + (graph.reversed.degrees if graph.directed else 0)
            age = np.log(np.maximum(degrees, 1)) + (order != "degree") * AGE_SPREAD * self._keys
            self._keys = age if order == "newest" else -age
        self._sorted: dict[tuple[int, bool], Indices] = {}
        self._changed: dict[tuple[int, Direction], tuple[int, Indices]] = {}

    def of(self, node: int, direction: Direction, stage: int = 0) -> Indices:
        """A whole list at a stage of the churn. Treat it as read-only."""
        listed = self._at_first(node, direction == "in")
        if not (stage and self._churn):
            return listed
        if (kept := self._changed.get((node, direction))) and kept[0] == stage:
            return kept[1]
        lost, gained = self._churn.moved(node, direction, stage)
        if len(lost):
            listed = listed[~np.isin(listed, lost)]
            parts = [listed, np.setdiff1d(gained, listed)]
            listed = np.concatenate(parts[::-1] if self._order == "newest" else parts)
        if len(listed) > LONG_LIST:
            self._changed[node, direction] = stage, listed
        return listed

    def _at_first(self, node: int, inward: bool) -> Indices:
        if (listed := self._sorted.get((node, inward))) is not None:
            return listed
        graph = self._graph.reversed if inward else self._graph
        listed = graph.targets[graph.offsets[node] : graph.offsets[node + 1]]
        if self._order != "id":
            shifted = listed + node if self._order == "shuffled" else listed
            listed = listed[self._keys.take(shifted, mode="wrap").argsort(kind="stable")]
            if len(listed) > LONG_LIST:
                self._sorted[node, inward] = listed
        return listed


def reported_counts(
    lengths: Indices, high: float = 0, nonsense: float = 0, seed: int = 0
) -> Indices:
    """The counts that a service shows for lists of these `lengths`.

    Each is too high by a share drawn uniformly from 0 to `high`, as when deleted accounts are
    still counted. For a share `nonsense` of the nodes, the count is instead up to a hundred times
    too high or too low.
    """
    if not (high or nonsense):
        return lengths
    excess, rounding, chosen, power = np.random.default_rng([seed % 2**64, 2]).random(
        (4, len(lengths))
    )
    factors = np.where(chosen < nonsense, 100 ** (2 * power - 1), 1 + high * excess)
    counts: Indices = (lengths * factors + rounding).astype(np.int64)
    return counts


@dataclass(frozen=True)
class Offer:
    """What a simulated API gives for one request."""

    api: str = "cursor"
    """`cursor` gives only the next page. `lookup` adds the degrees of several nodes for a request,
    `inline` each listed node's degree, `seek` the list's length and any page by its number, and
    `batch` the first pages of several nodes. Join them as in `seek_inline`."""

    page_size: int | None = 100
    """The ids on a page, or None for whole lists."""

    order: str = "newest"
    counts_high: float = 0
    counts_nonsense: float = 0
    """These two are as for `reported_counts`."""

    wrong_totals: bool = False
    """Whether the length that comes with a list has the same error as the node's count."""

    attributes_in: str = "page"
    """Attributes come with a node's own first `page`, and also in `lists` or by `lookup`."""

    counts_batch: int = 25
    pages_batch: int = 100

    def __post_init__(self) -> None:
        for ability in sorted(self.abilities):
            _require_one_of("api", ability, ABILITIES, ", or several joined as in seek_inline")
        _require_one_of("order", self.order, ORDERS)
        _require_one_of("attributes_in", self.attributes_in, ATTRIBUTE_PLACES)
        for name in ("counts_high", "counts_nonsense"):
            if not 0 <= (share := getattr(self, name)) <= 1:
                raise InputError(f"{name} must be a share from 0 to 100%, not {share!r}")
        for name in ("page_size", "counts_batch", "pages_batch"):
            if (size := getattr(self, name)) is not None and (type(size) is not int or size < 1):
                raise InputError(f"{name} must be a whole number from 1 up, not {size!r}")

    @cached_property
    def abilities(self) -> frozenset[str]:
        return frozenset(re.split("[_+]", str(self.api)))


class PagedMemoryOracle(MemoryOracle):
    """An oracle over a graph in memory that gives only what an `Offer` allows.

    `offer` may be just the kind of API. `seed` decides the order of lists and the errors in the
    counts. The other `options` are as for `MemoryOracle`.

    >>> import asyncio
    >>> oracle = PagedMemoryOracle("lesmis", Offer("seek", page_size=10))
    >>> page = asyncio.run(oracle.page_at("Valjean", "any", 3))
    >>> len(page.ids), page.total, page.cursor
    (6, 36, None)
    """

    def __init__(
        self, source: Any, offer: Offer | str = "cursor", *, seed: int = 0, **options: Any
    ) -> None:
        super().__init__(source, **options)
        self.offer = offer = Offer(offer) if isinstance(offer, str) else offer
        self._seed = seed
        self._lists = OrderedLists(self.graph, offer.order, seed)
        self._churn: Churn | None = None
        self._requests, self._period = 0, 1
        self._counts = {
            way: reported_counts(
                (self.graph.reversed if way == "in" else self.graph).degrees,
                offer.counts_high,
                offer.counts_nonsense,
                seed,
            )
            for way in self.traits.directions
        }
        looks_up = "lookup" in offer.abilities or offer.attributes_in == "lookup"
        self.traits = replace(
            self.traits,
            name=f"{self.traits.name}-{hashlib.sha256(f'{offer}{seed}'.encode()).hexdigest()[:8]}",
            recipe=None,
            page_size=offer.page_size,
            numbered_pages="seek" in offer.abilities,
            counts_batch=offer.counts_batch if looks_up else None,
            pages_batch=offer.pages_batch if "batch" in offer.abilities else None,
        )

    def changing(self, churn: Churn, requests: int) -> "PagedMemoryOracle":
        """A copy for one crawl, in which `churn` takes place over the next `requests` requests."""
        oracle = copy.copy(self)
        if churn is not self._churn:
            oracle._lists = OrderedLists(self.graph, self.offer.order, self._seed, churn)
        oracle._churn, oracle._requests, oracle._period = churn, 0, requests
        return oracle

    async def page(
        self, node: Any, direction: Direction = "any", cursor: str | None = None
    ) -> Page:
        """The page at `cursor`, or the first."""
        return self._page(node, direction, int(cursor or 0), self._request())

    async def page_at(self, node: Any, direction: Direction, number: int) -> Page:
        """The page with that number, from 0. One past the end is empty."""
        stage = self._request("numbered pages", bool(self.traits.numbered_pages))
        return self._page(node, direction, number, stage)

    async def pages(self, nodes: Sequence[Any], direction: Direction) -> list[Page | None]:
        """The first page of each node, or None where it is unavailable."""
        stage = self._request("a batch this large", len(nodes) <= (self.traits.pages_batch or 0))
        return [
            None if self._find(node, stage) is None else self._page(node, direction, 0, stage)
            for node in nodes
        ]

    async def counts(self, nodes: Sequence[Any]) -> dict[str, list[Any]]:
        """Each node's counts and attributes, as far as they are on offer."""
        stage = self._request("a lookup this large", len(nodes) <= (self.traits.counts_batch or 0))
        found = [self._find(node, stage) for node in nodes]
        told = "lookup" in self.offer.abilities
        reply: dict[str, list[Any]] = {
            way: [counts.item(i) if told and i is not None else None for i in found]
            for way, counts in self._counts.items()
        }
        if self.offer.attributes_in == "lookup":
            reply["attributes"] = [
                None if i is None else self.graph.attributes_of(i) for i in found
            ]
        return reply

    async def neighbours(self, node: Any) -> Sequence[NodeId]:
        """A whole list as it was at first, for checking a crawl against."""
        return (await super().page(node)).ids

    def _request(self, what: str = "", offered: bool = True) -> int:
        """Count a request, and give the stage of the churn."""
        if not offered:
            raise OracleError(f"this {self.offer.api} API does not offer {what}")
        self._requests += 1
        return self._churn.stage((self._requests - 1) / self._period) if self._churn else 0

    def _find(self, node: Any, stage: int) -> int | None:
        index, new = self.graph.find(node), False
        if self._churn:
            if index is None and str(node).endswith(NEWCOMER):
                index, new = self.graph.find(node.removesuffix(NEWCOMER)), True
            if index is not None and new != (self._churn.replaced_at[index] <= stage):
                return None
        return None if index in self.private else index

    def _page(self, node: Any, direction: Direction, number: int, stage: int) -> Page:
        graph, offer = self.graph, self.offer
        if (index := self._find(node, stage)) is None:
            raise self._unavailable(node)
        whole = self._lists.of(index, direction, stage)
        size = offer.page_size or len(whole)
        shown = whole[number * size : (number + 1) * size]
        ids = graph.names.take(shown).tolist()
        if self._churn:
            for place in np.flatnonzero(self._churn.replaced_at[shown] <= stage):
                ids[place] = f"{ids[place]}{NEWCOMER}"
        extras: dict[str, Any] = {}
        if graph.attributes and not number:
            extras["attributes"] = graph.attributes_of(index)
        if offer.attributes_in == "lists":
            extras["listed_attributes"] = [graph.attributes_of(i) for i in shown.tolist()]
        if "inline" in offer.abilities:
            extras["listed_counts"] = {w: c.take(shown).tolist() for w, c in self._counts.items()}
        if "seek" in offer.abilities:
            wrong = offer.wrong_totals and direction in self._counts
            extras["total"] = self._counts[direction].item(index) if wrong else len(whole)
        return Page(ids, str(number + 1) if (number + 1) * size < len(whole) else None, **extras)


def _require_one_of(name: str, value: str, choices: Sequence[str], more: str = "") -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}{more}, not {value!r}")
