"""One request at a time: paced, counted, logged, and retried until it is answered."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from crawler.fetching.pacing import Pacer
from crawler.log.spent import Spent
from crawler.log.writer import RunLog
from crawler.settings import Settings
from oracles.errors import (
    BatchTooLarge,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    WalkcensusError,
)
from oracles.protocol import RequestKind, Traits

PATIENCE = 300.0
_TRIES_AT_FIRST_CONTACT = 6
_THROTTLES_TO_BEAR = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0
_GRACE = 10.0
_SHORT_PAUSE = 5.0
"""A throttle that asks for no longer is obeyed whatever the patience."""
_LONGEST_INHERITED_PAUSE = 60.0
"""If an earlier process was told to wait for longer, one request finds out whether that stands."""


class Halted(Exception):
    """The signal that no more requests may be sent. The argument is the run's stop reason."""


class _Retries:
    """One request's failures, or else its throttles, and the time that they have taken.

    Waits for a quota are no part of it, so an hour's throttling does not pass for an outage.
    """

    tries = 0
    seconds = _pause = 0.0

    def add(self, seconds: float, asked: float | None) -> float:
        """Count a try that took `seconds`. Returns the pause that was asked for, or a back-off."""
        self.seconds += self._pause + seconds
        backoff = min(_FIRST_PAUSE * 2 ** min(self.tries, 20), _LONGEST_PAUSE)
        # A source that keeps asking for the briefest of waits is not to be hammered.
        self._pause = max(asked, backoff / 50) if asked else backoff * random.uniform(0.5, 1.5)
        self.tries += 1
        return self._pause


def in_flight_bound(traits: Traits, settings: Settings) -> int:
    """The most requests that can be sent and not yet committed, to a source that is not local."""
    return min(settings.walkers, traits.concurrency or settings.walkers)


class Sender:
    """The one way by which requests reach the oracle."""

    def __init__(
        self,
        oracle: Any,
        traits: Traits,
        settings: Settings,
        log: RunLog | None,
        spent: Spent,
    ) -> None:
        self.requests, self.credits = spent.requests, spent.credits
        self.most_requests = settings.max_requests or math.inf
        self.closing = False
        self.on_wait: Callable[[float], None] | None = None
        """Told now and then how long a throttle still holds requests up."""
        self._log, self._traits, self._unconfirmed = log, traits, spent.unconfirmed
        self._price = oracle.price if traits.unit and oracle is not None else None
        lost_credits = spent.unconfirmed * spent.highest_price
        self._most_credits = (settings.max_credits or math.inf) - lost_credits
        self._impatient = settings.patience is not None
        self._patience = PATIENCE if settings.patience is None else settings.patience
        self._paced = not traits.local or bool(traits.rates)
        self._heard = self._impatient  # else a dead source is given up on quickly
        self._alone = in_flight_bound(traits, settings) == 1
        longest = min(_LONGEST_INHERITED_PAUSE, max(self._patience, _SHORT_PAUSE))
        pause_ends = spent.pause_ends if spent.pause_ends <= time.time() + longest else 0.0
        self.pacer = Pacer(traits.rates, spent.sent, pause_ends, self._waiting, spent.quota_renews)
        self._later_pages = None
        if traits.later_page_rates:
            self._later_pages = Pacer(
                traits.later_page_rates, spent.later_pages_sent, 0, self._waiting
            )

    @property
    def requests_left(self) -> float:
        return self.most_requests - self._unconfirmed - self.requests

    def _waiting(self, seconds: float) -> None:
        if self.on_wait:
            self.on_wait(seconds)

    async def drain(self) -> None:
        """Send nothing more, and wait a while for the requests in flight."""
        self.closing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE):
                while self.pacer.in_flight:
                    await asyncio.sleep(0.01)

    async def make_safe(self) -> None:
        """Commit what has come, before anything more is sent. A local source's answers can wait."""
        if self._log and not self._traits.local:
            if self._alone:
                self._log.commit()
            else:
                await self._log.committed()

    async def send(
        self, kind: RequestKind, query: int | None, ask: Callable[..., Awaitable[Any]], *what: Any
    ) -> Any:
        """The reply to `ask(*what)`, or None if the node is unavailable.

        `what` is a node or a list of them, then any direction, then any place in the list.
        """
        retries: dict[str, _Retries] = {}
        price = None
        if self._price:
            nodes = len(what[0]) if kind in ("pages", "counts") else 1
            price = self._price(kind, what[1] if what[1:] else None, nodes)
        while True:
            if not self._paced:
                self.pacer.in_flight += 1
            elif not self._limit_reached(price):
                if self._later_pages and kind == "later page":
                    await self._later_pages.admit(free=True)
                    self._later_pages.release()
                await self.pacer.admit(free=price == 0)
            else:
                self.pacer.in_flight += 1
            sent_at = time.time()
            if reason := self._limit_reached(price):
                self.pacer.release()
                raise Halted(reason)
            self.requests += 1
            self.credits += price or 0
            try:
                reply = await ask(*what)
            except NodeUnavailable:
                reply = None
            except BaseException as error:
                await self._fail((kind, price, query), sent_at, error, retries)
                continue
            self._heard = True
            now = time.time()
            if self._paced:
                held = self.pacer.settle(reply, sent_at, now, price == 0)
            else:
                held, self.pacer.in_flight = None, self.pacer.in_flight - 1
            if self._log:
                outcome = "unavailable" if reply is None else "answered"
                self._log.request(query, sent_at, now, outcome, None, held, kind, price)
            return reply

    def _limit_reached(self, price: float | None) -> str | None:
        if self.closing or self.requests + self._unconfirmed >= self.most_requests:
            return "max_requests"
        return "max_credits" if price and self.credits + price > self._most_credits else None

    async def _fail(
        self,
        request: tuple[str, float | None, int | None],
        sent_at: float,
        error: BaseException,
        retries: dict[str, _Retries],
    ) -> None:
        """Log a failure, then wait for the next try, or raise if there is to be none."""
        kind, price, query = request
        now = time.time()
        held = self.pacer.settle(None, sent_at, now, price == 0)
        outcome = _outcome(error)
        # only our own errors are known to hold no secret
        cause = str(error) if isinstance(error, WalkcensusError) else type(error).__name__
        asked = error.wait if isinstance(error, Throttled | RequestFailed) else None
        past = retries.setdefault(outcome, _Retries())
        pause = past.add(now - sent_at, asked)
        if asked or outcome == "throttled":
            held = self.pacer.hold(pause)
        if self._log:
            self._log.request(query, sent_at, now, outcome, cause, held, kind, price)
        too_large = isinstance(error, BatchTooLarge) and kind in ("pages", "counts")
        if too_large or outcome in ("refused", "abandoned"):
            raise error
        self._heard |= outcome == "throttled"
        bounded = outcome == "failed" or self._impatient  # a quota may well take hours to renew
        if asked and bounded and asked > max(self._patience, _SHORT_PAUSE):
            raise OracleError(
                f"the source asks for a wait of {asked:,.0f} s, which is more than `patience`:"
                f" {cause}"
            ) from error
        least = _THROTTLES_TO_BEAR if outcome == "throttled" else min(2, self._patience)
        silent = not self._heard and past.tries >= _TRIES_AT_FIRST_CONTACT
        if silent or (past.tries >= least and past.seconds >= self._patience):
            raise OracleError(
                f"gave up after {past.tries} tries in {past.seconds:.0f} s: {cause}"
            ) from error
        await self.make_safe()
        if outcome == "failed" and not asked:
            await asyncio.sleep(min(pause, max(self._patience - past.seconds, _FIRST_PAUSE)))


def _outcome(error: BaseException) -> str:
    if isinstance(error, Throttled):
        return "throttled"
    if isinstance(error, RequestFailed | TimeoutError | ConnectionError):
        return "failed"
    return "refused" if isinstance(error, Exception) else "abandoned"
