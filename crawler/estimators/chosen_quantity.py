"""The estimate that a run's ε applies to, when the user has named one."""

import difflib
import math

from crawler.estimates import Estimate
from crawler.estimators.base import Estimator
from crawler.estimators.measuring import Survey
from crawler.settings import Precision
from oracles.errors import InputError

_OPEN = Estimate(math.nan, -math.inf, math.inf)
_PATIENCE = 1000
"""A quantity that so many sampled nodes do not yield is taken to be misspelt."""


def chosen_estimate(estimator: Estimator, sizes: dict[str, Estimate], name: str) -> Estimate:
    """The named estimate as things stand. It is open for as long as the count of nodes is."""
    ready = name not in sizes and sizes[estimator.target].bounded
    sample = estimator.sample() if ready else None
    if sample is None:
        return sizes.get(name, _OPEN)
    found, failures = Survey(estimator, sample, sizes["nodes"]).estimates()
    if (estimate := named(found, name)) is None and len(sample.nodes) > _PATIENCE:
        close = failures or [f"try {', '.join(difflib.get_close_matches(name, found, cutoff=0))}"]
        raise InputError(f"`epsilon_on` names {name!r}, which this run does not yield: {close[0]}")
    return estimate or _OPEN


def named(estimates: dict[str, Estimate], name: str) -> Estimate | None:
    """A name finds its estimate whatever its spaces, and under the prefix `listed_` too."""
    wanted = {prefix + name.replace(" ", "") for prefix in ("", "listed_")}
    return next((found for key, found in estimates.items() if key.replace(" ", "") in wanted), None)


def chosen_shortfall(estimator: Estimator, found: Estimate, precision: Precision) -> float:
    """How many times too wide the interval is, for a quantity of any size and sign."""
    allowed = [precision.around(abs(end)) for end in (found.low, found.high)]
    if not (found.bounded and min(allowed) > 0):
        return math.inf
    gaps = found.value - found.low, found.high - found.value
    return estimator.caution * max(gap / room for gap, room in zip(gaps, allowed, strict=True))
