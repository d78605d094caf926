"""The run of paged tours: its stages, and what it buys besides tours."""

import heapq
import math
from itertools import islice

import numpy as np

from crawler.estimators.paged.rows import COUNTED_GIANT, COUNTED_RIM, GIANT, RIM, STAGE
from crawler.methods.base import Turns, Walk
from crawler.methods.paged.lists import PagedLists, Task
from crawler.methods.paged.requests import RequestQueue
from crawler.methods.paged.stages import Planner, Stage
from crawler.methods.paged.tour import TourMaker
from crawler.walking.arrays import Array
from crawler.walking.known import UNREPORTED
from oracles.protocol import Direction

# Chosen on the five tuning graphs of docs/paging.md.
_GROWTH, _LEAST_STAGE = 0.04, 3
"""A stage lasts until the steps have grown by this share and this many more."""
_LEAST_CAP, _CAP_PER_ROOT = 3, 0.18
"""After r requests a list is read whole if it has at most 0.18·√r pages."""
_GIANT_SHARE, _LEAST_GIANT_SHARE = 0.25, 0.08
"""The share of requests that goes to reading on in giants' lists: the first while that may soon
bound the size, and otherwise the second."""
_DESCRIBING_SHARE = 0.02
"""The part of that which may go to first pages, for the giants' attributes."""
_MOSTLY_STRANDED, _MOST_GIANT_SHARE = 0.5, 0.7
_USUAL_COST, _CAP_FACTORS, _PRIOR_LISTS = 2.8, (0.5, 3.5), 20
"""The cap is multiplied by (2.8 ÷ the pages read for each node)², within these bounds."""
_MOST_GIANTS, _PRIOR_NODES, _LONGEST_LIST = 0.04, 5, 0.05
"""The cap is raised until giants seem to be 4% of the nodes, or a list takes 5% of the requests."""
_MOST_BATCHED_GIANTS = 0.15
"""A later page costs as much as a whole batch of first ones."""
_LAW_SAMPLE = 4000
_HUB_LOOKUPS = 0.02
"""The share of requests that goes to the counts of the nodes listed most often."""
_PROBING_TOURS, _PARTLY_BATCHED_TOURS = 6, 16
_LARGE_BATCH = 8
_MOST_CHECKS = 3
_NO_CAP = 2**31 - 1


class PagedWalk(Walk):
    """Tours from the rim that spend requests, and use whatever the source offers."""

    name = "paged-tours"
    whole_starts = False
    spends_requests = True

    def run(self) -> Turns:
        self._queue = RequestQueue(self.known, self.traits, self._spare)
        try:
            yield from self._turns(self._queue)
        finally:
            del self._queue  # it refers back to the walk, which would keep the known graph alive

    def _turns(self, queue: RequestQueue) -> Turns:
        known, traits = self.known, self.traits
        self._lists = PagedLists(known, traits)
        self._planner = Planner(self._lists)
        self._stages = self.trace.table("stages", STAGE)
        self._giant_pages = self._described = self._hub_lookups = self._checks = 0
        all_batched = set(traits.batch_directions or traits.directions) >= set(traits.directions)
        self._batch = (traits.pages_batch or 1) if all_batched else 1
        thrifty = self._batch < _LARGE_BATCH  # if not, a request for anything else costs many lists
        self._can_sample = bool(traits.numbered_pages and thrifty)
        probes = bool(traits.counts_batch and thrifty)
        tours = TourMaker(self._planner, self.trace, self.seed, probes, thrifty)
        path, until, stage, chores = tours.path, 0.0, None, self._chores(None)

        while path.steps < self.step_limit and not known.exhausted:
            if stage is None or path.steps >= until or not (stage.row["home"] or queue.tasks):
                asked = known.replies
                stage = self._next_stage()
                until = path.steps * (1 + _GROWTH) + _LEAST_STAGE
                if self._batch >= _LARGE_BATCH:
                    for node in self._unopened_giants(stage, int((until - path.steps) / 2)):
                        queue.start(self._lists.open(node))
                if chores not in queue.tasks:
                    queue.start(chores := self._chores(stage))
                if not (stage.row["home"] or queue.tasks):
                    return
                if asked == known.replies:
                    yield ()
            if stage.row["home"] and len(queue.tasks) - (chores in queue.tasks) < self._at_once(
                stage
            ):
                queue.start(tours.tour(stage))
                continue
            if not queue.requests:
                queue.flush()
            yield list(islice(queue.requests, self.settings.walkers))
            queue.go_on()
        yield ()

    def _at_once(self, stage: Stage) -> int:
        """How many tours are out at a time. Several can share a lookup or a batch."""
        traits = self.traits
        sharing = self._batch
        if self._batch == 1 and traits.pages_batch:
            sharing = min(traits.pages_batch, _PARTLY_BATCHED_TOURS)
        elif traits.counts_batch and stage.policy.counts.usable and not self.known.has_counts:
            sharing = max(sharing, _PROBING_TOURS)
        return max(sharing, self.settings.walkers)

    def _cap(self) -> int:
        """The most links that are read of one node. It grows with the run, so that all lists are
        read in the end, and is higher where lists have proved cheap, or where so many nodes would
        be giants that tours could not get round them."""
        known, size = self.known, self._lists.page_size
        pages = _CAP_PER_ROOT * math.sqrt(known.replies / self._batch)
        if self._batch < _LARGE_BATCH:
            read = len(known.answered)
            spent = known.replies - self._queue.lookups - read * (len(self.traits.directions) - 1)
            cost = max((spent + _USUAL_COST * _PRIOR_LISTS) / (read + _PRIOR_LISTS), 1)
            pages = max(pages * np.clip((_USUAL_COST / cost) ** 2, *_CAP_FACTORS), _LEAST_CAP)
        if not size:
            return _NO_CAP
        pages, (degrees, nodes) = max(int(pages), 1), self._degree_law()
        share = _MOST_GIANTS if self._batch < _LARGE_BATCH else _MOST_BATCHED_GIANTS
        most = share * (nodes.sum() + _PRIOR_NODES / size)
        while pages < _LONGEST_LIST * known.replies and nodes[degrees > pages * size].sum() > most:
            pages = math.ceil(1.3 * pages)
        return min(pages * size, _NO_CAP)

    def _degree_law(self) -> tuple[Array, Array]:
        """Some degrees, and in proportion how many nodes each stands for. Links lead to a node in
        proportion to its degree. Without counts, an unfinished list is taken to be half read."""
        known, lists = self.known, self._lists
        met: Array | int = 1
        if not (self._stages.count and self._stage.policy.counts.usable):
            halves = np.array([lists.entries_read(node) for node in self._planner.begun], int)
            degrees = np.r_[known.nodes["degree"][known.answered], 2 * halves]
        elif known.has_counts:
            some = slice(0, known.node_count, known.node_count // _LAW_SAMPLE + 1)
            degrees, met = lists.counts(some), known.nodes["listed"][some]
        else:
            degrees = lists.counts(np.flatnonzero(known.counts[: known.node_count, 0] > 0))
        return degrees, met * (degrees > 0) / degrees.clip(1)

    def _next_stage(self) -> Stage:
        policy = self._planner.policy(self._cap(), self._can_sample)
        self._stage = self._planner.stage(self._stages.count, policy)
        self._stages.extend(np.array([self._stage.row]))
        self._spares: dict[Direction | None, list[int]] = {}
        return self._stage

    def _unopened_giants(self, stage: Stage, count: int) -> list[int]:
        """The largest of those known only by their counts. Their first pages lead round them."""
        giants = np.flatnonzero(stage.zones == COUNTED_GIANT)
        giants = giants[~np.isin(giants, list(self._planner.begun))]
        return _most(giants, self._lists.reported(slice(len(stage.zones)), stage.policy), count)

    def _chores(self, stage: Stage | None) -> Task[None]:
        if stage is not None:
            if self.traits.counts_batch and not self.known.has_counts:
                yield from self._look_up_hubs(stage)
            yield from self._describe_giants(stage)
            yield from self._read_giants(stage)
            if not stage.row["home"]:  # these cost nothing, and the network is then read whole
                yield from (n for n in sorted(self.known.hidden) if not self._lists.is_whole(n))

    def _look_up_hubs(self, stage: Stage) -> Task[None]:
        """Also looks up some nodes that were read whole, until the counts can be judged."""
        known, room = self.known, self.traits.counts_batch or 1
        if not stage.policy.counts.usable:
            whole = np.array(known.answered, int)
            whole = whole[
                (known.counts[whole, 0] == UNREPORTED) & (known.nodes["degree"][whole] > 0)
            ]
            if len(whole) >= min(room, 25) and self._checks < _MOST_CHECKS * max(25 // room, 1):
                self._checks += 1
                yield _most(whole, known.nodes["degree"], room)
            return
        wanted = np.flatnonzero(stage.zones == GIANT).tolist()
        if self._batch < _LARGE_BATCH:
            lookups = int(_HUB_LOOKUPS * known.replies) - self._hub_lookups
            self._hub_lookups += lookups
            wanted += self._spare(None, lookups * room)
        yield wanted

    def _spare(self, way: Direction | None, count: int) -> list[int]:
        """The rim nodes listed most often that lack a first page, or for None a count."""
        known, stage = self.known, self._stage
        if not count:
            return []
        nodes = np.flatnonzero((stage.zones == RIM) | (stage.zones == COUNTED_RIM))
        if way is None:
            nodes = nodes[known.counts[nodes, 0] == UNREPORTED]
        else:
            nodes = nodes[~known.nodes["asked"][nodes]]
            nodes = nodes[~np.isin(nodes, [node for node, side in known.partial if side == way])]
        return _most(nodes, stage.to_home, count)

    def _describe_giants(self, stage: Stage) -> Task[None]:
        """Where attributes come only with a node's own list, open some giants of every size."""
        known = self.known
        giants = np.flatnonzero(stage.zones == COUNTED_GIANT).tolist() if known.attributes else []
        giants = [node for node in giants if node not in known.attributes]
        allowed = min(int(_DESCRIBING_SHARE * known.replies) - self._described, len(giants))
        if allowed > 0:
            counts = self._lists.reported(np.array(giants), stage.policy)
            order = np.argsort(counts, kind="stable")
            ladder = np.cumsum(counts[order])
            for _ in range(allowed):
                self._described += 1
                self._giant_pages += 1
                point = self._described * math.e % 1 * ladder[-1]
                yield from self._lists.open(giants[order[ladder.searchsorted(point)]])

    def _read_giants(self, stage: Stage) -> Task[None]:
        """Read on in giants' lists, which checks their counts and finds the nodes behind them.

        Those of unknown length are finished one by one, since only that bounds the size. Of the
        others, the one of which the least share has been read goes first.
        """
        known, lists, notes = self.known, self._lists, self._planner
        size, open_giants = lists.page_size or 1, int(stage.row["open_giants"])
        hopeful = 0 < open_giants * stage.policy.cap / size <= _GIANT_SHARE * known.replies
        share = _GIANT_SHARE if hopeful or self._batch >= _LARGE_BATCH else _LEAST_GIANT_SHARE
        if open_giants and notes.learnt.stranded > _MOSTLY_STRANDED * (
            notes.learnt.from_giants + 5
        ):
            share = _MOST_GIANT_SHARE
        allowed = int(share * known.replies) - self._giant_pages
        giants = np.flatnonzero((stage.zones == GIANT) | (stage.zones == COUNTED_GIANT))
        if idle := not stage.row["home"] or self._is_idle():
            allowed = max(allowed, 1 + int(_GROWTH * known.replies))
            giants = np.union1d(giants, np.array(list(notes.begun), int))
        if allowed <= 0:
            return
        counts = lists.reported(giants, stage.policy)
        largest = np.argsort(np.where(counts < 0, -np.inf, -counts), kind="stable")

        def turn(node: int, count: int) -> tuple[float, float, int, int]:
            read = lists.entries_read(node)
            return (read + size) / count if count > read else -read, node * math.pi % 1, node, count

        chosen = largest[: open_giants + len(notes.begun) + allowed]
        heap = sorted(map(turn, giants[chosen].tolist(), counts[chosen].tolist()))
        while allowed and heap:
            *_, node, count = heapq.heappop(heap)
            if ask := lists.next_page(node):
                met = known.node_count
                yield ask
                allowed, self._giant_pages = allowed - 1, self._giant_pages + 1
                if part := known.partial.get((node, ask.direction)):
                    page = part.pages.get(part.next_page - 1, giants[:0])
                    notes.notes["from_giant"][page[page >= met]] = True
                heapq.heappush(heap, turn(node, count))
            elif idle and lists.is_broken(node):
                yield node

    def _is_idle(self) -> bool:
        """Whether the last stage's tours found nothing new to read."""
        answers = self._stages.filled["answers"]
        return len(answers) > 1 and bool(answers[-1] == answers[-2])


def _most(nodes: Array, amounts: Array, count: int) -> list[int]:
    """The `count` of `nodes` that have the greatest amounts, the greatest first."""
    values = amounts[nodes]
    if len(nodes) > count:
        kept = values >= np.partition(values, -count)[-count]
        nodes, values = nodes[kept], values[kept]
    chosen: list[int] = nodes[np.argsort(-values, kind="stable")[:count]].tolist()
    return chosen
