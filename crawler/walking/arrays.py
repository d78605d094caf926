"""Array plumbing shared by the kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def grown(array: Array, length: int) -> Array:
    """`array`, or a zero-padded copy at least twice as long if it is shorter than `length`."""
    if length <= len(array):
        return array
    larger = np.zeros(max(length, 2 * len(array)), array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)  # records copy slowly by field
    return larger
