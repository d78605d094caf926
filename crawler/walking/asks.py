"""What a walk can ask of the source. Nodes are given by their numbers in the known graph.

A plain number asks for that node's whole list, which on a directed source is both of its lists.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawler.walking.known import UNREPORTED, KnownGraph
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


def unanswered(
    known: KnownGraph, ask: Ask, directions: Sequence[Direction]
) -> Sequence[tuple[int, Direction]]:
    """The lists that an ask is about and the known graph has no answer for."""
    asked = known.nodes["asked"]
    if not isinstance(ask, tuple):
        return () if asked[ask] else [(ask, side) for side in directions]
    if isinstance(ask, CountsAsk):
        counts = known.counts[:, : len(directions)]
        return [(node, "any") for node in ask.nodes if UNREPORTED in counts[node]]
    if isinstance(ask, BatchAsk):
        firsts = (PageAsk(node, ask.direction, 0) for node in dict.fromkeys(ask.nodes))
        return [pair for first in firsts for pair in unanswered(known, first, directions)]
    part = known.partial.get(ask[:2])
    read = part and (ask.number in (part.samples if ask.sample else part.pages) or part.broken)
    return () if read or asked[ask.node] else [ask[:2]]
