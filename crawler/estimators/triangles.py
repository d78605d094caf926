"""Triangles, transitivity and clustering, from the neighbours that the ends of a link share."""

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.degrees import counting, listed
from crawler.estimators.sample import NO_LINKS
from crawler.estimators.sample_estimator import SampleEstimator
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.compiled import compiled
from oracles.errors import InputError


def triangles(known: KnownGraph, estimator: SampleEstimator) -> dict[str, Estimate]:
    """Over the arcs u → v, with s shared neighbours and d the degree of u, the triangles are
    Σ s/6, the transitivity is Σ s ÷ Σ (d − 1), and the clustering is Σ s/(d(d − 1)) ÷ Σ 1/d."""
    arcs, exact = estimator.sample.arcs, estimator.sample.exact
    if arcs is None:
        raise InputError(NO_LINKS)
    shared, sources = shared_neighbours(known, arcs, exact), known.arcs["source"][arcs]
    degrees = counting(known, exact, sources, known.nodes["degree"][sources]).astype(float)
    corners = estimator.over_arcs(shared)
    local = estimator.over_arcs(shared / np.maximum(degrees * (degrees - 1), 1))
    wedges = estimator.over_arcs(degrees - 1)
    seen_by_a_link = max(wedges[0] / max(estimator.over_arcs(np.ones(len(arcs)))[0], 1), 1)
    found = {
        "triangles": estimator.total(corners / 6),
        "transitivity": estimator.share(corners, wedges, estimator.draws * seen_by_a_link),
        "clustering": estimator.share(local, estimator.over_arcs(1 / degrees)),
    }
    return {listed(known, exact, name): estimate for name, estimate in found.items()}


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
