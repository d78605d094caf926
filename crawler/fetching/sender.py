"""One request at a time: paced, counted, logged, and retried until it is answered."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any

from crawler.fetching.ledger import Ledger, Past, Request
from crawler.fetching.pacing import Pacer
from crawler.settings import Limits
from oracles.errors import NodeUnavailable, OracleError, RequestFailed, Throttled, WalkcensusError
from oracles.protocol import Traits

PATIENCE = 300.0
_TRIES_AT_FIRST_CONTACT = 6
_THROTTLES_TO_BEAR = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0


class Halted(Exception):
    """No more requests may be sent. The argument is the run's stop reason."""


class _Trouble:
    """One request's failures, or else its throttles, and the time that they have taken.

    Waits for a quota are no part of it, so an hour's throttling does not pass for an outage.
    """

    tries = 0
    seconds = _pause = 0.0

    def add(self, seconds: float, asked: float | None) -> float:
        """Count a try that took `seconds`. Returns the pause that was asked for, or a back-off."""
        self.seconds += self._pause + seconds
        backoff = min(_FIRST_PAUSE * 2 ** min(self.tries, 20), _LONGEST_PAUSE)
        self._pause = asked or backoff * random.uniform(0.5, 1.5)
        self.tries += 1
        return self._pause


class Sender:
    def __init__(
        self,
        traits: Traits,
        limits: Limits,
        ledger: Ledger | None,
        past: Past,
        on_wait: Callable[[float], None],
    ) -> None:
        self.requests = past.requests
        self.closing = False
        self.pacer = Pacer(traits.rates, past.sent, past.held_until, on_wait)
        self._ledger = ledger
        self._most = (limits.max_requests or float("inf")) - past.unconfirmed
        self._patience = PATIENCE if limits.patience is None else limits.patience
        self._paced = not traits.local or bool(traits.rates)
        self._heard = limits.patience is not None  # else a dead source is given up on quickly

    async def send(self, query: int | None, ask: Callable[..., Awaitable[Any]], *what: Any) -> Any:
        """The reply to `ask(*what)`, or None if the node is unavailable."""
        troubles: dict[str, _Trouble] = {}
        while True:
            if self._paced and self.requests < self._most:
                await self.pacer.admit()
            else:
                self.pacer.in_flight += 1
            sent_at = time.time()
            if self.closing or self.requests >= self._most:
                self.pacer.release()
                raise Halted("max_requests")
            self.requests += 1
            try:
                reply = await ask(*what)
            except NodeUnavailable:
                reply = None
            except BaseException as error:
                await self._fail(query, sent_at, error, troubles)
                continue
            self._heard = True
            now = time.time()
            held = self.pacer.settle(reply, sent_at, now)
            if self._ledger:
                outcome = "unavailable" if reply is None else "answered"
                self._ledger.request(Request(query, sent_at, now - sent_at, outcome, None, held))
            return reply

    async def _fail(
        self, query: int | None, sent_at: float, error: BaseException, troubles: dict[str, _Trouble]
    ) -> None:
        """Log a failure, then wait for the next try, or raise if there is to be none."""
        now = time.time()
        held = self.pacer.settle(None, sent_at, now)
        outcome = _outcome(error)
        # only our own errors are known to hold no secret
        cause = str(error) if isinstance(error, WalkcensusError) else type(error).__name__
        asked = error.wait if isinstance(error, Throttled | RequestFailed) else None
        trouble = troubles.setdefault(outcome, _Trouble())
        pause = trouble.add(now - sent_at, asked)
        if asked or outcome == "throttled":
            held = self.pacer.hold(pause)
        if self._ledger:
            self._ledger.request(Request(query, sent_at, now - sent_at, outcome, cause, held))
        if outcome in ("refused", "abandoned"):
            raise error
        self._heard |= outcome == "throttled"
        least = _THROTTLES_TO_BEAR if outcome == "throttled" else min(2, self._patience)
        silent = not self._heard and trouble.tries >= _TRIES_AT_FIRST_CONTACT
        if silent or (trouble.tries >= least and trouble.seconds >= self._patience):
            raise OracleError(
                f"gave up after {trouble.tries} tries in {trouble.seconds:.0f} s: {cause}"
            ) from error
        if self._ledger:
            await self._ledger.secured()
        if outcome == "failed" and not asked:
            await asyncio.sleep(min(pause, max(self._patience - trouble.seconds, _FIRST_PAUSE)))


def _outcome(error: BaseException) -> str:
    if isinstance(error, Throttled):
        return "throttled"
    if isinstance(error, RequestFailed | TimeoutError | ConnectionError):
        return "failed"
    return "refused" if isinstance(error, Exception) else "abandoned"
