"""Known graphs hidden behind oracles, and the crawls that a study makes of them."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.api import estimate_async
from crawler.blocking import run_blocking
from crawler.lab.cells import CRAWL_FIELDS, Cell
from crawler.lab.user_code import UserCode
from crawler.methods import VERSION
from crawler.result import Result
from oracles.churn import Churn
from oracles.graph import Graph
from oracles.memory import MemoryOracle
from oracles.paged import PagedMemoryOracle
from oracles.protocol import Direction, NodeId


class Outcome(NamedTuple):
    """What a study keeps of one crawl."""

    seed: int
    steps: int
    queries: int
    requests: int
    stop_reason: str
    estimates: dict[str, Sequence[float]]
    """Each quantity's value, low and high."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that the runs of a study share. It is sent to each worker once."""

    graphs: Mapping[str, Graph]
    private: Mapping[str, tuple[NodeId, ...]]
    """The private nodes of each graph."""
    out_only: bool
    seed: int
    settings: dict[str, Any]
    """Further keyword arguments of `estimate`."""
    code: UserCode
    quantities: tuple[str, ...] = ()
    """The estimates to keep."""
    tops: Mapping[tuple[str, tuple[NodeId, ...]], frozenset[str]] = field(default_factory=dict)
    """The true top nodes for each graph and start, if the crawls are to list them."""
    _oracles: dict[Any, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_oracles": {}}

    def oracle(self, cell: Cell) -> MemoryOracle:
        """The source for one run of a cell."""
        key = cell.graph, cell.offer, cell.churn
        if key not in self._oracles:
            self._oracles[key] = self._open(cell)
        oracle, churn = self._oracles[key]
        return oracle.changing(churn, cell.max_requests or cell.budget) if churn else oracle  # type: ignore[no-any-return]

    def fingerprint(self, cell: Cell) -> str:
        """Equal for two cells, of any two studies, only if their runs give the same outcomes."""
        walk = self.code.digests.get(cell.method) or VERSION
        hidden = self.graphs[cell.graph].fingerprint, self.private[cell.graph], self.out_only
        scored = self.quantities, sorted(self.settings.items()), self.code.digests[None]
        return hashlib.sha256(repr((cell, walk, hidden, self.seed, scored)).encode()).hexdigest()

    def crawl(self, cell: Cell, runs: Sequence[int]) -> list[Outcome]:
        """The given runs of one cell. An outcome does not depend on the others in its batch."""

        async def each() -> list[Outcome]:
            return [self._outcome(cell, await self.result(cell, run)) for run in runs]

        return run_blocking(each())

    async def result(self, cell: Cell, run: int) -> Result:
        """A run has the same seed in every cell, so methods are compared from the same starts."""
        seed = int.from_bytes(hashlib.sha256(f"{self.seed} {run}".encode()).digest()[:6])
        given = {name: value for name in CRAWL_FIELDS if (value := getattr(cell, name))}
        given["method"] = self.code.walks.get(cell.method, cell.method)
        if params := json.loads(cell.params):
            given["params"] = params
        given |= self.settings | self.code.measures()
        return await estimate_async(self.oracle(cell), seed=seed, **given)

    def _outcome(self, cell: Cell, result: Result) -> Outcome:
        kept: dict[str, Sequence[float]] = {
            name: [float(found.value), float(found.low), float(found.high)]
            for name in self.quantities
            if (found := result.estimates.get(name))
        }
        if result.top:
            hits = sum(
                str(node) in self.tops[cell.graph, cell.start] for node, _ in result.top.nodes
            )
            kept[f"top({self.settings['top']})"] = [float(hits), -math.inf, math.inf]
        cost = result.cost
        return Outcome(
            result.seed, cost.steps, cost.queries, cost.requests, result.stop_reason, kept
        )

    def _open(self, cell: Cell) -> tuple[MemoryOracle, Churn | None]:
        graph = self.graphs[cell.graph]
        directions: list[Direction] | None = ["out"] if self.out_only else None
        options: dict[str, Any] = {"private": self.private[cell.graph], "directions": directions}
        if not cell.offer:
            return MemoryOracle(graph, **options), None
        oracle = PagedMemoryOracle(graph, cell.offer, seed=self.seed, **options)
        if not cell.churn:
            return oracle, None
        churn = Churn(graph, cell.churn, self.seed)
        return oracle.changing(churn, 1), churn  # the copies of this one share its sorted lists
