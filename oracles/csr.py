"""Neighbour lists as two flat arrays, built and scanned in blocks so that memory stays small."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[Any]
Pairs = tuple[Indices, Indices]

BLOCK = 1 << 20


class Lists(NamedTuple):
    """Every node's list, in compressed sparse rows."""

    offsets: NDArray[np.int64]
    targets: NDArray[np.int32]
    self_links: int
    """Pairs dropped because both ends were one node."""
    repeats: int
    """Pairs merged into an earlier one."""


def build_lists(count: int, blocks: list[Pairs], *, directed: bool, multigraph: bool) -> Lists:
    """Sorted lists for `count` nodes. Empties `blocks` as it goes, to free their memory."""
    given = sum(len(sources) for sources, _ in blocks)
    copies = 1 if directed else 2
    keys = np.empty(given * copies, np.int64)
    filled = 0
    while blocks:
        sources, targets = blocks.pop()
        if not (distinct := sources != targets).all():
            sources, targets = sources[distinct], targets[distinct]
        for high, low in [(sources, targets), (targets, sources)][:copies]:
            pair_keys(high, low, out=keys[filled : filled + len(high)])
            filled += len(high)
    keys[:filled].sort()
    kept = filled if multigraph else _merge_repeats(keys[:filled])
    offsets = np.searchsorted(keys[:kept], np.arange(count + 1, dtype=np.int64) << 32)
    return Lists(
        offsets.astype(np.int64, copy=False),
        _low_halves(keys, kept),
        self_links=given - filled // copies,
        repeats=(filled - kept) // copies,
    )


def pair_keys(sources: Indices, targets: Indices, out: Indices | None = None) -> Indices:
    """One integer for each pair, which sorts by source and then by target."""
    keys: Indices = np.left_shift(sources, 32, dtype=np.int64, out=out)
    keys |= targets
    return keys


def _merge_repeats(keys: Indices) -> int:
    """Move the distinct sorted keys to the front, and count them."""
    kept = 0
    for start in range(0, len(keys), BLOCK):
        block = keys[start : start + BLOCK]
        fresh = block[np.diff(block, prepend=keys[kept - 1] if kept else -1) != 0]
        keys[kept : kept + len(fresh)] = fresh
        kept += len(fresh)
    return kept


def _low_halves(keys: Indices, count: int) -> NDArray[np.int32]:
    """The targets of the first keys, packed into the keys' own memory, which then shrinks."""
    for start in range(0, count, BLOCK):
        block = slice(start, min(start + BLOCK, count))
        keys.view(np.int32)[block] = keys[block].astype(np.int32)
    keys.resize((count + 1) // 2, refcheck=False)
    return keys.view(np.int32)[:count]


def node_blocks(offsets: Indices) -> Iterator[tuple[int, int]]:
    """Ranges of nodes whose lists hold about a block of entries together."""
    first, count = 0, len(offsets) - 1
    while first < count:
        last = int(np.searchsorted(offsets, offsets[first] + BLOCK))
        last = min(last, count, first + BLOCK // 8)
        yield first, last
        first = last


def block_pairs(offsets: Indices, targets: Indices, first: int, last: int) -> Pairs:
    """The entries of the lists of a range of nodes, as (owner, listed node)."""
    owners = np.repeat(np.arange(first, last, dtype=np.int32), np.diff(offsets[first : last + 1]))
    return owners, targets[offsets[first] : offsets[last]]
