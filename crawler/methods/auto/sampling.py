"""The tours as a weighted sample of nodes and of arcs."""

import numpy as np
import scipy.sparse as sparse

from crawler.estimators.sample import Sample, census
from crawler.methods.auto.pooling import Pool
from crawler.methods.auto.records import ANCHORED, DRAW, UNSCORED
from crawler.methods.auto.totals import counts
from crawler.methods.auto.walk import RimWalk
from crawler.walking.arrays import Array

_GROUPS = 40


class Sampler:
    """Tours are dealt into groups. Row 0 keeps them all, and each further row drops one group.

    Every part of the sample is scaled, row by row, to that row's estimate of the part's size.
    """

    def __init__(self, walk: RimWalk, pool: Pool) -> None:
        self._walk, self._known, self._pool = walk, walk.known, pool
        count = min(_GROUPS, len(pool.numbers))
        self._groups = np.arange(len(pool.numbers)) % count
        self._kept = (np.arange(count) != np.arange(-1, count)[:, None]).astype(float)
        dealt = self._table(self._groups, np.arange(len(pool.numbers)), pool.weights)
        self._counts = counts(self._kept @ (dealt @ pool.sums))

        tours = walk.visits["tour"]
        self._steps = np.flatnonzero((tours != UNSCORED) & np.isin(tours, pool.numbers))
        self._visits = walk.visits[self._steps]
        self._owners = np.searchsorted(pool.numbers, self._visits["tour"])
        self._closed_at = walk.frontier.marks["closed_at"]

    def sample(self, with_arcs: bool) -> Sample:
        core = self._known.joined()
        parts = [self._counted(core, self._closed_at[core])]
        visits, shares = self._visits, self._visits["share"]
        for ground, size in enumerate(self._counts.grounds.T):
            here = np.flatnonzero((visits["ground"] == ground) & (shares > 0))
            parts.append(self._sampled(visits["node"][here], here, shares[here], size))
        return Sample(*_merged(parts), *(self._arcs() if with_arcs else ()))

    def _arcs(self) -> tuple[Array, Array]:
        """Each link that is sampled enters as both of its arcs."""
        arcs, visits, sizes = self._known.arcs, self._visits, self._counts
        core = census(self._known).arcs
        assert core is not None
        closed_at = self._closed_at[arcs["source"][core]], self._closed_at[arcs["target"][core]]
        parts = [self._counted(core, np.maximum(*closed_at))]

        anchors, places = self._anchors()
        links = [self._sampled(anchors, places, visits["share"][places], sizes.anchors)]
        tried = self._walk.path.arcs[self._steps]
        for kind in range(DRAW):
            here = np.flatnonzero((visits["came_by"] == kind) & visits["moved"])
            shares = 1 / visits["came_weight"][here]
            links.append(self._sampled(tried[here], here, shares, sizes.arcs[:, kind] / 2))
        return _merged([*parts, *links, *((arcs["twin"][some], rows) for some, rows in links)])

    def _anchors(self) -> tuple[Array, Array]:
        """The confirmed arcs from each visited rim node to its tour's core, and the visit of each."""
        known, visits = self._known, self._visits
        here = np.flatnonzero(visits["ground"] == ANCHORED)
        nodes = known.nodes[visits["node"][here]]
        places = np.repeat(here, nodes["degree"])
        starts = np.cumsum(nodes["degree"]) - nodes["degree"]
        arcs = np.repeat(nodes["first"] - starts, nodes["degree"]) + np.arange(len(places))
        closed_at = self._closed_at[known.arcs["target"][arcs]]
        began = self._pool.tours["began"][self._owners[places]]
        chosen = known.confirmed(arcs) & (closed_at > 0) & (closed_at <= began)
        return arcs[chosen], places[chosen]

    def _counted(self, items: Array, times: Array) -> tuple[Array, Array]:
        """Part of the core counts in full in each tour that began since it was joined."""
        pool = self._pool
        firsts = np.searchsorted(pool.tours["began"], times)
        items, firsts = items[firsts < len(pool.tours)], firsts[firsts < len(pool.tours)]
        dealt = self._table(self._groups, np.arange(len(pool.tours)), pool.weights).toarray()
        since = np.cumsum(dealt[:, ::-1], axis=1)[:, ::-1]
        return items, (self._kept / (self._kept @ since[:, :1])) @ since[:, firsts]

    def _sampled(
        self, items: Array, places: Array, shares: Array, size: Array
    ) -> tuple[Array, Array]:
        """`items`, met at those `places` among the visits, with weights that add up to `size`."""
        owners, pool = self._owners[places], self._pool
        stands_for = shares * (pool.weights * pool.tours["home"])[owners]
        rows = self._kept[:, self._groups[owners]] * stands_for
        sums = rows.sum(axis=1)
        return items, rows * np.divide(size, sums, out=np.zeros(len(sums)), where=sums > 0)[:, None]

    def _table(self, groups: Array, columns: Array, values: Array) -> sparse.csr_array:
        return sparse.csr_array((values, (groups, columns)))


def _merged(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Each item once, with the sum of its weights."""
    items, columns = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
    rows = np.hstack([part[1] for part in parts])
    return items, np.array([np.bincount(columns, row, len(items)) for row in rows])
