"""A copy of a run in which ids are serial numbers, and nothing else names the source."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Table, select

from crawler.api import replay
from crawler.log import schema
from crawler.log.database import Database
from crawler.log.json_text import decode
from crawler.log.pages import encoded, logged_lookups, logged_pages, page_of
from crawler.log.runs import create_run
from crawler.log.writer import RunLog
from crawler.measures import Measures
from crawler.records.record import Record
from crawler.result import Result
from crawler.walking.names import Names
from oracles.errors import InputError
from oracles.protocol import Traits

_BATCH = 200
_ABILITIES = (
    "directions",
    "multigraph",
    "local",
    "page_size",
    "numbered_pages",
    "sampled_pages",
    "counts_batch",
    "pages_batch",
    "batch_directions",
)
_BARE_RESULT = ("method", "stop_reason", "verdict", "cost", "confidence", "seed")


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
            log = _copy(record, source, copy)
            if record.run.result:
                result = replace(replay(draft), cost=record.cost)
                log.save(result=result.to_dict(), periods=record.run.periods)
        draft.replace(path)


def _copy(record: Record, source: Database, copy: Database) -> RunLog:
    run, names = record.run, Names()
    starts = names.numbers(run.starts or ()).tolist()
    abilities = {name: getattr(run.traits, name) for name in _ABILITIES}
    measures = vars(Measures(triangles=run.settings.triangles))
    settings = replace(run.settings, **measures, start=starts, leave_out=(), epsilon_on=None)
    log = RunLog(copy, create_run(copy, Traits("anonymous", **abilities), settings, []))
    for query, place, node, direction, ids, extras in logged_pages(source, run.id):
        page = page_of(ids, extras)
        if page is not None:
            page = page._replace(
                ids=names.numbers(page.ids).tolist(),
                cursor=None if page.cursor is None else str(place + 1),
                attributes=None,
                listed_attributes=None,
                listed_unavailable=names.numbers(page.listed_unavailable or ()).tolist() or None,
                renamed=None if page.renamed is None else names[page.renamed],
            )
        log.answer(query, place, names[decode(node)], direction, encoded(page))
        if query % 10_000 == 0:
            log.commit()
    for pairs in logged_lookups(source, run.id):
        log.lookup(
            [(names[n], {k: v for k, v in said.items() if k != "attributes"}) for n, said in pairs]
        )
    for table in (schema.requests, schema.chunks, schema.trace, schema.history):
        rows = _rows(source, table, run.id, log.run.id)
        while batch := list(islice(rows, _BATCH)):
            with copy.transaction() as connection:
                connection.execute(table.insert(), batch)
    aliases = {str(names[alias]): names[node] for alias, node in run.checkpoint.aliases.items()}
    # A run that has a result is replayed to its checkpoint and no further.
    stand_in = run.result and Result(
        **{name: getattr(run.result, name) for name in _BARE_RESULT},
        start=(),
        target="",
        estimates={},
    )
    log.save(
        replace(run.checkpoint, aliases=aliases),
        starts=starts,
        periods=run.periods,
        stop_reason=run.stop_reason,
        result=stand_in and stand_in.to_dict(),
    )
    return log


def _rows(source: Database, table: Table, old: int, new: int) -> Iterator[dict[str, Any]]:
    columns = [column for column in table.c if column.name not in ("detail", "account")]
    with source.transaction() as connection:
        for row in connection.execute(select(*columns).where(table.c.run == old)).mappings():
            yield {**row, "run": new}
