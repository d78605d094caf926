import time
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from oracles.http.rates import QuotaHeaders, seconds_until

FORMATS = {
    "seconds": lambda moment, now: str(moment - now),
    "epoch": lambda moment, now: str(int(moment)),
    "milliseconds": lambda moment, now: str(int(moment * 1000)),
    "iso": lambda moment, now: f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
    "http": lambda moment, now: formatdate(moment, usegmt=True),
}


@pytest.mark.parametrize("skew", [0, -3600, 3600])
@pytest.mark.parametrize("written", FORMATS.values(), ids=FORMATS)
def test_a_reset_is_read_in_any_format_by_the_servers_clock(written, skew):
    now = time.time() + skew
    headers = {"Date": formatdate(now, usegmt=True)}
    assert seconds_until(written(now + 120, now), headers) == pytest.approx(120, abs=1.5)


@pytest.mark.parametrize(
    "text", [None, "", "soon", "nan", "inf", "12:61", "Sat, 01 Jan 99999999999999999999 00:00 GMT"]
)
def test_nonsense_is_no_wait(text):
    assert seconds_until(text, {}) is None


def test_a_prepaid_balance_carries_on_after_the_daily_pool():
    headers = {"RateLimit-Remaining": "0", "RateLimit-Reset": "60", "X-Prepaid": "500"}
    assert QuotaHeaders(reserve="Prepaid").read(headers) == (500, 60)
    assert QuotaHeaders().read(headers) == (0, 60)


def test_credits_become_requests():
    headers = {"X-RateLimit-Remaining": "95", "X-RateLimit-Reset": "60", "X-Cost": "10"}
    assert QuotaHeaders(cost="Cost", slack=1).read(headers) == (9, 61)
