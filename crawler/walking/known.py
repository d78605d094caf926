"""The answers so far, as flat arrays that the kernels can walk.

An *arc* is one entry of one list. Its `twin` says what is known of the link:

- `UNCHECKED`: the target has not been asked about.
- another arc: the target lists the source back, and the link is confirmed.
- the arc itself: the link is dead (the target is unavailable, or does not list the source).

A node is *joined* once confirmed links lead to it from a start. Only joined nodes are proved to
belong to the network that is being estimated.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crawler.walking.arrays import Array, grown
from crawler.walking.names import Names
from crawler.walking.partial import PartialList
from oracles.compiled import compiled, inlined
from oracles.protocol import Attributes, Direction, NodeId

UNCHECKED = -1
UNREPORTED, WITHHELD = -1, -2
"""In place of a reported degree: none has come yet, or a lookup was made and gave none."""
SIDE = {"any": 0, "out": 0, "in": 1}
"""The column that holds each direction's reported degrees."""
_QUEUED, _DONE = 1, 2

NODE = np.dtype(
    [
        ("first", np.int32),  # its list is arcs[first : first + degree]
        ("degree", np.int32),  # the listed degree; 0 if unavailable or not yet asked
        ("listed", np.int32),  # how many arcs point here
        ("last", np.int32),  # the latest of them, if any; `earlier` leads on to the rest
        ("spare", np.int32),
        ("joined_at", np.int32),  # how many whole answers there were when it was joined; or 0
        ("asked", np.bool_),
        ("joined", np.int8),
    ],
    align=True,
)
ARC = np.dtype([(name, np.int32) for name in ("source", "target", "twin", "earlier")], align=True)
_TALLY = np.dtype(
    [(name, np.int64) for name in ("answers", "arcs", "open", "nodes", "links", "pairs", "dead")]
)


class KnownGraph:
    """All that a run has been told. Its arrays have room to spare, and are replaced as they grow.

    `arcs` hold whole lists only. The pages asked for one by one are in `partial`, and when they
    make up all of a node's lists, the node gets its arcs too.
    """

    def __init__(
        self,
        starts: Sequence[NodeId],
        multigraph: bool = False,
        aliases: Mapping[str, NodeId] | None = None,
    ) -> None:
        self.names = Names(aliases)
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
        self.partial: dict[tuple[int, Direction], PartialList] = {}
        self.looked_up: set[int] = set()
        """Nodes that a lookup has described."""
        self.hidden: set[int] = set()
        """Nodes that a list marked as unavailable. An ask about one is answered for nothing."""
        self.truncated: set[int] = set()
        """Nodes whose list the source is known to have cut short."""
        self.renamed: dict[int, NodeId] = {}
        """Nodes that the source said go by another id."""
        self.lengths: dict[int, tuple[int, int]] = {}
        """With both lists: how long each was."""
        self.beyond_target = False
        """Whether pages have named nodes that are not even listed as linked in the target."""
        self.queries = 0
        self.replies = 0
        """The requests that all this took, leaving out retries. It never depends on timing."""
        self.page_size: int | None = None
        """The length of the first page seen that had a cursor."""
        self.has_counts = False
        """Whether any list has reported the degrees of the nodes in it."""
        self._reported = np.zeros((2, 0, 2), np.int32)
        self._tally = np.zeros(1, _TALLY)

    def numbers(self, ids: Sequence[NodeId]) -> Array:
        """The numbers of these ids, each of which then has a row in `nodes`."""
        numbers = self.names.numbers(ids)
        if len(self.names.ids) > len(self.nodes):
            self.nodes = grown(self.nodes, len(self.names.ids))
        return numbers

    @property
    def counts(self) -> Array:
        """Each node's degree on each `SIDE`, as another list or a lookup first reported it."""
        return self._reports(0)

    @property
    def totals(self) -> Array:
        """Each node's degree on each `SIDE`, as a page of its own list first reported it."""
        return self._reports(1)

    def _reports(self, kind: int) -> Array:
        old = self._reported
        if old.shape[1] < len(self.nodes):
            self._reported = np.full((2, len(self.nodes), 2), UNREPORTED, np.int32)
            self._reported[:, : old.shape[1]] = old
        reports: Array = self._reported[kind]
        return reports

    def add(self, node: int, ids: Sequence[NodeId]) -> None:
        """Take in a node's whole list. An unavailable node's is empty."""
        targets = self.numbers(ids)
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
        self.exhausted = unchecked == 0 and bool(self.nodes["asked"][self.starts].all())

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
        if self.beyond_target:
            return self.proved()
        return self.node_count, self.arc_count - int(self._tally[0]["pairs"])

    def degrees(self, nodes: Array) -> Array:
        """Each list's length if it was read whole, or else as reported; negative if unknown.

        With two directions a reported degree counts a mutual link twice.
        """
        totals = self.totals[nodes]
        reported = np.where(totals >= 0, totals, self.counts[nodes])
        either = np.where(reported.max(axis=1) >= 0, reported.clip(0).sum(axis=1), UNREPORTED)
        return np.where(self.nodes["asked"][nodes], self.nodes["degree"][nodes], either)

    def arc_directions(self, arcs: Array) -> tuple[Array, Array]:
        """With both lists: whether each of `arcs` runs outward, and whether it runs inward.

        Where both ends have been read, a direction counts only if both of them list it.
        """
        splits = np.zeros((self.node_count, 2), np.int64)
        splits[list(self.directed)] = np.reshape(list(self.directed.values()), (-1, 2))

        def as_listed(chosen: Array) -> tuple[Array, Array]:
            sources = self.arcs["source"][chosen]
            place, (mutual, out_only) = chosen - self.nodes["first"][sources], splits[sources].T
            return place < mutual + out_only, (place < mutual) | (place >= mutual + out_only)

        outward, inward = as_listed(arcs)
        confirmed = self.confirmed(arcs)
        back_outward, back_inward = as_listed(self.arcs["twin"][arcs[confirmed]])
        outward[confirmed] &= back_inward
        inward[confirmed] &= back_outward
        return outward, inward

    def arcs_of(self, node: int) -> range:
        first, degree = self.nodes[node].item()[:2]
        return range(first, first + degree)

    def arcs_from(self, nodes: Array) -> tuple[Array, Array]:
        """The arcs of all these nodes in turn, and for each the place of its source in `nodes`."""
        rows = self.nodes[nodes]
        places = np.repeat(np.arange(len(rows)), rows["degree"])
        begins = np.cumsum(rows["degree"]) - rows["degree"]
        return (rows["first"] - begins)[places] + np.arange(len(places)), places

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
    tally.answers += 1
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
            tally.pairs += 1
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
        current.joined, current.joined_at = _DONE, tally.answers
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
