"""Rim tours as the driver sees their estimates."""

from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.rim_tours import bounds
from crawler.estimators.rim_tours.pooling import Pool
from crawler.estimators.rim_tours.sampling import Sampler
from crawler.estimators.rim_tours.visits import TOUR, VISIT
from crawler.estimators.sample import Sample
from crawler.result import Estimate


class RimTours(Estimator):
    """The estimator that counts the core exactly, and the rest from the tours' visits."""

    walks = ("rim-tours",)
    stops_when_exhausted = True
    caution = 1.4
    convergence = 0.85
    _latest: tuple[int, Pool] | None = None

    def size(self) -> dict[str, Estimate]:
        if pool := self._pool():
            return bounds.estimates(pool, self.settings.confidence)
        return dict.fromkeys(SIZES, Estimate.at_least(0))

    def sample(self) -> Sample | None:
        pool = self._pool()
        return Sampler(self.known, pool).sample(self.samples_arcs) if pool else None

    def counts(self) -> dict[str, int]:
        return {"tours": self.trace.table("tours", TOUR).count}

    def _pool(self) -> Pool | None:
        """None while there is too little to score."""
        tours, visits = self.trace.table("tours", TOUR), self.trace.table("visits", VISIT)
        if self._latest is None or self._latest[0] != visits.count:
            self._latest = visits.count, Pool(tours.filled, visits.filled, self.settings.walkers)
        pool = self._latest[1]
        return pool if pool.usable else None
