"""Shared neighbours of the two ends of a link, which are its triangles."""

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.compiled import compiled


def shared_neighbours(known: KnownGraph, arcs: Array, alive: bool) -> Array:
    """For each of `arcs`, how many nodes both ends list; if `alive`, by links that are not dead."""
    ends = np.stack([known.arcs["source"][arcs], known.arcs["target"][arcs]])
    longer = known.nodes["degree"][ends].argmax(axis=0)
    places = np.arange(len(arcs))
    hubs, others = ends[longer, places], ends[1 - longer, places]
    return _shared(known.nodes, known.arcs, hubs, others, np.argsort(hubs), alive)


@compiled
def _shared(
    nodes: Array, arcs: Array, hubs: Array, others: Array, order: Array, alive: bool
) -> Array:
    """Marks each longer list once, and reads only the shorter one for each link."""
    shared = np.zeros(len(hubs))
    marked_by = np.full(len(nodes), -1, np.int32)
    latest = -1
    for place in order:
        if hubs[place] != latest:
            latest = hubs[place]
            for arc in range(nodes[latest].first, nodes[latest].first + nodes[latest].degree):
                if not (alive and arcs[arc].twin == arc):
                    marked_by[arcs[arc].target] = latest
        other = nodes[others[place]]
        for arc in range(other.first, other.first + other.degree):
            shared[place] += marked_by[arcs[arc].target] == latest and not (
                alive and arcs[arc].twin == arc
            )
    return shared
