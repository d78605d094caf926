"""Connected components: their counts, and the seeded start in the largest."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.graph import Graph


def component_labels(graph: Graph, without: frozenset[int] = frozenset()) -> Indices:
    """For each node, the number of its weak component once the nodes `without` are cut off."""
    from scipy.sparse.csgraph import connected_components

    labels: Indices = connected_components(_matrix(graph, without), directed=False)[1]
    return labels


def largest_component(
    graph: Graph, *, mutual: bool = False, without: frozenset[int] = frozenset()
) -> Indices:
    """The sorted indices of the largest component. The last few answers are kept with the graph."""
    key = (mutual and graph.directed, without)
    if key not in graph.memo:
        if len(graph.memo) >= 8:
            graph.memo.clear()
        graph.memo[key] = _largest(graph.mutual if mutual else graph, without)
    return graph.memo[key]


def start_rank(seed: int, size: int, mutual: bool) -> int:
    """Which of the `size` nodes of the largest component a seed starts from."""
    if size < 2:
        kind = "each other" if mutual else "one another"
        raise InputError(f"there is nowhere to start: no two readable nodes link to {kind}")
    return int.from_bytes(hashlib.sha256(f"start {seed}".encode()).digest()[:8]) % size


def summarise(graph: Graph) -> dict[str, Any]:
    """The true counts of a whole graph. Components of a directed graph are the weak ones.

    `edges` are undirected, and distinct unless the graph is a multigraph.
    """
    from scipy.sparse.csgraph import connected_components

    whole, largest = graph.undirected, largest_component(graph)
    summary: dict[str, Any] = {
        "name": graph.label,
        "directed": graph.directed,
        "multigraph": graph.multigraph,
        "nodes": graph.node_count,
        "edges": whole.link_count,
    }
    if graph.directed:
        summary |= {"arcs": graph.link_count, "mutual_edges": graph.mutual.link_count}
    rest = np.delete(np.arange(graph.node_count), largest)
    summary["components"] = 1 + int(connected_components(_matrix(graph)[rest][:, rest], False)[0])
    summary["largest_component"] = _counts(whole, largest)
    if graph.directed:
        mutual = largest_component(graph, mutual=True)
        summary["largest_mutual_component"] = _counts(graph.mutual, mutual)
    return summary | {
        "isolated_nodes": int((whole.degrees == 0).sum()),
        "max_degree": int(whole.degrees.max()),
        "repeats_merged": graph.repeats,
        "self_links_dropped": graph.self_links,
        "attributes": {name: _kind(column) for name, column in graph.attributes.items()},
        "notes": list(graph.notes),
    }


def _counts(graph: Graph, members: Indices) -> dict[str, int]:
    return {"nodes": len(members), "edges": int(graph.degrees[members].sum()) // 2}


def _largest(graph: Graph, without: frozenset[int]) -> Indices:
    """Of equally large components, the one with the first node."""
    from scipy.sparse import csgraph

    matrix = _matrix(graph, without)
    # One search from a hub usually finds most nodes, in a third of the time that labelling takes.
    found = csgraph.breadth_first_order(matrix, graph.degrees.argmax(), not graph.directed, False)
    if 2 * len(found) > graph.node_count:
        return np.sort(found)
    labels = component_labels(graph, without)
    return np.flatnonzero(labels == labels[np.bincount(labels)[labels].argmax()])


def _matrix(graph: Graph, without: frozenset[int] = frozenset()) -> Any:
    """The adjacency matrix, with the nodes `without` cut off."""
    from scipy import sparse

    # SciPy copies neither 32-bit indices nor float weights, and these weights take no memory.
    offsets = graph.offsets.astype(np.int32 if len(graph.targets) < 2**31 else np.int64)
    weights = np.broadcast_to(1.0, len(graph.targets))
    matrix = sparse.csr_array((weights, graph.targets, offsets), shape=[graph.node_count] * 2)
    if without:
        kept = sparse.diags_array(1.0 - np.isin(np.arange(graph.node_count), list(without)))
        matrix = kept @ matrix @ kept
    return matrix


def _kind(column: Sequence[Any]) -> str:
    types = set(map(type, column)) - {type(None)}
    return "true or false" if types == {bool} else "number" if types <= {int, float} else "text"
