"""The nodes that a run has met, as tables, and which of them can answer for an attribute."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from crawler.estimators import degrees
from crawler.estimators.base import Estimator
from crawler.estimators.bounds import floor
from crawler.estimators.columns import MISSING, NodeTable
from crawler.estimators.groups import HUB, Groups
from crawler.estimators.listed_nodes import ListedNodes
from crawler.estimators.sample_estimator import SampleEstimator, ratio
from crawler.walking.arrays import Array
from oracles.errors import InputError

KIND = "kind"
"""On a two-sided network, the attribute that holds the part of a node's id before the colon."""

_MOST_UNDESCRIBED, _MOST_UNREADABLE = 0.01, 0.4
"""Listed nodes are counted unless more than these shares lack a description, or do not belong."""
_DOUBT = 3
"""Lists give an attribute unless listed nodes lack it more often than sampled ones, by this many
standard errors."""
_LEAST_LOOKED_UP = 0.75
"""An attribute that only lookups give is used if they reached this share of the sample's weight."""


class MetNodes:
    """The nodes that a run has met, with their degrees and attributes."""

    def __init__(self, run: Estimator, estimator: SampleEstimator) -> None:
        self._known, self._traits, self._walkers = run.known, run.traits, run.settings.walkers
        self._estimator, self._sample = estimator, estimator.sample
        self.directed = len(run.traits.directions) == 2 and run.settings.links != "mutual"
        self.counted: dict[str, bool] = {}
        """For each attribute asked about, whether the lists gave it."""
        known = run.known
        read = degrees.read_degrees(known, self._sample.exact, self.directed)
        self._count_error = degrees.count_error(known, read)
        self.degrees, self.cut = read, np.zeros(known.node_count, bool)
        """Each node's degrees by the best witness there is, and whether they are lower bounds."""
        if self.directed or run.traits.directions == ("any",):  # no report tells of mutual links
            reported = degrees.with_reports(known, read, self._count_error <= degrees.ROUGH_COUNTS)
            self.degrees, self.cut = degrees.with_pages_read(known, reported)
        for values in self.degrees.values():
            unknown = self._sample.nodes[values[self._sample.nodes] < 0]
            values[unknown], self.cut[unknown] = 0, True

    def having(self, names: Sequence[str]) -> Groups:
        """Every node listed, if the lists gave these attributes, and else those sampled."""
        for name in names:
            if name not in self.counted:
                self.counted[name] = self._is_listed(name)
            if not self.counted[name] and len(self.sampled.table[name].labels) == 1:
                records = (self._known.attributes.get(node, ()) for node in self.rows.tolist())
                seen = ", ".join(sorted({key for record in records for key in record})) or "none"
                raise InputError(
                    f"no sampled node has the attribute {name!r} (attributes seen: {seen})"
                )
        counted = [self.counted[name] for name in names if not self._is_kind(name)]
        if counted and all(counted):
            return self._listed
        return self._looked_up if any(map(self._needs_lookup, names)) else self.sampled

    def with_degree(self, name: str) -> Groups:
        return self._listed if self._degree_is_listed(name) else self.sampled

    @cached_property
    def rows(self) -> Array:
        """The nodes that are sampled or proved to belong, and any others known to be hubs."""
        hubs = np.flatnonzero((self.degrees["degree"] >= HUB) & (self.sure > 0))
        return np.unique(np.r_[self._sample.nodes, self._known.joined(), hubs])

    @cached_property
    def sampled(self) -> Groups:
        """The nodes of `rows`, for all of the network."""
        return self._weighted(self._estimator, self._table(self.rows))

    @cached_property
    def table_of_all(self) -> NodeTable:
        return self._table(np.arange(self._known.node_count))

    @cached_property
    def sure(self) -> Array:
        """How much each node met adds to the least that the network can have."""
        known = self._known
        joined = known.nodes["joined"][: known.node_count] != 0
        least, proved = floor(known, "nodes", self._estimator.nodes.value), joined.sum()
        listed = 0 if self._sample.exact else (least - proved) / max(known.node_count - proved, 1)
        possible = ~known.nodes["asked"][: len(joined)] | (known.nodes["degree"][: len(joined)] > 0)
        return np.where(joined, 1.0, min(listed, 1) * possible)

    def _weighted(self, estimator: SampleEstimator, table: NodeTable) -> Groups:
        places = np.searchsorted(self.rows, estimator.sample.nodes)
        return Groups(estimator, table, places, self.sure[self.rows])

    @cached_property
    def _listed(self) -> Groups:
        listed = ListedNodes(self._known, self._sample, self.degrees["degree"], self._walkers)
        return Groups(self._estimator, self.table_of_all, self._sample.nodes, self.sure, listed)

    @cached_property
    def _was_looked_up(self) -> Array:
        return np.isin(self._sample.nodes, list(self._known.looked_up))

    def _needs_lookup(self, name: str) -> bool:
        """Whether only lookups gave an attribute, and some sampled node had none."""
        others = self.sampled.table[name].codes[self.sampled.sampled[~self._was_looked_up]]
        return bool(self._known.looked_up and len(others) and (others == MISSING).all())

    @cached_property
    def _looked_up(self) -> Groups:
        """The sampled nodes that were looked up, standing for the others too."""
        sample, estimator = self._sample, self._estimator
        kept = self._was_looked_up
        weights = sample.weights[:, kept]
        if weights[0].sum() < _LEAST_LOOKED_UP * estimator.count[0] or sample.exact:
            raise InputError(
                "an attribute comes only from lookups, and not every sampled node was looked up:"
                " resume the run with this measure"
            )
        weights = weights * ratio(estimator.count, weights.sum(axis=1))[:, None]
        sample = replace(sample, nodes=sample.nodes[kept], weights=weights)
        narrowed = SampleEstimator(sample, estimator.nodes, estimator.confidence)
        return self._weighted(narrowed, self.sampled.table)

    def _is_kind(self, name: str) -> bool:
        return name == KIND and bool(self._traits.kinds)

    def _is_listed(self, name: str) -> bool:
        """Whether the lists gave an attribute for the nodes that were not asked about."""
        known, nodes = self._known, self._sample.nodes
        if self._is_kind(name) or not self._lists_are_countable:
            return False
        records = (known.attributes.get(node, ()) for node in nodes.tolist())
        if name in self.degrees and not any(name in record for record in records):
            return self._degree_is_listed(name)
        unasked = ~known.nodes["asked"][: known.node_count]
        if known.node_count - len(known.attributes) > _MOST_UNDESCRIBED * unasked.sum():
            return False
        has, weights = self.table_of_all[name].codes != MISSING, self._sample.weights[0]
        usual = min(float(weights @ has[nodes] / weights.sum()), 1)
        doubt = _DOUBT * (usual * (1 - usual) / self._estimator.draws) ** 0.5 + _MOST_UNDESCRIBED
        return bool(has[unasked].any() and has[unasked].mean() >= usual - doubt)

    def _degree_is_listed(self, name: str) -> bool:
        return bool(
            self._count_error <= degrees.EXACT_COUNTS
            and not (self.directed and name == "degree")
            and (self.degrees[name] < 0).mean() <= _MOST_UNDESCRIBED
            and self._lists_are_countable
        )

    @cached_property
    def _lists_are_countable(self) -> bool:
        known = self._known
        dead = (
            sum(known.left_out.values())
            if known.partial
            else len(known.answered) - known.proved()[0]
        )
        return (
            not (self._sample.exact or known.exhausted)
            and self._estimator.nodes.bounded
            and dead < _MOST_UNREADABLE * len(known.answered)
        )

    def _table(self, rows: Array) -> NodeTable:
        known, two_sided = self._known, bool(self._traits.kinds)

        def values(name: str) -> list[Any]:
            if name == KIND and two_sided:
                return [str(known.names.ids[node]).partition(":")[0] for node in rows.tolist()]
            return [r.get(name) if r else None for r in map(known.attributes.get, rows.tolist())]

        own = {name: everyones[rows] for name, everyones in self.degrees.items()}
        return NodeTable(own, values, self.cut[rows])
