"""Rim tours as the driver sees their estimates."""

import numpy as np

from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bottlenecks import (
    TourHistory,
    last_times,
    notes_on_doubt,
    sign_of_bottleneck,
)
from crawler.estimators.bounds import unread_giant, unseen_links
from crawler.estimators.rim_tours import size_intervals
from crawler.estimators.rim_tours.pooling import Pool
from crawler.estimators.rim_tours.sampling import Sampler
from crawler.estimators.rim_tours.totals import counts, fields
from crawler.estimators.rim_tours.visits import BEYOND_RIM, TOUR, UNCONFIRMED_RIM, VISIT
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
            return size_intervals.estimates(pool, self.settings.confidence, bool(self._doubt(pool)))
        return dict.fromkeys(SIZES, Estimate.at_least(0))

    def sample(self) -> Sample | None:
        pool = self._pool()
        return Sampler(self.known, pool).sample(self.samples_arcs) if pool else None

    def counts(self) -> dict[str, int]:
        return {"tours": self.trace.table("tours", TOUR).count}

    def notes(self) -> list[str]:
        pool = self._pool()
        doubt = pool and not self.known.exhausted and self._doubt(pool)
        return notes_on_doubt(doubt, self.settings.needs_sample) if doubt else []

    def unseen_links(self) -> float | None:
        """A tour takes a link of weight w on average w/H times, H being the weight of home."""
        pool = self._pool()
        crossings = _LINK_WEIGHT * float((1 / pool.tours["home"]).sum()) if pool else 0
        return unseen_links(crossings, self.settings.confidence)

    def _doubt(self, pool: Pool) -> str | None:
        """Why the tours' own spread cannot be trusted, if there is a reason."""
        if unread_giant(self.known):
            return "the run stopped in the middle of a long list"
        top = self.known.nodes["degree"].max() / self.known.node_count
        if sign := sign_of_bottleneck(self._history(pool), pool.trimmed.nodes[0], top):
            return sign
        # The tours from before a new part was entered hold the estimate down.
        latest = pool.weights * (3 * pool.blocks >= 2 * pool.blocks[-1])
        nodes = counts(latest[None] @ pool.sums).nodes[0]
        if nodes > size_intervals.estimates(pool, 0.95, doubted=False)["nodes"].high:
            return "the latest tours find a larger network than the earlier ones allow"
        return None

    def _history(self, pool: Pool) -> TourHistory:
        tours = self.trace.table("tours", TOUR).filled
        visits = self.trace.table("visits", VISIT).filled
        lengths = np.bincount(visits["tour"], minlength=len(tours))
        still_out = np.bincount(visits["tour"], visits["last"], len(tours)) == 0
        beyond = np.zeros(len(tours), bool)
        beyond[pool.scored] = fields(pool.sums)["nodes"][:, [UNCONFIRMED_RIM, BEYOND_RIM]].any(1)
        return TourHistory(
            began=tours["began"],
            ended=last_times(visits["tour"], visits["time"], len(tours)),
            met=tours["began"] + tours["rim"],
            lengths=lengths,
            lost=still_out | (lengths > tours["allowed"]),
            scored=pool.scored,
            went_beyond=beyond,
        )

    def _pool(self) -> Pool | None:
        """None while there is too little to score."""
        tours, visits = self.trace.table("tours", TOUR), self.trace.table("visits", VISIT)
        if self._latest is None or self._latest[0] != visits.count:
            self._latest = visits.count, Pool(tours.filled, visits.filled, self.settings.walkers)
        pool = self._latest[1]
        return pool if pool.usable else None
