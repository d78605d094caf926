"""Long walks: simple, non-backtracking or Metropolis–Hastings, by walkers that take turns."""

from collections.abc import Iterator, Sequence

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.known import UNCHECKED, KnownGraph, arrival
from crawler.walking.path import Path, entry
from crawler.walking.randomness import below, stream_key, uniform
from oracles.compiled import compiled

RULES = ("simple", "non-backtracking", "metropolis")
_NON_BACKTRACKING, _METROPOLIS = 1, 2
_STAGE = 0
_TURN = 64
_WALKER = np.dtype([(name, np.int64) for name in ("node", "back", "made", "wanted")])


def long_walk(
    known: KnownGraph, path: Path, rule: str, count: int, seed: int, limit: int
) -> Iterator[Sequence[int]]:
    """Add up to `limit` steps to `path`, yielding the nodes at which all walkers are parked.

    Yields nothing, as a pause, each time the path has grown by an eighth.
    """
    walkers = np.zeros(count, _WALKER)
    walkers["node"] = np.resize(known.starts, count)
    walkers["back"] = -1
    wanted = walkers["wanted"]
    turn, key, code = 0, np.uint64(seed), RULES.index(rule)
    while path.steps < limit:
        until = min(limit, path.steps + max(1024, path.steps // 8))
        path.reserve(until - path.steps)
        while path.steps < until:
            path.steps, turn = _advance(
                known.nodes, known.arcs, walkers, path.entries, path.steps, until, turn, code, key
            )
            yield wanted.tolist() if path.steps < until else ()


@compiled
def _advance(
    nodes: Array,
    arcs: Array,
    walkers: Array,
    entries: Array,
    steps: int,
    until: int,
    turn: int,
    rule: int,
    seed: np.uint64,
) -> tuple[int, int]:
    """Walk until `steps` reaches `until` or all are parked. Returns it, and whose turn it is."""
    parked = 0
    while steps < until and parked < len(walkers):
        walker = walkers[turn]
        here = nodes[walker.node]
        key = stream_key(seed, _STAGE, turn)
        if rule == _NON_BACKTRACKING and walker.back >= 0 and here.degree > 1:
            arc = here.first + below(key, 2 * walker.made, here.degree - 1)
            arc += arc >= walker.back
        else:
            arc = here.first + below(key, 2 * walker.made, here.degree)
        if arcs[arc].twin == UNCHECKED:
            walker.wanted = arcs[arc].target
            parked += 1
        else:
            node = arrival(arcs, arc)
            refused = rule == _METROPOLIS and (
                uniform(key, 2 * walker.made + 1) * nodes[node].degree > here.degree
            )
            if not refused:
                walker.node, walker.back = node, arcs[arc].twin
            entries[steps] = entry(arc, turn, refused)
            steps += 1
            walker.made += 1
            parked = 0
        if parked or walker.made % _TURN == 0:
            turn = (turn + 1) % len(walkers)
    return steps, turn
