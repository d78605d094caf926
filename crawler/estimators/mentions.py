"""Every entry of every list that a run has read, whole or in part, with when it was read."""

from typing import NamedTuple

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.protocol import Direction


class Mentions(NamedTuple):
    """The entries of lists: the node whose list it is, the node named, and the time.

    Time counts whole lists read. The first `whole` entries are those of whole lists.
    """

    sources: Array
    targets: Array
    times: Array
    whole: int
    read_at: Array
    """For each node, when its own list was first read from; or else the end of the run."""


def mentions(known: KnownGraph) -> Mentions:
    """A page of an unfinished list is dated by its newest id, as ids are numbered when met."""
    arcs, end = known.arcs[: known.arc_count], len(known.answered)
    read_at = np.full(known.node_count, end, np.int32)
    read_at[known.answered] = np.arange(end)
    whole = arcs["source"], arcs["target"], read_at[arcs["source"]]
    pages = unfinished_pages(known)
    if not pages:
        return Mentions(*whole, len(arcs), read_at)
    owners, newest, lengths = np.array([(node, ids.max(), len(ids)) for node, _, ids in pages]).T
    places = np.searchsorted(np.maximum.accumulate(arcs["target"]), newest)
    times = np.append(whole[2], np.int32(end))[places]
    np.minimum.at(read_at, owners, times)
    named = np.concatenate([ids for *_, ids in pages])
    parts = np.repeat(owners.astype(np.int32), lengths), named, np.repeat(times, lengths)
    sources, targets, times = map(np.concatenate, zip(whole, parts, strict=True))
    return Mentions(sources, targets, times, len(arcs), read_at)


def unfinished_pages(known: KnownGraph) -> list[tuple[int, Direction, Array]]:
    """The pages of the nodes whose lists were never read whole, each with its list."""
    asked = known.nodes["asked"]
    return [
        (node, direction, ids)
        for (node, direction), part in known.partial.items()
        if not asked[node]
        for ids in (*part.pages.values(), *part.samples.values())
        if len(ids)
    ]
