"""Tours of a weighted walk on the rim and the unseen, from a made-up node, *home*, back to it.

Home is linked to every rim node that lists the core back. The walk leaves by each link as often as
it arrives by it, in proportion to the link's weight. So on average a tour visits a node (the weight
of its links) ÷ (the weight of home's links) times.
"""

from typing import Any

import numpy as np

from crawler.estimators.rim_tours.visits import (
    BEYOND_RIM,
    CONFIRMED_RIM,
    DRAW,
    RIM,
    RIM_RIM,
    RIM_UNSEEN,
    UNCONFIRMED_RIM,
    UNSEEN,
    UNSEEN_UNSEEN,
)
from crawler.methods.rim.frontier import TIERS, tier, zone
from crawler.methods.rim.tuning import learn_from_draw, learn_from_unseen, set_weights
from crawler.walking.arrays import Array
from crawler.walking.known import arrival
from crawler.walking.path import entry
from crawler.walking.randomness import below, stream_key, uniform
from oracles.compiled import compiled, inlined

_GOLDEN_TURN = (5**0.5 - 1) / 2
_HOME = 2
_TOURS, _PHASE = range(2)

WALKER = np.dtype(
    [
        ("busy", np.int64),
        ("tour", np.int64),
        ("arc", np.int64),  # the one that it is about to try
        ("kind", np.int64),
        ("wanted", np.int64),  # that arc's target
        ("steps", np.int64),
        ("key", np.uint64),
        ("draws", np.int64),  # random numbers used
        ("within_unseen", np.float64),
        ("along_rim", np.float64),
        ("to_home", np.float64, TIERS),
    ]
)
CLOCK = np.dtype([("seed", np.uint64), ("tours", np.int64), ("turn", np.int64)])


@compiled
def advance(
    nodes: Array,
    arcs: Array,
    marks: Array,
    rim: Array,
    totals: Array,
    tunings: Array,
    averages: Array,
    clocks: Array,
    walkers: Array,
    tours: Array,
    visits: Array,
    entries: Array,
    steps: int,
    until: int,
) -> tuple[int, int]:
    """Walk until `steps` reaches `until` or every walker waits for an answer.

    Returns the counts of steps and of tours begun.
    """
    total, tuning, average, clock = totals[0], tunings[0], averages[0], clocks[0]
    waiting = 0
    while steps < until and waiting < len(walkers):
        walker = walkers[clock.turn]
        if not walker.busy and total.ends[0]:
            _set_out(walker, marks, rim, total, tuning, average, clock, tours)
        if walker.busy and marks[walker.wanted].asked_at:
            entries[steps] = entry(walker.arc, walker.tour, False)
            visits[steps].tour, visits[steps].time = walker.tour, total.now
            walker.busy = _step(
                walker, nodes, arcs, marks, tuning, average, tours[walker.tour], visits[steps]
            )
            steps += 1
            waiting = 0
        else:
            waiting += 1
            clock.turn = (clock.turn + 1) % len(walkers)
    return steps, clock.tours


@inlined
def _set_out(
    walker: Any,
    marks: Array,
    rim: Array,
    total: Any,
    tuning: Any,
    average: Any,
    clock: Any,
    tours: Array,
) -> None:
    """Begin a tour. Successive tours spread evenly over the tiers, each by a golden turn."""
    ends, tour = total.ends, tours[clock.tours]
    walker.tour, walker.key = clock.tours, stream_key(clock.seed, _TOURS, clock.tours)
    clock.tours += 1
    tour.began, tour.core, tour.core_links = total.now, total.core, total.core_links
    tour.rim, tour.listings = ends[0], total.listings
    tour.allowed = tuning.least_steps + tuning.steps_per_answer * tour.began
    tour.home = set_weights(walker, tuning, average, total)
    phase = uniform(stream_key(clock.seed, _PHASE, 0), 0) + walker.tour * _GOLDEN_TURN
    level = _tier_at(walker, ends, phase % 1 * tour.home)
    walker.wanted = rim[ends[level + 1] + below(walker.key, 0, ends[level] - ends[level + 1])]
    walker.arc, walker.kind = marks[walker.wanted].via, DRAW
    walker.busy, walker.steps, walker.draws = 1, 0, 0


@inlined
def _tier_at(walker: Any, ends: Array, point: Any) -> Any:
    """The tier at `point`, when home's links are laid end to end."""
    level = 0
    while ends[level + 1]:
        point -= walker.to_home[level] * (ends[level] - ends[level + 1])
        if point < 0:
            break
        level += 1
    return level


@compiled
def _step(
    walker: Any,
    nodes: Array,
    arcs: Array,
    marks: Array,
    tuning: Any,
    average: Any,
    tour: Any,
    visit: Any,
) -> bool:
    """Try the walker's arc, write down the visit and choose the next arc. False ends the tour."""
    drawn = walker.kind == DRAW
    visit.came_by, visit.moved = walker.kind, arcs[walker.arc].twin != walker.arc
    visit.arc = walker.arc
    visit.node = walker.wanted if drawn else arrival(arcs, walker.arc)
    _look_around(nodes, arcs, marks, visit, tour.began)
    walker.steps += 1
    level = tier(visit.listings)
    visit.came_weight = walker.to_home[level] if drawn else _arc_weight(walker, walker.kind)
    if drawn and nodes[visit.node].degree:
        learn_from_draw(average, visit, tour, level)

    goal, back = _HOME, -1 if drawn else arcs[walker.arc].twin
    outward = UNSEEN_UNSEEN if visit.stratum == BEYOND_RIM else RIM_UNSEEN
    if visit.anchors or not drawn:
        visit.to_home = walker.to_home[level] if visit.anchors else 0.0
        to_unseen = visit.to_unseen * _arc_weight(walker, outward + UNSEEN)
        to_rim = visit.to_rim * _arc_weight(walker, outward + RIM)
        visit.share = 1 / (visit.to_home + to_unseen + to_rim)
        if visit.stratum == BEYOND_RIM:
            learn_from_unseen(average, visit)
        came = _HOME if drawn else zone(marks[arcs[back].target], tour.began)
        goal = _way_out(walker, tuning, came, to_unseen, to_rim, visit.to_home)
    if goal == _HOME or walker.steps / tour.allowed > 1:
        visit.last = True
        return False

    only = (visit.to_rim if goal == RIM else visit.to_unseen) == 1
    while True:
        walker.draws += 1
        arc = nodes[visit.node].first + below(walker.key, walker.draws, nodes[visit.node].degree)
        if zone(marks[arcs[arc].target], tour.began) == goal and (only or arc != back):
            walker.arc, walker.kind, walker.wanted = arc, outward + goal, arcs[arc].target
            return True


@inlined
def _look_around(nodes: Array, arcs: Array, marks: Array, visit: Any, time: Any) -> None:
    node = nodes[visit.node]
    to_unseen = to_rim = 0
    for arc in range(node.first, node.first + node.degree):
        there = zone(marks[arcs[arc].target], time)
        to_unseen += there == UNSEEN
        to_rim += there == RIM
    visit.to_unseen, visit.to_rim, visit.stratum = to_unseen, to_rim, BEYOND_RIM
    if zone(marks[visit.node], time) == RIM:
        arc = node.last
        for _ in range(node.listed):
            if 0 < marks[arcs[arc].source].closed_at <= time:
                visit.listings += 1
                visit.anchors += arcs[arc].twin != arc
            arc = arcs[arc].earlier
        visit.stratum = CONFIRMED_RIM if visit.anchors else UNCONFIRMED_RIM


@inlined
def _arc_weight(walker: Any, kind: Any) -> Any:
    if kind == RIM_RIM:
        return walker.along_rim
    return walker.within_unseen if kind == UNSEEN_UNSEEN else 1.0


@inlined
def _way_out(walker: Any, tuning: Any, came: Any, to_unseen: Any, to_rim: Any, to_home: Any) -> Any:
    """Lay the three weights round a circle, and leave opposite a point of the one it came by.

    Turning a circle keeps each part's share of the traffic, and it turns back as seldom as can be.
    A few exits are drawn afresh, so that no part of the graph is shut off.
    """
    weight = to_unseen + to_rim + to_home
    walker.draws += 2
    point = uniform(walker.key, walker.draws)
    if uniform(walker.key, walker.draws - 1) < tuning.any_exit:
        point *= weight
    elif came == UNSEEN:
        point *= to_unseen
    elif came == RIM:
        point = to_unseen + point * to_rim
    else:
        point = weight - point * to_home
    point = (point + weight / 2) % weight
    return UNSEEN if point < to_unseen else RIM if point < to_unseen + to_rim else _HOME
