"""Sizes, shares, means and quantiles of node attributes, for all nodes, a subgroup, or by group."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crawler.estimates import Estimate, GroupTable
from crawler.estimators.columns import MISSING, Column, NodeTable
from crawler.estimators.groups import Groups
from crawler.estimators.sample import Sample
from crawler.estimators.sample_estimator import SampleEstimator
from crawler.measures import Measures
from crawler.walking.arrays import Array
from oracles.errors import InputError
from oracles.protocol import NodeId

MOST_VALUES = 50
"""Shares and groups are given for this many of an attribute's values, the commonest."""

Estimates = dict[str, Estimate]


class Scope(NamedTuple):
    """A group that measures are given for, with its conditions as they stand in names.

    `value` is its value of the attribute that makes the groups, if it is one of those.
    """

    group: int
    conditions: str
    value: str | None = None


class NodeMeasures:
    """The node measures that are asked for, by name.

    `nodes` gives the undivided nodes of a table that has the attributes named.
    """

    def __init__(self, measures: Measures, nodes: Callable[[Sequence[str]], Groups]) -> None:
        self._measures, self._nodes = measures, nodes
        self._conditions = measures.conditions()
        self._where = " & ".join(map(str, self._conditions))
        self._dividing = [c.attribute for c in self._conditions]
        self._dividing += [measures.by] if measures.by else []
        self._divided: dict[Groups, list[tuple[Groups, list[Scope]]]] = {}
        self._cells: dict[str, dict[str, str]] = {}

    def questions(self) -> Iterator[Callable[[], Estimates]]:
        """A function for each measure, which may raise `InputError`."""
        measures = self._measures
        if self._dividing:
            yield self._sizes
        yield from (partial(self._mean, name) for name in measures.mean)
        yield from (partial(self._quantile, *asked) for asked in measures.quantiles())
        yield from (partial(self._shares, name) for name in measures.share)

    def group_table(self) -> GroupTable | None:
        """Where the estimates made so far stand in the table by group."""
        by = self._measures.by
        return GroupTable(by, self._cells) if by and self._cells else None

    def of_values(self, name: str, nodes: Groups, values: Array) -> Estimates:
        """The mean and total of a number given for each row of `nodes`."""
        found = {}
        for groups, scopes in self._levels(nodes):
            means = groups.means(values, [scope.group for scope in scopes])
            for scope in (scope for scope in scopes if scope.group in means):
                found[self._name("mean", name, scope)] = means[scope.group][0]
                found[_named("total", name, scope.conditions)] = means[scope.group][1]
        return self._some(found, name)

    def _mean(self, name: str) -> Estimates:
        nodes = self._nodes([name, *self._dividing])
        found = self.of_values(name, nodes, nodes.table[name].numbers())
        if name in nodes.table.degrees and nodes.table.cut.any():
            return {key: replace(estimate, high=math.inf) for key, estimate in found.items()}
        return found

    def _quantile(self, name: str, level: float) -> Estimates:
        nodes, found = self._nodes([name, *self._dividing]), {}
        kind, subject = ("median", name) if level == 0.5 else ("quantile", f"{name}, {level:g}")
        cut = nodes.table.degrees[name][nodes.table.cut] if name in nodes.table.degrees else ()
        shortest_cut = min(cut, default=math.inf)
        for groups, scopes in self._levels(nodes):
            wanted = [scope.group for scope in scopes]
            values = groups.quantiles(
                nodes.table[name].numbers(), level, wanted, name in nodes.table.degrees
            )
            for scope in (scope for scope in scopes if scope.group in values):
                estimate = values[scope.group]
                if estimate.high >= shortest_cut:
                    estimate = replace(estimate, high=math.inf)
                found[self._name(kind, subject, scope)] = estimate
        return self._some(found, name)

    def _shares(self, name: str) -> Estimates:
        nodes, shares, totals = self._nodes([name, *self._dividing]), {}, {}
        levels = self._levels(nodes)
        labels, codes = commonest(*levels[0], nodes.table[name])
        for groups, scopes in levels:
            finer = groups.split(codes, len(labels) + 1)
            for scope in (scope for scope in scopes if groups.sizes[0, scope.group] > 0):
                for code, label in enumerate(labels, scope.group * (len(labels) + 1)):
                    subject = f"{name}={label}"
                    shares[self._name("share", subject, scope)] = finer.share(code)
                    totals[_named("total", subject, scope.conditions)] = finer.size(code)
        return self._some(shares | totals, name)

    def _sizes(self) -> Estimates:
        found, by = {}, self._measures.by
        for groups, scopes in self._levels(self._nodes(self._dividing)):
            for scope in (scope for scope in scopes if scope.conditions):
                least = self._least_degree(groups.table)
                subject, given = self._where, ""
                if scope.value is not None:
                    subject, given = f"{by}={scope.value}", self._where
                size, share = (_named(kind, subject, given) for kind in ("total", "share"))
                found[size] = groups.size(scope.group, least)
                found[share] = groups.share(scope.group, least * (scope.value is None))
                for name in groups.table.degrees.keys() & self._dividing:
                    whole = (
                        groups.sizes[0, scope.group] / (found[share].value or 1)
                        or groups.sizes[0].sum()
                    )
                    found[size] = groups.allowing_for_cut_lists(found[size], name)
                    found[share] = groups.allowing_for_cut_lists(found[share], name, per=whole)
                if scope.value is not None:
                    self._cells[scope.value] = {"nodes": size, "share": share}
        return found

    def _levels(self, nodes: Groups) -> list[tuple[Groups, list[Scope]]]:
        """The nodes that meet the conditions, and then those divided by the grouping attribute."""
        if nodes not in self._divided:
            table, by = nodes.table, self._measures.by
            levels = [(nodes, [Scope(0, "")])]
            if self._conditions:
                met = np.all([table[c.attribute].meets(c) for c in self._conditions], axis=0)
                levels = [(nodes.split(met, 2), [Scope(1, self._where)])]
            if by:
                groups, (whole,) = levels[0]
                labels, codes = commonest(groups, [whole], table[by].by_year())
                scopes = [
                    Scope(code, " & ".join(filter(None, [self._where, f"{by}={label}"])), label)
                    for code, label in enumerate(labels, whole.group * (len(labels) + 1))
                ]
                levels.append((groups.split(codes, len(labels) + 1), sorted(scopes, key=_in_order)))
            self._divided[nodes] = levels
        return self._divided[nodes]

    def _least_degree(self, table: NodeTable) -> float:
        """The least degree that the conditions allow, by which rare hubs get a fitting interval."""
        bounds = (
            condition.value
            for condition in self._conditions
            if condition.attribute in table.degrees and condition.operator in (">", ">=", "=")
        )
        return max((float(bound) for bound in bounds if bound.isdecimal()), default=0)

    def _name(self, kind: str, subject: str, scope: Scope) -> str:
        """An estimate's name, which is entered in the table by group if it belongs there."""
        name = _named(kind, subject, scope.conditions)
        if scope.value in self._cells:
            self._cells[scope.value][f"{kind}({subject})"] = name
        return name

    def _some(self, found: Estimates, name: str) -> Estimates:
        if not found:
            place = f"for a node with {self._where}" if self._where else "anywhere"
            raise InputError(f"{name!r} has no value {place} in the sample")
        return found


def commonest(groups: Groups, scopes: list[Scope], column: Column) -> tuple[list[str], Array]:
    """The commonest labels in the scopes, and each row's place among them. The rest come last."""
    inside = np.isin(groups.codes, [scope.group for scope in scopes])
    sizes = np.bincount(column.codes, groups.row_weights() * inside, len(column.labels))
    sizes[MISSING] = 0
    ranked = np.argsort(-sizes, kind="stable")[: min(MOST_VALUES, np.count_nonzero(sizes))]
    places = np.full(len(sizes), len(ranked))
    places[ranked] = np.arange(len(ranked))
    return [column.labels[code] for code in ranked], places[column.codes]


def _in_order(scope: Scope) -> float:
    """Numbers, such as years, go in their own order, and other values stay as they are."""
    return int(scope.value) if scope.value and scope.value.isdecimal() else math.inf


def _named(kind: str, subject: str, conditions: str) -> str:
    return f"{kind}({subject} | {conditions})" if conditions else f"{kind}({subject})"


def exact_values(
    measures: Measures,
    ids: Sequence[NodeId],
    degrees: Array,
    column: Callable[[str], Iterable[Any]],
) -> dict[str, float]:
    """The node measures of a whole network, whose attributes `column` gives by name."""
    rows, ones = np.arange(len(ids)), np.ones(len(ids))
    estimator = SampleEstimator(Sample(rows, ones[None]), Estimate.exact(len(ids)), 0.95)
    nodes = Groups(estimator, NodeTable({"degree": np.asarray(degrees)}, column), rows, ones)
    questions = NodeMeasures(measures, lambda _: nodes).questions()
    return {name: found.value for ask in questions for name, found in ask().items()}
