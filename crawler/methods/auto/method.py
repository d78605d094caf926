"""The method as the driver sees it."""

from collections.abc import Iterator, Sequence

from crawler.estimators.sample import Sample
from crawler.methods.auto import bounds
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
    caution = 1.4
    convergence = 0.85

    def __init__(self, known: KnownGraph, settings: Settings, walk: str, recording: bool) -> None:
        super().__init__(known, settings, walk, recording)
        self._walk = RimWalk(known, self.seed, settings.walkers)
        self.trails.append(self._walk.path)
        self._latest: tuple[int, Pool] | None = None

    def run(self) -> Iterator[Sequence[int]]:
        path = self._walk.path
        for wanted in self._walk.run(self.step_limit):
            self.steps = path.steps
            yield wanted

    def size(self) -> dict[str, Estimate]:
        if pool := self._pool():
            return bounds.estimates(pool, self.settings.confidence)
        return dict.fromkeys(("nodes", "edges", "mean_degree"), Estimate.at_least(0))

    def sample(self) -> Sample | None:
        pool = self._pool()
        return Sampler(self._walk, pool).sample(self.samples_arcs) if pool else None

    def counts(self) -> dict[str, int]:
        return {"tours": len(self._walk.tours)}

    def _pool(self) -> Pool | None:
        """None while there is too little to score."""
        if self._latest is None or self._latest[0] != self.steps:
            self._latest = (
                self.steps,
                Pool(self._walk.tours, self._walk.visits, self.settings.walkers),
            )
        pool = self._latest[1]
        return pool if pool.usable else None
