"""Every quantity besides size, from an estimator's weighted sample."""

from collections.abc import Callable
from dataclasses import replace

from crawler.estimators import attributes, structure
from crawler.estimators.base import Estimator
from crawler.estimators.bounds import unless_unanimous
from crawler.estimators.sample import Sample, census
from crawler.estimators.weighing import Scales
from crawler.result import Estimate, Result, WeightedSample
from oracles.errors import InputError


def measured(result: Result, estimator: Estimator) -> Result:
    """`result`, which holds the sizes, with the measures that the settings ask for."""
    known, settings = estimator.known, estimator.settings
    estimates, notes, laws = dict(result.estimates), list(result.notes), {}
    sample = census(known) if result.verdict == "exact" else estimator.sample()
    if sample is not None:
        scales = Scales(sample, estimates["nodes"], settings.confidence)
        laws = structure.degree_laws(known, scales)
        estimates |= _measures(estimator, scales, notes)
    elif settings.needs_sample:
        notes.append("The run is too short to estimate anything but size.")
    if not known.exhausted:
        draws = len(known.answered) or 1
        estimates = {name: unless_unanimous(found, draws) for name, found in estimates.items()}
    weighted = _weighted(estimator, sample, estimates["nodes"]) if sample else None
    return replace(result, estimates=estimates, distributions=laws, notes=notes, sample=weighted)


def _measures(estimator: Estimator, scales: Scales, notes: list[str]) -> dict[str, Estimate]:
    """A measure that cannot be had becomes a note, so that the rest of a paid-for result stands."""
    known, settings, arcs = estimator.known, estimator.settings, scales.sample.arcs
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


def _weighted(estimator: Estimator, sample: Sample, nodes: Estimate) -> WeightedSample:
    known, numbers = estimator.known, sample.nodes.tolist()
    return WeightedSample(
        nodes=[known.names.ids[node] for node in numbers],
        weights=(sample.weights[0] * (nodes.value / sample.weights[0].sum())).tolist(),
        degrees=known.nodes["degree"][sample.nodes].tolist(),
        attributes=[known.attributes.get(node, {}) for node in numbers],
    )
