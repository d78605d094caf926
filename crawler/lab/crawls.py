"""The crawls of one cell, made one after another by the driver that makes real crawls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from crawler.driver.crawl import Crawl
from crawler.driver.launch import prepare
from crawler.driver.summary import sizes
from crawler.methods.base import Method
from crawler.result import Estimate
from crawler.settings import Settings
from crawler.walking.tours import Tours


class Outcome(NamedTuple):
    """What a study keeps of one crawl."""

    seed: int
    steps: int
    queries: int
    requests: int
    stop_reason: str
    estimates: dict[str, Sequence[float]]
    """Each quantity's value, low and high."""


class Crawls:
    """Each outcome is what `estimate` gives with the same settings and seed.

    On a small graph the poster's walks read every list early, and then fetching those lists again
    is most of a run's time. So the lists of such a run are kept for the next. Its result stands
    only if its own steps would have asked for them all; otherwise it is crawled afresh.
    """

    def __init__(self, oracle: Any, settings: Settings, quantities: Sequence[str]) -> None:
        self._oracle, self._settings, self._quantities = oracle, settings, quantities
        others = settings.budget, settings.max_requests, settings.epsilon, settings.supernode
        self._shares = bool(settings.start and settings.walkers == 1 and not any(others))
        self._whole: tuple[Method, Outcome] | None = None

    async def outcome(self, seed: int) -> Outcome:
        settings = replace(self._settings, seed=seed)
        return (self._whole and self._walk_again(*self._whole, settings)) or await self._crawl(
            settings
        )

    async def _crawl(self, settings: Settings) -> Outcome:
        seed, self._whole = settings.seed or 0, None
        crawl = Crawl(prepare(self._oracle, settings, (), False, None))
        result = await crawl.run()
        cost, method, kept = result.cost, crawl.method, self._kept(result.estimates)
        outcome = Outcome(seed, cost.steps, cost.queries, cost.requests, result.stop_reason, kept)
        if self._shares and method and method.literal and method.known.exhausted:
            self._whole = method, outcome
        return outcome

    def _walk_again(self, earlier: Method, outcome: Outcome, settings: Settings) -> Outcome | None:
        if outcome.stop_reason != "steps":
            return None
        method = type(earlier)(earlier.known, settings, earlier.walk, False)
        for _ in method.run():
            pass
        tours = method.trails[-1]
        if not (isinstance(tours, Tours) and tours.drew_every_node()):
            return None
        return outcome._replace(seed=method.seed, estimates=self._kept(sizes(method)))

    def _kept(self, estimates: Mapping[str, Estimate]) -> dict[str, Sequence[float]]:
        return {
            name: [float(found.value), float(found.low), float(found.high)]
            for name in self._quantities
            if (found := estimates.get(name))
        }
