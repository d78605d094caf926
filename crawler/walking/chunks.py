"""Steps in the packed form that the log keeps. docs/log.md gives the two layouts."""

import zlib
from typing import NamedTuple, Protocol

import numpy as np

from crawler.walking.arrays import Array

CHUNK_STEPS = 1 << 18


class Chunk(NamedTuple):
    """Up to `CHUNK_STEPS` steps, in the first `bits` bits of `data`."""

    codec: str
    steps: int
    bits: int
    data: bytes
    checksum: int

    @classmethod
    def of(cls, codec: str, steps: int, bits: int, words: Array) -> "Chunk":
        data = words.view(np.uint8)[: (bits + 7) // 8].tobytes()
        return cls(codec, steps, bits, data, zlib.crc32(data, steps))

    @property
    def intact(self) -> bool:
        return self.checksum == zlib.crc32(self.data, self.steps)

    def words(self) -> Array:
        return np.frombuffer(self.data + bytes(8 + -len(self.data) % 4), np.uint32)

    def continues(self, other: "Chunk") -> bool:
        """Whether this chunk begins with all the steps of `other`."""
        if self.codec != other.codec or self.steps < other.steps or self.bits < other.bits:
            return False
        whole, rest = divmod(other.bits, 8)
        tail = bytes([self.data[whole] & ((1 << rest) - 1)]) if rest else b""
        return self.data[:whole] + tail == other.data


class Trail(Protocol):
    """The steps of one stage of a walk."""

    @property
    def steps(self) -> int: ...

    def chunk(self, number: int) -> Chunk:
        """Chunk `number`, as far as it goes. A full one is asked for at the walk's next yield."""


class Steps(NamedTuple):
    """A chunk unpacked: for each step, the arc drawn, by whom, and whether the move was refused."""

    arcs: Array
    streams: Array
    refused: Array
