"""The known graph in three zones, as it stood at any moment.

- The *core* is asked about and joined to the start. It is counted exactly.
- The *rim* is listed by the core and not yet asked about. Tours start there.
- The *unseen* is everything else, and is reached by walking.

Time is the count of answers. Each node carries the times at which its zone changed, so a tour can
go on seeing the zones that it began with while later answers come in.
"""

from typing import Any

import numpy as np

from crawler.estimators.rim_tours.visits import CLOSED, RIM, UNSEEN
from crawler.walking.arrays import Array, grown
from crawler.walking.known import KnownGraph
from oracles.compiled import compiled, inlined

TIERS = 32
"""Tier k holds the rim nodes that the core lists from 2**k to 2**(k + 1) - 1 times."""

MARK = np.dtype(
    [
        ("listed_at", np.int32),  # each of these three times is 0 until it has come
        ("asked_at", np.int32),
        ("closed_at", np.int32),
        ("listings", np.int32),  # by the core, before it was asked about
        ("via", np.int32),  # the first of those arcs
        ("place", np.int32),  # where it is in `rim`
    ]
)
_TOTALS = np.dtype(
    [
        ("now", np.int64),
        ("core", np.int64),
        ("core_links", np.int64),
        ("listings", np.int64),  # arcs from the core to the rim
        ("ends", np.int64, TIERS + 1),  # tier k is rim[ends[k + 1] : ends[k]]
    ]
)


class Frontier:
    """The zones of a known graph, kept up to date as answers come in.

    `marks` has a row for each id met. `rim` lists the rim, the highest tier first.
    """

    def __init__(self, known: KnownGraph) -> None:
        self.known = known
        self.marks = np.zeros(0, MARK)
        self.rim = np.zeros(0, np.int32)
        self.totals = np.zeros(1, _TOTALS)
        self._absorbed = 0

    def catch_up(self) -> None:
        """Take in the answers that have come since the last call."""
        known = self.known
        if len(self.marks) < len(known.nodes):
            self.marks = grown(self.marks, len(known.nodes))
            self.rim = grown(self.rim, len(known.nodes))
        for node in known.answered[self._absorbed :]:
            _absorb(known.nodes, known.arcs, self.marks, self.rim, self.totals, node)
        self._absorbed = len(known.answered)


@inlined
def zone(mark: Any, time: Any) -> Any:
    if 0 < mark.closed_at <= time:
        return CLOSED
    return RIM if 0 < mark.listed_at <= time and not 0 < mark.asked_at <= time else UNSEEN


@inlined
def tier(listings: Any) -> Any:
    """-1 for no listing."""
    found = -1
    while listings:
        listings >>= 1
        found += 1
    return found


@compiled
def _absorb(nodes: Array, arcs: Array, marks: Array, rim: Array, totals: Array, node: int) -> None:
    total, mark = totals[0], marks[node]
    total.now += 1
    mark.asked_at = total.now
    total.listings -= mark.listings
    for level in range(tier(mark.listings), -1, -1):
        total.ends[level] -= 1
        _swap(marks, rim, node, total.ends[level])
    if not nodes[node].degree:
        mark.closed_at = total.now
    elif nodes[node].joined:
        _grow_core(nodes, arcs, marks, rim, total, node)


@inlined
def _grow_core(nodes: Array, arcs: Array, marks: Array, rim: Array, total: Any, node: int) -> None:
    """Add `node`, and the nodes asked about earlier that it proves to be joined."""
    waiting = [np.int64(node)]
    while waiting:
        member = waiting.pop()
        if marks[member].closed_at:
            continue
        marks[member].closed_at = total.now
        total.core += 1
        for arc in range(nodes[member].first, nodes[member].first + nodes[member].degree):
            other = arcs[arc].target
            if not marks[other].asked_at:
                _add_listing(marks, rim, total, other, arc)
            elif arcs[arc].twin != arc:
                if marks[other].closed_at:
                    total.core_links += 1
                else:
                    waiting.append(np.int64(other))


@inlined
def _add_listing(marks: Array, rim: Array, total: Any, node: Any, arc: Any) -> None:
    mark = marks[node]
    if not mark.listings:
        mark.listed_at, mark.via, mark.place = total.now, arc, total.ends[0]
        rim[mark.place] = node
    mark.listings += 1
    total.listings += 1
    if mark.listings & (mark.listings - 1) == 0:
        level = tier(mark.listings)
        _swap(marks, rim, node, total.ends[level])
        total.ends[level] += 1


@inlined
def _swap(marks: Array, rim: Array, node: Any, place: Any) -> None:
    other, vacated = rim[place], marks[node].place
    rim[vacated], marks[other].place = other, vacated
    rim[place], marks[node].place = node, place
