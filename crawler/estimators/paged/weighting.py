"""Paged tours as a weighted sample of nodes."""

import numpy as np

from crawler.estimators.paged.network import NetworkCounts
from crawler.estimators.paged.rows import UNSEEN
from crawler.estimators.paged.scored import ScoredVisits, quotient
from crawler.estimators.sample import Sample, merged
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph


def weighted_nodes(
    known: KnownGraph, counts: NetworkCounts, total: Array, stretch: float
) -> Sample:
    """Each part is scaled, row by row, to its size in `counts`, and the whole to `total`.

    The stranded are stood for by the visited nodes that are most like them. The replicates differ
    in how many there are, by as much as that is in doubt.
    """
    reach, stranded = counts.reach, counts.behind.stranded
    scored, visits = reach.scored, reach.visits
    visited = visits["share"] > 0
    parts = [_core(known, counts), _giants(known, counts)]
    for zone, size in ({UNSEEN: reach.unseen_nodes} | reach.rim_nodes).items():
        chosen = np.flatnonzero(visited & (visits["zone"] == zone))
        parts.append((visits["node"][chosen], scaled(scored.rows(scored.with_sides, chosen), size)))
    alike = np.flatnonzero(counts.behind.likes)
    signs = np.r_[0, (-1.0) ** np.arange(scored.block_count)] / np.sqrt(scored.block_count)
    size = np.maximum(stranded.amounts + signs * (stranded.below + stranded.above) / 4, 0)
    weights = reach.node_weights(alike) * counts.behind.likes[alike]
    parts.append((visits["node"][alike], scaled(weights, size)))

    nodes, weights = merged(parts)
    return Sample(nodes, scaled(weights, total), stretch=stretch)


def scaled(weights: Array, sizes: Array) -> Array:
    """Each row of `weights`, made to add up to its size."""
    rescaled: Array = weights * quotient(sizes, weights.sum(axis=1), 0)[:, None]
    return rescaled


def since_read(scored: ScoredVisits, places: Array) -> Array:
    """The share of the tours' weight that began after the answers at these `places`."""
    draws = np.flatnonzero(scored.draws)
    draws = draws[np.argsort(scored.tours["stage"][draws], kind="stable")]
    since = np.cumsum(scored.rows(scored.draws, draws)[:, ::-1], axis=1)[:, ::-1]
    shares: Array = since[:, np.searchsorted(scored.stage("answers")[draws], places, "right")]
    return shares


def _core(known: KnownGraph, counts: NetworkCounts) -> tuple[Array, Array]:
    """A node of the core counts in full in each tour that began since it was read."""
    scored = counts.reach.scored
    nodes = np.array(known.answered[: int(scored.stage("answers").max())], np.int32)
    arcs = known.arcs[: known.arc_count]
    live = np.bincount(
        arcs["source"][arcs["twin"] != np.arange(len(arcs))], minlength=known.node_count
    )
    places = np.flatnonzero(live[nodes])
    return nodes[places], scaled(since_read(scored, places), scored.known("core"))


def _giants(known: KnownGraph, counts: NetworkCounts) -> tuple[Array, Array]:
    """Those known at the end stand for all. If only some have attributes, each of the others gives
    its weight to the one that is nearest to it in degree."""
    latest = counts.reach.scored.stages[-1]
    unread = ~known.nodes["asked"][: known.node_count]
    reports = known.counts if latest["uses_counts"] else known.totals
    degrees = reports[: known.node_count].clip(0).sum(axis=1)
    giants = unread & (degrees > latest["cap"])
    giants[[node for node, _ in known.partial]] = True
    nodes = np.flatnonzero(giants & unread & (counts.giants[0] > 0))
    described = nodes[[node in known.attributes for node in nodes.tolist()]]
    if 0 < len(described) < len(nodes):
        others = np.setdiff1d(nodes, described)
        described = described[np.argsort(degrees[described], kind="stable")]
        logs = np.log1p(degrees[described])
        nearest = np.searchsorted((logs[1:] + logs[:-1]) / 2, np.log1p(degrees[others]))
        nodes = np.r_[described, described[nearest]]
    return nodes, scaled(np.ones((len(counts.giants), len(nodes))), counts.giants)
