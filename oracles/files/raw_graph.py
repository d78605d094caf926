"""What every reader gives, and the rules that make a `Graph` of it."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import chain, count
from typing import Any

import numpy as np

from oracles.csr import Indices, Pairs
from oracles.errors import InputError, counted
from oracles.files.read_options import ReadOptions
from oracles.graph import Graph
from oracles.protocol import as_id, id_order

BARE_LIST_NOTES = {
    False: "Read as a simple undirected graph; `directed` and `multigraph` say otherwise.",
    True: "Read as an undirected multigraph; `directed` says otherwise.",
}
MOST_UNLINKED_NODES = 5_000_000
"""Of those that a header announces. They cost memory, but no room in the file."""


@dataclass
class Links:
    """A source's nodes, sorted as in a `Graph`, and its links as it lists them."""

    names: Indices
    blocks: list[Pairs]
    directed: bool | None = None
    """What the source declares."""
    unless_symmetric: bool = False
    """Whether that declaration is a habit of the format, which a return for each arc overrules."""
    multigraph: bool = False
    attributes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    returns: list[Pairs] = field(default_factory=list)
    """The way back along each edge that is listed among arcs."""

    def with_directions(self, arcs: list[Indices]) -> "Links":
        """Given which links of each block are arcs, if the source says so."""
        if arcs:
            self.directed = any(mask.any() for mask in arcs)
            pairs = zip(self.blocks, arcs, strict=True) if self.directed else ()
            self.returns = [(b[~mask], a[~mask]) for (a, b), mask in pairs]
        return self

    def graph(self, options: ReadOptions) -> Graph:
        if not len(self.names):
            raise InputError("the graph has no nodes")
        if options.directed and self.directed is False:
            raise InputError("`directed` does not apply: the graph says that it is undirected")
        directed = bool(self.directed if options.directed is None else options.directed)
        multigraph = self.multigraph if options.multigraph is None else options.multigraph
        self.blocks += self.returns if directed else []
        graph = Graph.from_pairs(self.names, self.blocks, directed=directed, multigraph=multigraph)
        notes = list(self.notes)
        if options.directed is None:
            if self.directed is None:
                notes.append(BARE_LIST_NOTES[bool(multigraph)])
            elif self.unless_symmetric and _is_symmetric(graph):
                merged = graph.repeats + graph.link_count // 2
                graph = replace(graph, directed=False, repeats=merged)
                notes.append("Read as undirected, because each link is listed both ways.")
            elif directed:
                notes.append("Read as directed, as the source says; `directed=False` ignores that.")
        elif self.directed and not directed:
            notes.append("Ignored the direction that the source declares.")
        if graph.repeats:
            notes.append(f"Merged {counted(graph.repeats, 'repeated link')}.")
        if graph.self_links:
            notes.append(f"Dropped {counted(graph.self_links, 'self-link')}.")
        return replace(graph, attributes=self.attributes, notes=tuple(notes))


class NodeLinks:
    """Nodes and links in the order in which a source lists them, under any hashable keys."""

    def __init__(self) -> None:
        self.nodes: dict[Any, Mapping[Any, Any]] = {}
        """The attributes of each node that the source declares."""
        self._places: dict[Any, int] = defaultdict(count().__next__)
        self._ends, self.arcs = array("i"), bytearray()

    def link(self, source: Any, target: Any, directed: bool = False) -> None:
        self._ends.extend((self._places[source], self._places[target]))
        self.arcs.append(directed)

    def extend(self, pairs: Iterable[tuple[Any, Any]], directed: bool = False) -> None:
        self._ends.extend(map(self._places.__getitem__, chain.from_iterable(pairs)))
        self.arcs += bytes([directed]) * (len(self._ends) // 2 - len(self.arcs))

    def links(self, *, by_label: bool = False) -> Links:
        """With `by_label`, nodes go by their labels if each has its own."""
        ends, arcs = np.frombuffer(self._ends, np.int32).reshape(-1, 2), np.array(self.arcs, bool)
        notes = []
        if "" in self._places and "" not in self.nodes:
            whole = (ends != self._places[""]).all(axis=1)
            ends, arcs = ends[whole], arcs[whole]
            notes.append(f"Skipped {counted((~whole).sum(), 'link')} with an empty end.")
        strays = [key for key in self._places if key not in self.nodes and key != ""]
        if strays and self.nodes:
            named = f"{counted(len(strays), 'node')} such as {strays[0]!r}"
            if 2 * len(strays) > len(self._places):
                raise InputError(f"its links name {named} that it does not list among its nodes")
            notes.append(f"The links name {named} that the source does not list among its nodes.")
        keys = [*self.nodes, *strays]
        labels = [json_value(row.get("label")) for row in self.nodes.values()] if by_label else []
        by_label = by_label and len(set(map(str, labels)) - {"None", ""}) == len(keys)
        names, ranks = _ordered_names(labels if by_label else keys)
        rank = dict(zip(keys, ranks.tolist(), strict=True))
        ends = np.array([rank.get(key, -1) for key in self._places], np.int32)[ends]
        columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(names))
        for key, row in self.nodes.items():
            for name, value in row.items():
                if (value := json_value(value)) is not None and not (by_label and name == "label"):
                    columns[json_value(str(name))][rank[key]] = value
        links = Links(names, [(ends[:, 0], ends[:, 1])], attributes=dict(columns), notes=notes)
        return links.with_directions([arcs])


def from_networkx(graph: Any) -> Links:
    listing = NodeLinks()
    listing.nodes.update(graph.nodes(data=True))
    listing.extend(graph.edges(), graph.is_directed())
    kind = {"directed": graph.is_directed(), "multigraph": graph.is_multigraph()}
    return replace(listing.links(), **kind)


def from_matrix(shape: Sequence[int], rows: Indices, columns: Indices, first: int) -> Links:
    """From the places of an adjacency matrix's entries. Its nodes are numbered from `first`."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an adjacency matrix is square, not {' by '.join(map(str, shape))}")
    if any(len(ends) and not 0 <= ends.min() <= ends.max() < shape[0] for ends in (rows, columns)):
        raise InputError(f"a link names a node that is not among the {shape[0]:,} announced")
    check_announced(shape[0], len(rows))
    return Links(np.arange(first, first + shape[0]), [(rows, columns)], True, unless_symmetric=True)


def check_announced(nodes: int, links: int) -> None:
    if nodes > MOST_UNLINKED_NODES + 2 * links:
        limit = f"the limit is {MOST_UNLINKED_NODES:,} nodes without a link"
        raise InputError(f"it announces {nodes:,} nodes and has {counted(links, 'link')}; {limit}")


def json_value(value: Any) -> Any:
    """A plain number, truth value or string; None for a missing or compound value."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, date) and value == value else None


def _ordered_names(nodes: Iterable[Any]) -> tuple[Indices, Indices]:
    """The distinct ids of Python labels, sorted, and the place among them of each label."""
    ids = list(map(as_id, nodes))
    if all(type(node) is int and 0 <= node < 2**63 for node in ids):
        return np.unique(np.array(ids, np.int64), return_inverse=True)
    names = sorted({str(node): node for node in ids}.values(), key=id_order)
    "".join(map(str, names)).encode()  # half a character is a UnicodeError here, and not later
    places = {str(name): place for place, name in enumerate(names)}
    return np.array(names, object), np.array([places[str(node)] for node in ids])


def _is_symmetric(graph: Graph) -> bool:
    balanced = (graph.degrees == np.bincount(graph.targets, minlength=graph.node_count)).all()
    return bool(balanced) and np.array_equal(graph.targets, graph.reversed.targets)
