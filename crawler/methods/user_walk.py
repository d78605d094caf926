"""A user's async function as a walk."""

import asyncio
from contextlib import suppress

from crawler.estimators.catalogue import USER_WALK
from crawler.methods.base import Turns, Walk
from crawler.methods.waiting import WaitingAsks
from crawler.methods.walker import WalkEnded, Walker
from crawler.walking.asks import unanswered

_IDLE_PAUSES = 5_000
"""A walk that reads known lists ten million times, and neither steps nor asks, is ended."""


class UserWalk(Walk):
    """The walk that `settings.function` makes. It runs as a task, so it may start others."""

    name = USER_WALK
    step_cap = 10**7
    whole_starts = False

    def run(self) -> Turns:
        waiting = WaitingAsks(lambda ask: unanswered(self.known, ask, self.traits.directions))
        task = asyncio.create_task(self._call(Walker(self, waiting)))
        idle, reached = 0, (0, 0)
        try:
            while idle < _IDLE_PAUSES:
                if waiting.release():
                    yield waiting.until_blocked(task)
                    waiting.write()
                if task.done():
                    task.result()
                    yield ()
                    return
                yield waiting.first(self.settings.walkers)
                before, reached = reached, (self.trace.steps, self.known.replies)
                idle = idle + 1 if reached == before else 0
        finally:
            task.cancel()

    async def _call(self, walker: Walker) -> None:
        assert self.settings.function is not None
        with suppress(WalkEnded):
            try:
                await self.settings.function(walker, **self.settings.params)
            except BaseExceptionGroup as group:
                if rest := group.split(WalkEnded)[1]:
                    raise rest from None
