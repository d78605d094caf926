"""The exact values of the measures that a crawl can be asked for, from the whole network."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from crawler.estimates import Estimate
from crawler.estimators.columns import MISSING, Column
from crawler.estimators.link_measures import MOST_MIXED
from crawler.estimators.node_measures import exact_values
from crawler.estimators.user_functions import call
from crawler.measures import Measures
from crawler.theory.component import Component
from crawler.weighted_sample import WeightedSample
from oracles.errors import InputError

TRIANGLE_QUANTITIES = ("triangles", "transitivity", "clustering")


def with_quantities(measures: Measures, names: Iterable[str]) -> Measures:
    """`measures`, with whatever else a crawl must be asked for to give estimates of these names.

    >>> with_quantities(Measures(), ["quantile(posts, 0.9)", "share(lang=de)"]).quantile
    ('posts:0.9',)
    """
    measures = replace(measures)
    for name in names:
        if top := re.fullmatch(r"top\((\d+)\)", name):
            measures = replace(measures, top=int(top[1]))
        elif "(" in name or name in (*TRIANGLE_QUANTITIES, "assortativity"):
            measures.include(name)
    return measures


def exact_measures(network: Component, measures: Measures) -> dict[str, float]:
    """Each estimate that `measures` would give, apart from triangles, by name.

    `top(K)` is K, the number of the true top nodes that a perfect crawl would list.
    """
    if not measures.needs_sample:
        return {}
    names, degrees = network.names(), network.degrees.astype(np.int64)
    functions = measures.node_functions
    nodes = _nodes(network) if functions or measures.edge_functions else []

    def column(name: str) -> Sequence[Any]:
        if name in functions:
            return [call(name, functions[name], node) for node in nodes]
        return network.column(name)

    for name in measures.attributes():
        if name not in {*network.graph.attributes, *network.degree_names}:
            has = ", ".join(network.graph.attributes) or "none"
            raise InputError(f"{network.graph.label} has no attribute {name!r} (it has: {has})")
    with_functions = replace(measures, mean=(*measures.mean, *functions))
    values = exact_values(with_functions, names, degrees, column)
    if measures.assortativity:
        values |= _assortativity(network)
    for name in measures.mixing:
        values |= _mixing(network, Column.of(name, column(name)).by_year())
    for name, function in measures.edge_functions.items():
        links = network.adjacency.tocoo()
        ends = zip(links.row.tolist(), links.col.tolist(), strict=True)
        found = np.array([call(name, function, nodes[u], nodes[v]) for u, v in ends])
        weights = links.data * np.isfinite(found)
        total = weights @ np.nan_to_num(found, posinf=0, neginf=0)
        values |= {f"mean({name})": total / (weights.sum() or 1), f"total({name})": total / 2}
    if measures.statistics:
        records = list(map(network.graph.attributes_of, network.indices.tolist()))
        size, no_rows = Estimate.exact(len(names)), np.empty((0, len(names)))
        census = WeightedSample(
            names, [1.0] * len(names), degrees.tolist(), records, no_rows, 1, size, 0.95
        )
        values |= {name: census.estimate(f).value for name, f in measures.statistics.items()}
    if measures.top:
        values[f"top({measures.top})"] = min(measures.top, len(names))
    return {name: float(value) for name, value in values.items()}


def true_top(network: Component, count: int) -> frozenset[str]:
    """The nodes of highest degree, or in-degree if links have a direction, and any that tie."""
    degrees = np.array(network.column(network.degree_names[-1]))
    least = np.sort(degrees)[-count:][0]
    return frozenset(map(str, network.names(degrees >= least)))


def _assortativity(network: Component) -> dict[str, float]:
    """Pearson's correlation of the degrees at the two ends of a link (Newman, 2002)."""
    degrees = network.degrees
    centred = degrees - degrees @ degrees / degrees.sum()
    variance = degrees @ centred**2
    return {"assortativity": centred @ (network.adjacency @ centred) / variance} if variance else {}


def _mixing(network: Component, column: Column) -> dict[str, float]:
    """The mixing matrix's rows as shares, and its assortativity (Newman, 2003)."""
    has = np.flatnonzero(column.codes != MISSING)
    shape = len(column.codes), len(column.labels)
    members = sparse.csr_array((np.ones(len(has)), (has, column.codes[has])), shape)
    ends = (members.T @ network.adjacency @ members).tocsr()
    margins = ends.sum(axis=1)
    common = [code for code in np.argsort(-margins, kind="stable")[:MOST_MIXED] if margins[code]]
    values = {
        f"mixing({column.name}: {column.labels[a]}, {column.labels[b]})": ends[a, b] / margins[a]
        for a in common
        for b in common
    }
    if len(common) < 2:
        return values
    chance = (margins**2).sum() / margins.sum() ** 2
    r = (ends.trace() / margins.sum() - chance) / (1 - chance)
    return {f"assortativity({column.name})": r} | values


class _WholeNode:
    """A node of the whole network, in the form in which a user's function is given a node."""

    def __init__(self, network: Component, position: int) -> None:
        self._network, self._position = network, position
        self.id = network.graph.name(network.indices[position])
        self.attributes = network.graph.attributes_of(network.indices[position])
        self.degree = int(network.degrees[position])

    @property
    def neighbours(self) -> list[Any]:
        links = self._network.adjacency
        own = slice(*links.indptr[self._position : self._position + 2])
        return self._network.names(links.indices[own].repeat(links.data[own].astype(int)))

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]


def _nodes(network: Component) -> list[Any]:
    return [_WholeNode(network, position) for position in range(len(network.indices))]
