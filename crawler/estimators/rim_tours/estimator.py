"""Rim tours as the driver sees their estimates."""

from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bounds import unread_giant, unseen_links
from crawler.estimators.rim_tours import bounds
from crawler.estimators.rim_tours.bottlenecks import sign_of_bottleneck
from crawler.estimators.rim_tours.pooling import Pool
from crawler.estimators.rim_tours.sampling import Sampler
from crawler.estimators.rim_tours.visits import TOUR, VISIT
from crawler.estimators.sample import Sample
from crawler.result import Estimate

_LINK_WEIGHT = 0.4
"""A link out of the rim weighs 1 and a deeper one less. Parts planted in seven graphs were entered
0.4 to 2.3 times for each link and each unit of Σ 1/H, and this is the least of those."""


class RimTours(Estimator):
    """The estimator that counts the core exactly, and the rest from the tours' visits."""

    walks = ("rim-tours",)
    stops_when_exhausted = True
    caution = 1.4  # set so that 95% of runs or more land within ε on each tuning graph
    convergence = 1.0  # intervals narrowed as queries to the power 0.8 to 1.3 on the same graphs
    _latest: tuple[int, Pool] | None = None

    def size(self) -> dict[str, Estimate]:
        if pool := self._pool():
            return bounds.estimates(pool, self.settings.confidence, bool(self._doubt(pool)))
        return dict.fromkeys(SIZES, Estimate.at_least(0))

    def sample(self) -> Sample | None:
        pool = self._pool()
        return Sampler(self.known, pool).sample(self.samples_arcs) if pool else None

    def counts(self) -> dict[str, int]:
        return {"tours": self.trace.table("tours", TOUR).count}

    def notes(self) -> list[str]:
        pool = self._pool()
        doubt = pool and not self.known.exhausted and self._doubt(pool)
        if not doubt:
            return []
        return [
            f"There is no upper bound, because {doubt}.",
            *["Means and shares describe only the part reached."] * self.settings.needs_sample,
        ]

    def unseen_links(self) -> float | None:
        """A tour takes a link of weight w on average w/H times, H being the weight of home."""
        pool = self._pool()
        crossings = _LINK_WEIGHT * float((1 / pool.tours["home"]).sum()) if pool else 0
        return unseen_links(crossings, self.settings.confidence)

    def _doubt(self, pool: Pool) -> str | None:
        """Why the tours' own spread cannot be trusted, if there is a reason."""
        if unread_giant(self.known):
            return "the run stopped in the middle of a long list"
        tours, visits = self.trace.table("tours", TOUR), self.trace.table("visits", VISIT)
        return sign_of_bottleneck(self.known, tours.filled, visits.filled, pool)

    def _pool(self) -> Pool | None:
        """None while there is too little to score."""
        tours, visits = self.trace.table("tours", TOUR), self.trace.table("visits", VISIT)
        if self._latest is None or self._latest[0] != visits.count:
            self._latest = visits.count, Pool(tours.filled, visits.filled, self.settings.walkers)
        pool = self._latest[1]
        return pool if pool.usable else None
