"""Nodes divided into groups, and the size, shares, means and quantiles of each group.

Where lists have described the nodes in them, those nodes are counted, and the sample stands only
for the unlisted rest. Otherwise the sample stands for all the nodes.
"""

import math
from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from crawler.estimates import Estimate
from crawler.estimators.columns import NodeTable
from crawler.estimators.listed_nodes import ListedNodes, sums_by_group
from crawler.estimators.sample_estimator import (
    SampleEstimator,
    allowing_for_tails,
    product,
    ratio,
)
from crawler.walking.arrays import Array

HUB = 200
"""From this degree on, a run is likely to know of most nodes."""
_BANDS = (0.15, 0.35, 0.6, 0.85)
"""The quantiles at which a number is cut into bands."""
_NEAREST = 30
"""How many sampled nodes of similar degree show what one more of a high degree would weigh."""


class Groups:
    """The rows of a node table, each in the group `codes[row]`. At first all are in one.

    `sampled` are the rows of the sample's nodes, and `proved` says how sure each row is to be in
    the network. With `listed`, the table has every node that was met. Arrays with two dimensions
    have a row for each row of the sample's weights.
    """

    def __init__(
        self,
        estimator: SampleEstimator,
        table: NodeTable,
        sampled: Array,
        proved: Array,
        listed: ListedNodes | None = None,
    ) -> None:
        self.estimator, self.table, self.sampled = estimator, table, sampled
        self._proved, self._listed = proved, listed
        self._parent: Groups | None = None
        self._settle(np.zeros(len(table), np.int64), np.zeros(1, np.int64), None)

    def split(self, codes: Array, count: int) -> "Groups":
        """Divide each group g into `count`, numbered g × `count` + the row's code."""
        finer = copy(self)
        finer._parent = self
        groups, parents = self.codes * count + codes, np.arange(self.count * count) // count
        parts = None
        if self._listed:
            parts = self._parts[:, parents] * self._listed.unlisted_shares(groups, parents)
        finer._settle(groups, parents, parts)
        return finer

    def _settle(self, codes: Array, parents: Array, parts: Array | None) -> None:
        """`parts` are each group's share of the nodes that are estimated and not counted."""
        self.codes, self.count, self._parents = codes, len(parents), parents
        sample, nodes, own = self.estimator.sample, self.estimator.nodes, codes[self.sampled]
        self.floors = np.bincount(codes, self._proved, self.count)
        self._members = np.split(
            np.argsort(own, kind="stable"), np.cumsum(np.bincount(own, minlength=self.count))[:-1]
        )
        if not self._listed:
            self._weights, self._per_row = sample.weights, None
            self._rest, self._rests = nodes, self.estimator.count
            self.sizes = sums_by_group(sample.weights, own, self.count)
            self._parts = ratio(self.sizes, self._rests[:, None])
            self._counted: Array = np.zeros(self.sizes.shape)
            return
        rows = np.bincount(codes, minlength=self.count)
        self._counted = self._listed.readable(codes, self.count) * rows
        if parts is None:
            parts, listed = np.ones(self._counted.shape), self._counted[0, 0]
            ends = (max(end - listed, 0) for end in (nodes.value, nodes.low, nodes.high))
            self._rest = replace(Estimate(*ends), standard_error=nodes.standard_error)
            totals = self.estimator.count * nodes.value / self.estimator.count[0]
            self._rests = np.maximum(totals - self._counted[:, 0], 0)
        self._parts, rests = parts, parts * self._rests[:, None]
        self.sizes = self._counted + rests
        reached = sums_by_group(self._listed.weights, own, self.count)
        self._weights = self._listed.weights * ratio(rests, reached)[:, own]
        # The listed nodes of a group that has no sampled one stand for its unlisted ones too.
        self._per_row = ratio(self._counted + rests * (reached == 0), rows)

    def size(self, group: int, least_degree: float = 0) -> Estimate:
        """How many nodes a group has. None of them has a degree under `least_degree`."""
        if self.estimator.sample.exact:
            return Estimate.exact(self.sizes[0, group])
        estimator, parts = self.estimator, self._parts[:, group]
        if self._listed:
            estimator = estimator.among(self._listed.weights[0])
        draws = estimator.draws * self._rarity(least_degree)
        share = estimator.share(parts, np.ones(len(parts)), draws)
        rest, counted = product(share, parts, self._rest, self._rests), self._counted[:, group]
        doubt = self.estimator.mean(counted, np.ones(len(counted)), signed=True)
        doubt = doubt if self._listed else Estimate.exact(0)
        value = rest.value + doubt.value
        found = Estimate(
            value,
            value - math.hypot(rest.value - rest.low, doubt.value - doubt.low),
            value + math.hypot(rest.high - rest.value, doubt.high - doubt.value),
            math.hypot(rest.standard_error, doubt.standard_error),
        )
        return self._as_count(raised_to(found, self.floors[group]), group, least_degree)

    def share(self, group: int, least_degree: float = 0) -> Estimate:
        """A group's share of the group that it was split from."""
        parent, whole = self._parent or self, self._parents[group]
        sizes = parent.sizes[:, whole]
        found = parent._share(whole, self.sizes[:, group], sizes, self._rarity(least_degree))
        if self.estimator.sample.exact:
            return found
        most = self.estimator.nodes.high if parent.count == 1 else parent.size(whole).high
        floor = self.floors[group] / max(most, 1)
        found = replace(
            found, value=min(max(found.value, float(self.floors[group] / max(sizes[0], 1))), 1.0)
        )
        found = self._as_count(raised_to(found, floor), group, least_degree, max(sizes[0], 1))
        low = (
            floor
            if found.low * sizes[0] <= self.floors[group] + 1e-6 and least_degree >= HUB
            else found.low
        )
        return replace(found, low=max(low, floor), high=min(found.high, 1.0))

    def _as_count(
        self, found: Estimate, group: int, least_degree: float, per: float = 1
    ) -> Estimate:
        """The nodes beyond those known are few in a rare group, and then vary as Poisson's do."""
        known = self.floors[group] / per
        reach = self.estimator.reach * math.sqrt(max(found.value - known, 0) * per) / per
        low = min(found.low, max(found.value - reach, known))
        if least_degree >= HUB and found.value < 2 * known:  # the known hubs may well be all
            low = known
        high = max(found.high, found.value + reach + 1 / per)
        return replace(found, low=float(low), high=float(high))

    def allowing_for_cut_lists(
        self, found: Estimate, name: str, most: float = math.inf, per: float = 1
    ) -> Estimate:
        """Widen a count (over `per`) of nodes picked by a degree of up to `most`, by the nodes
        whose degree has only a lower bound, under that."""
        table = self.table
        if name not in table.degrees or not table.cut.any():
            return found
        doubtful = self.row_weights() @ (table.cut & (table.degrees[name] <= most)) / per
        return replace(found, low=max(found.low - doubtful, 0), high=found.high + doubtful)

    def means(self, values: Array, wanted: list[int]) -> dict[int, tuple[Estimate, Estimate]]:
        """The mean and total of each wanted group that has any value. NaN is no value."""
        present, graded = np.isfinite(values), self._graded(values)
        values = np.where(present, values, 0)
        sums, counts = graded._sums(values, self.count), graded._sums(present, self.count)
        signed, flags = bool((values < 0).any()), bool(((values == 0) | (values == 1)).all())
        seen = np.bincount(self.codes, self._proved * values, self.count)
        found = {}
        for group in (group for group in wanted if counts[0, group] > 0):
            if self.estimator.sample.exact:
                total = sums[0, group]
                found[group] = Estimate.exact(total / counts[0, group]), Estimate.exact(total)
                continue
            members = self._members[group][present[self.sampled[self._members[group]]]]
            if flags:
                mean = self._share(group, sums[:, group], counts[:, group], members=members)
            else:
                weights, own = graded._weights[0, members], values[self.sampled[members]]
                mean = self.estimator.among(weights).mean(sums[:, group], counts[:, group], signed)
                mean = allowing_for_tails(mean, own, weights, counts[0, group])
            size = self._with_value(group, counts[:, group])
            total = product(mean, ratio(sums, counts)[:, group], size, counts[:, group])
            found[group] = mean, total if signed else raised_to(total, seen[group])
        return found

    def _with_value(self, group: int, counts: Array) -> Estimate:
        """How many nodes of a group have a value."""
        size = self.size(group) if self.count > 1 else self.estimator.nodes
        sizes = self.sizes[:, group]
        if np.allclose(counts, sizes):
            return size
        return product(self._share(group, counts, sizes), ratio(counts, sizes), size, sizes)

    def quantiles(
        self, values: Array, level: float, wanted: list[int], of_degree: bool
    ) -> dict[int, Estimate]:
        """The least value that `level` of a group is at or under, for each wanted group.

        The interval is that of the share at or under it, read back through the distribution
        (Woodruff, 1952, "Confidence intervals for medians and other position measures").
        """
        present, graded = np.isfinite(values), self._graded(values)
        weights = graded.row_weights()
        rows = np.flatnonzero(present & (weights > 0))
        rows = rows[np.lexsort((values[rows], self.codes[rows]))]
        bounds = np.searchsorted(self.codes[rows], np.arange(self.count + 1))
        spans = {group: rows[bounds[group] : bounds[group + 1]] for group in wanted}
        spans = {group: span for group, span in spans.items() if len(span)}

        def at(group: int, share: float) -> float:
            running = np.cumsum(weights[spans[group]])
            place = np.searchsorted(running, share * running[-1] * (1 - 1e-12))
            return float(values[spans[group][place]])

        middles = np.full(self.count, np.nan)
        middles[list(spans)] = [at(group, level) for group in spans]
        if self.estimator.sample.exact:
            return {group: Estimate.exact(middles[group]) for group in spans}
        counts, middle = graded._sums(present, self.count), middles[self.codes]
        sides = [graded._sums(side, self.count) for side in (values < middle, values <= middle)]
        least = 0.0 if values[rows].min(initial=0) >= 0 else -math.inf
        found = {}
        for group in spans:
            members = self._members[group][present[self.sampled[self._members[group]]]]
            rarity = self._rarity(middles[group]) if of_degree else 1
            under, up_to = (
                self._share(group, s[:, group], counts[:, group], rarity, members) for s in sides
            )
            below, above = _moved(level, under, under.high), _moved(level, up_to, up_to.low)
            thin = (under.low, under.high) == (0, 1)
            first, last = weights[spans[group][[0, -1]]] / weights[spans[group]].sum()
            low = at(group, below) if below > first and not thin else least
            high = at(group, above) if above < 1 - last and not thin else math.inf
            error = (high - low) / 2 / self.estimator.reach
            found[group] = Estimate(float(middles[group]), low, high, error)
        return found

    def row_weights(self) -> Array:
        """How many nodes each row of the table stands for."""
        weights = np.bincount(self.sampled, self._weights[0], len(self.table))
        return weights if self._per_row is None else weights + self._per_row[0, self.codes]

    def _graded(self, values: Array) -> "Groups":
        """Split by bands of a number, so that listed values tell of the unlisted ones too."""
        present = np.isfinite(values)
        if not (self._listed and present.any()):
            return self
        bands = np.searchsorted(np.quantile(values[present], _BANDS), values)
        return self.split(np.where(present, bands, len(_BANDS) + 1), len(_BANDS) + 2)

    def _sums(self, values: Array, count: int) -> Array:
        """The sums over each of `count` groups: these, or those that these were split from."""
        own = self.codes[self.sampled]
        sums = sums_by_group(self._weights * values[self.sampled], own, self.count)
        if self._per_row is not None:
            sums += self._per_row * np.bincount(self.codes, values, self.count)
        merged: Array = sums.reshape(len(sums), count, -1).sum(axis=2)
        return merged

    def _share(
        self,
        group: int,
        sums: Array,
        counts: Array,
        rarity: float = 1,
        members: Array | None = None,
    ) -> Estimate:
        """A share within one group, judged by the sampled `members`, which by default are all."""
        members = self._members[group] if members is None else members
        if not self._listed:
            among = self.estimator.among(self._weights[0, members])
            return among.share(sums, counts, among.draws * rarity)
        among = self.estimator.among(self._listed.weights[0, members])
        unlisted = self._parts[0, group] * self._rest.high
        draws = among.draws * rarity * max(self.sizes[0, group] / max(unlisted, 1), 1)
        found = among.share(sums, counts, draws)
        if (found.low, found.high) != (0, 1):
            return found
        # Too few were sampled to say anything of the unlisted, but the listed still bound it.
        size = self.size(group)
        counted = self._counted[0, group] / max(size.high, 1)
        low = found.value * counted
        return Estimate(found.value, low, low + 1 - counted)

    def _rarity(self, least_degree: float) -> float:
        """How many times less a node of that degree would weigh in the sample than is usual."""
        weights = (self._listed.weights if self._listed else self._weights)[0]
        degrees = self.table.degrees["degree"][self.sampled]
        if least_degree <= 1 or len(weights) < _NEAREST:
            return 1.0
        gaps = abs(np.log(np.maximum(degrees, 1) / least_degree))
        near = np.argpartition(gaps, _NEAREST - 1)[:_NEAREST]
        lighter = weights[near] * np.minimum(degrees[near] / least_degree, 1)
        usual, there = (
            weights @ weights / weights.sum(),
            weights[near] @ lighter / weights[near].sum(),
        )
        return float(max(usual / max(there, 1e-9), 1))


def raised_to(found: Estimate, floor: float) -> Estimate:
    """An estimate moved up, if need be, to what is known to exist."""
    value = float(max(found.value, floor))
    high = float(found.high + value - found.value)
    return Estimate(value, float(max(found.low, floor)), high, found.standard_error)


def _moved(level: float, share: Estimate, end: float) -> float:
    """`level`, moved as far as `share` is from one of its ends, on the scale of log odds."""
    if not (0 < share.value < 1 and 0 < end < 1):
        return level + share.value - end
    return float(expit(logit(level) + logit(share.value) - logit(end)))
