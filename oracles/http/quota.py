"""What a reply's headers say about when to ask again."""

import math
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import msgspec

from oracles.protocol import Quota

_EPOCH_FROM = 1e9  # a smaller number counts seconds from now: no limit lasts thirty years
_CLOCKS_AGREE = 2.0  # the Date header is rounded down, and spends time on the way


class QuotaHeaders(msgspec.Struct, forbid_unknown_fields=True):
    """Where the allowance is stated. Each name is also tried with `X-` before it."""

    remaining: str = "RateLimit-Remaining"
    reset: str = "RateLimit-Reset"
    cost: str | None = None
    """If `remaining` counts credits: the header that gives one request's."""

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
        cost = _number(_either(headers, self.cost)) if self.cost else None
        return Quota(max(0, int(remaining // max(1.0, cost or 1.0))), seconds + self.slack)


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


def _either(headers: Mapping[str, str], name: str) -> str | None:
    return headers.get(name) or headers.get("X-" + name)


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
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
