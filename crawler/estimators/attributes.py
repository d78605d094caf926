"""Means, totals and shares of node attributes, and of users' own functions."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crawler.estimators.weighing import Scales
from crawler.measures import Measures
from crawler.result import Estimate
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.errors import InputError
from oracles.protocol import Attributes, NodeId

MOST_VALUES = 50


class Node:
    """What a user's function is given. `node["name"]` is short for `node.attributes["name"]`."""

    def __init__(self, known: KnownGraph, number: int) -> None:
        self._known, self._number = known, number
        self.id: NodeId = known.names.ids[number]
        self.attributes: Attributes = known.attributes.get(number, {})

    @property
    def degree(self) -> int:
        return len(self._known.arcs_of(self._number))

    @property
    def neighbours(self) -> list[NodeId]:
        arcs = self._known.arcs_of(self._number)
        targets = self._known.arcs["target"][arcs.start : arcs.stop]
        return [self._known.names.ids[target] for target in targets]

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]


def mean_of(known: KnownGraph, scales: Scales, name: str) -> dict[str, Estimate]:
    """Over the nodes that have the attribute."""
    column = _column(known, scales, name)
    try:
        values = np.array([math.nan if value in (None, "") else float(value) for value in column])
    except (TypeError, ValueError) as error:
        raise InputError(f"{name!r} has no mean ({error}): ask for its share") from None
    return _mean_and_total(scales, name, values, scales.sample.weights, 1)


def shares_of(known: KnownGraph, scales: Scales, name: str) -> dict[str, Estimate]:
    """Of all nodes, for the commonest values."""
    labels: dict[str | None, int] = {}
    column = (None if value is None else str(value) for value in _column(known, scales, name))
    groups = np.array([labels.setdefault(label, len(labels)) for label in column])
    sums = scales.by_group(groups, len(labels))
    ranked = sorted((-sums[g, 0], label, g) for label, g in labels.items() if label is not None)
    shares, totals = {}, {}
    for _, label, group in ranked[:MOST_VALUES]:
        shares[f"share({name}={label})"] = scales.share(sums[group], scales.count)
        totals[f"total({name}={label})"] = scales.total(sums[group])
    return shares | totals


def of_nodes(
    known: KnownGraph, scales: Scales, name: str, function: Callable[..., float]
) -> dict[str, Estimate]:
    values = [_call(name, function, Node(known, node)) for node in scales.sample.nodes.tolist()]
    return _mean_and_total(scales, name, np.array(values), scales.sample.weights, 1)


def of_edges(
    known: KnownGraph, scales: Scales, name: str, function: Callable[..., float]
) -> dict[str, Estimate]:
    """A function that depends on the order of the ends is averaged over both orders."""
    pairs = known.arcs[scales.sample.arcs][["source", "target"]].tolist()
    ends = ((Node(known, u), Node(known, v)) for u, v in pairs)
    values = [(_call(name, function, u, v) + _call(name, function, v, u)) / 2 for u, v in ends]
    return _mean_and_total(scales, name, np.array(values), scales.sample.arc_weights, 2)


def rehearse(known: KnownGraph, measures: Measures) -> None:
    """Try the user's functions on the start, so that a faulty one fails before a crawl is paid."""
    start = Node(known, 0)
    for name, function in measures.node_functions.items():
        _call(name, function, start)
    for name, function in measures.edge_functions.items():
        try:
            inspect.signature(function).bind(start, start)
        except TypeError:
            raise InputError(f"the edge function {name!r} must take two nodes") from None


def _call(name: str, function: Callable[..., float], *nodes: Node) -> float:
    try:
        value = function(*nodes)
        return math.nan if value is None else float(value)
    except Exception as error:
        where = " and ".join(repr(node.id) for node in nodes)
        raise InputError(f"the function {name!r} failed on {where} with {error!r}") from error


def _column(known: KnownGraph, scales: Scales, name: str) -> list[Any]:
    records = [known.attributes.get(node, {}) for node in scales.sample.nodes.tolist()]
    if not any(name in record for record in records):
        others = ", ".join(sorted({key for record in records for key in record})) or "none"
        raise InputError(f"no sampled node has the attribute {name!r} (attributes seen: {others})")
    return [record.get(name) for record in records]


def _mean_and_total(
    scales: Scales, name: str, values: Array, weights: Array | None, ends: int
) -> dict[str, Estimate]:
    """`ends` is how many times the weights count each thing."""
    present = np.isfinite(values)
    if weights is None or not present.any():
        raise InputError(f"{name!r} has no value anywhere in the sample")
    if not present.all():
        scales = scales.among(weights[0, present])
    values = np.where(present, values, 0)
    sums, counts, signed = weights @ values, weights @ present, bool((values < 0).any())
    yes_or_no = np.isin(values, (0, 1)).all()
    mean = scales.share(sums, counts) if yes_or_no else scales.mean(sums, counts, signed)
    return {f"mean({name})": mean, f"total({name})": scales.total(sums / ends, signed)}
