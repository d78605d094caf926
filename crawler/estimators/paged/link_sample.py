"""Paged tours as a weighted sample of links, for a run that has left no long list unread.

Links within the core are counted, those from it are read off the lists of the visited nodes, and
each other link is sampled when a tour steps along it. A list that was too long for some stage, and
was read whole later, is taken to have been in the core all along.
"""

import numpy as np

from crawler.estimators.paged import rows
from crawler.estimators.paged.reach import Reach
from crawler.estimators.paged.weighting import scaled, since_read
from crawler.estimators.sample import merged
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph


def weighted_arcs(known: KnownGraph, reach: Reach, edges: Array) -> tuple[Array, Array] | None:
    """Confirmed arcs, with rows of weights that add up to twice `edges`."""
    scored, visits = reach.scored, reach.visits
    sampled = visits["node"][(visits["share"] > 0) & ~visits["whole"]]
    if scored.stages[-1]["giants"] or not known.nodes["asked"][sampled].all():
        return None
    read_at = np.full(known.node_count, len(known.answered))
    read_at[known.answered] = np.arange(len(known.answered))
    long = known.nodes["degree"][: known.node_count] > scored.stage("cap").min()
    long[sampled] = True
    read_at[long] = -1

    core = known.confirmed_arcs()
    later = np.maximum(*(read_at[known.arcs[end][core]] for end in ("source", "target")))
    counted = later < scored.stage("answers").max()
    links = [_from_core(known, reach, read_at), _stepped(known, reach, long)]
    twins = [(known.arcs["twin"][arcs], weights) for arcs, weights in links]
    arcs, weights = merged([(core[counted], since_read(scored, later[counted])), *links, *twins])
    return arcs, scaled(weights, 2 * edges)


def _from_core(known: KnownGraph, reach: Reach, read_at: Array) -> tuple[Array, Array]:
    """The confirmed arcs from each visited node to the core of its stage."""
    visits = reach.visits
    here = np.flatnonzero((visits["share"] > 0) & (read_at[visits["node"]] >= 0))
    arcs, places = known.arcs_from(visits["node"][here])
    answers = reach.scored.stage("answers")[here][places]
    chosen = known.confirmed(arcs) & (read_at[known.arcs["target"][arcs]] < answers)
    return arcs[chosen], reach.node_weights(here)[:, places[chosen]]


def _stepped(known: KnownGraph, reach: Reach, long: Array) -> tuple[Array, Array]:
    """The arcs that tours took. Each kind of link is scaled to the estimate of its number."""
    scored, visits = reach.scored, reach.visits
    path = np.flatnonzero(visits["came"] != rows.SIDE_VISIT)
    path = path[np.argsort(visits["tour"][path], kind="stable")]
    moved = (visits["came"][path[1:]] == rows.STEP) & (visits["outcome"][path[1:]] == rows.MOVED)
    steps, sources = path[1:][moved], visits["node"][path[:-1][moved]]
    targets = visits["node"][steps]

    weights = scored.rows(scored.home / visits["link_weight"].clip(1e-9), steps)
    unseen_ends = sum(visits[end][steps] == rows.UNSEEN for end in ("source_zone", "target_zone"))
    for ends, links in enumerate(reach.outer_links_by_unseen_ends):
        weights[:, unseen_ends == ends] = scaled(weights[:, unseen_ends == ends], links)

    kept = ~(long[sources] | long[targets])
    arcs = _arcs_between(known, sources[kept], targets[kept])
    outward, inward = known.arc_directions(arcs)
    twice = outward & inward & bool(known.directed)  # tours take a mutual pair for two links
    return arcs, weights[:, kept] / (1 + twice)


def _arcs_between(known: KnownGraph, sources: Array, targets: Array) -> Array:
    arcs, count = known.arcs[: known.arc_count], np.int64(known.node_count)
    keys = arcs["source"] * count + arcs["target"]
    order = np.argsort(keys)
    found: Array = order[np.searchsorted(keys, sources * count + targets, sorter=order)]
    return found
