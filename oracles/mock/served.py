"""The network behind the mock, as every dialect sees it: numbered nodes, and lists in pages."""

import math
import random
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oracles.churn import Churn
from oracles.csr import Indices
from oracles.graph import Graph
from oracles.local import offered_directions
from oracles.memory import MemoryOracle
from oracles.mock.behaviour import MockOptions
from oracles.paged import NEWCOMER, OrderedLists, reported_counts
from oracles.protocol import Direction, NodeId

WHOLE = 2**62
"""The size of a page that holds any list."""


class NotRecorded(Exception):
    """A request for something that the recorded crawl never fetched."""


class ListPlace(NamedTuple):
    """A place in a list. `stalls` counts the empty pages sent there, so that cursors differ."""

    offset: int = 0
    stalls: int = 0

    def __str__(self) -> str:
        return f"{self.offset}-{self.stalls}" if self.stalls else str(self.offset)

    @classmethod
    def parse(cls, cursor: object) -> "ListPlace":
        """Raises `ValueError` for a cursor that the mock did not make."""
        offset, _, stalls = str(cursor or 0).partition("-")
        return cls(int(offset), int(stalls or 0))


class ListPart(NamedTuple):
    """Some of a list: its `nodes`, where the list goes on, and its whole length if known."""

    nodes: list[int]
    following: ListPlace | None
    total: int | None
    recorded_pages: int | None = None
    """The number of pages in a recorded list whose source gave that and no total."""

    def page_count(self, size: int) -> int | None:
        return self.recorded_pages if self.total is None else math.ceil(self.total / size)


class ServedNetwork:
    """A graph with private nodes, ordered lists, reported counts and churn.

    A node is its index in `graph`. One that churn has replaced gives way to a node whose number is
    greater by the size of the graph.
    """

    recorded = False
    page_size: int | None = None
    """The size of the pages in which it was recorded."""

    def __init__(
        self,
        graph: Graph,
        options: MockOptions,
        order: str,
        private: frozenset[int] = frozenset(),
        out_only: bool = False,
    ) -> None:
        self.graph, self._size, self._options = graph, graph.node_count, options
        self.directions = offered_directions(graph.directed, ("out",) if out_only else None)
        named = [options.private] if isinstance(options.private, str) else options.private
        drawn = random.Random(options.seed).sample(
            range(self._size), round(options.private_share * self._size)
        )
        self._private = private | {*map(graph.index, named), *drawn}
        self._churn = Churn(graph, options.churn, options.seed) if options.churn else None
        self._stage = 0
        self._lists = OrderedLists(graph, order, options.seed, self._churn)
        self._out_counts = self._reported(graph.degrees)
        self._in_counts = self._reported(graph.reversed.degrees)

    @cached_property
    def memory(self) -> MemoryOracle:
        """An oracle with the same graph and private nodes, as they were before any churn."""
        private = map(self.graph.name, self._private)
        return MemoryOracle(self.graph, private=private, directions=self.directions)

    def starts(self) -> list[int]:
        """Where to start a crawl: at a seeded node in the largest component."""
        return [self.graph.index(self.memory.default_start(self._options.seed))]

    def advance(self, requests: int) -> None:
        """Let the churn run on to where it is after that many requests."""
        if self._churn:
            self._stage = self._churn.stage(requests / self._options.churn_requests)

    def find(self, name: str) -> int | None:
        """The node that now has this name."""
        node = self.graph.find(name)
        if node is None and name.endswith(NEWCOMER):
            old = self.graph.find(name.removesuffix(NEWCOMER))
            node = None if old is None else old + self._size
        return None if node is None else self.numbered(node + 1)

    def numbered(self, number: int) -> int | None:
        """The node that now has this number. Services number from 1."""
        generation, index = divmod(number - 1, self._size)
        replaced = bool(self._churn and self._churn.replaced_at[index] <= self._stage)
        return number - 1 if generation == replaced else None

    def name(self, node: int) -> NodeId:
        if node < self._size:
            return self.graph.name(node)
        return f"{self.graph.name(node - self._size)}{NEWCOMER}"

    def attributes(self, node: int) -> dict[str, Any]:
        return self.graph.attributes_of(node % self._size)

    def is_private(self, node: int) -> bool:
        return node % self._size in self._private

    def count(self, node: int, direction: Direction) -> int | None:
        """The length that the service reports for a list, which may be wrong."""
        counts = self._in_counts if direction == "in" else self._out_counts
        return int(counts.item(node % self._size))

    def has_nonsense_counts(self, node: int) -> bool:
        return bool(self._options.counts_nonsense and self._nonsense[node % self._size])

    def part(
        self, node: int, direction: Direction, offset: int, size: int, may_be_short: bool = False
    ) -> ListPart:
        """`size` entries of a list from `offset` on. It has fewer at the end of the list, and
        elsewhere only if it `may_be_short`."""
        whole = self._whole(node, direction)
        shown, end = whole[: self._options.list_cap], offset + size
        following = ListPlace(end) if end < len(shown) else None
        return ListPart(self._as_now(shown[offset:end]), following, len(whole))

    def sample(self, node: int, direction: Direction, size: int, seed: object) -> list[int]:
        """Entries of a list drawn uniformly without replacement."""
        whole = self._whole(node, direction)
        places = random.Random(f"{node} {seed}").sample(range(len(whole)), min(size, len(whole)))
        return self._as_now(whole[places])

    def _whole(self, node: int, direction: Direction) -> Indices:
        return self._lists.of(node % self._size, direction, self._stage)

    def _as_now(self, listed: Indices) -> list[int]:
        if self._churn:
            listed = listed + self._size * (self._churn.replaced_at[listed] <= self._stage)
        return listed.tolist()  # type: ignore[no-any-return]

    def _reported(self, lengths: Indices) -> Indices:
        options = self._options
        return reported_counts(lengths, options.counts_high, options.counts_nonsense, options.seed)

    @cached_property
    def _nonsense(self) -> Indices:
        """Which nodes have nonsense for counts: those for which a great length is changed."""
        lengths = np.full(self._size, 10**12)
        changed = reported_counts(lengths, 0, self._options.counts_nonsense, self._options.seed)
        return np.not_equal(changed, lengths)  # type: ignore[no-any-return]
