"""A part of the crawl that is small enough to draw, and where its nodes go."""

import math
from typing import NamedTuple

import networkx
import numpy as np

from crawler.records.record import Record
from crawler.report.reading import opening, per_record
from crawler.walking.arrays import Array

MOST_QUERIED = 100
MOST_NODES = 300
MOST_LINKS = 600
_ANCHOR = 4.0


class Sketch(NamedTuple):
    """The first nodes queried, in order, then some that they list. `links` index `nodes`."""

    nodes: Array
    queried: int
    degrees: Array
    links: Array
    places: Array


@per_record
def sketch(record: Record) -> Sketch:
    known = opening(record).known
    few = known.node_count <= MOST_NODES and known.arc_count <= 2 * MOST_LINKS
    graph, first = networkx.Graph(), {}
    for node in known.answered[: MOST_NODES if few else MOST_QUERIED]:
        if graph.number_of_edges() >= MOST_LINKS:
            break
        first[node] = known.arcs["target"][known.arcs_of(node).start : known.arcs_of(node).stop]
        graph.add_node(node)
        for other, listed in first.items():
            if node in listed or other in first[node]:
                graph.add_edge(other, node)
    for node, other in _fringe(first, MOST_NODES - len(first), few):
        graph.add_edge(node, other)
    nodes = np.array(graph, int)
    graph = networkx.convert_node_labels_to_integers(graph)
    links = np.array(graph.edges, int).reshape(-1, 2)
    degrees = known.nodes["degree"][nodes[: len(first)]]
    return Sketch(nodes, len(first), degrees, links, _layout(graph))


def _fringe(lists: dict[int, Array], room: int, every: bool) -> list[tuple[int, int]]:
    """Links to nodes that are only listed. Unless `every` one fits, each hangs from one lister."""
    queried = list(lists)
    others = {node: listed[~np.isin(listed, queried)] for node, listed in lists.items()}
    if every:
        return [(node, other) for node, listed in others.items() for other in listed.tolist()]
    weights = np.sqrt([len(listed) for listed in others.values()])
    quotas = weights * room / max(weights.sum(), 1)
    listers: dict[int, int] = {}
    for (node, listed), quota in zip(others.items(), quotas.astype(int), strict=True):
        listers |= dict.fromkeys(listed[~np.isin(listed, list(listers))][:quota].tolist(), node)
    return [(node, other) for other, node in listers.items()]


def _layout(graph: networkx.Graph) -> Array:
    """Places from -1 to 1. The links of well-linked nodes are longer, to open up the core."""
    if len(graph) < 2:
        return np.zeros((len(graph), 2))
    for u, v, data in graph.edges(data=True):
        ends = graph.degree(u), graph.degree(v)
        data["weight"] = min(ends) ** 0.4 * max(ends) ** 0.25
    parts = list(map(min, networkx.connected_components(graph)))
    for gap in (1, math.ceil(len(parts) ** 0.5)):  # unseen links keep separate parts in view
        graph.add_edges_from(zip(parts, parts[gap:], strict=False), weight=_ANCHOR * gap**0.5)
    places = np.array(list(networkx.kamada_kawai_layout(graph).values()))
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    scaled: Array = places / np.maximum(abs(places).max(axis=0), abs(places).max() / 2)
    return scaled
