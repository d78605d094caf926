"""The compiled loop that makes tours from a home, sixteen or more lanes at a time.

The walk is cut into *legs*. Leg s has its own random stream, makes a least number of steps that
depends on s alone, and ends at its next return home. Legs laid end to end are therefore one walk
of independent tours. Lanes run legs side by side, which hides the latency of memory, and only
the oldest lane's steps are scored, so tours count in the order in which they were issued.

A walker's place is a *row*: where its choices begin in `hops` (upper 32 bits) and how many they
are. `hops` holds the row that each choice leads to, or 0 if that has not been looked up. Home's
exits come first and then every arc, so 0 < home's row < every other row.
"""

from typing import Any

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.bits import flush, put, width
from crawler.walking.known import UNCHECKED, arrival
from crawler.walking.randomness import GOLDEN, HALF, scaled, scramble, stream_key, uniform
from oracles.compiled import compiled, inlined

NO_CLOCK, MEAN_CLOCK, EXPONENTIAL_CLOCK = range(3)
PAUSED, CRAMPED = -1, -2
GROUPS = 256
BURST = 2048
_LEG_STAGE, _CLOCK_STAGE = 1, 2
_LOWER = np.uint64(0xFFFFFFFF)

LANE = np.dtype(
    [(name, np.uint64) for name in ("row", "counter")]
    + [(name, np.int64) for name in ("leg", "least", "filled", "scored", "wanted", "done")]
)
STATE = np.dtype(
    [(name, np.uint64) for name in ("seed", "row", "length", "held")]
    + [(name, np.int64) for name in ("steps", "made", "tours", "tour_limit", "oldest", "moves")]
    + [(name, np.int64) for name in ("clock", "recording", "eager", "capacity", "most_capacity")]
    + [("time", np.float64), ("groups", np.float64, (GROUPS, 3))]
)
"""`groups` holds the tours, moves and time of each group; tour k belongs to group k mod 256.
`moves` and `time` are those of the open tour."""


@inlined
def holding_time(seed: Any, step: Any, degree: Any) -> Any:
    """The exponential time spent before the walk's step number `step`."""
    return -np.log(uniform(stream_key(seed, _CLOCK_STAGE, 0), step)) / degree


@compiled
def holding_times(seed: np.uint64, first_step: int, degrees: Array) -> Array:
    times = np.empty(len(degrees))
    for step in range(len(degrees)):
        times[step] = holding_time(seed, first_step + step, degrees[step])
    return times


@inlined
def _issue(lane: Any, leg: int, seed: Any, home: Any) -> None:
    lane.leg, lane.least = leg, min(1 + leg // 2, BURST)
    lane.row, lane.counter = home, stream_key(seed, _LEG_STAGE, leg)
    lane.filled = lane.scored = lane.done = 0
    lane.wanted = -1


@compiled
def advance(
    nodes: Array,
    arcs: Array,
    exits: Array,
    members: Array,
    hops: Array,
    lanes: Array,
    slots: Array,
    words: Array,
    states: Array,
    until: int,
) -> tuple[int, int]:
    """Score steps up to `until`. Returns their count, and PAUSED, CRAMPED or the node wanted."""
    state = states[0]
    home = np.uint64(len(exits))
    if state.row == 0:
        state.row = home
        for leg in range(len(lanes)):
            _issue(lanes[leg], leg, state.seed, home)
    active = np.empty(len(lanes), np.int64)
    work = np.empty((4, len(lanes)), np.uint64)
    rows, counters, floors, cursors = work[0], work[1], work[2], work[3]
    ends = np.empty(BURST + 1, np.int64), np.empty(BURST + 1)
    all_slots = slots.reshape(-1)
    while True:
        index = state.oldest % len(lanes)
        oldest = lanes[index]
        while oldest.scored < oldest.filled:
            if state.steps == until or state.tours == state.tour_limit:
                break
            count = min(oldest.filled - oldest.scored, until - state.steps, BURST)
            oldest.scored += _score(
                slots[index, oldest.scored :][:count], hops, home, states, words, ends
            )
        if state.steps == until or state.tours == state.tour_limit:
            return state.steps, PAUSED
        oldest.filled = oldest.scored = 0
        if oldest.done:
            _issue(oldest, state.oldest + len(lanes), state.seed, home)
            state.oldest += 1
            continue
        if oldest.wanted >= 0 and not nodes[oldest.wanted].asked and not state.eager:
            return state.steps, oldest.wanted

        count, span = 0, BURST
        for index in range(len(lanes)):
            lane = lanes[index]
            if lane.wanted >= 0 and nodes[lane.wanted].asked:
                lane.wanted = -1
            if lane.done or lane.wanted >= 0:
                continue
            if lane.filled == state.capacity:
                if state.capacity < state.most_capacity:
                    return state.steps, CRAMPED
                continue
            span = min(span, state.capacity - lane.filled, lane.least if lane.least else span)
            active[count] = index
            rows[count], counters[count] = lane.row, lane.counter
            floors[count] = np.uint64(0) if lane.least else home
            cursors[count] = index * slots.shape[1] + lane.filled
            count += 1
        if count == 0:
            return state.steps, oldest.wanted

        made = _burst(hops, all_slots, rows, counters, floors, cursors, count, span)
        for place in range(count):
            lane, own = lanes[active[place]], made
            row = rows[place]
            if row == 0:
                slot = np.int64(slots[active[place], lane.filled + made - 1])
                arc = exits[slot] if slot < len(exits) else slot - len(exits)
                if arcs[arc].twin == UNCHECKED:
                    lane.wanted, own = arcs[arc].target, made - 1
                    row = _row(nodes, members, home, arcs[arc].source)
                else:
                    row = hops[slot] = _row(nodes, members, home, arrival(arcs, arc))
            lane.row = row
            lane.counter += np.uint64(own) * GOLDEN
            lane.filled += own
            lane.least = max(lane.least - own, 0)
            lane.done = lane.least == 0 and row == home
            state.made += own


@compiled
def all_hops(nodes: Array, arcs: Array, exits: Array, members: Array) -> Array:
    """`hops`, with every checked arc looked up."""
    hops = np.zeros(len(exits) + len(arcs), np.uint64)
    for slot in range(len(hops)):
        arc = exits[slot] if slot < len(exits) else slot - len(exits)
        if arcs[arc].twin != UNCHECKED:
            hops[slot] = _row(nodes, members, np.uint64(len(exits)), arrival(arcs, arc))
    return hops


@compiled
def score_all(slots: Array, hops: Array, exits: int, states: Array) -> None:
    """Add steps that were made earlier to the tours."""
    ends = np.empty(BURST + 1, np.int64), np.empty(BURST + 1)
    for first in range(0, len(slots), BURST):
        _score(slots[first : first + BURST], hops, np.uint64(exits), states, slots[:0], ends)


@inlined
def _row(nodes: Array, members: Array, home: Any, node: Any) -> Any:
    if node < len(members) and members[node]:
        return home
    return (home + np.uint64(nodes[node].first)) << HALF | np.uint64(nodes[node].degree)


@inlined
def _burst(
    hops: Array,
    slots: Array,
    rows: Array,
    counters: Array,
    floors: Array,
    cursors: Array,
    count: int,
    span: int,
) -> int:
    """Step `count` lanes together, until one lands on or below its floor. Returns how often."""
    for step in range(span):
        offset = np.uint64(step) * GOLDEN
        stop = False
        for lane in range(count):
            row = rows[lane]
            slot = (row >> HALF) + scaled(scramble(counters[lane] + offset), row & _LOWER)
            slots[cursors[lane] + np.uint64(step)] = slot
            row = hops[slot]
            rows[lane] = row
            stop |= row <= floors[lane]
        if stop:
            return step + 1
    return span


@compiled
def _score(
    slots: Array, hops: Array, home: Any, states: Array, words: Array, ends: tuple[Array, Array]
) -> int:
    """Add these steps to the tours, stopping at the last tour allowed. Returns how many count."""
    state = states[0]
    row, moves, time, clock = state.row, state.moves, state.time, state.clock
    room = np.uint64(state.tour_limit - state.tours)
    tours, count = np.uint64(0), 0
    tour_moves, tour_times = ends
    while count < len(slots) and tours < room:  # no branch on a return: it could not be predicted
        following = hops[slots[np.uint64(count)]]
        returned = following == home
        if clock != NO_CLOCK:
            degree = np.int64(row & _LOWER)
            if clock == MEAN_CLOCK:
                time += 1 / degree
            else:
                time += holding_time(state.seed, state.steps + count, degree)
            tour_times[tours] = time
            time *= 1 - returned
        moves += following != row
        tour_moves[tours] = moves
        tours += np.uint64(returned)
        row = following
        count += 1
    before = 0
    for tour in range(np.int64(tours)):
        group = np.uint64(state.tours + tour) % np.uint64(GROUPS)
        state.groups[group, 0] += 1
        state.groups[group, 1] += tour_moves[tour] - before
        before = tour_moves[tour]
        if clock != NO_CLOCK:
            state.groups[group, 2] += tour_times[tour]
    if state.recording:
        _record(slots[:count], hops, states, words)
    state.row, state.moves, state.time = row, moves - before, time
    state.tours += np.int64(tours)
    state.steps += count
    return count


@inlined
def _record(slots: Array, hops: Array, states: Array, words: Array) -> None:
    state = states[0]
    row, length, held = state.row, state.length, state.held
    for slot in slots:
        length, held = put(words, length, held, slot - (row >> HALF), width(row & _LOWER))
        row = hops[slot]
    flush(words, length, held)
    state.length, state.held = length, held
