"""What every reader gives, and the rules that make a `Graph` of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oracles.csr import Indices, Pairs
from oracles.errors import InputError
from oracles.files.read_options import ReadOptions
from oracles.graph import Graph
from oracles.ids import as_id, id_order
from oracles.words import counted

MOST_NUMBERED_NODES = 300_000_000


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

    def declare_directions(self, arcs: list[Indices], options: ReadOptions) -> None:
        """Given which links of each block are arcs, make an arc each way of the others."""
        self.directed = any(mask.any() for mask in arcs)
        if self.directed and options.directed is not False:
            pairs = zip(self.blocks, arcs, strict=True)
            self.blocks += [(b[~mask], a[~mask]) for (a, b), mask in pairs]

    def graph(self, options: ReadOptions) -> Graph:
        if not len(self.names):
            raise InputError("the graph has no nodes")
        if options.directed and self.directed is False:
            raise InputError("--directed does not apply: the graph says that it is undirected")
        directed = bool(self.directed if options.directed is None else options.directed)
        multigraph = self.multigraph if options.multigraph is None else options.multigraph
        graph = Graph.from_pairs(self.names, self.blocks, directed=directed, multigraph=multigraph)
        notes = list(self.notes)
        if options.directed is None:
            if self.directed is None:
                notes.append(bare_list_note(multigraph))
            elif self.unless_symmetric and _is_symmetric(graph):
                merged = graph.repeats + graph.link_count // 2
                graph = replace(graph, directed=False, repeats=merged)
                notes.append("Read as undirected, because each link is listed both ways.")
            elif directed:
                notes.append("Read as directed, as the source says; --no-directed ignores that.")
        elif self.directed and not directed:
            notes.append("Ignored the direction that the source declares.")
        if graph.repeats:
            notes.append(f"Merged {counted(graph.repeats, 'repeated link')}.")
        if graph.self_links:
            notes.append(f"Dropped {counted(graph.self_links, 'self-link')}.")
        return replace(graph, attributes=self.attributes, notes=tuple(notes))


def bare_list_note(multigraph: bool) -> str:
    if multigraph:
        return "Read as an undirected multigraph; --directed says otherwise."
    return "Read as a simple undirected graph; --directed and --multigraph say otherwise."


def numbered_nodes(first: int, count: int) -> Indices:
    """The names of as many nodes as a source announces."""
    if count > MOST_NUMBERED_NODES:
        raise InputError(f"it announces {count:,} nodes; the limit is {MOST_NUMBERED_NODES:,}")
    return np.arange(first, first + count)


def ordered_names(nodes: Iterable[Any]) -> tuple[Indices, Indices]:
    """The distinct ids of Python labels, sorted, and the place among them of each label."""
    ids = list(map(as_id, nodes))
    if all(type(node) is int and 0 <= node < 2**63 for node in ids):
        return np.unique(np.array(ids, np.int64), return_inverse=True)
    names = sorted({str(node): node for node in ids}.values(), key=id_order)
    places = {str(name): place for place, name in enumerate(names)}
    return np.array(names, object), np.array([places[str(node)] for node in ids])


def _is_symmetric(graph: Graph) -> bool:
    if not np.array_equal(graph.degrees, np.bincount(graph.targets, minlength=graph.node_count)):
        return False
    return np.array_equal(graph.targets, graph.reversed.targets)
