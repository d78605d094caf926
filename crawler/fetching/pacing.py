"""When the next request may go: the source's rates, its stated quota, and any wait it asked for."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence

from asyncio_throttle import Throttler

from oracles.protocol import Quota

_SLACK = 1.02  # a server times a request by its arrival, which comes a varying while after sending
_TICK = 0.002


class Pacer:
    """`sent` holds the times of earlier processes' requests, which count until they age out."""

    def __init__(
        self,
        rates: Sequence[tuple[int, float]],
        sent: Sequence[float],
        held_until: float,
        on_wait: Callable[[float], None],
    ) -> None:
        self._rates = [(count, seconds * _SLACK + _TICK) for count, seconds in rates]
        self._throttles = [Throttler(count, seconds, _TICK) for count, seconds in self._rates]
        self._sent = sorted(sent)
        self._on_wait = on_wait
        self._queue = asyncio.Lock()  # the throttle alone is unfair, and every waiter would poll
        self._allowance: int | None = None
        self._renewal = 0.0
        self.held_until = held_until
        self.in_flight = 0

    async def admit(self) -> None:
        """Wait for a turn. The caller must then call `settle`."""
        if self._throttles or self._allowance is not None or self.held_until:
            async with self._queue:
                await self._wait_out_holds()
                for throttle, (count, seconds) in zip(self._throttles, self._rates, strict=True):
                    await self._pass(throttle, count, seconds)
                await self._wait_out_holds()
                if self._allowance is not None:
                    self._allowance -= 1
        self.in_flight += 1

    def settle(self, quota: Quota | None) -> float | None:
        """Note a request's end. Returns the time until which the quota is spent, if it is."""
        self.in_flight -= 1
        if quota is None:
            return None
        self._allowance = quota.remaining - self.in_flight
        self._renewal = time.time() + quota.seconds
        return self._renewal if self._allowance <= 0 else None

    def hold(self, seconds: float) -> float:
        """Send nothing for a while. Returns the time at which that ends."""
        self.held_until = max(self.held_until, time.time() + seconds)
        return self.held_until

    async def _wait_out_holds(self) -> None:
        while True:
            spent = self._allowance is not None and self._allowance <= 0
            wait = max(self.held_until, self._renewal if spent else 0) - time.time()
            if wait <= 0:
                self._allowance = None if spent else self._allowance
                return
            self._on_wait(wait)
            await asyncio.sleep(min(wait, 1))

    async def _pass(self, throttle: Throttler, count: int, seconds: float) -> None:
        while True:
            earlier = len(self._sent) - bisect_right(self._sent, time.time() - seconds)
            throttle.rate_limit = count - earlier
            try:
                async with asyncio.timeout(min(seconds / 100, 1) if earlier else None):
                    await throttle.acquire()
                return
            except TimeoutError:
                continue
