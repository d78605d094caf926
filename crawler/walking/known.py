"""The answers so far, as flat arrays that the kernels can walk.

An *arc* is one entry of one list. Its `twin` says what is known of the link:

- `UNCHECKED`: the target has not been asked about.
- another arc: the target lists the source back, and the link is confirmed.
- the arc itself: the link is dead (the target is unavailable, or does not list the source).

A node is *joined* once confirmed links lead to it from a start. Only joined nodes are proved to
belong to the network that is being estimated.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from crawler.walking.arrays import Array, grown
from crawler.walking.names import Names
from oracles.compiled import compiled, inlined
from oracles.protocol import Attributes, NodeId

UNCHECKED = -1
_QUEUED, _DONE = 1, 2

NODE = np.dtype(
    [
        ("first", np.int32),  # its list is arcs[first : first + degree]
        ("degree", np.int32),  # the listed degree; 0 if unavailable or not yet asked
        ("listed", np.int32),  # how many arcs point here
        ("last", np.int32),  # the latest of them, if any; `earlier` leads on to the rest
        ("spare", np.int32),
        ("asked", np.bool_),
        ("joined", np.int8),
    ],
    align=True,
)
ARC = np.dtype([(name, np.int32) for name in ("source", "target", "twin", "earlier")], align=True)
_TALLY = np.dtype([(name, np.int64) for name in ("arcs", "open", "nodes", "links", "dead")])


class KnownGraph:
    """`nodes` and `arcs` have room to spare, and are replaced as they grow."""

    def __init__(self, starts: Sequence[NodeId], multigraph: bool = False) -> None:
        self.names = Names()
        self.starts = np.unique(self.names.numbers(starts))
        self.multigraph = multigraph
        self.nodes = np.zeros(max(256, len(self.starts)), NODE)
        self.arcs = np.zeros(1024, ARC)
        self.arc_count = 0
        self.answered: list[int] = []
        self.exhausted = False
        self.left_out: Counter[str] = Counter()
        self.attributes: dict[int, Attributes] = {}
        self.directed: dict[int, tuple[int, int]] = {}
        """With both lists: how many neighbours are mutual, and how many out only. They are
        listed in that order, before those that are in only."""
        self._tally = np.zeros(1, _TALLY)

    def add(self, node: int, ids: Sequence[NodeId]) -> None:
        """Take in a node's whole list. An unavailable node's is empty."""
        targets = self.names.numbers(ids)
        if len(self.names.ids) > len(self.nodes):
            self.nodes = grown(self.nodes, len(self.names.ids))
        if self.arc_count + len(ids) > len(self.arcs):
            self.arcs = grown(self.arcs, self.arc_count + len(ids))
        self.answered.append(node)
        self.arc_count, unchecked = _add(
            self.nodes,
            self.arcs,
            self._tally,
            node,
            targets,
            self.multigraph,
            node < len(self.starts),
        )
        self.exhausted = unchecked == 0

    @property
    def node_count(self) -> int:
        """How many ids have been met."""
        return len(self.names.ids)

    @property
    def dead_arcs(self) -> int:
        return int(self._tally[0]["dead"])

    def proved(self) -> tuple[int, int]:
        """The joined nodes, and the links confirmed between them."""
        return int(self._tally[0]["nodes"]), int(self._tally[0]["links"])

    def seen(self) -> tuple[int, int]:
        """The nodes and links listed so far, all of which count if no link is dead."""
        return self.node_count, self.arc_count - self.proved()[1]

    def arcs_of(self, node: int) -> range:
        first, degree = self.nodes[node].item()[:2]
        return range(first, first + degree)

    def joined(self) -> Array:
        return np.flatnonzero(self.nodes["joined"][: self.node_count])

    def confirmed_arcs(self) -> Array:
        return np.flatnonzero(self.confirmed(np.arange(self.arc_count)))

    def confirmed(self, arcs: Array) -> Array:
        """Which of `arcs` are confirmed from both ends."""
        twins = self.arcs["twin"][arcs]
        result: Array = (twins != UNCHECKED) & (twins != arcs)
        return result


@inlined
def arrival(arcs: Array, arc: Any) -> Any:
    """Where a walker that draws a checked arc ends up: a dead link is a stay in place."""
    return arcs[arc].source if arcs[arc].twin == arc else arcs[arc].target


@compiled
def _add(
    nodes: Array,
    arcs: Array,
    tallies: Array,
    node: int,
    targets: Array,
    multigraph: bool,
    is_start: bool,
) -> tuple[int, int]:
    """Returns the count of all arcs, and of the unchecked ones that leave joined nodes."""
    tally = tallies[0]
    first = end = tally.arcs
    for target in targets:
        other = nodes[target]
        earlier = other.last if other.listed else -1
        if target != node and (multigraph or earlier < first):
            arc = arcs[end]
            arc.source, arc.target, arc.twin, arc.earlier = node, target, UNCHECKED, earlier
            other.last = other.spare = end
            other.listed += 1
            end += 1
    tally.arcs = end
    own = nodes[node]
    own.first, own.degree, own.asked = first, end - first, True

    reached = is_start
    inward = own.last
    for _ in range(own.listed):
        lister = nodes[arcs[inward].source]
        if lister.joined:
            tally.open -= 1
        if lister.listed and lister.last >= first and lister.spare >= first:
            outward = lister.spare  # the latest arc to the lister that has no twin yet
            lister.spare = arcs[outward].earlier
            arcs[inward].twin, arcs[outward].twin = outward, inward
            reached |= lister.joined != 0
        else:
            arcs[inward].twin = inward
            tally.dead += 1
        inward = arcs[inward].earlier
    for outward in range(first, end):
        if arcs[outward].twin == UNCHECKED and nodes[arcs[outward].target].asked:
            arcs[outward].twin = outward
            tally.dead += 1
    if reached:
        _join(nodes, arcs, tallies, node)
    return tally.arcs, tally.open


@inlined
def _join(nodes: Array, arcs: Array, tallies: Array, node: int) -> None:
    """Join `node`, and whatever confirmed links lead on to, by a stack threaded through `spare`."""
    tally = tallies[0]
    nodes[node].joined, nodes[node].spare = _QUEUED, -1
    top = node
    while top >= 0:
        current = nodes[top]
        top = current.spare
        current.joined = _DONE
        tally.nodes += 1
        for arc in range(current.first, current.first + current.degree):
            other = nodes[arcs[arc].target]
            if arcs[arc].twin == UNCHECKED:
                tally.open += 1
            elif arcs[arc].twin != arc:
                tally.links += other.joined == _DONE
                if not other.joined:
                    other.joined, other.spare = _QUEUED, top
                    top = arcs[arc].target
