"""Where a run's requests and time went."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import distinct, func, select

from crawler.log.database import Database
from crawler.log.schema import requests
from crawler.records.record import Record
from crawler.report.excerpts import per_record
from crawler.walking.arrays import Array

SETBACKS = ("throttled", "failed", "refused", "abandoned")
WAITS = ("told to wait", "keeping to the rate", "pausing to retry")
MOST_CAUSES = 5
_PAGES = ("page", "later page")
_BATCH = 500  # larger batches keep the garbage collector busy


class Spending(NamedTuple):
    """A run's requests and time.

    Times are in seconds on the run's own clock, which stands still while no process runs it.
    """

    kinds: dict[str, int]
    """Requests, by what they brought."""

    causes: list[tuple[str, str, int]]
    """The commonest setbacks, as (outcome, cause, requests)."""

    sent: Array
    latencies: Array
    seconds: float
    shares: dict[str, float]
    """`seconds`, divided among what the run was doing."""

    breaks: list[tuple[float, float]]
    """When the run was resumed, and how long it had been stopped."""


@per_record
def spending(record: Record) -> Spending:
    asked, own = requests.c, requests.c.run == record.run.id
    with Database(record.db) as database:
        kinds = _kinds(database, own)
        causes = database.rows(
            select(asked.outcome, func.coalesce(asked.detail, ""), func.count())
            .where(own, asked.outcome.in_(SETBACKS))
            .group_by(asked.outcome, asked.detail)
            .order_by(func.count().desc(), asked.outcome, asked.detail)
            .limit(MOST_CAUSES)
        )
        span = (asked.sent_at, asked.sent_at + asked.seconds)
        holds = _spans(database, (span[1], asked.held_until), own, asked.held_until > span[1])
        failures = _spans(database, span, own, asked.outcome == "failed")
        flights = _spans(database, span, own)

    periods = _periods(record, flights)
    lengths = periods[:, 1] - periods[:, 0]
    clock = np.c_[np.cumsum(lengths) - lengths, np.cumsum(lengths)]
    sent = np.sort(flights[:, 0])
    following = np.append(sent, periods[-1, 1])[np.searchsorted(sent, failures[:, 1])]
    retries = np.c_[failures[:, 1], following]
    activities = {
        "awaiting replies": flights,
        **dict(zip(WAITS, (holds, _at_limit(record, sent), retries), strict=True)),
        "walking and logging": periods,
    }
    shares: dict[str, float] = {}
    busy = np.empty((0, 2))
    for name, spans in activities.items():  # a moment counts for the first activity that has it
        busy = _merged(np.r_[busy, np.interp(spans, periods.ravel(), clock.ravel())])
        shares[name] = max(float(np.diff(busy).sum()) - sum(shares.values()), 0.0)
    stopped = periods[1:, 0] - periods[:-1, 1]
    return Spending(
        kinds=kinds,
        causes=list(map(tuple, causes)),
        sent=np.interp(sent, periods.ravel(), clock.ravel()),
        latencies=np.maximum(flights[:, 1] - flights[:, 0], 0),
        seconds=float(lengths.sum()),
        shares={name: seconds for name, seconds in shares.items() if seconds > 1e-6},
        breaks=list(zip(clock[1:, 0].tolist(), stopped.tolist(), strict=True)),
    )


def seconds_at_rate(record: Record) -> float:
    """The time for each request of a long run, by the source's strictest rate; 0 with none."""
    return max((seconds / count for count, seconds in record.run.traits.rates), default=0)


def _kinds(database: Database, own: Any) -> dict[str, int]:
    asked = requests.c
    kind, unlisted = func.coalesce(asked.kind, ""), asked.query.is_(None)
    served = asked.outcome.not_in(SETBACKS)
    answered = (asked.outcome == "answered") & (kind != "pages")
    lists = func.count(distinct(asked.query))
    pages = func.count(asked.query).filter(answered)
    kinds = {
        "first pages": lists.filter(answered),
        "further pages": pages - lists.filter(answered),
        "private or deleted": func.count(asked.query).filter(asked.outcome == "unavailable"),
        "batches of first pages": func.count().filter(served, kind == "pages"),
        "look-ups of counts": func.count().filter(served, kind == "counts"),
        "name look-ups": func.count().filter(served, unlisted, kind.in_(("resolve", ""))),
        "checks of the source": func.count().filter(served, unlisted, kind.in_(_PAGES)),
        **{outcome: func.count().filter(asked.outcome == outcome) for outcome in SETBACKS},
    }
    (counts,) = database.rows(select(*kinds.values()).where(own))
    return {name: count for name, count in zip(kinds, counts, strict=True) if count}


def _spans(database: Database, ends: tuple[Any, Any], *conditions: Any) -> Array:
    with database.transaction() as connection:
        batches = connection.execute(select(*ends).where(*conditions)).partitions(_BATCH)
        return np.fromiter(chain.from_iterable(chain.from_iterable(batches)), float).reshape(-1, 2)


def _periods(record: Record, flights: Array) -> Array:
    """When a process was running it. One that was killed sent requests after its last commit."""
    periods = np.array(record.run.periods or [[record.run.created] * 2], float)
    within = np.searchsorted(periods[1:, 0], flights[:, 0], "right")
    np.minimum.at(periods[:, 0], within, flights[:, 0])
    np.maximum.at(periods[:, 1], within, flights[:, 1])
    return np.maximum.accumulate(periods.ravel()).reshape(-1, 2)  # a clock may have been set back


def _at_limit(record: Record, sent: Array) -> Array:
    """When a rate's whole allowance had been sent within its period."""
    spans = [
        np.c_[sent[count - 1 :], sent[: max(len(sent) - count + 1, 0)] + seconds]
        for count, seconds in record.run.traits.rates
    ]
    return np.concatenate([np.empty((0, 2)), *spans])


def _merged(spans: Array) -> Array:
    """The same stretches of time, with no two overlapping."""
    begins, ends = spans[np.argsort(spans[:, 0], kind="stable")].T
    ends = np.maximum.accumulate(np.maximum(begins, ends))
    begins = np.maximum(begins, np.r_[begins[:1], ends[:-1]])
    merged: Array = np.c_[begins, ends]
    return merged
