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
        self._heard = False

    async def send(self, query: int | None, ask: Callable[..., Awaitable[Any]], *what: Any) -> Any:
        """The reply to `ask(*what)`, or None if the node is unavailable."""
        tries, began = 0, 0.0
        while True:
            if self._paced and self.requests < self._most:
                await self.pacer.admit()
            else:
                self.pacer.in_flight += 1
            if self.closing or self.requests >= self._most:
                self.pacer.settle(None)
                raise Halted("max_requests")
            self.requests += 1
            sent_at = time.time()
            try:
                reply = await ask(*what)
            except NodeUnavailable:
                reply = None
            except BaseException as error:
                tries, began = tries + 1, began or sent_at
                await self._fail(query, sent_at, error, tries, began)
                continue
            self._heard = True
            held = self.pacer.settle(getattr(reply, "quota", None))
            if self._ledger:
                outcome = "unavailable" if reply is None else "answered"
                self._ledger.request(
                    Request(query, sent_at, time.time() - sent_at, outcome, None, held)
                )
            return reply

    async def _fail(
        self, query: int | None, sent_at: float, error: BaseException, tries: int, began: float
    ) -> None:
        """Log a failure, then wait for the next try, or raise if there is to be none."""
        self.pacer.settle(None)
        now = time.time()
        # only our own errors are known to hold no secret
        cause = str(error) if isinstance(error, WalkcensusError) else type(error).__name__
        pause = min(_FIRST_PAUSE * 2 ** min(tries - 1, 20), _LONGEST_PAUSE) * random.uniform(
            0.5, 1.5
        )
        asked = error.wait if isinstance(error, Throttled | RequestFailed) else None
        held = None if asked is None else self.pacer.hold(asked)
        if isinstance(error, Throttled):
            outcome, self._heard = "throttled", True
            held = held if asked else self.pacer.hold(pause)
            hopeless = tries > _THROTTLES_TO_BEAR and now - began >= self._patience
        elif isinstance(error, RequestFailed | TimeoutError | ConnectionError):
            outcome = "failed"
            silent = not self._heard and tries >= _TRIES_AT_FIRST_CONTACT
            hopeless = silent or now - began >= self._patience
        else:
            outcome, hopeless = "refused" if isinstance(error, Exception) else "abandoned", True
        if self._ledger:
            self._ledger.request(Request(query, sent_at, now - sent_at, outcome, cause, held))
        if outcome in ("refused", "abandoned"):
            raise error
        if hopeless:
            raise OracleError(
                f"gave up after {tries} tries in {now - began:.0f} s: {cause}"
            ) from error
        if self._ledger:
            await self._ledger.secured()
        if outcome == "failed":
            await asyncio.sleep(pause)
