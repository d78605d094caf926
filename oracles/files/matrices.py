"""Adjacency matrices: SciPy's sparse ones, and Matrix Market files."""

import io
from typing import Any

import numpy as np
import scipy.io

from oracles.errors import InputError
from oracles.files.links import Links, numbered_nodes
from oracles.files.opening import Opened
from oracles.files.read_options import ReadOptions


def from_sparse(matrix: Any) -> Links:
    """Nodes are numbered from 0, and each entry that is not zero is a link."""
    rows, columns = matrix.nonzero()
    return _links(matrix.shape, rows, columns, first=0, symmetric=False)


def read_matrix_market(file: Opened, options: ReadOptions) -> Links:
    """Nodes are numbered from 1, as in the file, and each entry listed is a link."""
    # Some collections write the banner with one % sign.
    data = b"%%" + file.text(options.encoding).read().strip().lstrip("%").encode() + b"\n"
    try:
        _, _, entries, _, _, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if entries > len(data):
            raise ValueError(f"it is too short for the {entries:,} entries that it announces")
        matrix = scipy.io.mmread(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot be read as Matrix Market: {error}") from error
    rows, columns = matrix.nonzero() if isinstance(matrix, np.ndarray) else matrix.coords
    return _links(matrix.shape, rows, columns, first=1, symmetric=symmetry != "general")


def _links(shape: tuple[int, ...], rows: Any, columns: Any, first: int, symmetric: bool) -> Links:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an adjacency matrix is square, not {' by '.join(map(str, shape))}")
    names = numbered_nodes(first, shape[0])
    if symmetric:
        once = rows >= columns
        return Links(names, [(rows[once], columns[once])], directed=False)
    return Links(names, [(rows, columns)], directed=True, unless_symmetric=True)
