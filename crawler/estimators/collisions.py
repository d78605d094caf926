"""The published size estimators, which count coincidences between samples far apart on a walk.

Each returns the estimate of nodes for each margin and every row of `KEPT`, and at how many nodes
samples coincide across the wide margin.
"""

import numpy as np
import scipy.sparse as sparse

from crawler.estimators.blocks import BLOCKS, KEPT, MARGINS, Blocks, over_pairs
from crawler.walking.arrays import Array
from oracles.compiled import compiled


def node_collisions(walk: Blocks) -> tuple[Array, float]:
    """Katzir, Liberty and Somekh (2011): pairs of samples at the same node."""
    visits = walk.visits.tocsr()
    return _spread_of_chances(walk) / _meetings(visits, visits), _distinct(visits, visits)


def neighbour_collisions(walk: Blocks) -> tuple[Array, float]:
    """Hardiman and Katzir (2013): neighbours that pairs of samples share."""
    if walk.known.dead_arcs:
        return confirmed_links(walk)
    marks = _weighted(walk) @ _lists(walk)
    return _spread_of_chances(walk) / _meetings(marks, marks), _distinct(marks, marks)


def induced_edges(walk: Blocks) -> tuple[Array, float]:
    """Kurant, Butts and Markopoulou (2012): is a sample listed by any sample far from it?"""
    if walk.known.dead_arcs:
        return confirmed_links(walk)
    marks = (walk.visits.tocsr() @ _lists(walk)).tocoo()
    bit = np.uint64(1) << np.arange(BLOCKS, dtype=np.uint64)
    listers = np.zeros(walk.known.node_count, np.uint64)
    np.bitwise_or.at(listers, marks.col, bit[marks.row])
    allowed = (KEPT @ bit)[:, None] & (MARGINS @ bit)[:, None, :]
    marked = _count_marked(*np.unique(listers, return_counts=True), allowed)
    samples = _weighted(walk).tocoo()
    hits = (listers[samples.col] & allowed[..., samples.row]) != 0
    weights = KEPT * walk.sums(1 / walk.chances)
    recaptured = (hits & KEPT[:, samples.row]) @ samples.data
    return (marked * weights).sum(axis=-1) / recaptured, len(np.unique(samples.col[hits[-1, 0]]))


def confirmed_links(walk: Blocks) -> tuple[Array, float]:
    """Induced edges by pairs, which stays right when lists name nodes that do not count."""
    samples = _weighted(walk)
    marks = samples @ _lists(walk, confirmed=True)
    pairs = over_pairs(np.outer(walk.sums(1 / walk.chances), walk.link_ends))
    return pairs / _meetings(marks, samples), _distinct(marks, samples)


def _spread_of_chances(walk: Blocks) -> Array:
    return over_pairs(np.outer(walk.sums(walk.chances), walk.sums(1 / walk.chances)))


def _meetings(left: sparse.csr_array, right: sparse.csr_array) -> Array:
    return over_pairs((left @ right.T).toarray())


def _distinct(left: sparse.csr_array, right: sparse.csr_array) -> float:
    """At how many nodes the two meet."""
    met = (sparse.csr_array(MARGINS[-1].astype(float)) @ left).multiply(right)
    return len(np.unique(met.nonzero()[1]))


def _weighted(walk: Blocks) -> sparse.csr_array:
    return walk.visits.multiply(1 / walk.chances).tocsr()


def _lists(walk: Blocks, confirmed: bool = False) -> sparse.csr_array:
    known = walk.known
    arcs = known.arcs[: known.arc_count]
    if confirmed:
        arcs = arcs[known.confirmed(np.arange(known.arc_count))]
    shape = (known.node_count, known.node_count)
    return sparse.csr_array((np.ones(len(arcs)), (arcs["source"], arcs["target"])), shape=shape)


@compiled
def _count_marked(listers: Array, counts: Array, allowed: Array) -> Array:
    """For each set of blocks in `allowed`, how many nodes one of them lists."""
    sets = allowed.reshape(-1)
    marked = np.zeros(len(sets), np.int64)
    for kind in range(len(listers)):
        for place in range(len(sets)):
            marked[place] += counts[kind] * (listers[kind] & sets[place] != 0)
    return marked.reshape(allowed.shape)
