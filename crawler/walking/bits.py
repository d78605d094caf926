"""Numbers of up to 32 bits, packed end to end, lowest bit first, into 32-bit words."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from crawler.walking.arrays import Array
from oracles.compiled import inlined

_ONE, _WORD, _WITHIN, _LOG_WORD = np.uint64(1), np.uint64(32), np.uint64(31), np.uint64(5)


@inlined
def width(count: Any) -> Any:
    """The bits needed for a position in a list of `count`."""
    return np.uint64(64) - leading_zeros(np.uint64(count) - _ONE)


@inlined
def put(words: Array, length: Any, held: Any, value: Any, size: Any) -> tuple[Any, Any]:
    """Append `value`. `length` bits are written, and `held` are those past the last full word."""
    used = length & _WITHIN
    held |= np.uint64(value) << used
    words[length >> _LOG_WORD] = held
    return length + np.uint64(size), held >> ((used + np.uint64(size)) & _WORD)


@inlined
def flush(words: Array, length: Any, held: Any) -> None:
    """Write out the bits that `put` still holds."""
    words[length >> _LOG_WORD] = held


@inlined
def take(words: Array, at: Any, size: Any) -> tuple[Any, Any]:
    """The number at bit `at`, and the place after it. `words` ends in two spare words."""
    index = at >> 5
    pair = np.uint64(words[index]) | np.uint64(words[index + 1]) << _WORD
    value = (pair >> np.uint64(at & 31)) & ((_ONE << np.uint64(size)) - _ONE)
    return np.int64(value), at + np.int64(size)
