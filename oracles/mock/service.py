"""How the mock treats one request: count it, limit it, delay it, break it or answer it."""

import asyncio
import hmac
from collections import Counter
from urllib.parse import unquote

import msgspec
from aiohttp import web

from oracles.http.rates import parse_rates
from oracles.mock.allowance import Allowance
from oracles.mock.dialects.base import Answer, Dialect, Question
from oracles.mock.faults import Faults
from oracles.mock.options import MockOptions

STATS_PATH = "/_stats"


class Service:
    def __init__(self, dialect: Dialect, options: MockOptions) -> None:
        self.counts: Counter[str] = Counter(requests=0, throttled=0)
        self.faults = Faults(options)
        self._dialect = dialect
        self._options = options
        rates = parse_rates(options.rate or "none")
        self._allowance = Allowance(rates, dialect.windows_on_the_clock)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.raw_path == STATS_PATH:
            return _response(Answer(self.counts))
        self.counts["requests"] += 1
        allowed, window = self._allowance.admit()
        fault = self.faults.draw(request.raw_path) if allowed else None
        if fault or not allowed:
            self.counts[fault or "throttled"] += 1
        if self._options.latency:
            await asyncio.sleep(self._options.latency)

        if window and not allowed:
            answer = self._dialect.throttled(window.wait)
        elif fault in ("hang", "reset"):
            await asyncio.sleep(self._options.hang if fault == "hang" else 0)
            if request.transport:
                request.transport.abort()
            return web.Response()
        elif fault == "error":
            status = (500, 502, 503, 504)[self.counts["error"] % 4]
            return web.Response(status=status, text="<h1>Error</h1>", content_type="text/html")
        elif fault == "throttle":
            answer = self._dialect.overloaded()
        else:
            answer = self._refusal(request) or self._answer(request, fault == "empty")
        if window:
            answer = answer._replace(
                headers={**self._dialect.quota_headers(window), **answer.headers}
            )
        return _response(answer, cut=fault == "cut" and answer.status == 200)

    def _refusal(self, request: web.BaseRequest) -> Answer | None:
        if self._options.token is None:
            return None
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = given or request.query.get("api_key", "")
        if hmac.compare_digest(given.encode(errors="replace"), self._options.token.encode()):
            return None
        self.counts["refused"] += 1
        return self._dialect.bad_token(bool(given))

    def _answer(self, request: web.BaseRequest, stall: bool) -> Answer:
        path = request.raw_path.partition("?")[0]
        segments = [unquote(segment) for segment in path.split("/")[1:]] or [""]
        question = Question(f"http://{request.host}", path, segments, request.query, stall)
        try:
            return self._dialect.answer(question)
        except ValueError:
            return self._dialect.bad_request()


def _response(answer: Answer, cut: bool = False) -> web.Response:
    body = msgspec.json.encode(answer.body)
    return web.Response(
        body=body[: len(body) // 2] if cut else body,
        status=answer.status,
        headers=answer.headers,
        content_type="application/json",
    )
