"""What links are like: their directions, and how alike the nodes at their two ends are."""

from collections.abc import Callable

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.columns import MISSING, Column
from crawler.estimators.degrees import listed
from crawler.estimators.listed_nodes import sums_by_group
from crawler.estimators.sample import NO_LINKS
from crawler.estimators.sample_estimator import (
    SampleEstimator,
    allowing_for_tails,
    product,
    ratio,
)
from crawler.estimators.user_functions import Node, call
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.errors import InputError

MOST_MIXED = 10
"""Mixing is given between this many of an attribute's values, those with the most links."""


def directions(known: KnownGraph, estimator: SampleEstimator) -> dict[str, Estimate]:
    """Arcs and reciprocity, from whole lists where they can be trusted and else from links."""
    sample = estimator.sample
    by_link = sample.arcs is not None and bool(known.dead_arcs or sample.exact)
    chosen = sample.arcs if by_link and sample.arcs is not None else np.arange(known.arc_count)
    outward, inward = known.arc_directions(chosen)

    def total(values: Array) -> Array:
        if by_link:
            return estimator.over_arcs(values)
        per_node = np.bincount(known.arcs["source"][chosen], values, known.node_count)
        return estimator.over_nodes(per_node[sample.nodes])

    arcs, mutual = total((outward * 1.0 + inward) / 2), total(outward & inward)
    return {"arcs": estimator.total(arcs), "reciprocity": estimator.share(mutual, arcs)}


class SampledLinks:
    """The sampled arcs: the node at each end, and rows of weights."""

    def __init__(self, known: KnownGraph, estimator: SampleEstimator) -> None:
        sample = estimator.sample
        if sample.arcs is None or sample.arc_weights is None or not len(sample.arcs):
            raise InputError(NO_LINKS)
        self._known, self._estimator, self._weights = known, estimator, sample.arc_weights
        self.sources, self.targets = (known.arcs[end][sample.arcs] for end in ("source", "target"))

    def assortativity(self, degrees: Array) -> dict[str, Estimate]:
        """Pearson's correlation of the degrees at the two ends of a link (Newman, 2002)."""
        x, y = (degrees[end].astype(float) for end in (self.sources, self.targets))
        weights = self._weights * ((x >= 0) & (y >= 0))
        mean, square, cross = (
            ratio(weights @ terms, weights.sum(axis=1))
            for terms in ((x + y) / 2, (x * x + y * y) / 2, x * y)
        )
        if square[0] - mean[0] ** 2 <= 1e-9 * square[0]:
            raise InputError("assortativity is undefined, as all sampled nodes have one degree")
        found = self._estimator.correlation(ratio(cross - mean**2, square - mean**2))
        return {listed(self._known, self._estimator.sample.exact, "assortativity"): found}

    def mixing(self, column: Column) -> dict[str, Estimate]:
        """With e(a, b) the share of link ends at a that lead to b, and a(a) = Σ e(a, ·): each
        e(a, b)/a(a), and r = (Σ e(a, a) − Σ a²) ÷ (1 − Σ a²) (Newman, 2003, "Mixing patterns in
        networks"). `column` has a row for every node met."""
        ends = np.stack([column.codes[self.sources], column.codes[self.targets]])
        used = (ends != MISSING).all(axis=0)
        if not used.any():
            raise InputError(f"no sampled link has {column.name!r} at both ends")
        codes, ends = np.unique(ends[:, used], return_inverse=True)
        ends, weights = ends.reshape(2, -1), self._weights[:, used]
        margins = np.mean([sums_by_group(weights, end, len(codes)) for end in ends], axis=0)
        total, found = weights.sum(axis=1), {}
        if len(codes) > 1:
            chance = ratio((margins**2).sum(axis=1), total**2)
            r = ratio(ratio(weights @ (ends[0] == ends[1]), total) - chance, 1 - chance)
            estimator = self._estimator.among(weights[0])
            found[f"assortativity({column.name})"] = estimator.correlation(r)
        ranked = np.argsort(-margins[0], kind="stable")[:MOST_MIXED]
        places, width = np.full(len(codes), len(ranked)), len(ranked) + 1
        places[ranked] = np.arange(len(ranked))
        pairs = sums_by_group(weights, places[ends[0]] * width + places[ends[1]], width**2)
        pairs = pairs.reshape(-1, width, width)
        pairs = (pairs + pairs.transpose(0, 2, 1)) / 2
        labels = [column.labels[code] for code in codes[ranked]]
        for a, code in enumerate(ranked):
            estimator = self._estimator.among(weights[0, (ends == code).any(axis=0)])
            for b, label in enumerate(labels):
                # The two arcs of a link are one draw.
                share = estimator.share(pairs[:, a, b], margins[:, code], estimator.draws / 2)
                found[f"mixing({column.name}: {labels[a]}, {label})"] = share
        return found

    def of_function(self, name: str, function: Callable[..., float]) -> dict[str, Estimate]:
        """A function that depends on the order of the ends is averaged over both orders."""
        pairs = zip(self.sources.tolist(), self.targets.tolist(), strict=True)
        ends = ((Node(self._known, u), Node(self._known, v)) for u, v in pairs)
        both = [call(name, function, u, v) + call(name, function, v, u) for u, v in ends]
        present = np.isfinite(both)
        if not present.any():
            raise InputError(f"{name!r} has no value anywhere in the sample")
        values, weights = np.array(both)[present] / 2, self._weights[:, present]
        estimator, sums, counts = (
            self._estimator.among(weights[0]),
            weights @ values,
            weights.sum(1),
        )
        if estimator.sample.exact:
            mean, total = Estimate.exact(sums[0] / counts[0]), Estimate.exact(sums[0] / 2)
            return {f"mean({name})": mean, f"total({name})": total}
        if np.isin(values, (0, 1)).all():
            mean = estimator.share(sums, counts, min(estimator.draws / 2, self._estimator.draws))
        else:
            mean = estimator.mean(sums, counts, bool((values < 0).any()))
            mean = allowing_for_tails(mean, values, weights[0], counts[0])
        total = product(mean, ratio(sums, counts), estimator.total(counts / 2), counts)
        return {f"mean({name})": mean, f"total({name})": total}
