"""Counting the nodes that lists have described, so that only the unlisted ones are estimated.

A group g has (listed nodes in g) + U · c(g) nodes, where U is the estimate of all nodes less those
listed. The share c(g) of the unlisted nodes is estimated in two ways.

From the sample. A node is *barely listed* if only the lists read at about one time name it: without
that stretch of the walk it would be unlisted. Let w be a sampled node's weight less 1 for itself,
and d its degree. Over all sampled u, and the sampled v of g that are barely listed,

    c(g) ∝ Σ w(u) · (barely listed nodes of g in u's list) × Σ w(v) ÷ Σ w(v) d(v).

That counts links into the unlisted part of g from every entry of every list, and then turns links
into nodes. If some lists were read only in part, it is simply c(g) ∝ Σ w(v).

From the counts of nodes listed once and twice: c(g) ∝ f₁² ÷ (f₂ + 1) (Chao, 1987, "Estimating the
population size for capture-recapture data with unequal catchability"). This varies far less, but is
biased where groups differ in how unequal their degrees are.

The sample's estimate is moved toward this one, the less so the further apart they are.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from crawler.estimators.mentions import mentions
from crawler.estimators.sample import Sample
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

# These were chosen on six real graphs, by the study `listed` of benchmarks/analysis.py.
_MARGIN = 0.02
"""Lists less than this share of the run apart count as read at one time."""
_PRIOR_DRAWS = 3
"""A group's ratio of nodes to links is drawn toward the common ratio by this many draws."""
_MOST_PULL, _PULL_HALVED_AT = 0.8, 2.2
"""How far an estimate moves toward Chao's, and at how many standard errors that is halved."""
_LEAST_VARIANCE, _SHIFT_VARIANCE = 0.8, 1.3
"""The variance after a move: this much of the sample's, and this much of the move squared."""


class ListedNodes:
    """What the lists read say of the nodes outside them. Arrays have the sample's rows."""

    def __init__(self, known: KnownGraph, sample: Sample, degrees: Array, walkers: int) -> None:
        self._known, self._sample, self._asked = known, sample, np.array(known.answered)
        sources, targets, arc_time, whole, read_at = mentions(known)
        self._all_whole = whole == len(targets)
        self._listings = np.bincount(targets, minlength=known.node_count)
        self._listings[self._asked] = 0  # the walk itself adds to their listings
        margin = max(_MARGIN * len(self._asked), 2 * walkers)
        met_at = read_at.copy()
        np.minimum.at(met_at, targets, arc_time)
        target_met = met_at[targets]
        again = arc_time > target_met + margin
        once = np.bincount(targets[again], minlength=known.node_count) == 0

        place = np.full(known.node_count, -1, np.int32)
        place[sample.nodes] = np.arange(len(sample.nodes))
        inward = np.flatnonzero(once[targets] & (target_met >= arc_time - margin))
        inward = inward[place[sources[inward]] >= 0]
        self._links = place[sources[inward]], targets[inward]

        self._degrees = np.maximum(degrees[sample.nodes], 1)
        barely = (once & (met_at >= read_at - margin))[sample.nodes]
        self._draws = np.count_nonzero(barely) + _PRIOR_DRAWS
        self._others = np.maximum(sample.weights - 1, 0)
        weights = self._others * barely
        # A trace of every sampled node keeps the ratios defined when few are barely listed.
        trace = sample.weights / self._degrees
        self.weights: Array = weights + trace * (
            max(weights[0].sum(), 1) * _PRIOR_DRAWS / self._draws / trace[0].sum()
        )
        """The weights with which sampled nodes stand for unlisted ones, up to a factor."""

    def unlisted_shares(self, groups: Array, parents: Array) -> Array:
        """c(g) as a share of its parent's, given each node's group and each group's parent."""
        count, own = len(parents), groups[self._sample.nodes]
        nodes = sums_by_group(self.weights, own, count)
        if not self._all_whole:
            return self._toward_chao(_within(nodes, parents), groups, parents)
        links = sums_by_group(self.weights * self._degrees, own, count)
        prior = _PRIOR_DRAWS * links.sum(axis=1, keepdims=True) / self._draws
        common = nodes.sum(axis=1, keepdims=True) / links.sum(axis=1, keepdims=True)
        sources, targets = self._links
        shape = (len(own), count)
        entries = sparse.csr_array((np.ones(len(sources)), (sources, groups[targets])), shape)
        inflow = self._others @ entries + links / self._draws
        shares = _within(inflow * (nodes + prior * common) / (links + prior), parents)
        return self._toward_chao(shares, groups, parents)

    def _toward_chao(self, shares: Array, groups: Array, parents: Array) -> Array:
        once, twice = (
            np.bincount(groups[self._listings == times], minlength=len(parents)) for times in (1, 2)
        )
        gap = _within((once**2 / (twice + 1))[None], parents)[0] - shares[0]
        deviations = shares - shares[0]
        variance = (deviations**2).sum(axis=0) + 1e-18
        shift = _MOST_PULL * gap / (1 + gap**2 / variance / _PULL_HALVED_AT**2)
        spread = np.sqrt(_LEAST_VARIANCE + _SHIFT_VARIANCE * shift**2 / variance)
        return _within(np.maximum(shares[0] + shift + spread * deviations, 0), parents)

    def readable(self, groups: Array, count: int) -> Array:
        """The share of each group's listed nodes that belong to the network.

        Those not asked about are taken to belong as often as the group's nodes that were.
        """
        rows = len(self._sample.weights)
        if not self._known.dead_arcs:
            return np.ones((rows, count))
        asked, nodes = groups[self._asked], self._known.nodes[self._asked]
        # A node that was reached through a list read in part cannot be proved to be joined.
        joined = nodes["joined"] != 0 if self._all_whole else nodes["degree"] > 0
        tried = sums_by_group(self._kept, asked, count)
        passed = sums_by_group(self._kept * joined, asked, count)
        common = passed.sum(axis=1, keepdims=True) / tried.sum(axis=1, keepdims=True)
        listed = np.bincount(groups, minlength=count)
        shares: Array = passed[0] + (listed - tried[0]) * (passed + common) / (tried + 1)
        return shares / np.maximum(listed, 1)

    @cached_property
    def _kept(self) -> Array:
        """Which of the nodes asked about each row keeps: all, and then all but one block."""
        rows, asked = len(self._sample.weights), len(self._asked)
        kept: Array = np.arange(asked) * (rows - 1) // asked != np.arange(-1, rows - 1)[:, None]
        return kept.astype(float)


def sums_by_group(weights: Array, groups: Array, count: int) -> Array:
    """For each row of weights, its sum over each group."""
    return np.array([np.bincount(groups, row, count) for row in weights])


def _within(amounts: Array, parents: Array) -> Array:
    """Each group's amount, as a share of the sum over the groups with the same parent."""
    totals = sums_by_group(amounts, parents, parents.max() + 1)[:, parents]
    shares: Array = np.divide(amounts, totals, out=np.zeros(amounts.shape), where=totals > 0)
    return shares
