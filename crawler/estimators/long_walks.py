"""The published estimators, which score one long walk."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.sparse.csgraph import connected_components

from crawler.estimators import collisions
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.blocks import BLOCKS, Blocks
from crawler.estimators.bounds import floor
from crawler.estimators.intervals import on_log_scale
from crawler.estimators.sample import Sample
from crawler.result import Estimate
from crawler.walking.arrays import Array
from crawler.walking.path import Path

_LEAST_COINCIDENCES = 20
_WIDEST = 5.0


class LongWalkEstimator(Estimator):
    """An estimator whose means come from reweighting a long walk. A subclass counts the nodes."""

    walks: ClassVar[tuple[str, ...]] = ("non-backtracking", "simple")
    convergence = 0.75

    @abstractmethod
    def count_nodes(self, walk: Blocks) -> tuple[Array, int]:
        """One of the estimators in `crawler.estimators.collisions`."""

    def size(self) -> dict[str, Estimate]:
        """A walk that has not mixed meets itself less across a wide margin than a narrow one,
        so each interval reaches as high as the wide margin's does."""
        walk = self._blocks()
        if walk is None:
            return dict.fromkeys(SIZES, Estimate.at_least(0))
        nodes, trusted = self._nodes(walk)
        mean, level = walk.mean_degree(), self.settings.confidence
        trusted = trusted and on_log_scale(nodes[1], level).high < _WIDEST * float(nodes[0, 0])
        sizes = {}
        for name, (narrow, wide) in {"nodes": nodes, "edges": nodes * mean / 2}.items():
            found = on_log_scale(narrow, level)
            high = max(found.high, on_log_scale(wide, level).high) if trusted else math.inf
            sizes[name] = replace(found, low=found.low * trusted, high=high)
        return sizes | {"mean_degree": on_log_scale(mean, level)}

    def sample(self) -> Sample | None:
        walk = self._blocks()
        return walk.sample(self._nodes(walk)[0][0], self.samples_arcs) if walk else None

    def _blocks(self) -> Blocks | None:
        path = self.trace.trails[-1] if self.trace.trails else None
        if not isinstance(path, Path) or path.steps < BLOCKS:
            return None
        return Blocks(self.known, path.arcs, uniform=self.walk == "metropolis")

    def _nodes(self, walk: Blocks) -> tuple[Array, bool]:
        """The estimates of nodes, and whether enough coincidences stand behind them."""
        with np.errstate(all="ignore"):
            nodes, coincidences = self.count_nodes(walk)
        finite = np.isfinite(nodes) & (nodes > 0)
        trusted = finite.all() and (coincidences >= _LEAST_COINCIDENCES or self.known.exhausted)
        fallback = nodes[0, 0] if finite[0, 0] else floor(self.known, "nodes", 0)
        return np.where(finite, nodes, fallback), bool(trusted) and self._starts_are_linked()

    def _starts_are_linked(self) -> bool:
        """Until they are, they may lie in different components, which one walk cannot size."""
        known = self.known
        if len(known.starts) == 1:
            return True
        arcs = known.arcs[known.confirmed_arcs()]
        labels = connected_components(collisions.adjacency(known, arcs), directed=False)[1]
        return len(set(labels[known.starts])) == 1


class NodeCollisions(LongWalkEstimator):
    """The estimator that counts pairs of samples at the same node."""

    count_nodes = staticmethod(collisions.node_collisions)


class UniformCollisions(NodeCollisions):
    """The same count, for a walk that visits all nodes alike."""

    walks = ("metropolis",)


class NeighbourCollisions(LongWalkEstimator):
    """The estimator that counts the neighbours that pairs of samples share."""

    count_nodes = staticmethod(collisions.neighbour_collisions)


class InducedEdges(LongWalkEstimator):
    """The estimator that counts the samples that other samples list."""

    count_nodes = staticmethod(collisions.induced_edges)
