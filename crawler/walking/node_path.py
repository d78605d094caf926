"""A trail whose steps are pairs of nodes, for a walk that need not move along whole lists."""

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.bits import flush, put, take
from crawler.walking.chunks import CHUNK_STEPS, Chunk
from crawler.walking.trace import GrowingTable
from oracles.compiled import bounds_checked, compiled

CODEC = "nodes-1"
STEP = np.dtype([(name, np.int32) for name in ("walker", "source", "target")])


class NodePath(GrowingTable):
    """A trail that is a table of `STEP`. A step whose target is its source is a stay."""

    def __init__(self) -> None:
        super().__init__(np.zeros(0, STEP))

    @property
    def steps(self) -> int:
        return self.count

    def chunk(self, number: int) -> Chunk:
        steps = self.filled[number * CHUNK_STEPS : (number + 1) * CHUNK_STEPS]
        words = np.empty(4 * len(steps) + 1, np.uint32)
        return Chunk.of(CODEC, len(steps), _pack(steps, words), words)


def unpack(chunk: Chunk) -> Array:
    steps = np.empty(chunk.steps, STEP)
    _unpack(chunk.words(), steps)
    return steps


@compiled
def _pack(steps: Array, words: Array) -> int:
    length = held = np.uint64(0)
    node = walker = -1
    for step in steps:
        jumped = step.source != node or step.walker != walker
        length, held = put(words, length, held, jumped, 1)
        if jumped:
            length, held = put(words, length, held, step.source, 32)
            length, held = put(words, length, held, step.walker, 32)
        length, held = put(words, length, held, step.target, 32)
        node, walker = step.target, step.walker
    flush(words, length, held)
    return int(length)


@bounds_checked
def _unpack(words: Array, steps: Array) -> None:
    at = node = walker = 0
    for step in steps:
        jumped, at = take(words, at, 1)
        if jumped:
            node, at = take(words, at, 32)
            walker, at = take(words, at, 32)
        step.walker, step.source = walker, node
        node, at = take(words, at, 32)
        step.target = node
