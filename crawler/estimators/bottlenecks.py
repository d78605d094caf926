"""Signs that a run has met a bottleneck, and so cannot bound what lies behind the next one.

A jackknife sees only the tours that were made. Where a large part of the network hangs on a few
links, most runs make no tour into it, and their tours agree closely on a size that is too small.
Each test here looks for one trace that such networks leave, and a run that shows one gets no upper
bound. The thresholds were set over 150 runs on each of 25 real and generated graphs, at values
that about one run in thirty, or fewer, passes on the graphs that have no bottleneck.
"""

from typing import NamedTuple

import numpy as np

from crawler.walking.arrays import Array

_MEMORY = 12
"""A sign counts until the cost has grown this many times, when its tours are no longer scored."""

_LEAST_TOURS, _LEAST_SHARE_GOING_ON = 10, 0.1  # in a dense network about a quarter go on
_SMALL_NETWORK = 25_000  # the sites of a web crawl that misled runs were smaller
_REBOUND, _LEAST_ANSWERS = 4, 64  # before 64 answers, finding the first hubs looks the same
_TRAPPED_STEPS, _TRAPPED_TIMES_TYPICAL = (50, 250), 12  # the least and most, whatever is typical


class TourHistory(NamedTuple):
    """A run's tours, scored or not, as far as the tests need them. Arrays have an entry a tour."""

    began: Array
    """The cost so far when it began."""
    ended: Array
    met: Array
    """The ids met so far when it began."""
    lengths: Array
    lost: Array
    """Whether it was cut short, or is still out."""
    scored: Array
    went_beyond: Array
    """Whether it visited a node that was not known to belong."""


def last_times(tours: Array, times: Array, count: int) -> Array:
    """For each of `count` tours, the latest of the `times` of its visits."""
    latest = np.zeros(count, times.dtype)
    np.maximum.at(latest, tours, times)
    return latest


def sign_of_bottleneck(tours: TourHistory, nodes: float, share_of_top_node: float) -> str | None:
    """The first sign found, as a clause. `nodes` is the estimate, and `share_of_top_node` the
    share of the ids met that one node lists."""
    if _rim_leads_nowhere(tours):
        return "too few tours have gone beyond the nodes already listed, and one could go far"
    if nodes <= _SMALL_NETWORK and share_of_top_node > 0.5:  # as a web site and its home page
        return "one node lists most of the nodes met, so they may be only its neighbourhood"
    if _discovery_rebounded(tours.began, tours.met):
        return "new nodes had become scarce and then came fast again, as behind a bottleneck"
    if _tour_was_trapped(tours):
        return "a tour went far deeper than the others and did not come back"
    return None


def notes_on_doubt(doubt: str, has_means: bool) -> list[str]:
    """What a result says when the clause `doubt` leaves it without an upper bound."""
    notes = [f"There is no upper bound, because {doubt}."]
    if has_means:
        notes.append("Means and shares describe only the part reached.")
    return notes


def _rim_leads_nowhere(tours: TourHistory) -> bool:
    """Whether the rim looks like a celebrity's audience, of whom a few may know everyone else.

    A dense network that has been seen whole also leads nowhere new, but its tours go along the rim.
    A very large one allows few tours, but most of them go on.
    """
    lengths = tours.lengths[tours.scored]
    going_on = np.clip(_LEAST_TOURS, _LEAST_SHARE_GOING_ON * len(lengths), len(lengths) / 2)
    beyond = tours.went_beyond[tours.scored].sum()
    return bool(beyond < _LEAST_TOURS and np.count_nonzero(lengths > 1) < going_on)


def _discovery_rebounded(times: Array, met: Array) -> bool:
    """Whether answers named new ids much faster over one doubling of the cost than an earlier one.

    In a network that mixes well the rate can only fall, since ever fewer ids are new.
    """
    ends = times[-1] / np.sqrt(2) ** np.arange(2 * np.log2(_MEMORY))[::-1]
    ends = ends[ends >= _LEAST_ANSWERS][:-1]
    later = np.minimum(2 * ends, times[-1])
    before, at, after = (np.interp(points, times, met) for points in (ends / 2, ends, later))
    slowest = np.minimum.accumulate((at - before + 1) / (ends / 2))
    return bool(((after - at) / (later - ends) > _REBOUND * slowest).any())


def _tour_was_trapped(tours: TourHistory) -> bool:
    """Whether a recent tour that was cut short, or is still out, is far longer than is typical.

    A tour's mean length in a part is the part's links divided by the links that lead out of it.
    """
    recent = tours.ended >= tours.ended.max() // _MEMORY
    finished = tours.lengths[tours.scored & ~tours.lost]
    typical = finished @ finished / max(finished.sum(), 1)  # the length of the typical step's tour
    limit = np.clip(_TRAPPED_TIMES_TYPICAL * typical, *_TRAPPED_STEPS)
    return bool((tours.lost & (tours.lengths >= limit))[recent].any())
