"""What a walk can ask of the source. Nodes are given by their numbers in the known graph.

A plain number asks for that node's whole list, which on a directed source is both of its lists.
"""

from typing import NamedTuple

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


class CountsAsk(NamedTuple):
    """An ask for the reported degrees of up to `Traits.counts_batch` nodes, in one request."""

    nodes: tuple[int, ...]


class BatchAsk(NamedTuple):
    """An ask for the first pages of up to `Traits.pages_batch` nodes, in one request."""

    nodes: tuple[int, ...]
    direction: Direction


Ask = int | PageAsk | CountsAsk | BatchAsk
