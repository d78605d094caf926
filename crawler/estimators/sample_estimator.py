"""Means, totals and shares over a weighted sample, each with its interval."""

import math
from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from crawler.estimates import Estimate
from crawler.estimators.intervals import of_share, on_line, on_log_scale
from crawler.estimators.sample import Sample
from crawler.walking.arrays import Array

_LEAST_NODES, _LEAST_DRAWS = 30, 10
"""With fewer sampled nodes, or weights that are worth fewer equal ones, an interval is open."""
_LEAST_CORRELATION = -0.5
_TAIL_DOUBT, _TAIL_TIMES = 1.7, 3.0
"""The standard errors added to a tail's index, and the multiple of the tail that is allowed for.
Chosen on log-normal, Pareto and exponential attributes: see benchmarks/analysis.py."""


class SampleEstimator:
    """The maker of estimates from sums over a sample. A sum has an entry for each row of the
    weights.
    """

    def __init__(self, sample: Sample, nodes: Estimate, confidence: float) -> None:
        self.sample, self.nodes, self.confidence = sample, nodes, confidence
        self.count = sample.weights.sum(axis=1)
        self.reach = float(ndtri((1 + confidence) / 2))
        """How many standard errors half of a normal interval spans."""
        self.draws = effective_draws(sample.weights[0])
        self._thin = len(sample.nodes) < _LEAST_NODES

    def among(self, weights: Array) -> "SampleEstimator":
        """For a quantity that only the nodes or arcs with these weights have."""
        narrowed = copy(self)
        narrowed.draws = effective_draws(weights)
        narrowed._thin = len(weights) < _LEAST_NODES or narrowed.draws < _LEAST_DRAWS
        return narrowed

    def over_nodes(self, values: Array) -> Array:
        sums: Array = self.sample.weights @ values
        return sums

    def over_arcs(self, values: Array) -> Array:
        assert self.sample.arc_weights is not None
        sums: Array = self.sample.arc_weights @ values
        return sums

    def mean(self, sums: Array, counts: Array, signed: bool = False) -> Estimate:
        values = ratio(sums, counts)
        if self.sample.exact:
            return Estimate.exact(values[0])
        if self._thin:
            return Estimate(float(values[0]), -math.inf if signed else 0.0, math.inf)
        interval = on_line if signed else on_log_scale
        return self._stretched(interval(values, self.confidence, self.sample.stretch))

    def share(self, sums: Array, counts: Array, draws: float | None = None) -> Estimate:
        """The interval is never tighter than `draws` independent draws could make it."""
        values = ratio(sums, counts)
        if self.sample.exact:
            return Estimate.exact(values[0])
        if self._thin:
            return Estimate(float(values[0]), 0.0, 1.0)
        found = of_share(values, self.confidence, draws or self.draws, self.sample.stretch)
        return self._stretched(found)

    def correlation(self, values: Array) -> Estimate:
        """On Fisher's scale, atanh(r), so that the interval stays between −1 and 1."""
        if self.sample.exact:
            return Estimate.exact(values[0])
        found = self.mean(np.arctanh(values.clip(-0.999999, 0.999999)), np.ones(len(values)), True)
        value = float(values[0])
        low, high = min(math.tanh(found.low), value), max(math.tanh(found.high), value)
        return Estimate(value, low, high, found.standard_error * (1 - value**2))

    def total(self, sums: Array, signed: bool = False) -> Estimate:
        """The mean for a node, times the method's own estimate of the nodes."""
        if self.sample.exact:
            return Estimate.exact(sums[0])
        mean = self.mean(sums, self.count, signed)
        return product(mean, ratio(sums, self.count), self.nodes, self.count)

    def _stretched(self, found: Estimate) -> Estimate:
        return replace(found, standard_error=found.standard_error * self.sample.stretch)


def effective_draws(weights: Array) -> float:
    """How many equal weights these are worth: (Σ w)² ÷ Σ w² (Kish, 1965)."""
    return float(weights.sum() ** 2 / ((weights**2).sum() or 1)) or 1.0


def ratio(sums: Array, counts: Array) -> Array:
    """Nothing out of nothing is 0, as for the clustering of a graph without wedges."""
    values: Array = np.divide(sums, counts, out=np.zeros(sums.shape), where=counts != 0)
    return values


def product(factor: Estimate, factors: Array, size: Estimate, sizes: Array) -> Estimate:
    """`factor` times a `size`, which is not negative. Each comes with its replicates.

    The distances a and b from the two values to their ends combine as √(a² + b² + 2ρab), on the log
    scale where both are positive (Zou and Donner, 2008, "Construction of confidence limits about
    effect measures: a general approach").
    """
    value = factor.value * size.value
    u, v = (x[1:] - x[0] for x in (factors, sizes))
    norm = float(np.linalg.norm(u) * np.linalg.norm(v))
    rho = max(float(u @ v) / norm, _LEAST_CORRELATION) if norm else 0.0

    def combined(a: float, b: float) -> float:
        return math.sqrt(max(a * a + b * b + 2 * rho * a * b, 0)) if a + b < math.inf else a + b

    def end(a: float, b: float, side: int) -> float:
        if value > 0 and 0 < a < math.inf and 0 < b < math.inf:
            gaps = abs(math.log(a / factor.value)), abs(math.log(b / size.value))
            return value * math.exp(side * min(combined(*gaps), sum(gaps)))
        return a and a * (b if a > 0 else size.high if side < 0 else size.low)

    low, high = end(factor.low, size.low, -1), end(factor.high, size.high, 1)
    error = combined(factor.standard_error * size.value, abs(factor.value) * size.standard_error)
    return Estimate(value, min(low, value), max(high, value), error)


def allowing_for_tails(mean: Estimate, values: Array, weights: Array, size: float) -> Estimate:
    """Widen the interval of a mean over `size` nodes, for values more extreme than any sampled.

    The √n largest terms w·(x − mean) are taken as a Pareto tail with index γ (Hill, 1975). Past the
    largest of them, t, such a tail holds t·γ/(1 − γ). If γ may be 1 or more, that end is open.
    """
    ends = []
    for side, end in ((-1, mean.low), (1, mean.high)):
        excess = side * (values - mean.value)
        beyond = excess > 0
        count = min(math.isqrt(len(values)), int(beyond.sum()) - 1)
        if count > 0 and (side > 0 or values.min() < 0):
            # Weights may make a light tail look heavy, and so may measuring it from the mean.
            both = weights * excess, excess - min(np.quantile(excess, 0.1), 0)
            terms, plain = (np.sort(x[beyond])[-count - 1 :] for x in both)
            index = min(float(np.log(x[1:] / x[0]).mean()) for x in (terms, plain))
            index *= 1 + _TAIL_DOUBT / math.sqrt(count)
            tail = terms[0] * count**index * index / (1 - index) if index < 1 else math.inf
            end = mean.value + side * math.hypot(end - mean.value, _TAIL_TIMES * tail / size)
        ends.append(end)
    return replace(mean, low=ends[0], high=ends[1])
