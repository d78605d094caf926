"""What a walk can ask of the source. Nodes are given by their numbers in the known graph.

A plain number asks for that node's whole list, which on a directed source is both of its lists.
"""

from typing import NamedTuple

import numpy as np

from oracles.protocol import Direction


class PageAsk(NamedTuple):
    """An ask for one page of one list, counted from 0.

    Unless the source has numbered pages, it must be the list's `next_page`. With `sample`, it is
    for the sample with that number, from a source that has `sampled_pages`.
    """

    node: int
    direction: Direction
    number: int
    sample: bool = False

    @property
    def place(self) -> int:
        """Where the reply stands among its list's: sample k is at -1 - k."""
        return -1 - self.number if self.sample else self.number


class CountsAsk(NamedTuple):
    """An ask for the reported degrees of up to `Traits.counts_batch` nodes, in one request."""

    nodes: tuple[int, ...]


class BatchAsk(NamedTuple):
    """An ask for the first pages of up to `Traits.pages_batch` nodes, in one request."""

    nodes: tuple[int, ...]
    direction: Direction


Ask = int | PageAsk | CountsAsk | BatchAsk

WHOLE, PAGE, SAMPLE, COUNTS, LEFT_OUT = range(5)
DIRECTIONS: tuple[Direction, ...] = ("any", "out", "in")

Entry = tuple[int, int, int, int, int]
ENTRY = np.dtype(
    [
        ("kind", np.int8),
        ("node", np.int32),
        ("direction", np.int8),  # of a page or a sample, as a place in DIRECTIONS
        ("number", np.int32),
        ("requests", np.int8),  # 1 on the first entry from a request for pages or counts
    ]
)
"""One answer entering the known graph. The log keeps these in order, to rebuild it from."""
