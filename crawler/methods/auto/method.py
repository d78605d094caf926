"""The method as the driver sees it."""

from collections.abc import Iterator, Sequence

from crawler.estimators.sample import Sample
from crawler.methods.auto.pooling import Pool
from crawler.methods.auto.sampling import Sampler
from crawler.methods.auto.walk import RimWalk
from crawler.methods.base import Method
from crawler.result import Estimate
from crawler.settings import Settings
from crawler.walking.known import KnownGraph


class RimTours(Method):
    walks = ("rim-tours",)
    stops_when_exhausted = True
    caution = 1.0
    convergence = 0.85

    def __init__(self, known: KnownGraph, settings: Settings, walk: str, recording: bool) -> None:
        super().__init__(known, settings, walk, recording)
        self._walk = RimWalk(known, self.seed, settings.walkers, bool(settings.probing))
        self.trails.append(self._walk.path)
        self._latest: tuple[tuple[int, int], Pool] | None = None

    def run(self) -> Iterator[Sequence[int]]:
        path = self._walk.path
        for wanted in self._walk.run(self.step_limit):
            self.steps = path.steps
            yield wanted

    def size(self) -> dict[str, Estimate]:
        pool = self._pool()
        if not pool.enough:
            return dict.fromkeys(("nodes", "edges", "mean_degree"), Estimate.at_least(0))
        return pool.estimates(self.settings.confidence)

    def sample(self) -> Sample | None:
        pool = self._pool()
        with_arcs = self.settings.needs_links or bool(self.known.directed)
        return Sampler(self._walk, pool).sample(with_arcs) if pool.enough else None

    def counts(self) -> dict[str, int]:
        return {"tours": len(self._walk.tours)}

    def _pool(self) -> Pool:
        moment = self.steps, len(self.known.answered)
        if self._latest is None or self._latest[0] != moment:
            self._latest = moment, Pool(self._walk.tours, self._walk.visits, moment[1])
        return self._latest[1]
