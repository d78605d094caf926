import numpy as np
import pytest

import crawler
from crawler.formatting import duration
from crawler.log import schema
from crawler.log.database import Database
from crawler.report.spending import spending
from oracles.mock.mock_api import MockApi
from oracles.protocol import Traits
from tests.helpers import Lists, lesmis_lists

DAY = 86400


def rewritten(db, periods, requests):
    """A run with these times, and requests as (query, sent_at, seconds, outcome, held_until)."""
    crawler.estimate(Lists(lesmis_lists()), "Valjean", budget=1, db=db)
    with Database(db) as database, database.transaction() as connection:
        connection.execute(schema.runs.update().values(periods=periods))
        connection.execute(schema.requests.delete())
        rows = [(1, n, *request[:4], None, request[4]) for n, request in enumerate(requests)]
        database.insert(schema.requests, [(*row, None, None, None) for row in rows])
    return crawler.open_run(db)


def test_time_is_divided_exactly_and_days_between_periods_are_left_out(any_db):
    later = 100 + 3 * DAY
    requests = [
        (None, 0, 1, "answered", None),
        (0, 1, 4, "answered", None),
        (1, 3, 4, "throttled", 27),  # overlaps the one before
        (1, 30, 2, "failed", None),
        (1, 37, 1, "answered", None),
        (1, 38, 1, "answered", None),
        (2, 90, 1, "throttled", DAY),  # the user gave up waiting
        (2, later, 2, "unavailable", None),
        (3, later + 10, 10, "answered", None),  # sent after the last save before a kill
    ]
    spent = spending(rewritten(any_db, [[0, 100], [later, later + 5]], requests))
    assert spent.seconds == 120
    assert spent.breaks == [(100, 3 * DAY)]
    assert spent.shares == pytest.approx(
        {
            "awaiting replies": 7 + 2 + 2 + 1 + 2 + 10,
            "told to wait": 20 + 9,
            "pausing to retry": 5,
            "walking and logging": 3 + 51 + 8,
        }
    )
    assert spent.kinds == {
        "first pages": 3,
        "further pages": 1,
        "private or deleted": 1,
        "name look-ups": 1,
        "throttled": 2,
        "failed": 1,
    }
    assert spent.causes == [("throttled", "", 2), ("failed", "", 1)]
    assert spent.sent.tolist() == [0, 1, 3, 30, 37, 38, 90, 100, 110]


def test_overlapping_requests_count_once(tmp_path):
    rng = np.random.default_rng(1)
    spans = rng.integers([0, 0], [900, 12], (200, 2)).tolist()
    requests = [(n, *span, "answered", None) for n, span in enumerate(spans)]
    spent = spending(rewritten(tmp_path / "log.db", [[0, 1000]], requests))
    busy = {second for at, seconds in spans for second in range(at, at + seconds)}
    assert spent.shares["awaiting replies"] == pytest.approx(len(busy))
    assert sum(spent.shares.values()) == pytest.approx(1000)


def test_time_at_the_rate_limit_is_told_apart(tmp_path):
    requests = [(n, at, 1, "answered", None) for n, at in enumerate([0, 1, 60, 61, 200])]
    record = rewritten(tmp_path / "log.db", [[0, 201]], requests)
    record.run = record.run._replace(traits=Traits(rates=((2, 60), (100, 3600))))
    assert spending(record).shares == pytest.approx(
        {"awaiting replies": 5, "keeping to the rate": 58 + 58, "walking and logging": 80}
    )


def test_requests_add_up_to_what_the_server_saw(logged):
    with MockApi("lesmis", page_size=5, private=["Marius"]) as api:
        api.fail_next(None, "error", None, "error")
        spent = spending(logged(api.oracle(), "Valjean"))
        assert sum(spent.kinds.values()) == api.requests
    assert (spent.kinds["failed"], spent.kinds["private or deleted"]) == (2, 1)
    assert spent.shares["pausing to retry"] > 0.04


def test_durations():
    written = map(duration, (0, 2.5e-5, 0.001, 1.234, 119, 600, 3 * 3600, 1234 * DAY))
    assert ", ".join(written) == "0 µs, 25 µs, 1 ms, 1.23 s, 119 s, 10 min, 3 h, 1,230 days"
