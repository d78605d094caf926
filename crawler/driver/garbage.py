"""Fewer garbage collections while a crawl runs.

Requests in flight outlive the young collections, and so set off full ones over every object that
Numba has loaded. Under Python's default threshold that is a sixth of a fast crawl's time.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 50_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    young, *older = gc.get_threshold()
    if not 0 < young < _YOUNG_OBJECTS:  # set by the user, or by another crawl, which restores it
        yield
        return
    gc.set_threshold(_YOUNG_OBJECTS, *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)
