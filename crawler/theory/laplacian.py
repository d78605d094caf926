"""Solves with a graph's Laplacian, held at zero on some of its nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, cg, splu

from oracles.errors import WalkcensusError

Floats = NDArray[np.float64]

DENSE_NODES = 2000
"""Up to this size the matrix is factorised whole."""

TOLERANCE = 1e-9


class GroundedLaplacian:
    """The matrix D − A without the rows and columns of the `grounded` nodes, which every node must
    be able to reach.

    A large one is solved by conjugate gradients, since the factors of a social network fill in. The
    preconditioner keeps the diagonal and a spanning forest, whose factors do not, and so deals at
    once with the long chains on which plain conjugate gradients crawl.
    """

    def __init__(self, adjacency: Any, grounded: Sequence[int]) -> None:
        self._free = np.ones(adjacency.shape[0], bool)
        self._free[list(grounded)] = False
        degrees = adjacency.sum(axis=1)[self._free]
        self._matrix = (sparse.diags_array(degrees) - adjacency[self._free][:, self._free]).tocsr()
        self._dense = len(degrees) <= DENSE_NODES
        if self._dense:
            self._factors = linalg.cho_factor(self._matrix.toarray())
        else:
            self._factors = _forest_inverse(self._matrix)

    def solve(self, loads: Floats) -> Floats:
        """The x that is zero at those nodes and has (D − A)x = `loads` elsewhere, by columns."""
        result = np.zeros(loads.shape)
        if self._dense:
            result[self._free] = linalg.cho_solve(self._factors, loads[self._free])
        else:
            result[self._free] = np.apply_along_axis(self._iterate, 0, loads[self._free])
        return result

    def _iterate(self, load: Floats) -> Any:
        solution, failed = cg(self._matrix, load, rtol=TOLERANCE, M=self._factors)
        if failed:
            raise WalkcensusError("the equations for the return time did not converge")
        return solution


def _forest_inverse(matrix: Any) -> Any:
    degrees = matrix.diagonal()
    links = -sparse.triu(matrix, k=1).tocoo()
    # The links kept are those between nodes of low degree, where a link matters most.
    lengths = np.minimum(degrees[links.row], degrees[links.col]) / links.data
    ends = tuple(end.astype(np.int32) for end in links.coords)  # all that older SciPy takes
    forest = csgraph.minimum_spanning_tree(sparse.coo_array((lengths, ends), links.shape))
    kept = matrix.multiply((forest + forest.T) > 0) + sparse.diags_array(degrees)
    order = csgraph.reverse_cuthill_mckee(kept.tocsr(), symmetric_mode=True)  # leaves first
    factors = splu(
        kept.tocsr()[order][:, order].tocsc(),
        permc_spec="NATURAL",
        diag_pivot_thresh=0,
        relax=1,
        panel_size=1,
    )
    back = np.argsort(order)
    return LinearOperator(matrix.shape, lambda x: factors.solve(x[order])[back], dtype=float)
