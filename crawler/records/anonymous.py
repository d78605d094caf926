"""A copy of a run in which ids are serial numbers, and nothing else names the source."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Table, select

from crawler.api import replay
from crawler.fetching.plain import decode
from crawler.log import schema
from crawler.log.database import Database
from crawler.log.journal import Journal
from crawler.log.pages import logged_pages, page_of
from crawler.log.runs import create_run
from crawler.records.record import Record
from crawler.walking.names import Names
from oracles.errors import InputError
from oracles.protocol import Page, Traits

_BATCH = 200


def copy_anonymously(record: Record, path: Path) -> None:
    """Lists keep their order, so the copy replays the same steps."""
    if path.exists():
        raise InputError(f"{path} exists, and a log is never overwritten")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if not record.run.starts:
        raise InputError(f"run {record.run.id} stopped before it had read its start")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with Database(record.db) as source, Database(draft, create=True) as copy:
            journal = _copy(record, source, copy)
            if record.run.result:
                result = replace(replay(draft), cost=record.cost)
                journal.commit(result=result.to_dict(), sittings=record.run.sittings)
        draft.replace(path)


def _copy(record: Record, source: Database, copy: Database) -> Journal:
    run, names = record.run, Names()
    starts = names.numbers(run.starts or ()).tolist()
    traits = Traits("anonymous", run.traits.directions, run.traits.multigraph)
    settings = replace(run.settings, start=starts, mean=(), share=(), leave_out=())
    journal = Journal(copy, create_run(copy, traits, settings, run.checkpoint, []))
    for query, number, node, direction, ids, extras in logged_pages(source, run.id):
        page = page_of(ids, extras)
        if page is not None:
            cursor = None if page.cursor is None else str(number + 1)
            page = Page(names.numbers(page.ids).tolist(), cursor)
        journal.answer(query, number, names[decode(node)], direction, page)
        if query % 10_000 == 0:
            journal.commit()
    for table in (schema.requests, schema.chunks, schema.history):
        rows = _rows(source, table, run.id, journal.run)
        while batch := list(islice(rows, _BATCH)):
            with copy.transaction() as connection:
                connection.execute(table.insert(), batch)
    # the checkpoint is followed to the letter only by a run that has a result
    stand_in = run.result and replace(run.result, start=(), target="", notes=(), estimates={})
    journal.commit(
        starts=starts,
        sittings=run.sittings,
        stop_reason=run.stop_reason,
        result=stand_in and stand_in.to_dict(),
    )
    return journal


def _rows(source: Database, table: Table, old: int, new: int) -> Iterator[dict[str, Any]]:
    columns = [column for column in table.c if column.name != "detail"]  # an error may quote an id
    with source.transaction() as connection:
        for row in connection.execute(select(*columns).where(table.c.run == old)).mappings():
            yield {**row, "run": new}
