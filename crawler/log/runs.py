"""The table of runs: starting one, finding one, and claiming it for this process."""

import dataclasses
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import func, select

from crawler.log import schema
from crawler.log.database import Database
from crawler.log.locks import lock
from crawler.result import Cost, Result
from crawler.settings import Settings
from oracles.errors import InputError
from oracles.protocol import NodeId, Traits

_CLAIM_WAIT = 0.5


class Checkpoint(NamedTuple):
    """How far a run has come. Walking again over its answers restores all the rest."""

    walk: str
    version: int
    steps: int = 0
    answered: int = 0
    ticks: int = 0
    reused: int = 0


class Run(NamedTuple):
    """A row of `runs`. `stop_reason` is None while it runs, and after a kill."""

    id: int
    created: float
    sittings: list[list[float]]
    """When each process that carried the run on began, and when it last saved."""
    traits: Traits
    settings: Settings
    starts: list[NodeId] | None
    checkpoint: Checkpoint
    reuses: list[int]
    unconfirmed: int
    stop_reason: str | None
    result: Result | None


def create_run(
    database: Database, traits: Traits, settings: Settings, at: Checkpoint, reuses: list[int]
) -> int:
    row = {
        "created": time.time(),
        "sittings": [],
        "source": traits.name,
        "traits": dataclasses.asdict(traits),
        "settings": settings.stored(),
        "checkpoint": at._asdict(),
        "reuses": reuses,
        "unconfirmed": 0,
    }
    with database.transaction() as connection:
        key = connection.execute(schema.runs.insert(), row).inserted_primary_key
    assert key is not None
    return int(key[0])


def discard_run(database: Database, run: int) -> None:
    with database.transaction() as connection:
        for table in reversed(schema.metadata.sorted_tables):
            connection.execute(table.delete().where(table.columns[0] == run))


def all_runs(database: Database) -> list[Run]:
    return [_parsed(row) for row in database.rows(select(schema.runs).order_by(schema.runs.c.id))]


def find_run(database: Database, run: int | None) -> Run:
    """Run number `run`; or the latest, passing over any that had a mistyped start."""
    columns = schema.runs.c
    query = select(schema.runs).limit(1)
    if run is None:
        query = query.order_by(
            columns.stop_reason.is_not_distinct_from("bad_start"), columns.id.desc()
        )
    else:
        query = query.where(columns.id == min(max(run, 0), 2**31 - 1))
    rows = database.rows(query)
    if not rows:
        raise InputError(f"{database.name} has no {'runs' if run is None else f'run {run}'}")
    return _parsed(rows[0])


def cost_of(database: Database, run: Run) -> Cost:
    """What a run has spent. After a kill that is more than its last result says."""
    if run.stop_reason and run.result:
        return run.result.cost
    asked, answered = schema.requests.c, schema.answers.c
    queries = select(asked.query).where(asked.run == run.id, asked.query.is_not(None))
    queries_and_reused = queries.union(select(answered.query).where(answered.run == run.id))
    (count,) = database.rows(select(func.count()).select_from(queries_and_reused.subquery()))[0]
    return Cost(
        steps=run.checkpoint.steps,
        queries=count,
        requests=database.rows(select(func.count()).where(asked.run == run.id))[0][0],
        reused=run.checkpoint.reused,
    )


def status_of(database: Database, run: Run) -> str:
    """Its stop reason, or else `running` or `killed`."""
    if run.stop_reason:
        return run.stop_reason
    with lock(database.connection, run.id, 0) as free:
        return "killed" if free else "running"


@contextmanager
def claim(database: Database, run: int) -> Iterator[None]:
    with lock(database.connection, run, _CLAIM_WAIT) as held:
        if not held:
            raise InputError(f"run {run} is in use by another process")
        yield


def _parsed(row: Any) -> Run:
    sequences = {name: tuple(row.traits[name]) for name in ("directions", "notes")}
    return Run(
        id=row.id,
        created=row.created,
        sittings=row.sittings,
        traits=Traits(**row.traits | sequences | {"rates": tuple(map(tuple, row.traits["rates"]))}),
        settings=Settings(**row.settings),
        starts=row.starts,
        checkpoint=Checkpoint(**row.checkpoint),
        reuses=row.reuses,
        unconfirmed=row.unconfirmed,
        stop_reason=row.stop_reason,
        result=row.result and Result.from_dict(row.result),
    )
