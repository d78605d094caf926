"""Every quantity besides size, from the known graph and an estimator's weighted sample."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from crawler.estimates import Bin, Estimate, TopNodes
from crawler.estimators import degrees
from crawler.estimators.base import Estimator
from crawler.estimators.bounds import unless_unanimous
from crawler.estimators.groups import raised_to
from crawler.estimators.link_measures import SampledLinks, directions
from crawler.estimators.met_nodes import KIND, MetNodes
from crawler.estimators.node_measures import Estimates, NodeMeasures
from crawler.estimators.sample import Sample, census
from crawler.estimators.sample_estimator import SampleEstimator
from crawler.estimators.triangles import triangles
from crawler.estimators.user_functions import Node, call
from crawler.result import Result
from crawler.weighted_sample import Statistic, WeightedSample
from oracles.errors import InputError


def measured(result: Result, estimator: Estimator) -> Result:
    """`result`, which holds the sizes, with the measures that the settings ask for."""
    known, estimates, notes = estimator.known, dict(result.estimates), list(result.notes)
    sample = census(known) if result.verdict == "exact" else estimator.sample()
    if sample is not None:
        survey = Survey(estimator, sample, estimates["nodes"])
        found, failures = survey.estimates()
        estimates |= {name: found[name] for name in found if name not in estimates}
        notes += [f"Not estimated: {failure}." for failure in failures] + survey.notes()
        result = replace(
            result,
            distributions=survey.distributions(),
            groups=survey.node_measures.group_table(),
            top=survey.top(),
            sample=survey.weighted,
        )
    elif estimator.settings.needs_sample:
        notes.append("The run is too short to estimate anything but size.")
    if not known.exhausted:
        draws = len(known.answered) or 1
        for name, estimate in estimates.items():
            if not name.startswith(("median(", "quantile(")):  # these may well be certain
                estimates[name] = unless_unanimous(estimate, draws)
    return replace(result, estimates=estimates, notes=notes)


class Survey:
    """A weighted sample together with all else that its run knows, ready to answer measures."""

    def __init__(self, estimator: Estimator, sample: Sample, nodes: Estimate) -> None:
        self._known, self._settings = estimator.known, estimator.settings
        self._traits, self._sample = estimator.traits, sample
        self._estimator = SampleEstimator(sample, nodes, self._settings.confidence)
        self._nodes = MetNodes(estimator, self._estimator)
        self.node_measures = NodeMeasures(self._settings, self._nodes.having)

    def estimates(self) -> tuple[Estimates, list[str]]:
        """The estimates, and why any could not be had. One that fails does not spoil the rest."""
        found: Estimates = {}
        failures = []
        for question in self._questions():
            try:
                found |= question()
            except InputError as error:
                failures.append(str(error))
        return found, list(dict.fromkeys(failures))

    def _questions(self) -> Iterator[Callable[[], Estimates]]:
        known, settings, estimator = self._known, self._settings, self._estimator
        if self._traits.kinds:
            yield self._sides
        if known.dead_arcs:
            yield self._listed_mean_degree
        if known.directed:
            yield partial(directions, known, estimator)
        if settings.triangles:
            yield partial(triangles, known, estimator)
        if settings.assortativity:
            yield lambda: self._links.assortativity(self._nodes.degrees["degree"])
        yield from self.node_measures.questions()
        yield from (partial(self._mixing, name) for name in settings.mixing)
        yield from (partial(self._of_nodes, *pair) for pair in settings.node_functions.items())
        yield from (partial(self._of_edges, *pair) for pair in settings.edge_functions.items())
        yield from (partial(self._statistic, *pair) for pair in settings.statistics.items())

    def distributions(self) -> dict[str, list[Bin]]:
        laws = {}
        for name in self._nodes.degrees:
            nodes = self._nodes.with_degree(name)
            laws[degrees.listed(self._known, self._sample.exact, name)] = degrees.degree_law(
                nodes, name
            )
        return laws

    def top(self) -> TopNodes | None:
        if not self._settings.top:
            return None
        known, exact = self._known, self._sample.exact
        nodes = self._nodes
        name = "in_degree" if nodes.directed else "degree"
        title = degrees.listed(known, exact, name)
        return degrees.top_nodes(
            known, nodes.degrees[name], nodes.cut, self._settings.top, title, exact
        )

    def notes(self) -> list[str]:
        names = [n for n in self._settings.attributes() if self._nodes.counted.get(n)]
        if not names:
            return []
        return [
            f"Lists gave {', '.join(names)} for {self._known.node_count:,} nodes."
            " Those are counted, and only the rest are estimated."
        ]

    @cached_property
    def weighted(self) -> WeightedSample:
        known, sample, nodes = self._known, self._sample, self._estimator.nodes
        numbers, weights = sample.nodes.tolist(), sample.weights
        weights = weights * (nodes.value / weights[0].sum())
        return WeightedSample(
            nodes=[known.names.ids[node] for node in numbers],
            weights=weights[0].tolist(),
            degrees=self._nodes.degrees["degree"][sample.nodes].tolist(),
            attributes=[known.attributes.get(node, {}) for node in numbers],
            jackknife=weights[1:],
            stretch=sample.stretch,
            size=nodes,
            confidence=self._settings.confidence,
        )

    def _sides(self) -> Estimates:
        """The sides are listed at very different rates, so lists only put a floor under them."""
        kinds, found = self._nodes.table_of_all[KIND], {}
        sides = self._nodes.sampled.split(kinds.codes[self._nodes.rows], len(kinds.labels))
        floors = np.bincount(kinds.codes, self._nodes.sure)
        for kind in (kind for kind in self._traits.kinds if kind in kinds.labels):
            code = kinds.labels.index(kind)
            found[f"nodes({kind})"] = raised_to(sides.size(code), floors[code])
        return found

    def _listed_mean_degree(self) -> Estimates:
        nodes, cut = self._sample.nodes, self._nodes.cut
        lengths = np.maximum(
            self._nodes.degrees["degree"][nodes], self._known.nodes["degree"][nodes]
        )
        mean = self._estimator.mean(self._estimator.over_nodes(lengths), self._estimator.count)
        return {"listed_mean_degree": replace(mean, high=math.inf) if cut[nodes].any() else mean}

    def _mixing(self, name: str) -> Estimates:
        self._nodes.having([name])
        return self._links.mixing(self._nodes.table_of_all[name].by_year())

    def _of_nodes(self, name: str, function: Callable[..., float]) -> Estimates:
        nodes = self._nodes.sampled
        values = np.full(len(nodes.table), np.nan)
        values[nodes.sampled] = [
            call(name, function, Node(self._known, node, degree))
            for node, degree in zip(self._sample.nodes.tolist(), self.weighted.degrees, strict=True)
        ]
        return self.node_measures.of_values(name, nodes, values)

    def _of_edges(self, name: str, function: Callable[..., float]) -> Estimates:
        return self._links.of_function(name, function)

    def _statistic(self, name: str, function: Statistic) -> Estimates:
        try:
            return {name: self.weighted.estimate(function)}
        except Exception as error:
            raise InputError(f"the statistic {name!r} failed with {error!r}") from error

    @cached_property
    def _links(self) -> SampledLinks:
        return SampledLinks(self._known, self._estimator)
