"""When a run has done enough, and what more would cost.

Tests fall at points set by the run itself, never by the clock.
"""

import math
from typing import NamedTuple

import numpy as np

from crawler.estimators.base import Estimator
from crawler.estimators.bounds import floor, rounded_up
from crawler.estimators.chosen_quantity import chosen_estimate, chosen_shortfall, named
from crawler.estimators.intervals import above_proof
from crawler.result import Cost, Estimate, Forecast
from crawler.settings import DEFAULT_BUDGET, DEFAULT_EPSILON, Precision

_CLOSEST, _FARTHEST = 1.03, 1.3  # a run overshoots its ε by 3%, and is tested a few dozen times
_WORTH_FORECASTING = 1.6

_SMALL_NETWORK = 2_000
"""Under an ε, a network that seems this small is read whole: it may be a corner of a large one."""

_MOST_STEPS_PER_NODE = 100
"""A walk that cannot find the last nodes of a small network gives up after so many steps a node."""

_FREE_STEPS = 10
"""A walk that has all but stopped paying counts so many times the steps as twice the cost."""

_DEFAULT_UNSEEN_LINKS = 100
"""With no stop given, a run goes on while a part joined by this many links could be missing.
Without this, a third of the runs on a network with bot farms stopped before they had met one."""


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


class _Reading(NamedTuple):
    """An estimate, and how far the run had come when it was made."""

    spent: int
    steps: int
    found: Estimate


class StoppingRule:
    """The stops that depend on what a run has found.

    A narrow interval is not enough to stop on, since a run that is shut in a corner of a network
    sizes that corner precisely. The poster's estimators, which are `literal`, ask for no more.

    A resumed run that is catching up with its log goes on past the stops, so `reason` may be asked
    again after it has given one.
    """

    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._precision = estimator, estimator.settings.precision
        self._schedule = Schedule(estimator)
        self._at_exhaustion = estimator.ends_at_exhaustion(estimator.settings)
        self._readings: list[_Reading] = []

    def reason(self) -> str | None:
        """Asked at every yield of the walk, so it must be quick."""
        if self._estimator.known.exhausted and self._at_exhaustion:
            return "exhausted"
        if self._precision and self._schedule.reached() and self._test(self._precision):
            return "epsilon"
        return None

    def _test(self, precision: Precision) -> bool:
        """Whether the interval is narrow enough, and can be trusted. Sets the next test."""
        estimator, name = self._estimator, self._estimator.target
        sizes = estimator.size()
        found = sizes[name]
        if not estimator.literal:
            found = above_proof(found, floor(estimator.known, name, found.value))
        shortfall = estimator.shortfall(found, precision)
        if (chosen := estimator.settings.epsilon_on) and chosen != name:
            found = chosen_estimate(estimator, sizes | {name: found}, chosen)
            shortfall = chosen_shortfall(estimator, found, precision)
        self._readings.append(_Reading(self._schedule.spent(), estimator.trace.steps, found))
        growth = min(shortfall, 1e6) ** (0.25 / estimator.convergence)
        if shortfall <= 1 and not (estimator.literal or estimator.known.exhausted):
            if self._too_early(sizes["nodes"]):
                growth, shortfall = _FARTHEST**0.5, math.inf
            elif not self._has_held():
                shortfall = math.inf
        self._schedule.move(min(max(growth, _CLOSEST), _FARTHEST))
        return shortfall <= 1

    def _too_early(self, nodes: Estimate) -> bool:
        """Whether the run could well be sizing only the part of a network that it began in."""
        estimator, now = self._estimator, self._readings[-1]
        by_default = not estimator.settings.has_stop
        small = DEFAULT_BUDGET if by_default else _SMALL_NETWORK
        if max(nodes.high, now.spent, now.steps / _MOST_STEPS_PER_NODE) <= small:
            return True
        return by_default and (estimator.unseen_links() or 0) > _DEFAULT_UNSEEN_LINKS

    def _has_held(self) -> bool:
        """Whether every interval since half the cost was bounded, and overlaps the latest."""
        now = self._readings[-1]
        for then in reversed(self._readings):
            overlaps = max(then.found.low, now.found.low) <= min(then.found.high, now.found.high)
            if not overlaps or then.found.high == math.inf:
                return False
            if 2 * then.spent <= now.spent or _FREE_STEPS * then.steps < now.steps:
                return True
        return False


def default_stop_note(estimator: Estimator) -> str:
    """What a run that was given no stop was to do."""
    unit = "requests" if estimator.cost_unit == "requests" else "queries"
    return (
        f"No stop was given, so the run was to end after {DEFAULT_BUDGET:,} {unit},"
        f" or sooner if it was sure of ±{DEFAULT_EPSILON}."
    )


def forecast(estimator: Estimator, estimates: dict[str, Estimate], cost: Cost) -> Forecast | None:
    """For the ε asked for; or else for the first of some round ones that is still some way off.

    Error is taken to fall as cost to the power `estimator.convergence`.
    """
    found, settings = estimates[estimator.target], estimator.settings
    if settings.epsilon_on and settings.precision:
        return _chosen_forecast(estimator, estimates, settings.precision, cost)
    asked = [(settings.precision, 1.0)] if settings.precision else []
    if settings.epsilon is None and not (asked and estimator.literal):
        asked += [(Precision.parse(text), _WORTH_FORECASTING) for text in ("10%", "5%", "2%", "1%")]
    for precision, least in asked:
        growth = estimator.shortfall(found, precision) ** (1 / estimator.convergence)
        if least < growth < math.inf:
            nodes = estimates.get("nodes", found).high
            return _priced(estimator, str(precision), growth, nodes, cost)
    return None


def _chosen_forecast(
    estimator: Estimator, estimates: dict[str, Estimate], precision: Precision, cost: Cost
) -> Forecast | None:
    """For an ε on a quantity that the user named, whose error falls as the root of the cost."""
    name = estimator.settings.epsilon_on or estimator.target
    found = named(estimates, name)
    growth = chosen_shortfall(estimator, found, precision) ** 2 if found else math.inf
    if not 1 < growth < math.inf:
        return None
    nodes = estimates.get("nodes", estimates[estimator.target]).high
    return _priced(estimator, f"{precision} in {name}", growth, nodes, cost)


def _priced(
    estimator: Estimator, precision: str, growth: float, nodes: float, cost: Cost
) -> Forecast:
    """The forecast of a run `growth` times as long, on a network of at most `nodes` nodes."""
    known, unit = estimator.known, estimator.cost_unit
    if unit == "queries":
        # No run goes on after it has read everything. Some of the lists asked for prove not to
        # be in the network, so there are more to read than there are nodes.
        whole = max(nodes / known.proved()[0], known.node_count / len(known.answered))
        growth = min(growth, whole)
        if page_size := estimator.traits.page_size or known.page_size:
            # Long lists are met early, so those to come will cost what the later ones did.
            pages = np.maximum(np.ceil(known.nodes["degree"][known.answered] / page_size), 1)
            growth = 1 + (growth - 1) * pages[len(pages) // 2 :].mean() / pages.mean()
            unit = "requests"
    spent = max(cost.requests, known.replies) if unit == "requests" else getattr(cost, unit)
    amount = rounded_up(max(spent * growth, spent + 1))
    rates = () if unit == "steps" else estimator.traits.rates
    # A rate that allows the whole run within one of its periods never makes it wait.
    paces = [seconds / count for count, seconds in rates if count < amount]
    hours = (amount - spent) * max(paces) / 3600 if paces else None
    return Forecast(precision, amount, unit, hours)
