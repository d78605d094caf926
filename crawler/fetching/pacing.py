"""When the next request may go: the source's rates, its stated quota, and any wait it asked for."""

import asyncio
import math
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress

from asyncio_throttle.throttler import Throttler

from oracles.protocol import Page

LONGEST_WAIT = 86_400.0
"""After a day the source is asked again, whatever it said."""

_SLACK = 1.02  # a server times a request by its arrival, which comes a varying while after sending
_TICK = 0.002


class Allowance:
    """The count of requests that the source's quota lets be in flight, from the replies so far.

    While nothing is known of the current window, that is one, whose reply will tell.
    """

    def __init__(self) -> None:
        self.remaining = 0.0
        self.renewal = 0.0
        self._learnt_at = 0.0

    def room(self, now: float) -> float:
        return self.remaining if now < self.renewal else max(self.remaining, 1)

    def note(self, reply: object, sent_at: float, now: float) -> None:
        quota = getattr(reply, "quota", None)
        if isinstance(reply, list):  # a batch has a page for each node
            quota = next(filter(None, (getattr(page, "quota", None) for page in reply)), None)
        if quota is None:
            unlimited = isinstance(reply, Page | list | dict) and now >= self.renewal
            self.remaining = math.inf if unlimited else self.remaining - 1
        # Of two requests that overlapped, the server met last the one that it left with less.
        elif quota.remaining <= self.remaining or sent_at >= self._learnt_at or now >= self.renewal:
            self.remaining, self._learnt_at = quota.remaining, now
            self.renewal = now + min(quota.seconds, LONGEST_WAIT)


class Pacer:
    """The gate that spaces requests out.

    `sent` holds the times of earlier processes' requests, which count until they age out.
    """

    def __init__(
        self,
        rates: Sequence[tuple[int, float]],
        sent: Sequence[float],
        held_until: float,
        on_wait: Callable[[float], None],
        quota_renews: float = 0.0,
    ) -> None:
        self._rates = [(count, seconds * _SLACK + _TICK) for count, seconds in rates]
        self._throttles = [
            Throttler(count, seconds, max(_TICK, seconds / 1000)) for count, seconds in self._rates
        ]
        self._sent = sorted(sent)
        self._on_wait = on_wait
        self._queue = asyncio.Lock()  # the throttle alone is unfair, and every waiter would poll
        self._settled = asyncio.Event()
        self._allowance = Allowance()
        self._allowance.renewal = quota_renews
        self.held_until = held_until
        self.in_flight = 0

    async def admit(self, free: bool = False) -> None:
        """Wait for a turn. The caller must then `settle` it, or `release` it unused.

        A `free` request keeps to the rates, but needs nothing of the quota.
        """
        if self._throttles or self._queue.locked() or not self._is_clear(time.time(), free):
            async with self._queue:
                await self._wait_until_clear(free)
                for throttle, (count, seconds) in zip(self._throttles, self._rates, strict=True):
                    await self._pass(throttle, count, seconds)
                await self._wait_until_clear(free)
        self.in_flight += 1

    def release(self) -> None:
        self.in_flight -= 1
        self._settled.set()

    def settle(self, reply: object, sent_at: float, now: float, free: bool = False) -> float | None:
        """Note a request's end. Returns the time until which the quota is spent, if it is."""
        self.release()
        if free:
            return None
        allowance = self._allowance
        allowance.note(reply, sent_at, now)
        spent = now < allowance.renewal and allowance.remaining <= self.in_flight
        return allowance.renewal if spent else None

    def hold(self, seconds: float) -> float:
        """Send nothing for a while, and then one request alone. Returns when the hold ends."""
        self.held_until = max(self.held_until, time.time() + min(seconds, LONGEST_WAIT))
        self._allowance = Allowance()
        return self.held_until

    def _is_clear(self, now: float, free: bool) -> bool:
        return now >= self.held_until and (free or self._allowance.room(now) > self.in_flight)

    async def _wait_until_clear(self, free: bool) -> None:
        while not self._is_clear(now := time.time(), free):
            allowance = self._allowance
            wait = (self.held_until if now < self.held_until else allowance.renewal) - now
            if wait > 0 and not self.in_flight:
                self._on_wait(wait)
            self._settled.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(wait, 1) if wait > 0 else None):
                    await self._settled.wait()

    async def _pass(self, throttle: Throttler, count: int, seconds: float) -> None:
        while earlier := len(self._sent) - bisect_right(self._sent, time.time() - seconds):
            throttle.rate_limit = count - earlier
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds / 100, 1)):
                    await throttle.acquire()
                return
        throttle.rate_limit = count
        await throttle.acquire()
