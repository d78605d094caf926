"""From a walk that has stopped to the result that the user reads."""

import math
from collections.abc import Iterator
from dataclasses import replace

from crawler.driver.audit import audit, counted_twice
from crawler.driver.renames import one_way_arcs
from crawler.driver.stopping import default_stop_note, forecast
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bounds import exact_sizes, floor, unread_giant
from crawler.estimators.intervals import above_proof
from crawler.estimators.measuring import measured
from crawler.fetching.fetcher import Fetcher
from crawler.log.runs import Checkpoint
from crawler.result import Cost, Estimate, Result, Verdict
from crawler.settings import Settings
from oracles.errors import counted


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
    known, found = estimator.known, estimator.size()
    for name in found.keys() & {"nodes", "edges"}:
        least = floor(known, name, found[name].value)
        found[name] = above_proof(found[name], least, estimator.literal and found[name].value > 0)
        if not estimator.literal and estimator.cost_unit != "requests" and unread_giant(known):
            found[name] = replace(found[name], high=math.inf)
    if "mean_degree" in found and not found["mean_degree"].value:  # no evidence of its own yet
        found["mean_degree"] = Estimate(
            2 * found["edges"].value / max(found["nodes"].value, 1), 0, math.inf
        )
    return found


def cost_of_walk(estimator: Estimator) -> Cost:
    """The counts that follow from the known graph and the trace."""
    known, steps = estimator.known, estimator.trace.steps
    arrivals = max(known.replies if known.partial else len(known.answered), len(known.starts))
    hits = max(steps - arrivals + len(known.starts), 0)
    return Cost(steps=steps, cache_hits=hits, **estimator.counts())


def cost_of_run(fetcher: Fetcher, estimator: Estimator | None) -> Cost:
    return replace(
        cost_of_walk(estimator) if estimator else Cost(),
        queries=fetcher.queries,
        requests=fetcher.sender.requests,
        reused=fetcher.reused,
        credits=fetcher.sender.credits,
    )


def summarise(
    estimator: Estimator, point: Checkpoint, reason: str, cost: Cost, run: int | None
) -> Result:
    known, settings, estimates = estimator.known, estimator.settings, sizes(estimator)
    warnings = audit(known, estimator.traits, settings, point.verified)
    if warnings:
        estimates = _opened(estimator, estimates, counted_twice(known, point.verified))
        reason = "inconsistent" if reason == "epsilon" else reason
    verdict: Verdict = "lower bound"
    if math.isfinite(estimates[estimator.target].high):
        verdict = "exact" if is_exact(estimator) else "estimated"
    result = Result(
        method=settings.method,
        stop_reason=reason,
        verdict=verdict,
        estimates=estimates,
        cost=cost,
        confidence=settings.confidence,
        seed=settings.seed or 0,
        start=[known.names.ids[node] for node in estimator.home],
        target=_target(estimator),
        notes=[*_notes(estimator, point, bool(warnings)), *estimator.notes()],
        warnings=warnings,
        unseen_links=None if verdict == "exact" or warnings else estimator.unseen_links(),
        run=run,
    )
    result = measured(result, estimator)
    if verdict == "estimated":
        result = replace(
            result, forecast=forecast(estimator, {**result.estimates, **estimates}, cost)
        )
    return _with_reports(result, estimator)


def _with_reports(result: Result, estimator: Estimator) -> Result:
    """A walk's own estimates keep their values, even where the network was read whole."""
    reported = estimator.reported()
    for name in reported.keys() & {"nodes", "edges"}:
        least = floor(estimator.known, name, reported[name].value)
        reported[name] = above_proof(reported[name], least, keep_value=True)
        if result.warnings:
            reported[name] = replace(reported[name], high=math.inf)
    if target := reported.get(estimator.target):
        bounded = math.isfinite(target.high)
        result = replace(result, verdict="estimated" if bounded else "lower bound")
    return replace(result, estimates={**result.estimates, **reported})


def without_a_walk(
    listed: int, settings: Settings, reason: str, cost: Cost, run: int | None
) -> Result:
    """For a run that stopped in the middle of a start's list, when that had `listed` ids."""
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
        notes=[f"So far it names {listed:,} nodes, of which none is checked."] if listed else [],
        run=run,
    )


def _opened(estimator: Estimator, found: dict[str, Estimate], twice: int) -> dict[str, Estimate]:
    """With no upper ends, and with lower ends that allow for nodes that count `twice`."""
    share = 1 - min(twice / max(len(estimator.known.answered), 1), 1)
    kept = {"nodes": share, "edges": share**2, "arcs": share**2}
    return {
        name: Estimate(estimate.value, estimate.low * kept.get(name, 0), math.inf)
        for name, estimate in found.items()
    }


def _target(estimator: Estimator) -> str:
    known, traits = estimator.known, estimator.traits
    links = "links"
    if traits.directions == ("out", "in") and estimator.settings.links != "mutual":
        links = "links in either direction"
    elif traits.directions != ("any",) or len(one_way_arcs(known)):
        links = "mutual links"
    names = [str(name) for name in known.names.ids[: len(known.starts)]]
    starts = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return f"the readable nodes connected to {starts}, and the {links} between them"


def _notes(estimator: Estimator, point: Checkpoint, warned: bool) -> Iterator[str]:
    known, settings, traits = estimator.known, estimator.settings, estimator.traits
    yield from traits.notes
    if not settings.has_stop:
        yield default_stop_note(estimator)
    if point.changed_at:
        yield (
            "The walk has changed since this run began. The new one carried on from the"
            f" {point.changed_at.asks:,} answers already paid for, and asked for none again."
        )
    if count := known.left_out["unavailable"]:
        yield f"Private or deleted: {count:,} of the {len(known.answered):,} nodes asked about."
    if known.hidden:
        yield f"Left out: the lists mark {counted(len(known.hidden), 'node')} as hidden."
    if point.aliases:
        yield f"Nodes that went by two ids are counted once ({len(point.aliases):,} met)."
    if settings.max_degree:
        count = known.left_out["giant"]
        yield f"Nodes that list more than {settings.max_degree:,} are left out ({count:,} met)."
    if traits.directions == ("out",):
        yield "The source gives only out-links, so only its mutual network can be estimated."
    elif not warned and (count := len(one_way_arcs(known))):
        if traits.directions == ("any",):
            yield f"Only mutual links are counted, since some are not listed back ({count:,} met)."
        else:
            yield f"Links that only one of their ends lists are left out ({count:,} met)."
