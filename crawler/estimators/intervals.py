"""Intervals from jackknife replicates: the estimate again without each part of the data."""

import math

import numpy as np
from scipy.special import expit, logit, stdtrit

from crawler.result import Estimate
from crawler.walking.arrays import Array


def jackknife(replicates: Array, confidence: float, stretch: float = 1.0) -> tuple[float, float]:
    """The standard error, and the multiple of it that spans half an interval.

    The multiple is Student's t, with fewer degrees of freedom when a few replicates hold most of
    the variance (Satterthwaite's rule), since the standard error is then poorly known.
    """
    count = len(replicates)
    if count < 2 or not np.isfinite(replicates).all():
        return math.inf, 1.0
    squares = (replicates - replicates.mean()) ** 2
    total = float(squares.sum())
    unevenness = float(((squares / total - 1 / count) ** 2).sum()) if total else 0.0
    freedom = min(count - 1.0, 2 / unevenness if unevenness else math.inf)
    multiple = stretch * float(stdtrit(freedom, (1 + confidence) / 2))
    return math.sqrt(total * (count - 1) / count), multiple


def on_line(values: Array, confidence: float, stretch: float = 1.0) -> Estimate:
    """For a quantity of either sign. `values` is always the estimate, then its replicates."""
    error, multiple = jackknife(values[1:], confidence, stretch)
    value = float(values[0])
    return Estimate(value, value - multiple * error, value + multiple * error, error)


def on_log_scale(values: Array, confidence: float, stretch: float = 1.0) -> Estimate:
    """For a quantity that cannot be negative, whose errors lean upward."""
    value = float(values[0])
    if not 0 < value < math.inf:
        return Estimate.at_least(0)
    with np.errstate(all="ignore"):
        error, multiple = jackknife(np.log(values[1:]), confidence, stretch)
        factor = float(np.exp(multiple * error))
    return Estimate(value, value / factor, value * factor, value * error)


def of_share(values: Array, confidence: float, draws: float, stretch: float = 1.0) -> Estimate:
    """For a share. It is never tighter than `draws` independent draws could make it."""
    value = min(max(float(values[0]), 0.0), 1.0)
    error, multiple = jackknife(values[1:], confidence, stretch)
    low, high = value - multiple * error, value + multiple * error
    if 0 < value < 1:
        reach = multiple * error / (value * (1 - value))
        low, high = (float(expit(logit(value) + side)) for side in (-reach, reach))
    unseen = -math.log((1 - confidence) / 2) / draws
    low, high = min(low, value - unseen * value), max(high, value + unseen * (1 - value))
    return Estimate(value, max(low, 0.0), min(high, 1.0), error)


def above_proof(estimate: Estimate, proved: float, keep_value: bool = False) -> Estimate:
    """Raise an estimate to what is proved to exist. An interval wholly below that is opened.

    With `keep_value` the value stays as it is, and so unbiased, and a bounded interval holds it.
    """
    high = estimate.high if estimate.high >= proved else math.inf
    low = float(max(estimate.low, proved))
    if not keep_value:
        return Estimate(max(estimate.value, low), low, high, estimate.standard_error)
    low = min(low, estimate.value) if high < math.inf else low
    return Estimate(estimate.value, low, high, estimate.standard_error)
