"""Means, totals and shares over a weighted sample, each with its interval."""

import math
from copy import copy

import numpy as np

from crawler.estimators.intervals import of_share, on_line, on_log_scale
from crawler.estimators.sample import Sample
from crawler.result import Estimate
from crawler.walking.arrays import Array

_LEAST_NODES = 30
_LEAST_DRAWS = 10


class Scales:
    """Turns sums over a sample, one for each of its rows, into estimates."""

    def __init__(self, sample: Sample, nodes: Estimate, confidence: float) -> None:
        self.sample = sample
        self.count = sample.weights.sum(axis=1)
        self._nodes, self._confidence = nodes, confidence
        self._count_draws(sample.weights[0])

    def _count_draws(self, weights: Array) -> None:
        self._draws = float(weights.sum() ** 2 / ((weights**2).sum() or 1)) or 1.0
        self._thin = not self.sample.exact and len(weights) < _LEAST_NODES

    def among(self, weights: Array) -> "Scales":
        """For a quantity that only the nodes or arcs with these weights have."""
        narrowed = copy(self)
        narrowed._count_draws(weights)
        narrowed._draws = min(narrowed._draws, self._draws)
        narrowed._thin |= not self.sample.exact and narrowed._draws < _LEAST_DRAWS
        return narrowed

    def over_nodes(self, values: Array) -> Array:
        sums: Array = self.sample.weights @ values
        return sums

    def over_arcs(self, values: Array) -> Array:
        assert self.sample.arc_weights is not None
        sums: Array = self.sample.arc_weights @ values
        return sums

    def by_group(self, groups: Array, count: int) -> Array:
        """A row of sums for each group, given each node's group."""
        return np.array([np.bincount(groups, row, count) for row in self.sample.weights]).T

    def mean(self, sums: Array, counts: Array, signed: bool = False) -> Estimate:
        values = _ratio(sums, counts)
        if self.sample.exact:
            return Estimate.exact(values[0])
        if self._thin:
            return Estimate(float(values[0]), -math.inf if signed else 0.0, math.inf)
        return (on_line if signed else on_log_scale)(values, self._confidence, self.sample.stretch)

    def share(self, sums: Array, counts: Array, cases: float = 1.0) -> Estimate:
        """`cases` is how many yes-or-no cases a node holds, on average."""
        values = _ratio(sums, counts)
        if self.sample.exact:
            return Estimate.exact(values[0])
        if self._thin:
            return Estimate(float(values[0]), 0.0, 1.0)
        return of_share(values, self._confidence, self._draws * cases, self.sample.stretch)

    def total(self, sums: Array, signed: bool = False) -> Estimate:
        """Widened by as much as the method widened its interval for the nodes."""
        one = np.ones(len(sums))
        found = self.mean(sums, one, signed)
        if self.sample.exact or not math.isfinite(found.high):
            return found
        plain = self.mean(self.count, one)
        down = min(self._nodes.low / plain.low, 1) if plain.low else 0.0
        up = max(self._nodes.high / plain.high, 1) if plain.high < math.inf else math.inf
        ends = [end * factor for end in (found.low, found.high) if end for factor in (down, up)]
        low, high = min([found.low, *ends]), max([found.high, *ends])
        return Estimate(found.value, low, high, found.standard_error)


def _ratio(sums: Array, counts: Array) -> Array:
    """Nothing out of nothing is 0, as for the clustering of a graph without wedges."""
    ratio: Array = np.divide(sums, counts, out=np.zeros(len(sums)), where=counts != 0)
    return ratio
