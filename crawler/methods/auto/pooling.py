"""How much each tour counts, and the intervals that the tours give together."""

import math

import numpy as np
from scipy.special import ndtri

from crawler.estimators.intervals import on_log_scale
from crawler.methods.auto.records import BEYOND
from crawler.methods.auto.totals import counts, fields, tour_sums
from crawler.result import Estimate
from crawler.walking.arrays import Array

_LEAST_TOURS = 10
_BURN_IN = 0.08
_TRIM = 0.7
_OPEN_AT_STRAIN = 1 / 3
_WIDENING = 0.4


class Pool:
    """The tours that are scored. `numbers` says which they are, and `weights` how they count."""

    def __init__(self, tours: Array, visits: Array, now: int) -> None:
        sums = tour_sums(tours, visits)
        scored = (fields(sums)["tours"] > 0) & (tours["began"] > _BURN_IN * now)
        self.numbers = np.flatnonzero(scored)
        self.tours, self.sums = tours[scored], sums[scored]
        self.enough = len(self.numbers) >= _LEAST_TOURS
        if self.enough:
            self._raw, self._raw_gains = self._jackknife(planned := self._planned_weights())
            self.weights = planned * _trimming(self._raw_gains[:, 0])

    def _planned_weights(self) -> Array:
        """Later tours have less left to estimate, and far less as the graph runs out."""
        tours = self.tours
        weights = np.sqrt(tours["began"])
        pilot = counts(weights[None] @ self.sums).sizes[0, 0]
        pilot = max(pilot, tours["core"][-1] + tours["rim"][-1])
        planned: Array = weights / (1 - tours["core"] / pilot) ** 2
        return planned

    def _jackknife(self, weights: Array) -> tuple[Array, Array]:
        """The nodes and edges, and how much each tour adds to them."""
        whole = weights[None] @ self.sums
        sizes = counts(whole).sizes[0]
        return sizes, sizes - counts(whole - self.sums * weights[:, None]).sizes

    def estimates(self, confidence: float) -> dict[str, Estimate]:
        """What a run misses is a rare, large tour. So the upper end is worked out untrimmed, with
        the largest tour counted twice, while the value and the lower end are trimmed."""
        reach = float(ndtri((1 + confidence) / 2))
        sizes, gains = self._jackknife(self.weights)
        errors = np.linalg.norm(gains, axis=0)
        lows = sizes * np.exp(-reach * errors / sizes)
        upward = np.hypot(np.linalg.norm(self._raw_gains, axis=0), self._raw_gains.max(axis=0))
        upward = np.hypot(upward, 2 * self.tours["rim"][-1] / len(self.tours))
        with np.errstate(over="ignore"):
            highs = np.maximum(self._raw, sizes) * np.exp(reach * upward / self._raw)
        ends = np.stack([sizes, lows, highs * self._widening(), errors], axis=1).tolist()
        all_sizes = np.vstack([sizes, sizes - gains])
        return {
            "nodes": Estimate(*ends[0]),
            "edges": Estimate(*ends[1]),
            "mean_degree": on_log_scale(2 * all_sizes[:, 1] / all_sizes[:, 0], confidence),
        }

    def _widening(self) -> float:
        """If the tours that found the unseen used much of their allowance, longer ones were cut
        short, and the count runs low by an amount that cannot be seen."""
        found = fields(self.sums)["nodes"][:, BEYOND] / self.tours["home"]
        strain = float(found @ self.tours["strain"] / found.sum()) if found.any() else 0.0
        load = (strain / _OPEN_AT_STRAIN) ** 2
        return 1 + _WIDENING * load / (1 - load) if load < 1 else math.inf


def _trimming(gains: Array) -> Array:
    """Factors that let no tour add more than a part of the standard error of all but the largest."""
    limit = _TRIM * np.linalg.norm(np.sort(gains)[:-1])
    return np.divide(limit, gains, out=np.ones(len(gains)), where=(gains > limit) & (limit > 0))
