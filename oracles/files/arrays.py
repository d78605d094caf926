"""Arrow arrays made from buffers and read through them. Arrow's own converters import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from oracles.csr import Indices


def texts(cells: Sequence[str]) -> Any:
    encoded = [cell.encode() for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(cells), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def as_arrow(numbers: Indices) -> Any:
    """A view of a NumPy array of int64."""
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])


def as_numpy(integers: Any) -> Indices:
    """A read-only view of an Arrow array of integers without nulls."""
    kind = np.dtype(str(integers.type))
    start = integers.offset * kind.itemsize
    return np.frombuffer(integers.buffers()[1], kind, len(integers), start)
