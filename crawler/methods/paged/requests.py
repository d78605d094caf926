"""Turning what several tasks need into as few requests as the source allows."""

from collections import deque
from collections.abc import Callable
from itertools import islice

from crawler.methods.paged.lists import Need, Task
from crawler.walking.asks import Ask, BatchAsk, CountsAsk, PageAsk, unanswered
from crawler.walking.known import UNREPORTED, KnownGraph
from oracles.protocol import Direction, Traits

Item = PageAsk | int | tuple[int]
"""A page, a node's whole lists, or in a tuple, the counts of a node."""


class RequestQueue:
    """The requests of tasks that run side by side. First pages and counts wait until they fill a
    request, or until nothing else can go on. The order of requests depends on the answers alone.
    """

    def __init__(
        self, known: KnownGraph, traits: Traits, spare: Callable[[Direction | None, int], list[int]]
    ) -> None:
        """`spare` gives nodes with which to fill a batch of first pages, or of counts for None."""
        self._known, self._traits, self._spare = known, traits, spare
        self.requests: deque[Ask] = deque()
        self.tasks: dict[Task[None], int] = {}
        """How many items each is waiting for."""
        self.lookups = 0
        self._waiting: dict[Item, list[Task[None]]] = {}
        batched = (traits.batch_directions or traits.directions) if traits.pages_batch else ()
        self._pooled: dict[Direction | None, dict[int, None]] = {w: {} for w in (*batched, None)}

    def start(self, task: Task[None]) -> None:
        """Run a task until it needs something that is not known."""
        self.tasks.pop(task, None)
        for need in task:
            if items := self._missing(need):
                self.tasks[task] = len(items)
                for item in items:
                    self._want(item, task)
                return

    def _missing(self, need: Need) -> list[Item]:
        if not isinstance(need, list):
            return [need]
        counts = self._known.counts
        return [(node,) for node in dict.fromkeys(need) if counts[node, 0] == UNREPORTED]

    def _want(self, item: Item, task: Task[None]) -> None:
        if item in self._waiting:
            self._waiting[item].append(task)
            return
        self._waiting[item] = [task]
        if isinstance(item, int):
            self.requests.append(item)
        elif not isinstance(item, PageAsk):
            self._pool(None, item[0])
        elif item.direction in self._pooled and not (item.number or item.sample):
            self._pool(item.direction, item.node)
        else:
            self.requests.append(item)

    def _room(self, way: Direction | None) -> int:
        return (self._traits.pages_batch if way else self._traits.counts_batch) or 1

    def _pool(self, way: Direction | None, node: int) -> None:
        self._pooled[way][node] = None
        if len(self._pooled[way]) >= self._room(way):
            self._send(way)

    def flush(self) -> None:
        """Send the fullest batch as it is, with spare nodes in the room that is left."""
        way = max(self._pooled, key=lambda way: len(self._pooled[way]) / self._room(way))
        if pooled := self._pooled[way]:
            room = self._room(way)
            spare = (node for node in self._spare(way, room) if node not in pooled)
            for node in list(islice(spare, room - len(pooled))):
                pooled[node] = None
                self._waiting.setdefault(PageAsk(node, way, 0) if way else (node,), [])
            self._send(way)

    def _send(self, way: Direction | None) -> None:
        nodes = tuple(self._pooled[way])
        self._pooled[way].clear()
        self.requests.append(BatchAsk(nodes, way) if way else CountsAsk(nodes))

    def go_on(self) -> None:
        """Go on with the tasks that waited only for the oldest request, if that is answered."""
        requests, directions = self.requests, self._traits.directions
        if requests and not unanswered(self._known, requests[0], directions):
            self._release(requests.popleft())

    def _release(self, request: Ask) -> None:
        items: list[Item] = []
        if isinstance(request, PageAsk | int):
            items.append(request)
        elif isinstance(request, BatchAsk):
            items += [PageAsk(node, request.direction, 0) for node in request.nodes]
        else:
            items += [(node,) for node in request.nodes]
            self.lookups += 1
        for task in [task for item in items for task in self._waiting.pop(item)]:
            self.tasks[task] -= 1
            if not self.tasks[task]:
                self.start(task)
