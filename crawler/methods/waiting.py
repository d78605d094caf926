"""Where a user's walk, which runs as tasks of the event loop, meets the driver."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from crawler.walking.asks import Ask

_QUIET_TURNS = 4
"""The turns of the event loop that a result takes to pass up through `gather` or a task group."""


class WaitingAsks:
    """The asks that a walk's tasks wait for, in the order in which they were made.

    None stands for a pause, which needs no answer.
    """

    def __init__(self, is_open: Callable[[Ask], Any]) -> None:
        self.write: Callable[[], None] = lambda: None
        """Brings the trace up to date."""
        self._is_open = is_open
        self._asks: deque[tuple[Ask | None, asyncio.Future[None] | None]] = deque()
        self._added = asyncio.Event()
        self._latest: asyncio.Task[Any] | None = None

    async def add(self, asks: Sequence[Ask | None]) -> None:
        """Wait until these are answered."""
        answered = asyncio.get_running_loop().create_future()
        self._asks += [*((ask, None) for ask in asks[:-1]), (asks[-1], answered)]
        self._latest = asyncio.current_task()
        self._added.set()
        await answered

    def first(self, count: int) -> list[Ask]:
        if self._asks and self._asks[0][0] is None:
            return []
        return [ask for ask, _ in islice(self._asks, count) if ask is not None]

    def release(self) -> bool:
        """Wake the tasks whose asks are answered, in order. Returns whether the walk can go on."""
        woken = False
        while self._asks and ((ask := self._asks[0][0]) is None or not self._is_open(ask)):
            answered = self._asks.popleft()[1]
            if answered and not answered.done():
                answered.set_result(None)
                woken = True
        return woken or not self._asks

    async def until_blocked(self, walk: asyncio.Task[None]) -> None:
        """Let the walk run until it ends, or all its tasks wait for answers."""
        quiet, self._latest = 0, None
        while not walk.done() and self._latest is not walk:
            self._added.clear()
            if quiet < _QUIET_TURNS:
                await asyncio.sleep(0)
            elif self._asks:
                return
            else:  # it waits for something of its own
                walk.add_done_callback(lambda _: self._added.set())
                await self._added.wait()
            quiet = 0 if self._added.is_set() else quiet + 1
