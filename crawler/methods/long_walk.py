"""What the methods that score one long walk have in common."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from crawler.estimators.blocks import BLOCKS, Blocks
from crawler.estimators.bounds import floor
from crawler.estimators.collisions import adjacency
from crawler.estimators.intervals import on_log_scale
from crawler.estimators.sample import Sample
from crawler.methods.base import SIZES, Method
from crawler.result import Estimate
from crawler.walking.arrays import Array
from crawler.walking.path import Path
from crawler.walking.walkers import long_walk

_LEAST_COINCIDENCES = 20
_WIDEST = 5.0


class LongWalk(Method):
    """Means come from reweighting the walk. A subclass says how to get the count of nodes."""

    step_cap = 10**7
    convergence = 0.75
    _path: Path | None = None

    @abstractmethod
    def count_nodes(self, walk: Blocks) -> tuple[Array, int]:
        """One of the estimators in `crawler.estimators.collisions`."""

    def run(self) -> Iterator[Sequence[int]]:
        path = self._path = Path(self.known)
        self.trails.append(path)
        walkers = self.settings.walkers
        for wanted in long_walk(self.known, path, self.walk, walkers, self.seed, self.step_limit):
            self.steps = path.steps
            yield wanted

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
        if self._path is None or self._path.steps < BLOCKS:
            return None
        return Blocks(self.known, self._path.arcs, uniform=self.walk == "metropolis")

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
        labels = connected_components(adjacency(known, arcs), directed=False)[1]
        return len(set(labels[known.starts])) == 1
