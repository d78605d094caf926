"""The tours as a weighted sample of nodes and of arcs."""

from typing import NamedTuple

import numpy as np

from crawler.estimators.rim_tours.pooling import Pool, leaving_out
from crawler.estimators.rim_tours.size_intervals import stretch
from crawler.estimators.rim_tours.visits import CONFIRMED_RIM
from crawler.estimators.sample import Sample, census, merged
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph


class Part(NamedTuple):
    """Nodes or arcs, and a column of weights for each."""

    items: Array
    weights: Array


class Sampler:
    """The maker of a pool's sample. Each stratum is scaled, row by row, to its estimated size."""

    def __init__(self, known: KnownGraph, pool: Pool) -> None:
        self._known, self._pool = known, pool
        self._joined_at = known.nodes["joined_at"]
        self._tour_weights = pool.for_means(pool.weights)
        self._shape, self._scale = pool.by_block.shape, pool.by_block.scale
        self._blocks = len(self._scale) - 1

    def sample(self, with_arcs: bool) -> Sample:
        core, visits = self._known.joined(), self._pool.visits
        parts = [self._counted(core, self._joined_at[core])]
        for stratum, size in enumerate(self._shape.strata.T):
            here = np.flatnonzero((visits["stratum"] == stratum) & (visits["share"] > 0))
            parts.append(self._sampled(visits["node"][here], here, visits["share"][here], size))
        arcs, arc_weights = self._arcs() if with_arcs else (None, None)
        return Sample(*self._merged(parts), arcs, arc_weights, stretch(self._pool))

    def _arcs(self) -> Part:
        """Each link that is sampled enters as both of its arcs."""
        arcs, visits = self._known.arcs, self._pool.visits
        core = census(self._known).arcs
        assert core is not None
        joined_at = self._joined_at[arcs["source"][core]], self._joined_at[arcs["target"][core]]

        anchors, places = self._anchors()
        links = [self._sampled(anchors, places, visits["share"][places], self._shape.anchors)]
        tried = visits["arc"]
        for kind, size in enumerate(self._shape.arcs.T):
            here = np.flatnonzero((visits["came_by"] == kind) & visits["moved"])
            links.append(
                self._sampled(tried[here], here, 1 / visits["came_weight"][here], size / 2)
            )
        twins = [Part(arcs["twin"][part.items], part.weights) for part in links]
        return self._merged([self._counted(core, np.maximum(*joined_at)), *links, *twins])

    def _anchors(self) -> tuple[Array, Array]:
        """The confirmed arcs from visited rim nodes to their tour's core, and the visit of each."""
        known, visits = self._known, self._pool.visits
        here = np.flatnonzero(visits["stratum"] == CONFIRMED_RIM)
        arcs, sources = known.arcs_from(visits["node"][here])
        places = here[sources]
        joined_at = self._joined_at[known.arcs["target"][arcs]]
        began = self._pool.tours["began"][visits["tour"][places]]
        chosen = known.confirmed(arcs) & (joined_at > 0) & (joined_at <= began)
        return arcs[chosen], places[chosen]

    def _counted(self, items: Array, times: Array) -> Part:
        """A part of the core counts in full in each tour that began since it was joined."""
        pool, count = self._pool, len(self._pool.tours)
        by_block = np.zeros((self._blocks, count))
        by_block[pool.blocks, np.arange(count)] = self._tour_weights
        since = leaving_out(np.cumsum(by_block[:, ::-1], axis=1)[:, ::-1])
        firsts = np.searchsorted(pool.tours["began"], times)
        used = firsts < count
        return Part(items[used], (since / since[:, :1]).take(firsts[used], axis=1))

    def _sampled(self, items: Array, places: Array, shares: Array, size: Array) -> Part:
        """`items`, met at those `places` among the visits, with weights that add up to `size`."""
        pool = self._pool
        tours = pool.visits["tour"][places]
        stands_for = shares * (self._tour_weights * pool.tours["home"])[tours]
        rows = (pool.blocks[tours] != np.arange(-1, self._blocks)[:, None]) * stands_for
        sums = rows.sum(axis=1)
        rows *= np.divide(size, sums, out=np.zeros(len(sums)), where=sums > 0)[:, None]
        return Part(items, rows)

    def _merged(self, parts: list[Part]) -> Part:
        """Each item once, with the sum of its weights, at the scale of the estimated size."""
        items, weights = merged(parts)
        weights *= self._scale[:, None]
        return Part(items, weights)
