"""The mock API for anything that can be served: a graph, or a crawl in a log."""

import os
from pathlib import Path
from typing import Any

from sqlalchemy import URL, NullPool, create_engine, func, inspect, select
from sqlalchemy.exc import DatabaseError

from crawler.log.database import Database
from crawler.log.schema import VERSION_TABLE, requests
from crawler.records.record import Record
from crawler.settings import STOPS, Settings
from oracles.errors import InputError
from oracles.mock.mock_api import MockApi
from oracles.mock.recording import Recording
from oracles.sql import is_sqlite

_DECIDING = ("method", "seed", "walkers", "links", "max_degree", "supernode", "supernode_strategy")
"""The settings that decide what a crawl asks for, apart from its starts and stops."""


def mock_of(source: Any, *, run: int | None = None, **options: Any) -> MockApi:
    """A `MockApi` for a graph, or for run number `run` of a log (the latest by default).

    >>> mock_of("lesmis", dialect="openalex").node_id("Bossuet")
    'W21'
    """
    if isinstance(source, str | os.PathLike) and _is_log(source):
        return MockApi(_recording(Record(source, run)), **options)
    if run is not None:
        raise InputError("`run` applies only to a log")
    return MockApi(source, **options)


def _is_log(source: str | os.PathLike[str]) -> bool:
    path = Path(source).expanduser()
    if not is_sqlite(path):
        return "://" in str(source) and not str(source).lower().startswith("http")
    engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)
    try:
        return inspect(engine).has_table(VERSION_TABLE)
    except DatabaseError as error:
        raise InputError(f"cannot read {source}: {error.orig}") from None


def _recording(record: Record) -> Recording:
    run, answers = record.run, record.answers()
    with Database(record.db) as database:
        label, repeat = f"run {run.id} of {database.name}", _repeating(database, record)
    recording = Recording(label, run.traits, run.starts or (), repeat)
    for held in answers.lists.values():
        pages = {place: held.page(place) for place in held.replies}
        recording.add_list(held.node, held.direction, pages)
    for node, said in answers.lookups.items():
        recording.add_lookup(node, said)
    return recording


def _repeating(database: Database, record: Record) -> dict[str, Any]:
    """The settings of a crawl that asks for what this one was told, and for no more."""
    run, usual = record.run, Settings()
    settings = {name: getattr(run.settings, name) for name in (*_DECIDING, *STOPS, "max_requests")}
    told = requests.c.run == run.id, requests.c.outcome.in_(["answered", "unavailable"])
    [(replies,)] = database.rows(select(func.count()).where(*told))
    if replies and (replies < record.cost.requests or run.result is None):
        settings["max_requests"] = replies
    return {name: value for name, value in settings.items() if value != getattr(usual, name)}
