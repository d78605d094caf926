"""A long walk cut into blocks, which give both the margin between samples and the jackknife."""

from functools import cached_property

import numpy as np
import scipy.sparse as sparse

from crawler.estimators.sample import Sample
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

BLOCKS = 40
_REPLICATES = 20

_GAPS = np.abs(np.subtract.outer(np.arange(BLOCKS), np.arange(BLOCKS)))
MARGINS = np.array([_GAPS > 2, _GAPS > 14])
"""Which blocks may be paired: those 5% of the walk apart, and as a check, those 35% apart."""

KEPT = np.arange(BLOCKS) * _REPLICATES // BLOCKS != np.arange(-1, _REPLICATES)[:, None]
"""Which blocks each row uses: all of them in row 0, then all but a run of two."""


class Blocks:
    """A long walk cut into blocks of steps.

    Each step samples the node it leaves, and an arc drawn evenly from that node's list.

    Nodes are sampled in proportion to their listed degree, or evenly if `uniform`.
    """

    def __init__(self, known: KnownGraph, arcs: Array, uniform: bool) -> None:
        self.known = known
        self.degrees = known.nodes["degree"][: known.node_count].astype(float)
        self.chances = np.ones(known.node_count) if uniform else np.maximum(self.degrees, 1)
        block = np.arange(len(arcs)) * BLOCKS // max(len(arcs), 1)
        self._draws = block_table(block, arcs, np.ones(len(arcs)), known.arc_count)
        self._sources = known.arcs["source"][self._draws.col]
        self._confirmed = known.confirmed(self._draws.col)
        self.visits = block_table(
            self._draws.row, self._sources, self._draws.data, known.node_count
        )

    def sums(self, values: Array) -> Array:
        """For each block, the sum over its samples of a value given for each node."""
        result: Array = self.visits @ values
        return result

    @cached_property
    def _arc_weights(self) -> Array:
        ends = (self.degrees / self.chances)[self._sources]
        weights: Array = self._draws.data * self._confirmed * ends
        return weights

    @cached_property
    def link_ends(self) -> Array:
        """For each block, the sum over its samples of (confirmed degree ÷ chance)."""
        return np.bincount(self._draws.row, self._arc_weights, BLOCKS)

    def mean_degree(self) -> Array:
        """The reweighted mean, for each row of `KEPT`."""
        result: Array = (KEPT @ self.link_ends) / (KEPT @ self.sums(1 / self.chances))
        return result

    def sample(self, sizes: Array, with_arcs: bool) -> Sample:
        """The sample, with each row scaled to that row's estimate of the nodes."""
        scale = KEPT * (sizes / (KEPT @ self.sums(1 / self.chances)))[:, None]
        visits = self.visits
        nodes, weights = _spread(
            scale, visits.row, visits.col, visits.data / self.chances[visits.col]
        )
        if not with_arcs:
            return Sample(nodes, weights)
        used = self._confirmed
        drawn = self._draws.row[used], self._draws.col[used], self._arc_weights[used]
        return Sample(nodes, weights, *_spread(scale, *drawn))


def over_pairs(matrix: Array) -> Array:
    """For each margin and each row of `KEPT`, the sum of a block-by-block matrix."""
    result: Array = ((KEPT @ (matrix * MARGINS)) * KEPT).sum(axis=-1)
    return result


def block_table(blocks: Array, columns: Array, values: Array, width: int) -> sparse.coo_array:
    return sparse.csr_array((values, (blocks, columns)), shape=(BLOCKS, width)).tocoo()


def _spread(scale: Array, blocks: Array, items: Array, values: Array) -> tuple[Array, Array]:
    distinct, columns = np.unique(items, return_inverse=True)
    return distinct, scale @ block_table(blocks, columns, values, len(distinct))
