"""Finding a SuperNode by queries alone, before any tour is scored."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from crawler.settings import Settings
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from crawler.walking.path import Path
from crawler.walking.walkers import long_walk

_LEAST_QUERIES = 10
_QUERIES_PER_MEMBER = {"hubs": 5, "greedy": 2}
_STEPS_PER_QUERY = 100


def scout(
    known: KnownGraph, path: Path, settings: Settings, step_limit: int
) -> Iterator[Sequence[int]]:
    """Ask about likely hubs: those that a walk meets, or those listed most often so far."""
    strategy = settings.supernode_strategy
    queries = _LEAST_QUERIES + _QUERIES_PER_MEMBER[strategy] * (settings.supernode or 0)
    if strategy == "hubs":
        steps = min(step_limit, _STEPS_PER_QUERY * queries)
        asking = long_walk(known, path, "non-backtracking", 1, settings.seed or 0, steps)
    else:
        asking = _most_listed(known)
    enough = len(known.answered) + queries
    while len(known.answered) < enough and (wanted := next(asking, None)) is not None:
        yield wanted


def best_known(known: KnownGraph, count: int) -> Array:
    """The joined nodes of highest degree. Several starts all stay, as they may lie apart."""
    joined = known.joined()
    top = joined[np.argsort(-known.nodes["degree"][joined], kind="stable")[:count]]
    return np.union1d(top, known.starts) if len(known.starts) > 1 else np.sort(top)


def _most_listed(known: KnownGraph) -> Iterator[Sequence[int]]:
    heap: list[tuple[int, int]] = []
    read = 0
    while True:
        arcs = known.arcs[read : known.arc_count]
        read = known.arc_count
        targets = arcs["target"][known.nodes["joined"][arcs["source"]] != 0]
        for pair in zip((-known.nodes["listed"][targets]).tolist(), targets.tolist(), strict=True):
            heapq.heappush(heap, pair)
        while heap and known.nodes["asked"][heap[0][1]]:
            heapq.heappop(heap)
        if not heap:
            return
        yield (heap[0][1],)
