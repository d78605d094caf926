"""What earlier processes spent, which counts against a run's limits and a source's rates."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, or_, select

from crawler.log import schema
from crawler.log.database import Database
from oracles.protocol import Traits


@dataclass(frozen=True)
class Spent:
    """The requests already sent. The counts are one run's, and the times cover every run on the
    same source with the same account."""

    requests: int = 0
    credits: float = 0.0
    unconfirmed: int = 0
    """Requests that may have been in flight at a kill."""
    highest_price: float = 0.0
    sent: Sequence[float] = ()
    later_pages_sent: Sequence[float] = ()
    quota_renews: float = 0.0
    """When a quota that was used up is renewed."""
    pause_ends: float = 0.0
    """When a pause that the source asked for is over."""


def spent_on(database: Database, run: int, traits: Traits, unconfirmed: int, lost: int) -> Spent:
    """`lost` of the `unconfirmed` requests belong to the latest kill, and count against rates."""
    asked, runs = schema.requests.c, schema.runs.c
    totals = select(func.count(), func.sum(asked.price), func.max(asked.price))
    requests, credits, price = database.rows(totals.where(asked.run == run))[0]
    if traits.local and not traits.rates:
        return Spent(requests, credits or 0.0)
    now, rates = time.time(), (*traits.rates, *traits.later_page_rates)
    since = now - 2 * max((seconds for _, seconds in rates), default=0)
    recent = select(asked.sent_at, asked.kind, asked.outcome, asked.held_until).where(
        asked.run.in_(select(runs.id).where(runs.source == traits.name)),
        func.coalesce(asked.account, "") == traits.account,
        or_(asked.sent_at > since, asked.held_until > now),
    )
    rows = database.rows(recent.order_by(asked.sent_at))
    holds = {False: 0.0, True: 0.0}
    for row in rows:
        paused = row.outcome in ("throttled", "failed")
        holds[paused] = max(holds[paused], row.held_until or 0.0)
    sent = [row.sent_at for row in rows]
    return Spent(
        requests=requests,
        credits=credits or 0.0,
        unconfirmed=unconfirmed,
        highest_price=price or 0.0,
        sent=[*sent, *sent[-1:] * lost],
        later_pages_sent=[row.sent_at for row in rows if row.kind == "later page"],
        quota_renews=holds[False],
        pause_ends=holds[True],
    )
