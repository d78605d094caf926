"""What the methods that score one long walk have in common."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from crawler.estimators.blocks import BLOCKS, Blocks
from crawler.estimators.intervals import on_log_scale
from crawler.estimators.sample import Sample
from crawler.methods.base import Method
from crawler.result import Estimate
from crawler.walking.arrays import Array
from crawler.walking.path import Path
from crawler.walking.walkers import long_walk

_LEAST_COINCIDENCES = 10


class LongWalk(Method):
    """Means come from reweighting the walk. A subclass says how to get the count of nodes."""

    step_cap = 10**7
    convergence = 0.75
    _path: Path | None = None

    @abstractmethod
    def count_nodes(self, walk: Blocks) -> tuple[Array, float]:
        """The estimate and its replicates, and how many coincidences they rest on."""

    def run(self) -> Iterator[Sequence[int]]:
        path = self._path = Path(self.known)
        self.trails.append(path)
        walkers = self.settings.walkers
        for wanted in long_walk(self.known, path, self.walk, walkers, self.seed, self.step_limit):
            self.steps = path.steps
            yield wanted

    def size(self) -> dict[str, Estimate]:
        scored = self._scored()
        if scored is None:
            return dict.fromkeys(("nodes", "edges", "mean_degree"), Estimate.at_least(0))
        walk, nodes, trusted = scored
        mean, level = walk.mean_degree(), self.settings.confidence
        sizes = {
            "nodes": on_log_scale(nodes, level),
            "edges": on_log_scale(nodes * mean / 2, level),
        }
        if not trusted:
            sizes = {name: Estimate(found.value, 0.0, math.inf) for name, found in sizes.items()}
        return sizes | {"mean_degree": on_log_scale(mean, level)}

    def sample(self) -> Sample | None:
        scored = self._scored()
        with_arcs = self.settings.needs_links or bool(self.known.directed)
        return scored and scored[0].sample(scored[1], with_arcs)

    def _scored(self) -> tuple[Blocks, Array, bool] | None:
        if self._path is None or self._path.steps < BLOCKS:
            return None
        walk = Blocks(self.known, self._path.arcs, uniform=self.walk == "metropolis")
        with np.errstate(all="ignore"):
            nodes, coincidences = self.count_nodes(walk)
        finite = np.isfinite(nodes) & (nodes > 0)
        trusted = finite.all() and (coincidences >= _LEAST_COINCIDENCES or self.known.exhausted)
        fallback = nodes[0] if finite[0] else self.known.proved()[0]
        return walk, np.where(finite, nodes, fallback), bool(trusted)
