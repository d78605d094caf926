"""What the network is like: its degrees, triangles and directions."""

import numpy as np

from crawler.estimators.triangles import shared_neighbours
from crawler.estimators.weighing import Scales
from crawler.result import Bin, Estimate
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

BIN_TOPS = np.concatenate([np.arange(4), 2 ** np.arange(2, 32)])
"""Bins hold one degree each up to 4, and then double."""


def listed(known: KnownGraph, scales: Scales, name: str) -> str:
    """What rests on whole lists is named so, once lists hold nodes that do not count."""
    return f"listed_{name}" if known.dead_arcs and not scales.sample.exact else name


def degree_laws(known: KnownGraph, scales: Scales) -> dict[str, list[Bin]]:
    nodes = scales.sample.nodes
    degrees = {"degree": _counting(known, scales, nodes, known.nodes["degree"][nodes])}
    if known.directed:
        mutual, out_only = _directions(known, nodes)
        outward = _counting(known, scales, nodes, mutual + out_only)
        inward = _counting(known, scales, nodes, mutual) + degrees["degree"] - outward
        degrees |= {"out_degree": outward, "in_degree": inward}
    return {listed(known, scales, name): _law(values, scales) for name, values in degrees.items()}


def _counting(known: KnownGraph, scales: Scales, nodes: Array, lengths: Array) -> Array:
    """How many of the first `lengths` entries of each node's list count. Only a census can tell."""
    if not scales.sample.exact:
        return lengths
    running = np.cumulative_sum(known.confirmed(np.arange(known.arc_count)), include_initial=True)
    first = known.nodes["first"][nodes]
    counts: Array = running[first + lengths] - running[first]
    return counts


def _law(degrees: Array, scales: Scales) -> list[Bin]:
    groups = np.searchsorted(BIN_TOPS, degrees)
    sums = scales.by_group(groups, groups.max() + 1)
    return [
        Bin(
            int(BIN_TOPS[g - 1]) + 1 if g else 0,
            int(BIN_TOPS[g]),
            scales.share(sums[g], scales.count),
        )
        for g in range(groups.min(), len(sums))
    ]


def triangles(known: KnownGraph, scales: Scales, arcs: Array) -> dict[str, Estimate]:
    """A node's triangles are half the sum, over its links, of the neighbours both ends share."""
    shared, sources = (
        shared_neighbours(known, arcs, scales.sample.exact),
        known.arcs["source"][arcs],
    )
    degrees = _counting(known, scales, sources, known.nodes["degree"][sources]).astype(float)
    corners = scales.over_arcs(shared)
    local = scales.over_arcs(shared / np.maximum(degrees * (degrees - 1), 1))
    wedges = scales.over_arcs(degrees - 1)
    seen_by_a_link = wedges[0] / max(scales.over_arcs(np.ones(len(arcs)))[0], 1)
    found = {
        "triangles": scales.total(corners / 6),
        "transitivity": scales.share(corners, wedges, max(seen_by_a_link, 1)),
        "clustering": scales.share(local, scales.over_arcs(1 / degrees)),
    }
    return {listed(known, scales, name): estimate for name, estimate in found.items()}


def directions(known: KnownGraph, scales: Scales) -> dict[str, Estimate]:
    """Arcs and reciprocity, from whole lists where they can be trusted and else from links."""
    sample = scales.sample
    if known.dead_arcs and sample.arcs is not None:
        sources = known.arcs["source"][sample.arcs]
        place = sample.arcs - known.nodes["first"][sources]
        mutual = scales.over_arcs(place < _directions(known, sources)[0])
        ends = scales.over_arcs(np.ones(len(sample.arcs)))
    else:
        mutual = scales.over_nodes(_directions(known, sample.nodes)[0])
        ends = scales.over_nodes(known.nodes["degree"][sample.nodes])
    arcs = (ends + mutual) / 2
    return {"arcs": scales.total(arcs), "reciprocity": scales.share(mutual, arcs)}


def _directions(known: KnownGraph, nodes: Array) -> Array:
    return np.array([known.directed[node] for node in nodes.tolist()], int).reshape(-1, 2).T
