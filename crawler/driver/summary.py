"""From a method that has stopped to the result that the user reads."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from crawler.estimators import attributes, structure
from crawler.estimators.bounds import exact_sizes, floor, unless_unanimous
from crawler.estimators.intervals import above_proof
from crawler.estimators.sample import Sample, census
from crawler.estimators.weighing import Scales
from crawler.methods.base import SIZES, Method
from crawler.result import Cost, Estimate, Forecast, Result, Verdict, WeightedSample
from crawler.settings import DEFAULT_BUDGET, DEFAULT_EPSILON, Precision, Settings
from oracles.errors import InputError
from oracles.protocol import Traits

_WORTH_FORECASTING = 1.6


def is_exact(method: Method) -> bool:
    """Whether the run read everything and took that as its answer."""
    return method.known.exhausted and method.ends_at_exhaustion and not method.literal


def sizes(method: Method) -> dict[str, Estimate]:
    """The method's estimates of size, held to what has been proved."""
    if is_exact(method):
        return exact_sizes(method.known)
    found = method.size()
    for name in found.keys() & {"nodes", "edges"}:
        least = floor(method.known, name, found[name].value)
        found[name] = above_proof(found[name], least, method.literal and found[name].value > 0)
    if "mean_degree" in found and not found["mean_degree"].value:  # no evidence of its own yet
        found["mean_degree"] = Estimate(
            2 * found["edges"].value / found["nodes"].value, 0, math.inf
        )
    return found


def summarise(method: Method, traits: Traits, reason: str, cost: Cost, run: int | None) -> Result:
    known, settings = method.known, method.settings
    estimates, notes, laws = sizes(method), list(_notes(method, traits)), {}
    sample = census(known) if is_exact(method) else method.sample()
    if sample is not None:
        scales = Scales(sample, estimates["nodes"], settings.confidence)
        laws = structure.degree_laws(known, scales)
        estimates |= _measures(method, scales, notes)
    elif settings.needs_sample:
        notes.append("The run is too short to estimate anything but size.")
    if not known.exhausted:
        estimates = {
            name: unless_unanimous(e, len(known.answered)) for name, e in estimates.items()
        }
    bounded = math.isfinite(estimates[method.target].high)
    verdict: Verdict = "exact" if is_exact(method) else "estimated" if bounded else "lower bound"
    return Result(
        method=settings.method,
        stop_reason=reason,
        verdict=verdict,
        estimates=estimates,
        cost=cost,
        confidence=settings.confidence,
        seed=method.seed,
        start=[known.names.ids[node] for node in method.home],
        target=_target(method, traits),
        distributions=laws,
        forecast=_forecast(method, estimates, cost) if verdict == "estimated" else None,
        notes=notes,
        run=run,
        sample=_weighted(method, sample, estimates["nodes"]) if sample else None,
    )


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


def _measures(method: Method, scales: Scales, notes: list[str]) -> dict[str, Estimate]:
    """A measure that cannot be had becomes a note, so that the rest of a paid-for result stands."""
    known, settings, arcs = method.known, method.settings, scales.sample.arcs
    found = {}
    if known.dead_arcs:
        degrees = scales.over_nodes(known.nodes["degree"][scales.sample.nodes])
        found["listed_mean_degree"] = scales.mean(degrees, scales.count)
    if known.directed:
        found |= structure.directions(known, scales)
    if arcs is not None and settings.triangles:
        found |= structure.triangles(known, scales, arcs)
    asked: list[tuple[Callable[..., dict[str, Estimate]], tuple[object, ...]]] = [
        *((attributes.mean_of, (name,)) for name in settings.mean),
        *((attributes.shares_of, (name,)) for name in settings.share),
        *((attributes.of_nodes, pair) for pair in settings.node_functions.items()),
        *((attributes.of_edges, pair) for pair in settings.edge_functions.items()),
    ]
    for measure, arguments in asked:
        try:
            found |= measure(known, scales, *arguments)
        except InputError as error:
            notes.append(f"Not estimated: {error}.")
    return found


def _target(method: Method, traits: Traits) -> str:
    known = method.known
    links = "links"
    if known.directed:
        links = "links in either direction"
    elif traits.directions != ("any",) or _one_way_arcs(method):
        links = "mutual links"
    names = [str(name) for name in known.names.ids[: len(known.starts)]]
    starts = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return f"the readable nodes connected to {starts}, and the {links} between them"


def _one_way_arcs(method: Method) -> int:
    """Dead arcs whose target does have a list."""
    known = method.known
    if not known.dead_arcs:
        return 0
    arcs = known.arcs[: known.arc_count]
    targets = arcs["target"][arcs["twin"] == np.arange(len(arcs))]
    return int(np.count_nonzero(known.nodes["degree"][targets]))


def _notes(method: Method, traits: Traits) -> Iterator[str]:
    known, settings = method.known, method.settings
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
    elif count := _one_way_arcs(method):
        yield f"Only mutual links are counted, since some are not listed back ({count:,} met)."


def _forecast(method: Method, estimates: dict[str, Estimate], cost: Cost) -> Forecast | None:
    """For the ε asked for; or else for the first of some round ones that is still some way off."""
    found, asked = estimates[method.target], method.settings.precision
    for precision in [asked] if asked else map(Precision.parse, ("10%", "5%", "2%", "1%")):
        growth = method.shortfall(found, precision) ** (1 / method.convergence)
        if (1 if asked else _WORTH_FORECASTING) < growth < math.inf:
            amount = getattr(cost, method.cost_unit) * growth
            if method.cost_unit == "queries":
                price = cost.queries / len(method.known.answered)
                amount = min(amount, max(estimates["nodes"].high * price, cost.queries))
            return Forecast(str(precision), int(float(f"{amount:.2g}")), method.cost_unit)
    return None


def _weighted(method: Method, sample: Sample, nodes: Estimate) -> WeightedSample:
    known, numbers = method.known, sample.nodes.tolist()
    return WeightedSample(
        nodes=[known.names.ids[node] for node in numbers],
        weights=(sample.weights[0] * (nodes.value / sample.weights[0].sum())).tolist(),
        degrees=known.nodes["degree"][sample.nodes].tolist(),
        attributes=[known.attributes.get(node, {}) for node in numbers],
    )
