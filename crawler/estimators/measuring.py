"""Every quantity besides size, from the known graph and an estimator's weighted sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from crawler.estimates import Bin, Estimate, TopNodes
from crawler.estimators import degrees
from crawler.estimators.attributes import Node, call
from crawler.estimators.base import Estimator
from crawler.estimators.bounds import floor, unless_unanimous
from crawler.estimators.columns import MISSING, NodeTable
from crawler.estimators.groups import Groups, raised_to
from crawler.estimators.link_measures import SampledLinks, directions
from crawler.estimators.listed_nodes import ListedNodes
from crawler.estimators.node_measures import Estimates, NodeMeasures
from crawler.estimators.sample import Sample, census
from crawler.estimators.sample_estimator import SampleEstimator
from crawler.estimators.triangles import triangles
from crawler.result import Result
from crawler.walking.arrays import Array
from crawler.weighted_sample import Statistic, WeightedSample
from oracles.errors import InputError

KIND = "kind"
"""On a two-sided network, the attribute that holds the part of a node's id before the colon."""

_MOST_UNDESCRIBED = 0.01
_MOST_UNREADABLE = 0.4
"""Listed nodes are counted unless more than these shares lack a description, or do not belong."""
_DOUBT = 3
"""A list gives an attribute unless listed nodes lack it more often than sampled ones, by this many
standard errors."""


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
        self._counted: dict[str, bool] = {}
        self.node_measures = NodeMeasures(self._settings, self._nodes_with)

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
            yield lambda: self._links.assortativity(self._degrees["degree"])
        yield from self.node_measures.questions()
        yield from (partial(self._mixing, name) for name in settings.mixing)
        yield from (partial(self._of_nodes, *pair) for pair in settings.node_functions.items())
        yield from (partial(self._of_edges, *pair) for pair in settings.edge_functions.items())
        yield from (partial(self._statistic, *pair) for pair in settings.statistics.items())

    def distributions(self) -> dict[str, list[Bin]]:
        laws = {}
        for name in self._degrees:
            nodes = self._all_listed if self._degree_is_listed(name) else self._sampled
            laws[degrees.listed(self._known, self._sample.exact, name)] = degrees.degree_law(
                nodes, name
            )
        return laws

    def top(self) -> TopNodes | None:
        if not self._settings.top:
            return None
        known, exact = self._known, self._sample.exact
        usable = self._with_reports(self._count_error <= degrees.ROUGH_COUNTS)
        name = "in_degree" if "in_degree" in usable else "degree"
        title = degrees.listed(known, exact, name)
        return degrees.top_nodes(known, usable[name], self._settings.top, title, exact)

    def notes(self) -> list[str]:
        names = [n for n in self._settings.attributes() if self._counted.get(n)]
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
            degrees=self._degrees["degree"][sample.nodes].tolist(),
            attributes=[known.attributes.get(node, {}) for node in numbers],
            jackknife=weights[1:],
            stretch=sample.stretch,
            size=nodes,
            confidence=self._settings.confidence,
        )

    def _sides(self) -> Estimates:
        """The sides are listed at very different rates, so lists only put a floor under them."""
        kinds, found = self._table_of_all[KIND], {}
        sides = self._sampled.split(kinds.codes[self._rows], len(kinds.labels))
        floors = np.bincount(kinds.codes, self._sure)
        for kind in (kind for kind in self._traits.kinds if kind in kinds.labels):
            code = kinds.labels.index(kind)
            found[f"nodes({kind})"] = raised_to(sides.size(code), floors[code])
        return found

    def _listed_mean_degree(self) -> Estimates:
        lengths = self._with_reports(True, exact=False)["degree"][self._sample.nodes]
        sums, counts = map(self._estimator.over_nodes, (lengths.clip(min=0), lengths >= 0))
        return {"listed_mean_degree": self._estimator.mean(sums, counts)}

    def _mixing(self, name: str) -> Estimates:
        self._nodes_with([name])
        return self._links.mixing(self._table_of_all[name].by_year())

    def _of_nodes(self, name: str, function: Callable[..., float]) -> Estimates:
        nodes = self._sampled
        values = [call(name, function, Node(self._known, node)) for node in self._rows.tolist()]
        return self.node_measures.of_values(name, nodes, np.array(values))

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

    def _nodes_with(self, names: Sequence[str]) -> Groups:
        """Every node listed, if the lists gave these attributes, and else those sampled."""
        for name in names:
            if name not in self._counted:
                self._counted[name] = self._is_listed(name)
            if not self._counted[name] and len(self._sampled.table[name].labels) == 1:
                records = (self._known.attributes.get(node, ()) for node in self._rows.tolist())
                seen = ", ".join(sorted({key for record in records for key in record})) or "none"
                raise InputError(
                    f"no sampled node has the attribute {name!r} (attributes seen: {seen})"
                )
        counted = [self._counted[name] for name in names if not self._is_kind(name)]
        return self._all_listed if counted and all(counted) else self._sampled

    def _is_kind(self, name: str) -> bool:
        return name == KIND and bool(self._traits.kinds)

    def _is_listed(self, name: str) -> bool:
        """Whether the lists gave an attribute for the nodes that were not asked about."""
        known = self._known
        if self._is_kind(name) or not self._lists_are_countable:
            return False
        if name in self._degrees and not any(name in r for r in self.weighted.attributes):
            return self._degree_is_listed(name)
        unasked = ~known.nodes["asked"][: known.node_count]
        if known.node_count - len(known.attributes) > _MOST_UNDESCRIBED * unasked.sum():
            return False
        has = self._table_of_all[name].codes != MISSING
        weights = self._sample.weights[0]
        usual = float(weights @ has[self._sample.nodes] / weights.sum())
        doubt = _DOUBT * (usual * (1 - usual) / self._estimator.draws) ** 0.5 + _MOST_UNDESCRIBED
        return bool(has[unasked].any() and has[unasked].mean() >= usual - doubt)

    def _degree_is_listed(self, name: str) -> bool:
        return bool(
            self._count_error <= degrees.EXACT_COUNTS
            and (name != "degree" or len(self._degrees) == 1)
            and (self._degrees[name] < 0).mean() <= _MOST_UNDESCRIBED
            and self._lists_are_countable
        )

    @cached_property
    def _lists_are_countable(self) -> bool:
        known = self._known
        unreadable = 1 - known.proved()[0] / max(len(known.answered), 1)
        return (
            not (self._sample.exact or known.exhausted)
            and self._estimator.nodes.bounded
            and unreadable <= _MOST_UNREADABLE
            and all(part.complete for part in known.partial.values())
        )

    @cached_property
    def _rows(self) -> Array:
        """The nodes that are sampled or proved to belong."""
        rows: Array = np.union1d(self._sample.nodes, self._known.joined())
        return rows

    @cached_property
    def _sampled(self) -> Groups:
        rows = self._rows
        places, proved = (
            np.searchsorted(rows, self._sample.nodes),
            self._known.nodes["joined"][rows],
        )
        return Groups(self._estimator, self._table(rows), places, (proved != 0).astype(float))

    @cached_property
    def _all_listed(self) -> Groups:
        listed = ListedNodes(self._known, self._sample, self._settings.walkers)
        return Groups(self._estimator, self._table_of_all, self._sample.nodes, self._sure, listed)

    @cached_property
    def _sure(self) -> Array:
        """How much each node met adds to the least that the network can have."""
        known = self._known
        joined = known.nodes["joined"][: known.node_count] != 0
        least, proved = floor(known, "nodes", self._estimator.nodes.value), joined.sum()
        listed = 0 if self._sample.exact else (least - proved) / max(known.node_count - proved, 1)
        return np.where(joined, 1.0, listed)

    @cached_property
    def _table_of_all(self) -> NodeTable:
        return self._table(np.arange(self._known.node_count))

    def _table(self, rows: Array) -> NodeTable:
        known = self._known

        def values(name: str) -> list[Any]:
            if self._is_kind(name):
                return [_kind(known.names.ids[node]) for node in rows.tolist()]
            return [r.get(name) if r else None for r in map(known.attributes.get, rows.tolist())]

        return NodeTable({name: all_[rows] for name, all_ in self._degrees.items()}, values)

    @cached_property
    def _read_degrees(self) -> dict[str, Array]:
        return degrees.read_degrees(self._known, self._sample.exact)

    @cached_property
    def _degrees(self) -> dict[str, Array]:
        """A sampled node that was not asked about has only its reported degree."""
        return self._with_reports(True)

    def _with_reports(self, counts: bool, exact: bool = True) -> dict[str, Array]:
        read = self._read_degrees if exact else degrees.read_degrees(self._known, False)
        mutual = self._traits.directions != ("any",) and not self._known.directed
        return read if mutual else degrees.with_reports(self._known, read, counts)

    @cached_property
    def _count_error(self) -> float:
        return degrees.count_error(self._known, self._read_degrees)


def _kind(name: object) -> str:
    return str(name).partition(":")[0]
