"""When a run has done enough, and what more would cost.

Tests fall at points set by the run itself, never by the clock.
"""

import math

from crawler.estimators.base import Estimator
from crawler.result import Cost, Estimate, Forecast
from crawler.settings import Precision

_CLOSEST, _FARTHEST = 1.03, 1.3
_WORTH_FORECASTING = 1.6


class Schedule:
    """Points of a run that lie a given factor apart, in cost or in steps, whichever comes first."""

    def __init__(self, estimator: Estimator) -> None:
        self._known, self._trace = estimator.known, estimator.trace
        self._by_request = estimator.cost_unit == "requests"
        self._cost, self._steps = 16.0, 256.0

    def spent(self) -> int:
        """The cost so far: replies if the estimator counts requests, and else whole answers."""
        return self._known.replies if self._by_request else len(self._known.answered)

    def reached(self) -> bool:
        return self._trace.steps >= self._steps or self.spent() >= self._cost

    def move(self, factor: float) -> None:
        self._cost = max(self.spent() * factor, self._cost)
        self._steps = max(self._trace.steps * factor, self._steps)


class StoppingRule:
    """The stops that depend on what a run has found. A resumed run that is catching up with its
    log goes on past them, so `reason` may be asked again after it has given one."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._precision = estimator, estimator.settings.precision
        self._schedule = Schedule(estimator)
        self._at_exhaustion = estimator.ends_at_exhaustion(estimator.settings)

    def reason(self) -> str | None:
        """Asked at every yield of the walk, so it must be quick."""
        estimator = self._estimator
        if estimator.known.exhausted and self._at_exhaustion:
            return "exhausted"
        if self._precision and self._schedule.reached():
            shortfall = estimator.shortfall(estimator.size()[estimator.target], self._precision)
            growth = min(shortfall, 1e6) ** (0.25 / estimator.convergence)
            self._schedule.move(min(max(growth, _CLOSEST), _FARTHEST))
            if shortfall <= 1:
                return "epsilon"
        return None


def forecast(estimator: Estimator, estimates: dict[str, Estimate], cost: Cost) -> Forecast | None:
    """For the ε asked for; or else for the first of some round ones that is still some way off."""
    found, asked = estimates[estimator.target], estimator.settings.precision
    for precision in [asked] if asked else map(Precision.parse, ("10%", "5%", "2%", "1%")):
        growth = estimator.shortfall(found, precision) ** (1 / estimator.convergence)
        if (1 if asked else _WORTH_FORECASTING) < growth < math.inf:
            amount = getattr(cost, estimator.cost_unit) * growth
            if estimator.cost_unit == "queries":
                price = cost.queries / len(estimator.known.answered)
                amount = min(amount, max(estimates["nodes"].high * price, cost.queries))
            return Forecast(str(precision), int(float(f"{amount:.2g}")), estimator.cost_unit)
    return None
