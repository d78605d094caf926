"""One tour of a weighted walk on the rim and the unseen, from a made-up node, *home*, back to it.

Home is linked to every rim node that lists back what the stage knew. The walk leaves by each link
as often as it arrives by it, in proportion to the link's weight. So on average a tour visits a node
(the weight of its links) ÷ (the weight of home's links) times.

Nodes of low degree are seldom visited and are most of the network. So a tour also makes *side
visits* to the unseen neighbours that promise to have a low degree, and does not go on from them.
"""

from random import Random
from typing import NamedTuple

import numpy as np

from crawler.estimators.paged import rows
from crawler.estimators.paged.rows import COUNTED_RIM, RIM, UNSEEN
from crawler.methods.paged import links
from crawler.methods.paged.lists import Task
from crawler.methods.paged.stages import BANDS, Planner, Stage, tier_of
from crawler.walking.arrays import Array
from crawler.walking.node_path import NodePath
from crawler.walking.trace import Trace

# Chosen on the five tuning graphs of docs/paging.md.
_SIDE_VISITS = 0.4
"""For each step into the unseen."""
_PROBES, _RIM_PROBES, _MOST_RIM_PROBES = 6, 3, 25
"""The counts looked up for each visit: of its neighbours, and of the rim."""
_STRATA = 64
_ANY_EXIT = 0.05
_UNTOLD_SIZE = 10
_GOLDEN_TURN = (5**0.5 - 1) / 2
_NO_CAP = 2**62
_HOME = -1


class Arrival(NamedTuple):
    """How a visit came about: the first fields of its row, after the tour's number."""

    came: int
    outcome: int = rows.MOVED
    source_zone: int = UNSEEN
    target_zone: int = UNSEEN
    link_weight: float = 1.0
    promise: float = 0.0
    target_count: int = -1
    source_degree: int = 0


class Weights(NamedTuple):
    """The fields of a visit's row that say what it stands for."""

    to_home: float = 0.0
    share: float = 0.0
    branching: float = 0.0
    promised: float = 0.0
    last: bool = False


class View(NamedTuple):
    """A node's links, or one page of them, as a stage sees them."""

    targets: Array
    ends: Array
    sums: list[float]
    """As from `links.tally`, for the whole node."""
    stands_for: Array
    """As from `links.probes`."""
    scale: float
    """How many of the node's links each of these stands for."""
    first: int
    length: int
    drawn: int | None
    """For a sampled page, the place that was drawn on it."""


class TourMaker:
    """The maker of tours, several at a time if need be, and of the table of their visits."""

    def __init__(self, planner: Planner, trace: Trace, seed: int, probes: bool, branches: bool):
        """`probes` says whether counts are to be looked up, and `branches` whether side visits
        are worth making where counts are not."""
        self._planner, self._lists, self._known = planner, planner.lists, planner.known
        self._probes, self._branches = probes, branches
        self._sides = len(self._lists.directions)
        self._tours = trace.table("tours", rows.TOUR)
        self.visits = trace.table("visits", rows.VISIT)
        self.path = NodePath()
        trace.trails.append(self.path)
        self._random = Random(seed).random  # the one method whose sequence Python keeps fixed
        self._draw_point = self._random()
        self._strata: list[int] = []

    def tour(self, stage: Stage) -> Task[None]:
        """Successive tours spread evenly over the rim, each by a golden turn."""
        self._draw_point = (self._draw_point + _GOLDEN_TURN) % 1
        node = int(stage.draw(self._draw_point))
        rim_size = yield from self._rim_size(stage, node)
        outcome = yield from self._try(stage, _HOME, node)
        view = (yield from self._view(stage, node)) if outcome == rows.MOVED else None
        if view and view.drawn is None and view.sums[links.WITNESS] < 0:
            outcome = rows.MOVED if node < len(self._known.starts) else rows.FOUND_DEAD
        number, zone = self._tours.count, stage.zone(node)
        self._tours.append(stage.number, rim_size)
        weight, count = float(stage.to_home[node]), self._count(stage, node)
        arrival = Arrival(rows.DRAW, outcome, zone, zone, weight, 0, count)
        witness = int(view.sums[links.WITNESS]) if view else -1
        self.path.append(number, witness if witness >= 0 else node, node)
        self._learn_from_draw(stage, node, view, outcome)
        if view is None or outcome != rows.MOVED:
            self._record(stage, number, arrival, node, None, Weights(last=True))
        else:
            yield from self._walk(stage, number, arrival, node, view)

    def _walk(self, stage: Stage, tour: int, arrival: Arrival, node: int, view: View) -> Task[None]:
        back, came_from, branching = _HOME, _HOME, 0.0
        for steps_left in range(stage.row["allowance"] - 1, -1, -1):
            zone, sums, sampled = stage.zone(node), view.sums, view.drawn is not None
            outward, inward = (1.0, stage.along_rim) if zone else (stage.within_unseen, 1.0)
            joined = sampled or sums[links.WITNESS] >= 0 or came_from == _HOME
            to_home = float(stage.to_home[node]) if zone and joined else 0.0
            to_unseen, to_rim = outward * sums[UNSEEN], inward * (sums[RIM] + sums[COUNTED_RIM])
            if sampled:  # every link weighs 1, and any excess over its true weight is a stay
                to_unseen, to_rim, came_from = view.length, 0, min(came_from, UNSEEN)
            if not (weight := to_unseen + to_rim + to_home):
                return
            goal = self._way_out(came_from, to_unseen, to_rim, to_home)
            promised, chosen = self._branch(stage, view, outward / weight * view.scale)
            weights = Weights(to_home, 1 / weight, branching, promised, goal == _HOME)
            self._record(stage, tour, arrival, node, view, weights)
            self._learn(stage, zone, view, outward, weights)
            for side in chosen:
                yield from self._side_visit(stage, tour, node, view, side)
            if goal == _HOME or not steps_left:
                return

            source, place = node, view.drawn
            if place is None:
                place = links.pick(view.targets, view.ends, goal == UNSEEN, back, self._random())
            end = int(view.ends[place]) if place < len(view.ends) else rows.DEAD
            link_weight = outward if end == UNSEEN else inward if end <= COUNTED_RIM else 0.0
            if sampled and self._random() >= link_weight:
                arrival, came_from = Arrival(rows.STAY), UNSEEN
            else:
                target = int(view.targets[place])
                outcome = yield from self._try(stage, node, target)
                hope, count = self._promise(stage, view, place), self._count(stage, target)
                degree = view.length * (target != back)
                arrival = Arrival(rows.STEP, outcome, zone, end, link_weight, hope, count, degree)
                back, came_from = target, end
                if outcome == rows.MOVED:
                    back, came_from, node = node, zone, target
                    branching = self._side_rate(stage) * hope
                    self._learn_band(view, place)
            self.path.append(tour, source, node)
            view = yield from self._view(stage, node)

    def _way_out(self, came_from: int, to_unseen: float, to_rim: float, to_home: float) -> int:
        """Lay the three weights round a circle, and leave opposite a point of the one it came by,
        as rim tours do."""
        weight, point = to_unseen + to_rim + to_home, self._random()
        if self._random() < _ANY_EXIT:
            point *= weight
        elif came_from == UNSEEN:
            point *= to_unseen
        elif came_from == _HOME:
            point = weight - point * to_home
        else:
            point = to_unseen + point * to_rim
        point = (point + weight / 2) % weight
        return UNSEEN if point < to_unseen else RIM if point < to_unseen + to_rim else _HOME

    def _side_visit(
        self, stage: Stage, tour: int, source: int, around: View, place: int
    ) -> Task[None]:
        """Like any visit it is repeated each time that a link drawn from it cannot be walked."""
        node, hope = int(around.targets[place]), self._promise(stage, around, place)
        branching = self._side_rate(stage) * hope
        outcome = yield from self._try(stage, source, node)
        if outcome != rows.MOVED:
            return
        self._learn_band(around, place)
        self.path.append(tour, source, node)
        arrival = Arrival(rows.SIDE_VISIT, promise=hope)
        while True:
            view = yield from self._view(stage, node)
            to_unseen = stage.within_unseen * view.sums[UNSEEN]
            weight = max(to_unseen + view.sums[RIM] + view.sums[COUNTED_RIM], stage.within_unseen)
            self._record(stage, tour, arrival, node, view, Weights(0, 1 / weight, branching))
            if view.drawn is not None or not (self._known.dead_arcs or self._looks_up(stage)):
                return
            outward = self._random() * weight < to_unseen
            place = links.pick(view.targets, view.ends, outward, _HOME, self._random())
            if place < 0:
                return
            target = int(view.targets[place])
            yield from self._look_up(stage, [target])
            if self._count(stage, target) <= self._cap(stage):
                if self._known.dead_arcs:
                    yield from self._lists.open(target)
                if not self._is_dead(node, target):
                    return
            arrival = Arrival(rows.SIDE_VISIT, rows.FOUND_DEAD)

    def _try(self, stage: Stage, source: int, target: int) -> Task[int]:
        yield from self._look_up(stage, [target])
        readable = yield from self._lists.read(target, stage.policy)
        if not readable:
            return rows.FOUND_GIANT
        return rows.FOUND_DEAD if self._is_dead(source, target) else rows.MOVED

    def _is_dead(self, source: int, target: int) -> bool:
        """A link to a list that is not read whole is taken to be listed back."""
        known = self._known
        if not self._lists.is_whole(target):
            return False
        if source == _HOME:
            return not known.nodes["degree"][target]
        return not links.lists(known.nodes, known.arcs, target, source)

    def _view(self, stage: Stage, node: int) -> Task[View]:
        known, lists = self._known, self._lists
        drawn, first, scale, paired = None, 0, 1.0, 0
        if not lists.is_sampled(node, stage.policy):
            yield from lists.read(node, stage.policy)  # a page may have belied its reported length
        if lists.is_whole(node):
            targets, paired = links.whole_list(known.nodes, known.arcs, node, lists.mutual(node))
            length = len(targets)
        else:
            length = lists.places(node, stage.policy)
            targets, drawn, scale, first = yield from lists.sample(
                node, stage.policy, self._page_point()
            )
        stands_for = np.ones(len(targets))
        if self._looks_up(stage):
            stands_for = links.probes(targets, stage.zones, known.counts, _PROBES, self._random())
            yield [v for v in targets[stands_for > 0].tolist() if stage.zone(v) <= RIM]
        ends, sums = links.tally(
            node,
            targets,
            stands_for,
            paired,
            stage.zones,
            stage.belongs,
            self._planner.notes,
            known.counts,
            self._sides,
            self._cap(stage),
        )
        if scale != 1:
            sums[: links.WITNESS] *= scale
        return View(targets, ends, sums.tolist(), stands_for, scale, first, length, drawn)

    def _page_point(self) -> float:
        """A uniform number. Successive ones come from different strata, in a random order."""
        if not self._strata:
            self._strata = sorted(range(_STRATA), key=lambda _: self._random())
        return (self._strata.pop() + self._random()) / _STRATA

    def _looks_up(self, stage: Stage) -> bool:
        return self._probes and stage.policy.counts.usable and not self._known.has_counts

    def _look_up(self, stage: Stage, nodes: list[int]) -> Task[None]:
        if self._looks_up(stage):
            yield nodes

    def _cap(self, stage: Stage) -> int:
        """The count above which a node is a giant."""
        policy = stage.policy
        return policy.cap if policy.counts.usable and not policy.samples else _NO_CAP

    def _count(self, stage: Stage, node: int) -> int:
        """The node's degree by the reports that the stage trusts, or -1."""
        known, policy = self._known, stage.policy
        count = links.count_of(known.counts, node, self._sides) if policy.counts.usable else -1
        if count < 0 and policy.totals.usable:
            return links.count_of(known.totals, node, self._sides)
        return count

    def _side_rate(self, stage: Stage) -> float:
        """A giant among a side visit's neighbours must be known for one without being read."""
        policy = stage.policy
        counted = policy.counts.usable and (self._probes or self._known.has_counts)
        return _SIDE_VISITS if self._branches and (counted or policy.samples) else 0.0

    def _of_count(self, stage: Stage) -> float:
        counted = stage.policy.counts.usable and (self._probes or self._known.has_counts)
        return stage.promise_of_count if counted else 0.0

    def _promise(self, stage: Stage, view: View, place: int) -> float:
        return links.promise(
            self._known.counts,
            view.targets[place],
            self._sides,
            self._of_count(stage),
            stage.promise_of_band,
            (view.first + place) / view.length,
        )

    def _branch(self, stage: Stage, view: View, rate: float) -> tuple[float, list[int]]:
        """The sum of the promises of a node's unseen neighbours, and those for side visits."""
        promised, chosen = links.branches(
            view.targets,
            view.ends,
            view.stands_for,
            self._known.counts,
            self._sides,
            self._of_count(stage),
            stage.promise_of_band,
            view.first,
            float(view.length),
            self._side_rate(stage) * rate,
            self._random(),
        )
        return promised * view.scale, chosen.tolist()

    def _rim_size(self, stage: Stage, drawn: int) -> Task[float]:
        """With lookups, the uncounted rim's size is in links, and is estimated from a sample."""
        if not self._looks_up(stage):
            return stage.uncounted_home
        wanted = _RIM_PROBES * (self.visits.count + 1) / (self._tours.count + 1)
        count = int(min(max(wanted, 2), _MOST_RIM_PROBES))
        nodes = stage.draw(np.array([self._random() for _ in range(count)]))
        nodes = nodes[stage.zones[nodes] == RIM].tolist()
        yield [*nodes, drawn]
        total = sum(self._size(stage, node) / float(stage.to_home[node]) for node in nodes)
        return total * float(stage.row["home"]) / count

    def _size(self, stage: Stage, node: int) -> float:
        if stage.zones[node] == COUNTED_RIM:
            return float(stage.sizes[node])
        if not self._looks_up(stage):
            return float(stage.to_home[node])
        count = links.count_of(self._known.counts, node, self._sides)
        if count < 0:
            return _UNTOLD_SIZE
        return max(count - int(stage.listings[node]), 0) if count <= self._cap(stage) else 0

    def _record(
        self,
        stage: Stage,
        tour: int,
        arrival: Arrival,
        node: int,
        view: View | None,
        weights: Weights,
    ) -> None:
        zone = stage.zone(node)
        sums = view.sums if view else [0.0] * links.WITNESS
        self.visits.append(
            tour,
            *arrival,
            node,
            zone,
            self._planner.notes["from_giant"][node],
            self._size(stage, node) if zone else 0,
            stage.listings[node] if zone else 0,
            *weights,
            view is not None and view.drawn is None,
            sums[UNSEEN],
            sums[RIM],
            sums[COUNTED_RIM],
            sums[rows.CORE],
            sums[rows.COUNTED_GIANT],
            sums[rows.GIANT],
            self._of_count(stage) > 0,
            sums[links.PRESUMED_GIANTS + UNSEEN],
            sums[links.PRESUMED_GIANTS + RIM],
            sums[links.UNSEEN_GIANTS],
            sums[links.HUBS],
            sums[links.MUTUAL],
            sums[links.MUTUAL_TO_HUBS],
        )

    def _learn_from_draw(self, stage: Stage, node: int, view: View | None, outcome: int) -> None:
        learnt, time, size = self._planner.learnt, len(self._known.answered), stage.sizes[node]
        counted = int(stage.zones[node] == COUNTED_RIM)
        level = tier_of(size if counted else size - 2)
        learnt.sizes[counted, level] += time * size
        learnt.draws += time
        if view:
            learnt.exits[counted, level] += time * view.sums[UNSEEN]
            if self._planner.notes["from_giant"][node]:
                learnt.from_giants += 1
                learnt.stranded += view.sums[links.HUBS] == view.length
            learnt.unjoined += time * (outcome != rows.MOVED)

    def _learn(self, stage: Stage, zone: int, view: View, outward: float, weights: Weights) -> None:
        learnt, time, sums = self._planner.learnt, len(self._known.answered), view.sums
        to_rim, share = sums[RIM] + sums[COUNTED_RIM], weights.share
        if zone:
            stands_for = time * share * float(stage.ladder[-1]) / len(stage.zones)
            learnt.rim += stands_for
            learnt.rim_links += stands_for * to_rim
        else:
            learnt.unseen_links += time * share * (sums[UNSEEN] + to_rim)
            learnt.returns += time * share * to_rim
        if of_count := self._of_count(stage):
            learnt.inverse_counts += time * outward * share * weights.promised / of_count
            learnt.counted_links += time * outward * share * sums[UNSEEN]

    def _learn_band(self, view: View, place: int) -> None:
        if view.ends[place] != UNSEEN:
            return
        learnt, node = self._planner.learnt, int(view.targets[place])
        band = min((view.first + place) * BANDS // view.length, BANDS - 1)
        degree = int(self._known.nodes["degree"][node])
        learnt.band_squares[band] += 1 / degree**2 if degree else 0
        learnt.band_visits[band] += 1
