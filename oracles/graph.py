"""A whole graph in memory. Oracles hide one; only ground truth may look at it."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracles.csr import Indices, Pairs, block_pairs, build_lists, node_blocks, pair_keys
from oracles.errors import InputError
from oracles.protocol import NodeId, as_id, as_number


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A graph in compressed sparse rows.

    Node `i` is called `names[i]`, and its list is `targets[offsets[i]:offsets[i + 1]]`.

    A list holds the out-links of a directed graph, and all links of an undirected one. It has no
    self-link, and repeats only in a multigraph. Nodes and lists are sorted by `ids.id_order`, so
    neither a file's format nor the order of its rows changes a walk. Treat all of it as read-only.
    """

    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]
    names: NDArray[Any]
    """int64 when every id is a whole number that fits, and otherwise Python ints and strs."""
    directed: bool = False
    multigraph: bool = False
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """A column of JSON values for each attribute, with None where a node has none."""
    notes: tuple[str, ...] = ()
    """How the source was read, in sentences."""
    self_links: int = 0
    """How many of the source's links were dropped as self-links."""
    repeats: int = 0
    """How many were merged into an earlier one."""
    label: str = "graph"
    recipe: Mapping[str, Any] | None = None
    """Keyword arguments with which `load_graph` makes this graph again."""

    @classmethod
    def from_pairs(
        cls,
        names: NDArray[Any],
        blocks: list[Pairs],
        *,
        directed: bool = False,
        multigraph: bool = False,
    ) -> "Graph":
        """From sorted names and blocks of (source indices, target indices), which it consumes."""
        lists = build_lists(len(names), blocks, directed=directed, multigraph=multigraph)
        return cls(names=names, directed=directed, multigraph=multigraph, **lists._asdict())

    def __repr__(self) -> str:
        links = f"{self.link_count:,} {'arcs' if self.directed else 'edges'}"
        return f"<Graph {self.label}: {self.node_count:,} nodes, {links}>"

    @property
    def node_count(self) -> int:
        return len(self.names)

    @property
    def link_count(self) -> int:
        """The arcs of a directed graph, or the edges of an undirected one."""
        return len(self.targets) // (1 if self.directed else 2)

    @property
    def degrees(self) -> NDArray[np.int64]:
        """The length of each node's list."""
        return np.diff(self.offsets)

    def find(self, name: Any) -> int | None:
        """The index of a node, or None. `7` and `"7"` are one node, and `"007"` is another."""
        if (numbers := self._numbers) is None:
            return self._indices.get(name if type(name) is str else str(as_id(name)))
        if type(name) is not int and (name := as_number(str(as_id(name)))) is None:
            return None
        if 0 <= (guess := name - numbers[0]) < len(numbers) and numbers[guess] == name:
            return guess
        index = bisect_left(numbers, name)
        return index if index < len(numbers) and numbers[index] == name else None

    def index(self, name: Any) -> int:
        """The index of a node that must exist."""
        if (index := self.find(name)) is None:
            raise InputError(f"{self.label} has no node {name!r}")
        return index

    def name(self, index: int) -> NodeId:
        """A node's id, as a Python int or str."""
        return self.names.item(index)  # type: ignore[no-any-return]

    def indices(self, names: Sequence[NodeId]) -> NDArray[np.int32]:
        """The indices of many nodes, all of which exist."""
        if self._numbers is None:
            return np.fromiter(map(self._indices.__getitem__, map(str, names)), np.int32)
        return np.searchsorted(self.names, np.array(names, np.int64)).astype(np.int32)

    def listed(self, index: int) -> list[NodeId]:
        """The ids in a node's list."""
        offsets = self.offsets
        return self.names.take(self.targets[offsets[index] : offsets[index + 1]]).tolist()  # type: ignore[no-any-return]

    def attributes_of(self, index: int) -> dict[str, Any]:
        return {
            key: value
            for key, column in self.attributes.items()
            if (value := column[index]) is not None
        }

    def pairs(self) -> Iterator[Pairs]:
        """Every list entry as (owner, listed node), in blocks."""
        for first, last in node_blocks(self.offsets):
            yield block_pairs(self.offsets, self.targets, first, last)

    @cached_property
    def reversed(self) -> "Graph":
        """The graph whose lists are this one's in-links."""
        if not self.directed:
            return self
        return self._with_links([(b, a) for a, b in self.pairs()], True, self.multigraph)

    @cached_property
    def undirected(self) -> "Graph":
        """The graph that links two nodes when either lists the other."""
        if not self.directed:
            return self
        return self._with_links(list(self.pairs()), False, self.multigraph)

    @cached_property
    def mutual(self) -> "Graph":
        """The simple undirected graph that links two nodes when each lists the other."""
        if not self.directed:
            return self
        return self._with_links(list(self._mutual_pairs()), False, False)

    def _mutual_pairs(self) -> Iterator[Pairs]:
        """In blocks, the arcs of a directed graph that go to a later node and are returned."""
        back = self.reversed
        for first, last in node_blocks(self.offsets):
            owners, listed = block_pairs(self.offsets, self.targets, first, last)
            incoming = pair_keys(*block_pairs(back.offsets, back.targets, first, last))
            if len(incoming):
                keys = pair_keys(owners, listed)
                returned = incoming.take(np.searchsorted(incoming, keys), mode="clip") == keys
                returned &= owners < listed
                yield owners[returned], listed[returned]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that an oracle over this graph can answer."""
        numbered = self.names.dtype != object
        names = None if numbered else [str(name) for name in self.names]
        described = [self.directed, self.multigraph, names, dict(self.attributes)]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for array in [self.offsets, self.targets, self.names][: 2 + numbered]:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:12]

    @cached_property
    def memo(self) -> dict[Any, Indices]:
        """Where oracles over this graph share what they have worked out about it."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _numbers(self) -> memoryview | None:
        return None if self.names.dtype == object else self.names.data

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {str(name): index for index, name in enumerate(self.names.tolist())}

    def _with_links(self, blocks: list[Pairs], directed: bool, multigraph: bool) -> "Graph":
        lists = build_lists(self.node_count, blocks, directed=directed, multigraph=multigraph)
        return replace(
            self,
            offsets=lists.offsets,
            targets=lists.targets,
            directed=directed,
            multigraph=multigraph,
            recipe=None,
        )
