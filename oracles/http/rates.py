"""How often an API may be asked: rates as people write them, and quotas as replies state them."""

import math
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import msgspec

from oracles.errors import InputError
from oracles.protocol import Quota

_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_RATE = re.compile(r"(\d+)(?:/(\d+(?:\.\d+)?)?([a-z]*))?")
_EPOCH_FROM = 1e9  # a smaller number counts seconds from now: no limit lasts thirty years
_CLOCKS_AGREE = 2.0  # the Date header is rounded down, and spends time on the way


def parse_rates(text: str) -> tuple[tuple[int, float], ...]:
    """Each limit as (requests, seconds). A bare number is per second, and `none` is no limit."""
    text = str(text).lower().replace(" ", "")
    return () if text == "none" else tuple(_parse_rate(part) for part in text.split(","))


def _parse_rate(text: str) -> tuple[int, float]:
    match = _RATE.fullmatch(text)
    if match:
        requests = int(match[1])
        seconds = float(match[2] or 1) * _SECONDS.get(match[3] or "", 0.0)
        if requests and seconds:
            return requests, seconds
    raise InputError(f"{text!r} is not a rate: write whole requests per period, as 10/s or 300/5m")


class QuotaHeaders(msgspec.Struct, forbid_unknown_fields=True):
    """The headers that state the allowance. Each name is also tried with `X-` before it."""

    remaining: str = "RateLimit-Remaining"
    reset: str = "RateLimit-Reset"
    cost: str | None = None
    """If `remaining` counts credits: the header that gives one request's."""

    reserve: str | None = None
    """The header that gives a prepaid balance, which is drawn on once `remaining` is spent."""

    slack: float = 0.0
    """Seconds to add to a reset time that the server rounds down."""

    def read(self, headers: Mapping[str, str]) -> Quota | None:
        text = _either(headers, self.remaining)
        if text is None:
            return None
        remaining = _number(text)
        seconds = seconds_until(_either(headers, self.reset), headers)
        if remaining is None or seconds is None:
            return None
        cost, reserve = (_number(_either(headers, name)) for name in (self.cost, self.reserve))
        remaining = max(0.0, remaining) + (reserve or 0.0)
        return Quota(
            max(0, int(min(remaining, 2**53) // max(1.0, cost or 1.0))), seconds + self.slack
        )


def seconds_until(text: str | None, headers: Mapping[str, str]) -> float | None:
    """The wait stated as seconds, epoch seconds or milliseconds, ISO 8601 or an HTTP date."""
    moment = _number(text)
    if moment is None:
        moment = _timestamp(text)
    elif moment < _EPOCH_FROM:
        return max(0.0, moment)
    elif moment >= 1000 * _EPOCH_FROM:
        moment /= 1000
    if moment is None:
        return None
    now = time.time()
    server_now = _timestamp(headers.get("Date"))
    if server_now is not None and not 0 <= now - server_now <= _CLOCKS_AGREE:
        now = server_now
    return max(0.0, moment - now)


def _either(headers: Mapping[str, str], name: str | None) -> str | None:
    return name and (headers.get(name) or headers.get("X-" + name))


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _timestamp(text: str | None) -> float | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text) if text[0].isdigit() else parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
