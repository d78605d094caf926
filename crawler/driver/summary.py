"""From a method that has stopped to the result that the user reads."""

import math
from collections.abc import Iterator

import numpy as np

from crawler.driver.stopping import forecast
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bounds import exact_sizes, floor
from crawler.estimators.intervals import above_proof
from crawler.estimators.measuring import measured
from crawler.result import Cost, Estimate, Result, Verdict
from crawler.settings import DEFAULT_BUDGET, DEFAULT_EPSILON, Settings
from oracles.protocol import Traits


def is_exact(estimator: Estimator) -> bool:
    """Whether the run read everything and took that as its answer."""
    return (
        estimator.known.exhausted
        and estimator.ends_at_exhaustion(estimator.settings)
        and not estimator.literal
    )


def sizes(estimator: Estimator) -> dict[str, Estimate]:
    """The method's estimates of size, held to what has been proved."""
    if is_exact(estimator):
        return exact_sizes(estimator.known)
    found = estimator.size()
    for name in found.keys() & {"nodes", "edges"}:
        least = floor(estimator.known, name, found[name].value)
        found[name] = above_proof(found[name], least, estimator.literal and found[name].value > 0)
    if "mean_degree" in found and not found["mean_degree"].value:  # no evidence of its own yet
        found["mean_degree"] = Estimate(
            2 * found["edges"].value / found["nodes"].value, 0, math.inf
        )
    return found


def summarise(estimator: Estimator, reason: str, cost: Cost, run: int | None) -> Result:
    known, settings, estimates = estimator.known, estimator.settings, sizes(estimator)
    bounded = math.isfinite(estimates[estimator.target].high)
    verdict: Verdict = "exact" if is_exact(estimator) else "estimated" if bounded else "lower bound"
    result = Result(
        method=settings.method,
        stop_reason=reason,
        verdict=verdict,
        estimates=estimates,
        cost=cost,
        confidence=settings.confidence,
        seed=settings.seed or 0,
        start=[known.names.ids[node] for node in estimator.home],
        target=_target(estimator, estimator.traits),
        forecast=forecast(estimator, estimates, cost) if verdict == "estimated" else None,
        notes=[*_notes(estimator, estimator.traits), *estimator.notes()],
        unseen_links=None if verdict == "exact" else estimator.unseen_links(),
        run=run,
    )
    return measured(result, estimator)


def nothing_known(settings: Settings, reason: str, cost: Cost, run: int | None) -> Result:
    """For a run that stopped in the middle of a start's list."""
    return Result(
        method=settings.method,
        stop_reason=reason,
        verdict="lower bound",
        estimates=dict.fromkeys(SIZES, Estimate.at_least(0)),
        cost=cost,
        confidence=settings.confidence,
        seed=settings.seed or 0,
        start=list(settings.start),
        target="the readable nodes connected to the start, whose list is not yet read",
        run=run,
    )


def _target(estimator: Estimator, traits: Traits) -> str:
    known = estimator.known
    links = "links"
    if known.directed:
        links = "links in either direction"
    elif traits.directions != ("any",) or _one_way_arcs(estimator):
        links = "mutual links"
    names = [str(name) for name in known.names.ids[: len(known.starts)]]
    starts = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return f"the readable nodes connected to {starts}, and the {links} between them"


def _one_way_arcs(estimator: Estimator) -> int:
    """Dead arcs whose target does have a list."""
    known = estimator.known
    if not known.dead_arcs:
        return 0
    arcs = known.arcs[: known.arc_count]
    targets = arcs["target"][arcs["twin"] == np.arange(len(arcs))]
    return int(np.count_nonzero(known.nodes["degree"][targets]))


def _notes(estimator: Estimator, traits: Traits) -> Iterator[str]:
    known, settings = estimator.known, estimator.settings
    yield from traits.notes
    if not settings.has_stop:
        yield (
            f"No stop was given, so the run was to end at ±{DEFAULT_EPSILON}"
            f" or after {DEFAULT_BUDGET:,} queries."
        )
    if count := known.left_out["unavailable"]:
        yield f"Private or deleted: {count:,} of the {len(known.answered):,} nodes asked about."
    if settings.max_degree:
        count = known.left_out["giant"]
        yield f"Nodes that list more than {settings.max_degree:,} are left out ({count:,} met)."
    if traits.directions == ("out",):
        yield "The source gives only out-links, so only its mutual network can be estimated."
    elif count := _one_way_arcs(estimator):
        yield f"Only mutual links are counted, since some are not listed back ({count:,} met)."
