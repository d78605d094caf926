"""The published size estimators, which count coincidences between samples far apart on a walk.

Each returns the estimate of nodes for each margin and every row of `KEPT`, and at how many nodes
samples coincide across the wide margin. A *set* of blocks is a bit mask.
"""

import numpy as np
import scipy.sparse as sparse

from crawler.estimators.blocks import BLOCKS, KEPT, MARGINS, Blocks, over_pairs
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.compiled import compiled

_BIT = np.uint64(1) << np.arange(BLOCKS, dtype=np.uint64)
_DISTANT = MARGINS @ _BIT
_ROWS_AT_ONCE = 1 << 15


def node_collisions(walk: Blocks) -> tuple[Array, int]:
    """Katzir, Liberty and Somekh (2011): pairs of samples at the same node."""
    visits, visitors = walk.visits.tocsr(), _visitors(walk)
    meetings = over_pairs((visits @ visits.T).toarray())
    return _spread_of_chances(walk) / meetings, _count_met(visitors, visitors, _DISTANT[-1])


def neighbour_collisions(walk: Blocks) -> tuple[Array, int]:
    """Hardiman and Katzir (2013): neighbours that pairs of samples share."""
    if walk.known.dead_arcs:
        return confirmed_links(walk)
    arcs = walk.known.arcs[: walk.known.arc_count]
    listed_by, weights = adjacency(walk.known, arcs).T.tocsr(), _weighted(walk).T.tocsr()
    shared = np.zeros((BLOCKS, BLOCKS))
    for first in range(0, walk.known.node_count, _ROWS_AT_ONCE):
        marks = (listed_by[first : first + _ROWS_AT_ONCE] @ weights).toarray()
        shared += marks.T @ marks
    listers = _listers(walk, arcs)
    return _spread_of_chances(walk) / over_pairs(shared), _count_met(listers, listers, _DISTANT[-1])


def induced_edges(walk: Blocks) -> tuple[Array, int]:
    """Kurant, Butts and Markopoulou (2012): is a sample listed by any sample far from it?"""
    if walk.known.dead_arcs:
        return confirmed_links(walk)
    listers = _listers(walk, walk.known.arcs[: walk.known.arc_count])
    allowed = (KEPT @ _BIT)[:, None] & _DISTANT[:, None, :]
    marked = _count_marked(*np.unique(listers, return_counts=True), allowed)
    marks = (marked * KEPT * walk.sums(1 / walk.chances)).sum(axis=-1)
    samples = _weighted(walk).tocoo()
    found = listers[samples.col]
    recaptured = [
        [
            samples.data @ (kept[samples.row] & (found & sets[samples.row] != 0))
            for kept, sets in zip(KEPT, rows, strict=True)
        ]
        for rows in allowed
    ]
    return marks / recaptured, _count_met(listers, _visitors(walk), _DISTANT[-1])


def confirmed_links(walk: Blocks) -> tuple[Array, int]:
    """Induced edges by pairs, which stays right when lists name nodes that do not count."""
    arcs, samples = walk.known.arcs[walk.known.confirmed_arcs()], _weighted(walk)
    links = over_pairs((samples @ adjacency(walk.known, arcs) @ samples.T).toarray())
    pairs = over_pairs(np.outer(walk.sums(1 / walk.chances), walk.link_ends))
    return pairs / links, _count_met(_listers(walk, arcs), _visitors(walk), _DISTANT[-1])


def _spread_of_chances(walk: Blocks) -> Array:
    return over_pairs(np.outer(walk.sums(walk.chances), walk.sums(1 / walk.chances)))


def _weighted(walk: Blocks) -> sparse.csr_array:
    return walk.visits.multiply(1 / walk.chances).tocsr()


def adjacency(known: KnownGraph, arcs: Array) -> sparse.csr_array:
    shape = (known.node_count,) * 2
    return sparse.csr_array((np.ones(len(arcs)), (arcs["source"], arcs["target"])), shape=shape)


def _visitors(walk: Blocks) -> Array:
    """For each node, the set of blocks that sample it."""
    sets = np.zeros(walk.known.node_count, np.uint64)
    np.bitwise_or.at(sets, walk.visits.col, _BIT[walk.visits.row])
    return sets


def _listers(walk: Blocks, arcs: Array) -> Array:
    """For each node, the set of blocks with a sample that lists it by one of `arcs`."""
    sets = np.zeros(walk.known.node_count, np.uint64)
    np.bitwise_or.at(sets, arcs["target"], _visitors(walk)[arcs["source"]])
    return sets


@compiled
def _count_met(left: Array, right: Array, distant: Array) -> int:
    """At how many nodes a block of the left set lies far from a block of the right one."""
    met = 0
    for node in range(len(left)):
        reach = np.uint64(0)
        for block in range(len(distant)):
            reach |= distant[block] * (left[node] >> np.uint64(block) & np.uint64(1))
        met += reach & right[node] != 0
    return met


@compiled
def _count_marked(listers: Array, counts: Array, allowed: Array) -> Array:
    """For each set of blocks in `allowed`, how many nodes one of them lists."""
    sets = allowed.reshape(-1)
    marked = np.zeros(len(sets), np.int64)
    for kind in range(len(listers)):
        for place in range(len(sets)):
            marked[place] += counts[kind] * (listers[kind] & sets[place] != 0)
    return marked.reshape(allowed.shape)
