"""What a crawl estimates: the readable nodes connected to its start, and the links between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crawler.options import listed
from crawler.theory.laplacian import Floats
from oracles.components import component_labels, largest_component
from oracles.errors import InputError
from oracles.graph import Graph
from oracles.protocol import NodeId


@dataclass(frozen=True, eq=False)
class Component:
    """A part of `graph`, with its nodes numbered from 0 in the graph's order."""

    graph: Graph
    indices: NDArray[np.intp]
    """Each node's index in `graph`."""

    links: Graph
    """The undirected form of `graph` that a walk follows."""

    mutual: bool
    """Whether only the links that are returned count."""
    connected: bool
    closed: bool
    """Whether no link leaves the part, as one to a private node would."""

    @cached_property
    def adjacency(self) -> Any:
        """The number of links between each pair, as a symmetric sparse array."""
        whole, inside = matrix(self.links), self.indices
        return whole if len(inside) == self.graph.node_count else whole[inside][:, inside]

    @cached_property
    def degrees(self) -> Floats:
        counts = self.links.degrees[self.indices] if self.closed else self.adjacency.sum(axis=1)
        return np.asarray(counts, float)

    @cached_property
    def arcs(self) -> Any:
        """How often each node lists each other, along the links that count."""
        arcs = matrix(self.graph)
        if len(self.indices) < self.graph.node_count:
            arcs = arcs[self.indices][:, self.indices]
        return arcs.multiply(self.adjacency.sign()) if self.mutual else arcs

    @property
    def degree_names(self) -> tuple[str, ...]:
        directed = self.graph.directed and not self.mutual
        return ("degree", "out_degree", "in_degree") if directed else ("degree",)

    def column(self, name: str) -> list[Any]:
        """Each node's value of an attribute, or else of one of the `degree_names`."""
        if name in self.graph.attributes:
            return list(map(self.graph.attributes[name].__getitem__, self.indices.tolist()))
        counts = self.degrees if name == "degree" else self.arcs.sum(axis=int(name == "out_degree"))
        return list(counts.astype(np.int64).tolist())

    def hubs(self, count: int) -> list[int]:
        """The nodes of highest degree, highest first."""
        return list(np.argsort(-self.degrees, kind="stable")[:count].tolist())

    def positions(self, names: Iterable[Any]) -> list[int]:
        """The distinct nodes behind `names`, which must lie in the network."""
        indices = list(dict.fromkeys(map(self.graph.index, names)))
        return list(np.searchsorted(self.indices, indices).tolist())

    def names(self, positions: Any = slice(None)) -> list[NodeId]:
        return list(self.graph.names[self.indices[positions]].tolist())

    def to_networkx(self) -> Any:
        """The part as a simple undirected graph, with the nodes' ids and attributes."""
        import networkx as nx

        graph, names = nx.Graph(), self.names()
        described = map(self.graph.attributes_of, self.indices.tolist())
        graph.add_nodes_from(zip(names, described, strict=True))
        graph.add_edges_from(zip(*map(self.names, self.adjacency.nonzero()), strict=True))
        return graph


class Readable:
    """A graph as a crawl can walk it: without private nodes, and with links that go both ways."""

    def __init__(self, graph: Graph, private: Iterable[Any] = (), links: str | None = None) -> None:
        if links not in (None, "both", "mutual"):
            raise InputError(f"links must be both or mutual, not {links!r}")
        self.graph = graph
        self._private = frozenset(map(graph.index, listed(private)))
        self._mutual = links == "mutual"
        self._links = graph.mutual if self._mutual else graph.undirected

    def around(self, start: Sequence[Any] = ()) -> Component:
        """The components that hold `start`, or else the largest."""
        indices = [self.graph.index(name) for name in start]
        for name, index in zip(start, indices, strict=True):
            if index in self._private:
                raise InputError(f"the start {name!r} is private")
        inside = largest_component(self.graph, mutual=self._mutual, without=self._private)
        parts = 1
        if not np.isin(indices, inside).all():
            labels = np.unique(self._labels[indices])
            inside, parts = np.flatnonzero(np.isin(self._labels, labels)), len(labels)
        if len(inside) == parts:
            what = f"the start {start[0]!r}" if start else self.graph.label
            raise InputError(f"{what} has no link that a walk can follow")
        closed = not self._private
        return Component(self.graph, inside, self._links, self._mutual, parts == 1, closed)

    @cached_property
    def _labels(self) -> Any:
        return component_labels(self._links, self._private)


def matrix(graph: Graph) -> Any:
    """How often each node lists each other."""
    lists = np.ones(len(graph.targets)), graph.targets, graph.offsets
    counts = sparse.csr_array(lists, shape=(graph.node_count,) * 2, copy=True)
    counts.sum_duplicates()
    return counts
