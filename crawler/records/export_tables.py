"""A run as tidy tables, in batches so that a long run never has to fit in memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import func, select

from crawler.log.database import Database
from crawler.log.json_text import encode
from crawler.log.schema import requests
from crawler.records.crawled_graph import links
from crawler.records.logged_run import LoggedRun
from crawler.records.steps import OUTCOMES, tour_columns
from crawler.walking.arrays import Array
from oracles.errors import InputError

_BATCH = 200_000
_COUNT, _REAL, _TEXT = pa.int64(), pa.float64(), pa.string()


def batches(record: LoggedRun, name: str) -> Iterator[pa.Table]:
    """At least one batch, even of a table without rows."""
    if name not in TABLES:
        raise InputError(f"there is no table {name!r}: choose from {', '.join(TABLES)}")
    return TABLES[name](record)


def _namer(record: LoggedRun) -> Callable[[Array], pa.Array]:
    names = pa.array(map(str, record.known.names.ids), _TEXT)
    return lambda numbers: names.take(np.ascontiguousarray(numbers))


def _empty(**types: pa.DataType) -> pa.Table:
    return pa.schema(types).empty_table()


def _steps(record: LoggedRun) -> Iterator[pa.Table]:
    named, outcomes = _namer(record), pa.array(OUTCOMES)
    empty = _empty(
        step=_COUNT, walker=_COUNT, source=_TEXT, drawn=_TEXT, target=_TEXT, outcome=_TEXT
    )
    yield empty
    for part in record.stretches():
        numbers = part.first + np.arange(len(part.sources))
        nodes = map(named, (part.sources, part.drawn, part.arrivals))
        yield pa.table([numbers, part.walkers, *nodes, outcomes.take(part.outcomes)], empty.schema)


def _tours(record: LoggedRun) -> Iterator[pa.Table]:
    settings, walk = record.run.settings, record.run.checkpoint.walk
    seed = settings.seed if settings.method == "ctrw" else None
    times = ["mean_time"] * (walk == "tours") + ["time"] * (seed is not None)
    yield _empty(tour=_COUNT, steps=_COUNT, moves=_COUNT, **dict.fromkeys(times, _REAL))
    yield from map(pa.table, tour_columns(walk, record.known, record.stretches(), seed))


def _from_rows(empty: pa.Table, rows: Iterator[Sequence[Any]]) -> Iterator[pa.Table]:
    yield empty
    while batch := list(islice(rows, _BATCH)):
        yield pa.table(list(map(list, zip(*batch, strict=True))), empty.schema)


def _queries(record: LoggedRun) -> Iterator[pa.Table]:
    def rows(database: Database) -> Iterator[Sequence[Any]]:
        counting = select(requests.c.query, func.count()).where(requests.c.run == record.run.id)
        sent = dict(map(tuple, database.rows(counting.group_by(requests.c.query))))
        answers = record.answers()
        for held in answers.lists.values():
            pages = [held.page(place) for place in held.replies if place >= 0]
            listing, held.listing = answers.listing(held), None
            state = "answered" if listing.finished and not listing.left_out else "unfinished"
            state = "unavailable" if listing.left_out == "unavailable" else state
            listed = len(listing.ids) if listing.broke_off else sum(len(p.ids) for p in pages if p)
            counts = listed, len(held.replies), sent.get(held.query, 0)
            yield held.query, str(held.node), held.direction, *counts, state

    counts = dict.fromkeys(("listed", "pages", "requests"), _COUNT)
    empty = _empty(query=_COUNT, node=_TEXT, direction=_TEXT, **counts, outcome=_TEXT)
    with Database(record.db) as database:
        yield from _from_rows(empty, rows(database))


def _requests(record: LoggedRun) -> Iterator[pa.Table]:
    empty = _empty(
        number=_COUNT, query=_COUNT, sent_at=_REAL, seconds=_REAL, outcome=_TEXT, detail=_TEXT
    )
    query = select(*(requests.c[name] for name in empty.column_names))
    query = query.where(requests.c.run == record.run.id).order_by(requests.c.number)
    with Database(record.db) as database, database.transaction() as connection:
        yield from _from_rows(empty, iter(connection.execute(query)))


def _sample(record: LoggedRun) -> Iterator[pa.Table]:
    sample = record.replayed.sample
    if sample is None:
        yield _empty(node=_TEXT, weight=_REAL, degree=_COUNT)
        return
    columns = sample.columns() | {"node": list(map(str, sample.nodes))}
    node, degree, *attributes = ((name, _column(values)) for name, values in columns.items())
    weight, *replicates = sample.weight_columns().items()
    yield pa.table(dict([node, weight, degree, *attributes, *replicates]))


def _column(values: Sequence[Any]) -> pa.Array:
    """As Arrow reads them. Values that are nested, too large or of mixed types become text."""
    with suppress(pa.ArrowException, OverflowError):
        if not pa.types.is_nested((column := pa.array(values)).type):
            return column
    return pa.array([v if isinstance(v, str | None) else encode(v) for v in values], _TEXT)


def _edges(record: LoggedRun) -> Iterator[pa.Table]:
    named, (sources, targets) = _namer(record), links(record)
    for at in range(0, len(sources) or 1, _BATCH):
        ends = {"source": sources[at : at + _BATCH], "target": targets[at : at + _BATCH]}
        yield pa.table({name: named(numbers) for name, numbers in ends.items()})


TABLES = {
    "steps": _steps,
    "tours": _tours,
    "queries": _queries,
    "requests": _requests,
    "sample": _sample,
    "edges": _edges,
}
