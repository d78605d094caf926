"""The queries in flight: granted, and their answers used, in an order that ignores timing."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from crawler.fetching.fetcher import Fetcher
from crawler.fetching.listing import Listing
from crawler.fetching.sender import Sender
from crawler.walking.known import KnownGraph

_GRACE = 10.0


class Window:
    """Unless `concurrent`, a granted query is sent only when its turn comes."""

    def __init__(
        self, known: KnownGraph, fetcher: Fetcher, size: int, budget: float, concurrent: bool
    ) -> None:
        self._known, self._fetcher, self._size = known, fetcher, size
        self._price = len(fetcher.directions)
        self._left = budget // self._price if budget < float("inf") else budget
        self._concurrent = concurrent
        self._pending: dict[int, asyncio.Task[Listing] | None] = {}

    def grant(self, wanted: Sequence[int]) -> bool:
        """Ask for as many of `wanted` as there is room and budget for. False if none is pending."""
        pending = self._pending
        for node in wanted:
            if node not in pending:
                if len(pending) == self._size or not self._left:
                    break
                self._left -= 1
                task = None
                if self._concurrent:
                    query = (len(self._known.answered) + len(pending)) * self._price
                    task = asyncio.create_task(
                        self._fetcher.fetch(query, self._known.names.ids[node])
                    )
                pending[node] = task
        return bool(pending)

    async def deliver(self) -> Listing:
        """Add the answer that was asked for earliest to the known graph."""
        known = self._known
        node, task = next(iter(self._pending.items()))
        if task is None:
            query = len(known.answered) * self._price
            listing = await self._fetcher.fetch(query, known.names.ids[node])
        else:
            listing = task.result() if task.done() else await asyncio.shield(task)
        del self._pending[node]
        listing.enter(known, node)
        return listing

    async def finish(self) -> None:
        """Fetch what was granted but is no longer needed, so that the cost never varies."""
        for place, (node, task) in enumerate(self._pending.items(), len(self._known.answered)):
            name = self._known.names.ids[node]
            await (asyncio.shield(task) if task else self._fetcher.fetch(place * self._price, name))
        self._pending.clear()

    async def close(self, sender: Sender) -> None:
        """Send nothing more, but give the requests already sent a while to come back."""
        sender.closing = True
        tasks = [task for task in self._pending.values() if task]
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_GRACE):
                    while sender.pacer.in_flight:
                        await asyncio.sleep(0.01)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
