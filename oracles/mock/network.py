"""The graph behind the mock, as every dialect sees it: numbered nodes and lists cut into pages."""

import random
from typing import Any, NamedTuple

from oracles.memory import MemoryOracle
from oracles.mock.options import MockOptions
from oracles.protocol import Direction


class Position(NamedTuple):
    """A place in a list. `stalls` counts the empty pages sent there, so that cursors differ."""

    offset: int = 0
    stalls: int = 0

    def __str__(self) -> str:
        return f"{self.offset}-{self.stalls}" if self.stalls else str(self.offset)

    @classmethod
    def parse(cls, cursor: str | None) -> "Position":
        """Raises `ValueError` for a cursor that the mock did not make."""
        offset, _, stalls = (cursor or "0").partition("-")
        return cls(int(offset), int(stalls or 0))


class Network:
    """Nodes go by their index in `graph`. `oracle` answers as the mock does, without HTTP."""

    def __init__(self, source: Any, options: MockOptions, out_only: bool) -> None:
        given = source if isinstance(source, MemoryOracle) else MemoryOracle(source)
        self.graph = graph = given.graph
        named = [options.private] if isinstance(options.private, str) else options.private
        drawn = random.Random(options.seed).sample(
            range(graph.node_count), round(options.private_share * graph.node_count)
        )
        self.private = given.private | {*map(graph.index, named), *drawn}
        self.oracle = MemoryOracle(
            graph,
            private=map(graph.name, self.private),
            directions=("out",) if out_only else given.traits.directions,
        )
        self._in_lists = graph.reversed

    def numbered(self, text: str) -> int | None:
        """The node with this number. Services number from 1."""
        if text.isdecimal() and 1 <= int(text) <= self.graph.node_count:
            return int(text) - 1
        return None

    def label(self, node: int) -> str:
        return str(self.graph.name(node))

    def degree(self, node: int, direction: Direction) -> int:
        offsets = (self._in_lists if direction == "in" else self.graph).offsets
        return int(offsets[node + 1] - offsets[node])

    def page(
        self, node: int, direction: Direction, at: Position, size: int, stall: bool = False
    ) -> tuple[list[int], Position | None]:
        """Up to `size` listed nodes, or none if `stall`, and where the list goes on."""
        if stall:
            return [], Position(at.offset, at.stalls + 1)
        graph = self._in_lists if direction == "in" else self.graph
        whole = graph.targets[graph.offsets[node] : graph.offsets[node + 1]]
        end = at.offset + size
        return whole[at.offset : end].tolist(), Position(end) if end < len(whole) else None
