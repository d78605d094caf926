"""What the measures need of a run in progress: lookups, and an early stop if they cannot be had."""

from collections.abc import Collection
from contextlib import suppress
from itertools import islice

import numpy as np

from crawler.driver.job import Job
from crawler.fetching.entering import NotFetched, enter_looked_up
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.sender import Halted
from crawler.measures import BUILT_IN
from crawler.walking.known import KnownGraph
from oracles.errors import InputError

_EVERY = 10
"""How many replies lie between two looks at what is needed. The first look checks attributes."""
_FRUITLESS_LOOKUPS = 2
"""After so many lookups that bring no attribute that was lacking, no more are made for that."""
_TOP_CANDIDATES, _TOP_SPACING = 3, 1.6
"""For each top node wanted, so many of the most listed are looked up, whenever the run has grown
by this factor."""


class MeasureNeeds:
    """The lookups that a run makes for its measures. They never change where it walks.

    `accepted` are attributes that an earlier leg of the run asked for, and so may well be rare.
    """

    def __init__(
        self, job: Job, known: KnownGraph, fetcher: Fetcher, accepted: Collection[str]
    ) -> None:
        self._known, self._fetcher, traits = known, fetcher, job.traits
        built_in = {*BUILT_IN, *["kind"] * bool(traits.kinds)}
        self._wanted = [name for name in job.settings.attributes() if name not in built_in]
        self._unchecked = [name for name in self._wanted if not (traits.local or name in accepted)]
        self._batch, self._top = traits.counts_batch or 0, job.settings.top or 0
        self._lacking: dict[int, None] = {}
        self._answered = self._begun = 0
        self._tries = _FRUITLESS_LOOKUPS if self._batch and self._wanted else 0
        self._fruitful = False
        self._next_top = float(self._top)
        needy = self._unchecked or self._tries or (self._batch and self._top)
        self.next_look = _EVERY if needy else float("inf")
        """The count of replies at which `attend` is next to be called."""

    async def attend(self, last: bool = False) -> None:
        """Look up nodes that lack an attribute, in full batches unless this is the `last` call."""
        known = self._known
        self.next_look = max(self.next_look, known.replies + _EVERY)
        with suppress(NotFetched, *[Halted] * last):  # offline, catching up, or out of requests
            if self._tries or self._fruitful:
                await self._buy_attributes(last or bool(self._unchecked))
            if self._batch and self._top and (last or known.replies >= self._next_top):
                self._next_top = known.replies * _TOP_SPACING
                await self._buy_degrees()
            if self._unchecked and not last:
                self._check()

    async def _buy_attributes(self, everything: bool) -> None:
        known = self._known
        begun = list(islice(reversed(known.partial), len(known.partial) - self._begun))
        read = [node for node in known.answered[self._answered :] if known.nodes["degree"][node]]
        self._answered, self._begun = len(known.answered), len(known.partial)
        met = (*read, *(node for node, _ in begun))
        self._lacking |= dict.fromkeys(
            n for n in met if self._absent(n) and n not in known.looked_up
        )
        while len(self._lacking) >= (1 if everything else self._batch):
            nodes = list(islice(self._lacking, self._batch))
            before = sum(map(self._absent, nodes))
            await self._look_up(nodes)
            self._fruitful |= sum(map(self._absent, nodes)) < before
            self._tries = max(self._tries - 1, 0)
            for node in nodes:
                del self._lacking[node]
            if not (self._tries or self._fruitful):
                return

    def _absent(self, node: int) -> int:
        record = self._known.attributes.get(node, {})
        return sum(record.get(name) is None for name in self._wanted)

    async def _buy_degrees(self) -> None:
        """Those of the most listed nodes, and of a batch of read ones, by which to test them."""
        known = self._known
        listings = known.nodes["listed"][: known.node_count]
        likely = np.argsort(-listings, kind="stable")[: _TOP_CANDIDATES * self._top]
        nodes = [*known.answered[: 2 * self._batch], *likely[known.degrees(likely) < 0].tolist()]
        await self._look_up([node for node in nodes if known.counts[node].max() < 0])

    async def _look_up(self, nodes: list[int]) -> None:
        await self._fetcher.counts([self._known.names.ids[node] for node in nodes])
        enter_looked_up(self._known, self._fetcher.answers, nodes)

    def _check(self) -> None:
        records = self._known.attributes.values()
        seen = {name for record in records for name, value in record.items() if value is not None}
        absent, self._unchecked = [name for name in self._unchecked if name not in seen], []
        if absent:
            raise InputError(
                f"none of the first {self._known.replies} replies has the attribute {absent[0]!r}"
                f" (attributes seen: {', '.join(sorted(seen)) or 'none'}); if it is only rare,"
                " resume the run to go on"
            )
