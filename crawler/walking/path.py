"""A trail that is kept in memory, and may jump between walkers and places."""

from typing import Any

import numpy as np

from crawler.walking.arrays import Array, grown
from crawler.walking.bits import flush, put, take, width
from crawler.walking.chunks import CHUNK_STEPS, Chunk, Steps
from crawler.walking.known import KnownGraph, arrival
from oracles.compiled import bounds_checked, compiled, inlined

CODEC = "path-1"


class Path:
    """A trail of arcs. A kernel writes `entry(...)` values into `entries`, and its caller then
    raises `steps`."""

    def __init__(self, known: KnownGraph) -> None:
        self.entries = np.zeros(4096, np.int64)
        self.steps = 0
        self._known = known

    def reserve(self, more: int) -> None:
        """Make room for `more` further steps."""
        self.entries = grown(self.entries, self.steps + more)

    def extend(self, steps: Steps) -> None:
        """Add steps that were read from a log."""
        self.reserve(len(steps.arcs))
        entries = steps.arcs | steps.refused.astype(np.int64) << 32 | steps.streams << 33
        self.entries[self.steps : self.steps + len(entries)] = entries
        self.steps += len(entries)

    @property
    def arcs(self) -> Array:
        """The arc drawn at each step."""
        return self.entries[: self.steps].astype(np.int32)

    def chunk(self, number: int) -> Chunk:
        entries = self.entries[number * CHUNK_STEPS : min((number + 1) * CHUNK_STEPS, self.steps)]
        words = np.empty(4 * len(entries) + 1, np.uint32)
        length = _pack(self._known.nodes, self._known.arcs, entries, words)
        return Chunk.of(CODEC, len(entries), length, words)


@inlined
def entry(arc: Any, stream: Any, refused: Any) -> Any:
    """One step: `stream` drew `arc`, whose target is known, and moved unless refused."""
    return np.int64(arc) | np.int64(refused) << 32 | np.int64(stream) << 33


def unpack(known: KnownGraph, chunk: Chunk) -> Steps:
    return Steps(*_unpack(known.nodes, known.arcs, chunk.words(), chunk.steps))


@compiled
def _pack(nodes: Array, arcs: Array, entries: Array, words: Array) -> int:
    length = held = np.uint64(0)
    node = walker = -1
    for packed in entries:
        arc, refused, stream = packed & 0xFFFFFFFF, packed >> 32 & 1, packed >> 33
        jumped = arcs[arc].source != node or stream != walker
        length, held = put(words, length, held, jumped | refused << 1, 2)
        if jumped:
            node, walker = arcs[arc].source, stream
            length, held = put(words, length, held, node, 32)
            length, held = put(words, length, held, walker, 32)
        length, held = put(words, length, held, arc - nodes[node].first, width(nodes[node].degree))
        if not refused:
            node = arrival(arcs, arc)
    flush(words, length, held)
    return int(length)


@bounds_checked
def _unpack(nodes: Array, arcs: Array, words: Array, steps: int) -> tuple[Array, Array, Array]:
    drawn = np.empty(steps, np.int64)
    streams = np.empty(steps, np.int64)
    refused = np.empty(steps, np.bool_)
    at = node = walker = 0
    for step in range(steps):
        flags, at = take(words, at, 2)
        if flags & 1:
            node, at = take(words, at, 32)
            walker, at = take(words, at, 32)
        position, at = take(words, at, width(nodes[node].degree))
        drawn[step], streams[step], refused[step] = nodes[node].first + position, walker, flags & 2
        if not refused[step]:
            node = arrival(arcs, drawn[step])
    return drawn, streams, refused
