"""Tours from a home of one node or several (a SuperNode), and their packed form."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from crawler.walking import tour_kernel as kernel
from crawler.walking.arrays import Array, grown
from crawler.walking.bits import take, width
from crawler.walking.chunks import CHUNK_STEPS, Chunk, Steps
from crawler.walking.known import KnownGraph, arrival
from oracles.compiled import bounds_checked

CODEC = "tours-1"
_LANES = 16
_MOST_STEPS_AHEAD = 1 << 24
_SHARE_BOUGHT_AHEAD = 0.25
_AT_HOME = 0xFFFFFFFF
_PADDING = 16  # keeps the lanes' buffers out of each other's cache sets


class Home:
    """Queried nodes contracted into one: links between them vanish, and the rest are its exits."""

    def __init__(self, known: KnownGraph, nodes: Array) -> None:
        self.nodes = nodes
        self.members = np.zeros(nodes.max() + 2, np.bool_)  # the last stands for all later nodes
        self.members[nodes] = True
        arcs = np.concatenate([np.arange(r.start, r.stop) for r in map(known.arcs_of, nodes)])
        inner = self.members.take(known.arcs["target"][arcs], mode="clip")
        self.exits = arcs[~inner]
        self.inner_links = int(known.confirmed(arcs[inner]).sum()) // 2


class Tours:
    """One walker's tours in turn. Holds only the latest chunk of steps."""

    def __init__(
        self, known: KnownGraph, home: Home, seed: int, clock: int, walkers: int, recording: bool
    ) -> None:
        self.home = home
        self.steps = 0
        self._known, self._walkers, self._recording = known, walkers, recording
        self._lanes = np.zeros(max(_LANES, walkers), kernel.LANE)
        self._slots = np.empty((len(self._lanes), 0), np.uint32)
        self._hops = np.zeros(0, np.uint64)
        self._words = np.empty(CHUNK_STEPS + len(home.nodes) + 3 if recording else 0, np.uint32)
        self._bought: Counter[int] = Counter()
        self._buyers: set[int] = set()
        self._states = np.zeros(1, kernel.STATE)
        self._state = state = self._states[0]
        state["seed"], state["clock"], state["recording"] = seed, clock, recording
        state["eager"], state["most_capacity"] = walkers > 1, _MOST_STEPS_AHEAD // len(self._lanes)
        self._widen(1024)

    @property
    def count(self) -> int:
        return int(self._state["tours"])

    @property
    def groups(self) -> Array:
        """The whole tours, moves and time in each group of tours that has any."""
        groups: Array = self._state["groups"][: self.count]
        return groups

    @property
    def open_tour(self) -> tuple[float, float]:
        """The moves and time of the tour that has not come home."""
        return float(self._state["moves"]), float(self._state["time"])

    @property
    def steps_ahead(self) -> int:
        return int(self._state["made"]) - self.steps

    def run(self, step_limit: int, tour_limit: int, pauses: bool) -> Iterator[Sequence[int]]:
        """Yield the nodes wanted; or nothing, after each chunk and, if `pauses`, in between."""
        known, exits, members = self._known, self.home.exits, self.home.members
        self._state["tour_limit"] = tour_limit
        while self.steps < step_limit and self.count < tour_limit:
            if self._recording and self.steps % CHUNK_STEPS == 0:
                self._open_chunk()
            until = min(step_limit, (self.steps // CHUNK_STEPS + 1) * CHUNK_STEPS)
            if pauses:
                until = min(until, self.steps + max(256, self.steps // 32))
            while True:
                if len(self._hops) < len(exits) + known.arc_count:
                    self._hops = grown(self._hops, len(exits) + len(known.arcs))
                self.steps, wanted = kernel.advance(
                    known.nodes,
                    known.arcs,
                    exits,
                    members,
                    self._hops,
                    self._lanes,
                    self._slots,
                    self._words,
                    self._states,
                    until,
                )
                if wanted >= 0:
                    yield (wanted,) if self._walkers == 1 else self._wanted_by_all()
                elif wanted == kernel.CRAMPED:
                    self._widen(2 * self._state["capacity"])
                else:
                    break
            yield ()

    def extend(self, chunk: Chunk) -> None:
        """Score a logged chunk. Raises IndexError for a step that the answers do not allow."""
        known, exits = self._known, self.home.exits
        if not len(self._hops):
            self._hops = kernel.all_hops(
                known.nodes, known.arcs[: known.arc_count], exits, self.home.members
            )
            self._state["row"], self._state["tour_limit"] = len(exits), 2**62
        begin = 32 * (2 + len(self.home.nodes))
        slots = _slots(self._hops, np.uint64(self._state["row"]), chunk.words(), begin, chunk.steps)
        kernel.score_all(slots, self._hops, len(exits), self._states)
        self.steps += chunk.steps

    def chunk(self, number: int) -> Chunk:
        steps = self.steps - number * CHUNK_STEPS
        return Chunk.of(CODEC, steps, int(self._state["length"]), self._words)

    def _wanted_by_all(self) -> list[int]:
        """Oldest first. Younger legs share a part of the queries, so the oldest is not starved."""
        parked = sorted(self._lanes[self._lanes["wanted"] >= 0][["leg", "wanted"]].tolist())
        oldest, first = parked[0]
        for leg in [leg for leg in self._bought if leg <= oldest]:
            del self._bought[leg]
        allowance = _SHARE_BOUGHT_AHEAD * len(self._known.answered) - self._bought.total()
        wanted = [first]
        for leg, node in parked[1 : self._walkers]:
            if node not in self._buyers and allowance >= 1:
                allowance -= 1
                self._bought[leg] += 1
                self._buyers.add(node)
            if node in self._buyers:
                wanted.append(node)
        return wanted

    def _widen(self, capacity: int) -> None:
        capacity = self._state["capacity"] = min(capacity, self._state["most_capacity"])
        slots = np.empty((len(self._lanes), capacity + _PADDING), np.uint32)
        for lane in np.flatnonzero(self._lanes["filled"]):
            filled = self._lanes["filled"][lane]
            slots[lane, :filled] = self._slots[lane, :filled]
        self._slots = slots

    def _open_chunk(self) -> None:
        arc = (int(self._state["row"]) >> 32) - len(self.home.exits)
        place = _AT_HOME if arc < 0 else self._known.arcs["source"][arc]
        header = [len(self.home.nodes), *self.home.nodes, place]
        self._words[: len(header)] = header
        self._state["length"], self._state["held"] = 32 * len(header), 0


def home_of(known: KnownGraph, chunk: Chunk) -> Home:
    words = chunk.words()
    return Home(known, words[1 : 1 + words[0]].astype(np.int64))


def unpack(known: KnownGraph, chunk: Chunk) -> Steps:
    home = home_of(known, chunk)
    arcs = _unpack(known.nodes, known.arcs, home.exits, home.members, chunk.words(), chunk.steps)
    return Steps(arcs, np.zeros(len(arcs), np.int64), np.zeros(len(arcs), np.bool_))


@bounds_checked
def _unpack(
    nodes: Array, arcs: Array, exits: Array, members: Array, words: Array, steps: int
) -> Array:
    drawn = np.empty(steps, np.int64)
    node, at = take(words, 32 * (1 + np.int64(words[0])), 32)
    for step in range(steps):
        if node == _AT_HOME or (node < len(members) and members[node]):
            position, at = take(words, at, width(len(exits)))
            drawn[step] = exits[position]
        else:
            position, at = take(words, at, width(nodes[node].degree))
            drawn[step] = nodes[node].first + position
        node = arrival(arcs, drawn[step])
    return drawn


@bounds_checked
def _slots(hops: Array, row: np.uint64, words: Array, at: int, steps: int) -> Array:
    """The places in `hops` of a chunk's steps, from the walker's `row`."""
    slots = np.empty(steps, np.uint32)
    for step in range(steps):
        choices = np.int64(row & np.uint64(0xFFFFFFFF))
        position, at = take(words, at, width(choices))
        if position >= choices:
            raise IndexError
        slots[step] = np.int64(row >> np.uint64(32)) + position
        row = hops[slots[step]]
    if not row:
        raise IndexError
    return slots
