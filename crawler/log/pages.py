"""Pages and lookups as the log holds them, and reading them back."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select, tuple_

from crawler.log.database import Database, LogError
from crawler.log.json_text import decode, encode
from crawler.log.schema import answers, lookups
from oracles.protocol import NodeId, Page

EncodedPage = tuple[str | None, str | None]
"""The columns `ids` and `extras`. An unavailable node has neither."""

Lookup = dict[str, Any]
"""What a lookup said of one node: its reported degree in each direction, and its "attributes"."""

_BATCH = 20_000
_EXTRAS = [name for name in Page._fields if name not in ("ids", "quota")]
_NO_EXTRAS = Page(())[1:]


def encoded(page: Page | None) -> EncodedPage:
    if page is None:
        return None, None
    if page[1:] == _NO_EXTRAS:
        return encode(page.ids), None
    values = ((name, getattr(page, name)) for name in _EXTRAS)
    extras = {name: value for name, value in values if value is not None and value is not False}
    return encode(page.ids), encode(extras) if extras else None


def page_of(ids: str | None, extras: str | None) -> Page | None:
    if ids is None:
        return None
    try:
        return Page(decode(ids)) if extras is None else Page(decode(ids), **decode(extras))
    except (ValueError, TypeError):
        raise LogError("an answer cannot be read: the log is damaged") from None


def logged_pages(database: Database, run: int) -> Iterator[Any]:
    """A run's rows of (query, page, node, direction, ids, extras), in order, a batch at a time."""
    place = (answers.c.query, answers.c.page)
    query = select(*list(answers.c)[1:]).where(answers.c.run == run).order_by(*place).limit(_BATCH)
    rows = database.rows(query)
    while rows:
        yield from rows
        rows = database.rows(query.where(tuple_(*place) > tuple(rows[-1][:2])))


def logged_lookups(database: Database, run: int) -> Iterator[list[tuple[NodeId, Lookup]]]:
    """For each of a run's lookups, its nodes with what it said of each."""
    query = select(lookups.c.nodes).where(lookups.c.run == run).order_by(lookups.c.number)
    try:
        yield from ([(n, dict(said)) for n, said in decode(t)] for (t,) in database.rows(query))
    except (ValueError, TypeError):
        raise LogError("a lookup cannot be read: the log is damaged") from None
