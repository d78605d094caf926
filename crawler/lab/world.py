"""A known graph hidden behind an oracle, and the crawls that a study makes of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crawler.blocking import run_blocking
from crawler.formatting import printable
from crawler.lab.crawls import Outcome, crawl_once
from oracles.graph import Graph
from oracles.memory import MemoryOracle
from oracles.paged import Offer, PagedMemoryOracle
from oracles.protocol import Direction, NodeId


@dataclass(frozen=True)
class Cell:
    """One point of a study's grid. Its fields are keyword arguments of `estimate`."""

    method: str
    start: tuple[NodeId, ...] = ()
    """Empty for a start drawn anew in each run."""
    supernode: int | None = None
    supernode_strategy: str | None = None
    budget: int | None = None
    steps: int | None = None
    max_requests: int | None = None
    epsilon: float | str | None = None

    @property
    def series(self) -> "Cell":
        """The cell without its limits: what one line of a plot has in common."""
        return Cell(self.method, self.start, self.supernode, self.supernode_strategy)

    @property
    def label(self) -> str:
        parts = [self.method]
        if self.start:
            parts.append("from " + "+".join(map(str, self.start)))
        if self.supernode:
            parts.append(f"(SuperNode of {self.supernode}, {self.supernode_strategy})")
        return printable(" ".join(parts))

    @property
    def limits(self) -> str:
        units = {"budget": "queries", "steps": "steps", "max_requests": "requests"}
        parts = [f"{n:,} {unit}" for name, unit in units.items() if (n := getattr(self, name))]
        return ", ".join(parts + [f"±{self.epsilon}"] * (self.epsilon is not None))


@dataclass(frozen=True, eq=False)
class World:
    """All that the runs of a study share. It is sent to each worker once."""

    graph: Graph
    private: tuple[NodeId, ...]
    out_only: bool
    page_size: int | None
    seed: int
    quantities: tuple[str, ...]
    settings: dict[str, Any]
    """Further keyword arguments of `estimate`."""

    @cached_property
    def oracle(self) -> MemoryOracle:
        directions: list[Direction] | None = ["out"] if self.out_only else None
        if self.page_size:
            offer = Offer(page_size=self.page_size, order="id")
            return PagedMemoryOracle(self.graph, offer, private=self.private, directions=directions)
        return MemoryOracle(self.graph, private=self.private, directions=directions)

    @cached_property
    def identity(self) -> str:
        """Equal for two worlds only if their runs give the same outcomes."""
        shown = self.oracle.traits.name.rpartition("#")[2], self.out_only, self.page_size
        return repr((shown, self.seed, self.quantities, sorted(self.settings.items())))

    def run_seed(self, run: int) -> int:
        """The same in every cell, so that methods are compared from the same starts."""
        return int.from_bytes(hashlib.sha256(f"{self.seed} {run}".encode()).digest()[:6])

    def crawl(self, cell: Cell, runs: Sequence[int]) -> list[Outcome]:
        """The given runs of one cell. An outcome does not depend on the others in its batch."""
        return run_blocking(self._crawl(cell, runs))

    async def _crawl(self, cell: Cell, runs: Sequence[int]) -> list[Outcome]:
        given = {name: value for name, value in vars(cell).items() if value}
        settings = given | self.settings
        return [
            await crawl_once(self.oracle, self.run_seed(run), self.quantities, settings)
            for run in runs
        ]
