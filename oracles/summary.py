"""The true counts of a whole graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracles.components import component_labels
from oracles.graph import Graph


def summarise(graph: Graph) -> dict[str, Any]:
    """What `walkcensus info --json` prints. Components of a directed graph are the weak ones.

    `edges` are undirected, and distinct unless the graph is a multigraph.
    """
    whole = graph.undirected
    sizes, largest = _components(whole)
    summary: dict[str, Any] = {
        "name": graph.label,
        "directed": graph.directed,
        "multigraph": graph.multigraph,
        "nodes": graph.node_count,
        "edges": whole.link_count,
    }
    if graph.directed:
        summary |= {"arcs": graph.link_count, "mutual_edges": graph.mutual.link_count}
    summary |= {"components": len(sizes), "largest_component": largest}
    if graph.directed:
        summary["largest_mutual_component"] = _components(graph.mutual)[1]
    return summary | {
        "isolated_nodes": int((sizes == 1).sum()),
        "max_degree": int(whole.degrees.max()),
        "repeats_merged": graph.repeats,
        "self_links_dropped": graph.self_links,
        "attributes": {name: _kind(column) for name, column in graph.attributes.items()},
        "notes": list(graph.notes),
    }


def _components(graph: Graph) -> tuple[Any, dict[str, int]]:
    """The size of each component, and the counts of the largest."""
    labels = component_labels(graph)
    sizes = np.bincount(labels)
    inside = labels == sizes.argmax()
    largest = {"nodes": int(sizes.max()), "edges": int(graph.degrees[inside].sum()) // 2}
    return sizes[sizes > 0], largest


def _kind(column: Sequence[Any]) -> str:
    types = set(map(type, column)) - {type(None)}
    return "true or false" if types == {bool} else "number" if types <= {int, float} else "text"
