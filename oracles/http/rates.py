"""Rate limits as people write them: `10/s`, `300/5m`, `10/s,5000/h`."""

import re

from oracles.errors import InputError

_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_RATE = re.compile(r"(\d+)(?:/(\d+(?:\.\d+)?)?([a-z]*))?")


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
