"""The poster's estimators (Maitra, 2024).

From a home of degree d, the mean tour takes 2m ÷ d steps. If a node of degree k is held for a mean
time of 1 ÷ k, the mean tour takes the time n ÷ d.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bounds import exact_sizes
from crawler.estimators.intervals import on_log_scale
from crawler.result import Estimate
from crawler.settings import Precision, Settings
from crawler.walking.arrays import Array
from crawler.walking.tour_kernel import EXPONENTIAL_CLOCK, MEAN_CLOCK, NO_CLOCK
from crawler.walking.tours import Tours
from oracles.errors import InputError

LEAST_TOURS = 30
_MOST_WEIGHT = 0.25
_TOURS_BEFORE_STOPPING = 100


class MeanTimeTours(Estimator):
    """The estimator that gives each holding time its mean, so one walk gives nodes and edges."""

    walks = ("tours",)
    stops_when_exhausted = True
    cost_unit = "steps"
    clock = MEAN_CLOCK
    quantities: ClassVar[tuple[str, ...]] = SIZES

    @classmethod
    def check(cls, settings: Settings) -> None:
        if settings.needs_sample:
            raise InputError(f"{settings.method} estimates only size: use the method auto for more")

    @property
    def home(self) -> Array:
        return self._tours.home.nodes if self._tours else self.known.starts

    @property
    def _tours(self) -> Tours | None:
        """None while a SuperNode is still being looked for."""
        trail = self.trace.trails[-1] if self.trace.trails else None
        return trail if isinstance(trail, Tours) else None

    def size(self) -> dict[str, Estimate]:
        if self._tours is None:
            return dict.fromkeys(self.quantities, Estimate.at_least(0))
        if len(self._tours.home.exits):
            return from_tours(self._tours, self.quantities, self.settings.confidence)
        return {name: exact_sizes(self.known)[name] for name in self.quantities}

    def counts(self) -> dict[str, int]:
        if self._tours is None:
            return {}
        ahead = max(self._tours.steps_ahead, self.trace.state.get("steps_ahead", 0))
        return {"tours": self._tours.count, "steps_ahead": ahead}

    def shortfall(self, found: Estimate, precision: Precision) -> float:
        """A few short tours in a row look precise, so a least number is needed as well."""
        tours = self._tours.count if self._tours else 0
        too_few = (_TOURS_BEFORE_STOPPING / tours) ** self.convergence if tours else math.inf
        return max(super().shortfall(found, precision), too_few)


class DiscreteTours(MeanTimeTours):
    """The estimator m = d × (mean steps of a tour) ÷ 2."""

    clock, quantities, target = NO_CLOCK, ("edges",), "edges"
    stops_when_exhausted, literal = False, True


class ContinuousTours(MeanTimeTours):
    """The estimator n = d × (mean time of a tour), with exponential holding times."""

    clock, quantities = EXPONENTIAL_CLOCK, ("nodes",)
    stops_when_exhausted, literal = False, True


def from_tours(tours: Tours, quantities: Sequence[str], confidence: float) -> dict[str, Estimate]:
    """Nodes, edges and mean degree of the whole graph, with the contraction undone.

    Only whole tours are scored. The open one can only raise the upper ends, which stay infinite
    while tours are few, or while one group of them holds much of the walk.
    """
    home, groups = tours.home, tours.groups
    total = groups.sum(axis=0)
    kept = np.vstack([total + np.array([1, *tours.open_tour]), total, total - groups])
    with np.errstate(all="ignore"):
        means = len(home.exits) * kept[:, 1:] / kept[:, :1]
        edges = home.inner_links + means[:, 0] / 2
        nodes = len(home.nodes) - 1 + means[:, 1]
        columns = {"nodes": nodes, "edges": edges, "mean_degree": 2 * edges / nodes}
    longest = max(groups[:, 1].max(initial=0), tours.open_tour[0])
    bounded = total[0] >= LEAST_TOURS and longest <= _MOST_WEIGHT * total[1]
    estimates = {}
    for name in quantities:
        values = columns[name]
        found = on_log_scale(values[1:], confidence)
        if bounded and found.value > 0:
            unseen = 1 + 1 / total[0]  # equal tours do not prove that all are equal
            low = min(found.low, found.value / unseen)
            high = max(found.high * max(values[0] / found.value, 1), found.value * unseen)
            estimates[name] = Estimate(found.value, float(low), float(high), found.standard_error)
        else:
            estimates[name] = Estimate(found.value, 0.0, math.inf, found.standard_error)
    return estimates
