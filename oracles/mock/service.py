"""How the mock treats one request: note it, limit it, delay it, break it or answer it."""

import asyncio
import hashlib
import random
import sys
import time
from collections import Counter, deque
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import msgspec
from aiohttp import web

from oracles.errors import InputError
from oracles.http.rates import parse_rates
from oracles.mock.access import RateLimit, RateWindow, TokenIssuer
from oracles.mock.behaviour import FAULTS, MockOptions
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest
from oracles.mock.served import NotRecorded

STATS_PATH = "/_stats"
REQUESTS_PATH = "/_requests"

KEPT_REQUESTS = 10_000
"""Older requests are forgotten, so that a server that is left running does not grow."""

NOT_RECORDED = 424
"""Failed Dependency. No imitated service sends it, and clients neither retry it nor take it for a
missing node."""


@dataclass(slots=True)
class ReceivedRequest:
    """A request that the mock received. It holds no header and no credential."""

    method: str
    target: str
    """The path and query."""
    body: Any
    """The JSON or form data that came with it, or None."""
    at: float
    """When it arrived, in epoch seconds."""
    status: int | None = None
    """That of the reply, or None if none was sent."""
    fault: str | None = None


class FaultSchedule:
    """Which requests go wrong.

    A draw depends on the seed, the request and how often it was made, never on timing.
    """

    def __init__(self, options: MockOptions) -> None:
        self._options, self._outage = options, options.outage_requests
        self._asked: Counter[bytes] = Counter()
        self._script: deque[str | None] = deque()

    def script(self, kinds: tuple[str | None, ...]) -> None:
        if not set(kinds) <= {None, *FAULTS}:
            raise InputError(f"a fault is None or one of {', '.join(FAULTS)}")
        self._script.extend(kinds)

    def draw(self, number: int, target: str, content: bytes) -> str | None:
        options = self._options
        if self._script:
            return self._script.popleft()
        if number in self._outage:
            return "blank"
        if not options.faults:
            return None
        asked = hashlib.sha256(target.encode(errors="replace") + content).digest()
        self._asked[asked] += 1
        dice = random.Random(f"{options.seed} {self._asked[asked]} ".encode() + asked)
        return dice.choice(options.kinds) if dice.random() < options.faults else None


class Service:
    """The handler of every request to one mock API."""

    def __init__(self, dialect: Dialect, options: MockOptions) -> None:
        self.counts: Counter[str] = Counter(requests=0, throttled=0)
        self.received: deque[ReceivedRequest] = deque(maxlen=KEPT_REQUESTS)
        self.faults = FaultSchedule(options)
        self.tokens = TokenIssuer(options.token, options.token_lifetime)
        self.tokens.required |= dialect.needs_token
        self._dialect, self._options = dialect, options
        windows = [
            RateWindow(limit, seconds, later_pages_only)
            for rates, later_pages_only in ((options.rate, False), (options.later_page_rate, True))
            for limit, seconds in parse_rates(rates or "none")
        ]
        self._allowance = RateLimit(windows, dialect.windows_on_the_clock)

    async def handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        if incoming.raw_path in (STATS_PATH, REQUESTS_PATH):
            shown = self.counts if incoming.raw_path == STATS_PATH else [*self.received]
            return _response(_wrong_verb(incoming.method, ("GET",)) or MockReply(shown))
        content = await incoming.read() if incoming.can_read_body else b""
        path = incoming.raw_path.partition("?")[0]
        request = MockRequest(
            method=incoming.method,
            origin=f"http://{incoming.host}",
            raw_path=path,
            path=[unquote(segment) for segment in path.split("/")[1:]] or [""],
            query=incoming.query,
            headers=incoming.headers,
            content=content,
        )
        noted = self._note(request, incoming)
        reply = await self._treat(request, noted)
        if reply is None:
            if incoming.transport:
                incoming.transport.abort()
            return web.Response()
        noted.status = reply.status
        return _response(reply, cut=noted.fault == "cut" and reply.status == 200)

    def _note(self, request: MockRequest, incoming: web.BaseRequest) -> ReceivedRequest:
        self.counts["requests"] += 1
        target, body = incoming.raw_path, None
        if self._dialect.issues_tokens(request):
            target = request.raw_path
        else:
            body = request.body
            if isinstance(body, dict) and isinstance(body.get("query"), str):
                body["query"] = sys.intern(body["query"])  # a GraphQL query is long, and recurs
            if self._dialect.token_param in request.query:
                target = str(incoming.rel_url.update_query({self._dialect.token_param: "***"}))
        self.received.append(noted := ReceivedRequest(request.method, target, body, time.time()))
        return noted

    async def _treat(self, request: MockRequest, noted: ReceivedRequest) -> MockReply | None:
        """The reply, or None to drop the connection."""
        dialect, options, number = self._dialect, self._options, self.counts["requests"]
        allowed, window = True, None
        if not dialect.issues_tokens(request):
            allowed, window = self._allowance.admit(dialect.is_later_page(request))
        if allowed:
            content = request.content if noted.body else b""
            request.fault = noted.fault = self.faults.draw(number, noted.target, content)
        if request.fault or not allowed:
            self.counts[request.fault or "throttled"] += 1
        if options.latency:
            await asyncio.sleep(options.latency)

        if window and not allowed:
            reply = dialect.throttled(window.wait)
        elif request.fault in ("hang", "reset"):
            await asyncio.sleep(options.hang if request.fault == "hang" else 0)
            return None
        elif request.fault == "error":
            return MockReply(b"<h1>Error</h1>", (500, 502, 503, 504)[self.counts["error"] % 4])
        elif request.fault == "throttle":
            reply = dialect.overloaded()
        else:
            dialect.network.advance(number - 1)
            reply = self._answer(request)
        if window:
            reply = reply._replace(headers={**dialect.quota_headers(window), **reply.headers})
        return reply

    def _answer(self, request: MockRequest) -> MockReply:
        dialect = self._dialect
        renewal = dialect.issues_tokens(request)
        if refusal := _wrong_verb(request.method, ("POST",) if renewal else dialect.verbs(request)):
            return refusal
        try:
            if renewal:
                reply = dialect.issue_token(request, self.tokens)
                self.counts["tokens" if reply.status == 200 else "refused"] += 1
                return reply
            if problem := self.tokens.problem_with(dialect.token_of(request)):
                self.counts["expired" if problem == "expired" else "refused"] += 1
                return dialect.bad_token(problem)
            return dialect.answer(request)
        except NotRecorded as error:
            self.counts["not recorded"] += 1
            return MockReply({"error": "NotRecorded", "message": str(error)}, NOT_RECORDED)
        except (ValueError, OverflowError) as error:
            return dialect.bad_request(str(error))


def _wrong_verb(method: str, allowed: tuple[str, ...]) -> MockReply | None:
    if (method if method != "HEAD" else "GET") in allowed:
        return None
    body = {"error": "MethodNotAllowed", "message": f"Use {' or '.join(allowed)}"}
    return MockReply(body, 405, {"Allow": ", ".join(allowed)})


def _response(reply: MockReply, cut: bool = False) -> web.Response:
    html = isinstance(reply.body, bytes)
    body = reply.body if html else msgspec.json.encode(reply.body)
    return web.Response(
        body=body[: len(body) // 2] if cut else body,
        status=reply.status,
        headers=reply.headers,
        content_type="text/html" if html else "application/json",
    )
