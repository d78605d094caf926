"""A graph as a two-sided network, in which every name has the form `kind:id`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.graph import Graph
from oracles.protocol import id_order


def two_sided(graph: Graph, kinds: tuple[str, ...], read_again: Callable[..., Graph]) -> Graph:
    """The graph with each node given one of the two `kinds`.

    A node's kind comes from its name, or else from an attribute whose values are the kinds, or
    NetworkX's `bipartite`. Failing those, each link goes from the first kind to the second, and
    the two sides' ids may overlap. `read_again(**options)` reads the graph so as to show that.
    """
    names = [*map(str, graph.names.tolist())]
    if all(name.partition(":")[0] in kinds for name in names):
        second = [name.partition(":")[0] == kinds[1] for name in names]
        return _joined(graph, kinds, [name.partition(":")[2] for name in names], second, "names")
    for key, column in graph.attributes.items():
        values = ("0", "1") if key == "bipartite" else kinds
        if all(str(value) in values for value in column):
            second = [str(value) == values[1] for value in column]
            return _joined(graph, kinds, names, second, f"the attribute {key}")
    if columns := _if_it_applies(read_again, two_sided=True):
        names = columns.names.tolist()
        second = [name[0] == "R" for name in names]
        return _joined(columns, kinds, [name[1:] for name in names], second, "the two columns")
    graph = graph if graph.directed else _if_it_applies(read_again, directed=True) or graph
    names, count = [*map(str, graph.names.tolist())], graph.node_count
    blocks = [(tails, heads + count) for tails, heads in graph.pairs()]
    rule = "the ends of each arc" if graph.directed else "two copies of every node"
    return _relabelled(graph, kinds, names * 2, np.arange(2 * count) >= count, blocks, rule)


def _if_it_applies(read: Callable[..., Graph], **option: bool) -> Graph | None:
    try:
        return read(**option)
    except InputError:  # the source has been read without the option, so that is the cause
        return None


def _joined(
    graph: Graph, kinds: tuple[str, ...], names: list[str], second: list[bool], rule: str
) -> Graph:
    side, blocks = np.array(second), []
    for tails, heads in graph.pairs():
        if len(within := np.flatnonzero(side[tails] == side[heads])):
            ends = f"{graph.name(tails[within[0]])!r} and {graph.name(heads[within[0]])!r}"
            raise InputError(f"{graph.label} is not two-sided: it links {ends}, of one kind")
        once = graph.directed | (tails < heads)
        blocks.append((tails[once], heads[once]))
    return _relabelled(graph, kinds, names, side, blocks, rule)


def _relabelled(
    graph: Graph,
    kinds: tuple[str, ...],
    names: list[str],
    side: Indices,
    blocks: list[tuple[Indices, Indices]],
    rule: str,
) -> Graph:
    """The linked ones among `names`, which may hold each of the graph's nodes twice."""
    linked = np.unique(np.concatenate([ends for block in blocks for ends in block])).tolist()
    full = {node: f"{kinds[side.item(node)]}:{names[node]}" for node in linked}
    linked.sort(key=lambda node: id_order(full[node]))
    place = np.zeros(len(names), np.int32)
    place[linked] = np.arange(len(linked))
    sided = Graph.from_pairs(
        np.array([full[node] for node in linked], object),
        [(place[tails], place[heads]) for tails, heads in blocks],
        multigraph=graph.multigraph,
    )
    second = int(side[linked].sum())
    note = (
        f"Kinds of node are taken from {rule}: "
        f"{len(linked) - second:,} are {kinds[0]} and {second:,} are {kinds[1]}."
    )
    if graph.self_links:
        note += f" {graph.self_links:,} links between equal ids were dropped."
    attributes = {
        key: [column[node % graph.node_count] for node in linked]
        for key, column in graph.attributes.items()
    }
    return replace(sided, attributes=attributes, label=graph.label, notes=(note,))
