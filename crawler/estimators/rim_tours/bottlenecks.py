"""Signs that a run has met a bottleneck, and so cannot bound what lies behind the next one.

A jackknife sees only the tours that were made. Where a large part of the network hangs on a few
links, most runs make no tour into it, and their tours agree closely on a size that is too small.
Each test here looks for one trace that such networks leave, and a run that shows one gets no upper
bound. The thresholds were set over 150 runs on each of 25 real and generated graphs, at values
that about one run in thirty, or fewer, passes on the graphs that have no bottleneck.
"""

import numpy as np

from crawler.estimators.rim_tours import bounds
from crawler.estimators.rim_tours.pooling import Pool
from crawler.estimators.rim_tours.totals import counts, fields
from crawler.estimators.rim_tours.visits import BEYOND_RIM, UNCONFIRMED_RIM
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

_MEMORY = 12
"""A sign counts until the cost has grown this many times, when its tours are no longer scored."""

_LEAST_TOURS, _LEAST_SHARE_GOING_ON = 10, 0.1  # in a dense network about a quarter go on
_SMALL_NETWORK = 25_000  # the sites of a web crawl that misled runs were smaller
_REBOUND, _LEAST_ANSWERS = 4, 64  # before 64 answers, finding the first hubs looks the same
_TRAPPED_STEPS, _TRAPPED_TIMES_TYPICAL = (50, 250), 12  # the least and most, whatever is typical


def sign_of_bottleneck(known: KnownGraph, tours: Array, visits: Array, pool: Pool) -> str | None:
    """The first sign found, as a clause. `tours` and `visits` include those that are not scored."""
    if _rim_leads_nowhere(pool):
        return "too few tours have gone beyond the nodes already listed, and one could go far"
    if _is_one_neighbourhood(known, pool):
        return "one node lists most of the nodes met, so they may be only its neighbourhood"
    if _discovery_rebounded(tours):
        return "new nodes had become scarce and then came fast again, as behind a bottleneck"
    if _tour_was_trapped(tours, visits, pool):
        return "a tour went far deeper than the others and did not come back"
    if _latest_tours_find_more(pool):
        return "the latest tours find a larger network than the earlier ones allow"
    return None


def _rim_leads_nowhere(pool: Pool) -> bool:
    """Whether the rim looks like a celebrity's audience, of whom a few may know everyone else.

    A dense network that has been seen whole also leads nowhere new, but its tours go along the rim.
    A very large one allows few tours, but most of them go on.
    """
    beyond = fields(pool.sums)["nodes"][:, [UNCONFIRMED_RIM, BEYOND_RIM]].any(axis=1)
    count = len(pool.tours)
    going_on = np.clip(_LEAST_TOURS, _LEAST_SHARE_GOING_ON * count, count / 2)
    return bool(beyond.sum() < _LEAST_TOURS and np.count_nonzero(pool.lengths > 1) < going_on)


def _is_one_neighbourhood(known: KnownGraph, pool: Pool) -> bool:
    """Whether the network is small and centred on one node, as one web site is on its home page."""
    if pool.trimmed.nodes[0] > _SMALL_NETWORK:
        return False
    return bool(2 * known.nodes["degree"].max() > known.node_count)


def _discovery_rebounded(tours: Array) -> bool:
    """Whether answers named new ids much faster over one doubling of the cost than an earlier one.

    In a network that mixes well the rate can only fall, since ever fewer ids are new.
    """
    times, met = tours["began"], tours["began"] + tours["rim"]
    ends = times[-1] / np.sqrt(2) ** np.arange(2 * np.log2(_MEMORY))[::-1]
    ends = ends[ends >= _LEAST_ANSWERS][:-1]
    later = np.minimum(2 * ends, times[-1])
    before, at, after = (np.interp(points, times, met) for points in (ends / 2, ends, later))
    slowest = np.minimum.accumulate((at - before + 1) / (ends / 2))
    return bool(((after - at) / (later - ends) > _REBOUND * slowest).any())


def _tour_was_trapped(tours: Array, visits: Array, pool: Pool) -> bool:
    """Whether a recent tour that was cut short, or is still out, is far longer than is typical.

    A tour's mean length in a part is the part's links divided by the links that lead out of it.
    """
    lengths = np.bincount(visits["tour"], minlength=len(tours))
    still_out = np.bincount(visits["tour"], visits["last"], len(tours)) == 0
    lost = still_out | (lengths > tours["allowed"])
    recent = visits["tour"][np.searchsorted(visits["time"], visits["time"][-1] // _MEMORY) :]
    finished = pool.lengths[pool.allowance_used < 1]
    typical = finished @ finished / max(finished.sum(), 1)  # the length of the typical step's tour
    limit = np.clip(_TRAPPED_TIMES_TYPICAL * typical, *_TRAPPED_STEPS)
    return bool((lost & (lengths >= limit))[recent].any())


def _latest_tours_find_more(pool: Pool) -> bool:
    """Whether the last third of the steps, taken alone, give more nodes than a 95% interval allows.

    The tours from before a new part was entered then hold the estimate down.
    """
    latest = pool.weights * (3 * pool.blocks >= 2 * pool.blocks[-1])
    nodes = counts(latest[None] @ pool.sums).nodes[0]
    return bool(nodes > bounds.estimates(pool, 0.95, doubted=False)["nodes"].high)
