"""Intervals for nodes, edges and mean degree. Their errors lean upward, and so do they.

With θ the estimate and θₖ the estimate without tour k, the jackknife's standard error is
s = √Σ(θₖ − θ)². The interval runs from θ·exp(−z·s/θ) to θ'·exp(z·s'/θ'), where θ' and s' are worked
out without trimming and s' has an added term for the largest tour.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from crawler.estimators.intervals import on_log_scale
from crawler.estimators.rim_tours.pooling import Pool
from crawler.estimators.rim_tours.totals import fields
from crawler.estimators.rim_tours.visits import BEYOND_RIM, UNCONFIRMED_RIM
from crawler.result import Estimate
from crawler.walking.arrays import Array

# Set so that 95% intervals cover about 95% of the time on the tuning graphs of docs/auto.md.
_LEAST_TOURS = 10
_OPEN_AT_ALLOWANCE = 1 / 3
_WIDENING = 0.4
_MOST_STRETCH = 2.0
_LARGEST_TOUR = 2.0  # at 1 the truth was above the interval in 4% of runs, and at 2 it is in 2%


def estimates(pool: Pool, confidence: float, doubted: bool) -> dict[str, Estimate]:
    """`doubted` says that the spread of the tours cannot be trusted."""
    trimmed, raw, blocks = pool.trimmed, pool.untrimmed, pool.by_block
    weights, widening = pool.planned, _widening(pool)
    # Draws that all agree prove little: a few rim nodes may yet be private, or lead on.
    slack = -math.log(1 - confidence) * float(weights**2 @ pool.tours["rim"] / weights.sum() ** 2)
    found = {
        "nodes": _interval(trimmed.nodes, raw.nodes, confidence, slack, widening),
        "edges": _interval(trimmed.edges, raw.edges, confidence, slack, widening),
        "mean_degree": on_log_scale(2 * blocks.edges / blocks.nodes, confidence, stretch(pool)),
    }
    if doubted:
        # Tours from before a bottleneck, pooled with those after it, can also run high.
        return {name: replace(e, low=e.low / 2, high=math.inf) for name, e in found.items()}
    return found


def stretch(pool: Pool) -> float:
    """How much wider than its jackknife says the interval of a mean must be, for the same reasons
    as make the count of nodes less sure than it looks."""
    error = _error(pool.trimmed.nodes)
    lean = np.clip(_upward_error(pool.untrimmed.nodes, 1) / error, 1, _MOST_STRETCH) if error else 1
    return float(lean) * math.sqrt(min(_widening(pool), _MOST_STRETCH))


def _interval(
    trimmed: Array, raw: Array, confidence: float, slack: float, widening: float
) -> Estimate:
    reach, value = float(ndtri((1 + confidence) / 2)), float(trimmed[0])
    error, upward = _error(trimmed), _upward_error(raw, _LARGEST_TOUR)
    with np.errstate(all="ignore"):
        low = trimmed[0] * np.exp(-reach * error / trimmed[0])
        high = max(raw[0], value) * np.exp(reach * upward / raw[0])
    low, high = max(np.fmin(low, value - slack), 0), np.fmax(high, value + slack)
    return Estimate(value, float(low), float(high) * widening, error)


def _error(values: Array) -> float:
    return float(np.linalg.norm(values[1:] - values[0]))


def _upward_error(untrimmed: Array, times: float) -> float:
    """What a run misses is a rare, large tour: allow for one `times` the largest that it met."""
    return math.hypot(_error(untrimmed), times * (untrimmed[0] - untrimmed[1:].min()))


def _widening(pool: Pool) -> float:
    """If the tours that found the unseen used much of their allowance, longer ones were cut short,
    and the counts run low by an amount that cannot be seen."""
    sums = fields(pool.sums)
    if np.count_nonzero(sums["starts"]) < _LEAST_TOURS:
        return math.inf
    found = sums["nodes"][:, [UNCONFIRMED_RIM, BEYOND_RIM]].sum(axis=1) / pool.tours["home"]
    used = float(found @ pool.allowance_used / found.sum()) if found.any() else 0.0
    load = (used / _OPEN_AT_ALLOWANCE) ** 2
    return 1 + _WIDENING * load / (1 - load) if load < 1 else math.inf
