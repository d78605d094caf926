"""What a user's own walk is given."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.user_walks import WEIGHTED_VISIT
from crawler.methods.base import Walk
from crawler.methods.waiting import WaitingAsks
from crawler.walking.asks import Ask, BatchAsk, CountsAsk, PageAsk, unanswered
from crawler.walking.known import SIDE, UNREPORTED
from crawler.walking.node_path import NodePath
from oracles.errors import InputError
from oracles.protocol import Attributes, Direction, NodeId, Traits

if TYPE_CHECKING:
    import networkx

_CALLS_TO_A_PAUSE = 2048
_STEPS_TO_HOLD = 1 << 16


class ListPage(NamedTuple):
    """One page of a list. `total` is the whole list's length, if the source reports it."""

    ids: Sequence[NodeId]
    more: bool
    total: int | None


class WalkEnded(BaseException):
    """A limit is reached. It is no `Exception`, so that a walk's own handlers let it pass."""


class Walker:
    """The object through which a walk asks for lists and logs its steps.

    A walk may name the starts, and any id that a list has given it. Every answer is paid for once.
    """

    def __init__(self, walk: Walk, waiting: WaitingAsks) -> None:
        self._known, self._walk, self._waiting = walk.known, walk, waiting
        self._ids = walk.known.names.ids
        self.starts: Sequence[NodeId] = tuple(self._ids[node] for node in walk.known.starts)
        self.random = np.random.default_rng(walk.seed)
        """The walk's only source of chance, if it is to repeat and resume exactly."""
        self.traits: Traits = walk.traits
        """What the source offers."""
        self._lists: dict[NodeId, Sequence[NodeId]] = {}
        self._path, self._visits = NodePath(), walk.trace.table("visits", WEIGHTED_VISIT)
        walk.trace.trails.append(self._path)
        self._steps: list[tuple[int, int, int]] = []
        self._weights: list[tuple[int, float]] = []
        self._places: dict[int, int] = {}
        self._visited: dict[int, None] = {}
        self._reports: dict[str, Any] = {}
        self._steps_left, self._most_nodes = walk.step_limit, math.inf
        self._calls = 0
        waiting.write = self._write

    async def neighbours(self, node: NodeId, direction: Direction = "any") -> Sequence[NodeId]:
        """The node's whole list, which is empty if it is unavailable.

        On a directed source these are its neighbours in the network that `links` picks, and
        `direction` can narrow them to "out" or "in".
        """
        self._calls += 1
        if not self._calls % _CALLS_TO_A_PAUSE:
            await self._waiting.add([None])
        found = self._lists.get(node)
        if found is None:
            number = self._number(node)
            await self._ask([number])
            arcs = self._known.arcs_of(number)
            targets = self._known.arcs["target"][arcs.start : arcs.stop]
            found = self._lists[node] = tuple(map(self._ids.__getitem__, targets.tolist()))
        if direction == "any" or self._direction(direction) == self.traits.directions[-1] == "out":
            return found
        mutual, out_only = self._known.directed.get(self._number(node), (len(found), 0))
        if direction == "out":
            return found[: mutual + out_only]
        return (*found[:mutual], *found[mutual + out_only :])

    async def neighbours_of(self, nodes: Iterable[NodeId]) -> list[Sequence[NodeId]]:
        """Several whole lists, fetched side by side, and in batches if the source has them."""
        names = list(nodes)
        numbers = list(map(self._number, names))
        if self.traits.pages_batch:
            for direction in self.traits.directions:
                await self._ask(self._batches(numbers, direction))
        await self._ask(numbers)
        return [await self.neighbours(name) for name in names]

    async def page(
        self, node: NodeId, number: int = 0, direction: Direction | None = None
    ) -> ListPage:
        """One page of a list, counted from 0. Unless the source has numbered pages, those before
        it are read too. A list that was read whole is cut into pages again."""
        known, at, side = self._known, self._number(node), self._direction(direction)
        if number < 0:
            raise InputError(f"pages are counted from 0, so there is no page {number}")
        by_number = self.traits.numbered_pages and not self.traits.sampled_pages
        for place in [number] if by_number else range(number + 1):
            part = known.partial.get((at, side))
            if not (part and part.page_count is not None and place >= part.page_count):
                await self._ask([PageAsk(at, side, place)])
        part, total = known.partial.get((at, side)), int(known.totals[at, SIDE[side]])
        if part and (number in part.pages or not known.nodes["asked"][at]):
            ids = tuple(self._ids[n] for n in part.pages.get(number, ()))
            more = number in part.pages and number + 1 < (part.page_count or math.inf)
            return ListPage(ids, more and not part.broken, total if total >= 0 else None)
        whole = await self.neighbours(node, side)
        size = self.traits.page_size or known.page_size or len(whole)
        end = (number + 1) * size
        return ListPage(whole[end - size : end], end < len(whole), total if total >= 0 else None)

    async def first_pages(
        self, nodes: Iterable[NodeId], direction: Direction | None = None
    ) -> list[ListPage]:
        """The first page of each node's list, in as few requests as the source allows."""
        names, side = list(nodes), self._direction(direction)
        await self._ask(self._batches(list(map(self._number, names)), side))
        return [await self.page(name, 0, side) for name in names]

    async def counts(
        self, nodes: Iterable[NodeId], direction: Direction | None = None
    ) -> list[int | None]:
        """Each node's degree as the source reports it, or None. A count that came with a list is
        free, and the others are looked up in batches if the source can do that."""
        numbers, side = list(map(self._number, nodes)), SIDE[self._direction(direction)]
        if size := self.traits.counts_batch:
            counts = self._known.counts
            new = [node for node in dict.fromkeys(numbers) if counts[node, side] == UNREPORTED]
            await self._ask([CountsAsk(tuple(new[i : i + size])) for i in range(0, len(new), size)])
        counts, totals = self._known.counts[numbers, side], self._known.totals[numbers, side]
        return [n if n >= 0 else None for n in np.where(counts >= 0, counts, totals).tolist()]

    def attributes(self, node: NodeId) -> Attributes:
        """What the answers so far say of the node."""
        return dict(self._known.attributes.get(self._number(node), {}))

    def step(self, node: NodeId, weight: float | None = None, stream: int = 0) -> None:
        """Log a step to `node`. A walk with several walkers gives each its own `stream`.

        A step with a `weight` is also a sample. The weight must be in proportion to 1 ÷ the chance
        of being at the node: 1 ÷ its degree for a simple walk, and 1 for a uniform one.
        """
        if not self._steps_left:
            raise WalkEnded
        number = self._number(node)
        if weight is not None:
            if not 0 <= weight < math.inf:
                raise InputError(f"the weight of {node!r} must be 0 or more, not {weight}")
            self._weights.append((number, weight))
        self._steps.append((stream, self._places.get(stream, number), number))
        self._places[stream] = number
        self._visited[number] = None
        self._steps_left -= 1
        if len(self._steps) == _STEPS_TO_HOLD:
            self._write()
        if self._most_nodes < math.inf:
            known = self._known
            everything = known.proved()[0] if known.exhausted and not known.dead_arcs else math.inf
            if len(self._visited) >= min(self._most_nodes, everything):
                raise WalkEnded

    def report(self, **estimates: float | Estimate) -> None:
        """Give the walk's own estimates, as numbers or with intervals. The latest stand."""
        self._reports |= estimates

    def stop_at(self, nodes: int) -> None:
        """End the walk once it has stepped on so many different nodes, or on all that there are."""
        self._most_nodes = nodes

    def graph(self) -> "networkx.Graph":
        """The nodes stepped on, with their attributes and the links listed between them."""
        import networkx

        known, traits = self._known, self.traits
        arcs = np.flatnonzero(
            np.isin(known.arcs["source"][: known.arc_count], list(self._visited))
            & np.isin(known.arcs["target"][: known.arc_count], list(self._visited))
        )
        twins = known.arcs["twin"][arcs]
        if known.directed:
            graph, arcs = networkx.DiGraph(), arcs[known.arc_directions(arcs)[0]]
        elif traits.directions == ("out",):
            graph = networkx.DiGraph()
        else:
            graph = networkx.MultiGraph() if traits.multigraph else networkx.Graph()
            arcs = arcs[twins <= arcs]
        graph.add_nodes_from((self._ids[n], known.attributes.get(n, {})) for n in self._visited)
        ends = known.arcs[arcs][["source", "target"]].tolist()
        graph.add_edges_from((self._ids[u], self._ids[v]) for u, v in ends)
        return graph

    def _number(self, node: NodeId) -> int:
        number = self._known.names.get(node)
        if number is None and (number := self._known.names.find(node)) is None:
            raise InputError(
                f"the walk named {node!r}, which is not a start and is in no list read"
            )
        return number

    def _direction(self, direction: Direction | None) -> Direction:
        offered = self.traits.directions
        if direction is not None and direction not in offered:
            raise InputError(f"this source has no {direction!r} lists, only {', '.join(offered)}")
        return direction or offered[0]

    def _batches(self, nodes: Sequence[int], direction: Direction) -> list[Ask]:
        new = [node for node, _ in self._unanswered(BatchAsk(tuple(nodes), direction))]
        size = self.traits.pages_batch or 1
        return [BatchAsk(tuple(new[i : i + size]), direction) for i in range(0, len(new), size)]

    def _unanswered(self, ask: Ask) -> Sequence[tuple[int, Direction]]:
        return unanswered(self._known, ask, self.traits.directions)

    async def _ask(self, asks: Sequence[Ask]) -> None:
        if wanted := [ask for ask in asks if self._unanswered(ask)]:
            if not self._steps_left:
                raise WalkEnded
            await self._waiting.add(wanted)

    def _write(self) -> None:
        """Bring the trace up to date."""
        self._path.extend(self._steps)
        self._visits.extend(self._weights)
        self._steps, self._weights = [], []
        if self._reports:
            state = self._walk.trace.state
            found = {name: _as_data(name, value) for name, value in self._reports.items()}
            state["reports"], self._reports = {**state.get("reports", {}), **found}, {}


def _as_data(name: str, value: Any) -> dict[str, float | None]:
    try:
        found = value if isinstance(value, Estimate) else Estimate(value, -math.inf, math.inf)
        return Estimate(float(found.value), float(found.low), float(found.high)).to_dict()
    except (TypeError, ValueError):
        raise InputError(
            f"the walk reported {name}={value!r}: give a number or an Estimate"
        ) from None
