"""The table of runs: starting one, finding one, and claiming it for this process."""

import dataclasses
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import JSON, Text, cast, func, select

from crawler.log import schema
from crawler.log.database import Database, LogError
from crawler.log.locks import lock
from crawler.result import Cost, Result
from crawler.settings import Settings
from oracles.errors import InputError
from oracles.protocol import NodeId, Traits

_CLAIM_WAIT = 0.5
_AS_TEXT = [cast(c, Text).label(c.name) if isinstance(c.type, JSON) else c for c in schema.runs.c]


@dataclasses.dataclass(frozen=True)
class Position:
    """A point of a run: the answers entered, the steps of each stage and the rows of each table."""

    asks: int = 0
    stages: Sequence[int] = ()
    rows: Mapping[str, int] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """How far a run had come when it last saved, and what else is needed to score it."""

    walk: str = ""
    """Empty until the starts have been read."""
    steps: int = 0
    answered: int = 0
    reused: int = 0
    position: Position | None = None
    """None in a run of format 0001 that has not been upgraded."""
    digest: int = 0
    """A checksum of the seed and of the known graph at `position`."""
    state: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    changed_at: Position | None = None
    """Where a changed walk took the run over."""
    method: str | None = None
    """The method whose walk the run keeps to, if that of its settings now makes another."""
    by_request: bool = False
    """Whether the walk's default limit is in requests."""
    aliases: Mapping[str, NodeId] = dataclasses.field(default_factory=dict)
    """Ids that proved to be other names of a node, each with the id that the node goes by."""
    verified: bool = False
    """Whether the answers that were in doubt when nothing was left to ask have been checked."""


class Run(NamedTuple):
    """A row of `runs`. `stop_reason` is None while it runs, and after a kill."""

    id: int
    created: float
    periods: list[list[float]]
    """When each process that carried the run on began, and when it last saved."""
    traits: Traits
    settings: Settings
    starts: list[NodeId] | None
    checkpoint: Checkpoint
    reuses: list[int]
    unconfirmed: int
    stop_reason: str | None
    result: Result | None


def create_run(database: Database, traits: Traits, settings: Settings, reuses: list[int]) -> Run:
    row = {
        "created": time.time(),
        "periods": [],
        "source": traits.name,
        "traits": dataclasses.asdict(traits),
        "settings": settings.stored(),
        "checkpoint": dataclasses.asdict(Checkpoint(position=Position())),
        "reuses": reuses,
        "unconfirmed": 0,
    }
    with database.transaction() as connection:
        key = connection.execute(schema.runs.insert(), row).inserted_primary_key
    assert key is not None
    return find_run(database, key[0])


def discard_run(database: Database, run: int) -> None:
    with database.transaction() as connection:
        for table in reversed(schema.metadata.sorted_tables):
            connection.execute(table.delete().where(table.columns[0] == run))


def all_runs(database: Database) -> dict[int, Run | None]:
    """Each run by its number, or None for one whose row is damaged."""
    runs: dict[int, Run | None] = {}
    for row in database.rows(select(*_AS_TEXT).order_by(schema.runs.c.id)):
        runs[row.id] = None
        with suppress(LogError):
            runs[row.id] = _parsed(row)
    return runs


def find_run(database: Database, run: int | None) -> Run:
    """Run number `run`; or the latest, passing over any that had a mistyped start."""
    columns = schema.runs.c
    query = select(*_AS_TEXT).limit(1)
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
    lists = select(func.count(answered.query.distinct())).where(answered.run == run.id)
    sent = select(func.count(), func.sum(asked.price)).where(asked.run == run.id)
    requests, credits = database.rows(sent)[0]
    return Cost(
        steps=run.checkpoint.steps,
        queries=database.rows(lists)[0][0],
        requests=requests,
        reused=run.checkpoint.reused,
        credits=credits or 0,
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
    try:
        result = json.loads(row.result or "null")
        return Run(
            id=row.id,
            created=float(row.created),
            periods=msgspec.json.decode(row.periods, type=list[list[float]]),
            traits=msgspec.convert(json.loads(row.traits), Traits),
            settings=Settings(**json.loads(row.settings)),
            starts=msgspec.convert(json.loads(row.starts or "null"), list[NodeId] | None),
            checkpoint=msgspec.convert(json.loads(row.checkpoint), Checkpoint),
            reuses=msgspec.json.decode(row.reuses, type=list[int]),
            unconfirmed=int(row.unconfirmed),
            stop_reason=row.stop_reason,
            result=result and Result.from_dict(result),
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise LogError(f"run {row.id} cannot be read ({error}): the log is damaged") from None
