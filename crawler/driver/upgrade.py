"""Giving a run of log format 0001 what format 0002 keeps: its order of answers, and its visits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sqlalchemy import func, select

from crawler.driver.restoring import Digest, known_from
from crawler.fetching.answers import Answers
from crawler.fetching.entering import NotFetched, enter
from crawler.log import schema
from crawler.log.database import LOCK_WAIT, Database, LogError
from crawler.log.locks import lock
from crawler.log.runs import Position, Run, find_run
from crawler.log.traces import chunk_places, read_chunk
from crawler.log.writer import RunLog
from crawler.walking.asks import WHOLE, Entry
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace

_RIM_TUNING = (5, 0.4, 0.05, 0.4, 1.3, 5.0, 1 / 3, 0.3, 2.0)
"""The constants with which rim tours walked in every log of format 0001."""
_UPGRADE_LOCK = -1


def upgraded(database: Database, number: int | None) -> Run:
    """Run `number`, or the latest, in the present format."""
    run = find_run(database, number)
    if run.checkpoint.position is None:
        with lock(database.connection, _UPGRADE_LOCK, 30 * LOCK_WAIT):
            if find_run(database, run.id).checkpoint.position is None:
                _upgrade(database, run)
        return find_run(database, run.id)
    return run


def _upgrade(database: Database, run: Run) -> None:
    point, chunks = run.checkpoint, schema.chunks.c
    sizes = select(chunks.stage, func.sum(chunks.steps)).where(chunks.run == run.id)
    steps = dict(map(tuple, database.rows(sizes.group_by(chunks.stage))))
    stages = [int(steps.get(stage, 0)) for stage in range(max(steps, default=0) + 1)]
    if sum(stages) != point.steps:
        raise LogError(f"some of run {run.id}'s steps are missing: the log is damaged")
    log = RunLog(database, run._replace(checkpoint=replace(point, position=Position(0, stages))))
    answers, trace = Answers.logged(database, run), Trace()
    known = known_from(run, answers, ())
    firsts = (held.node for held in answers.lists.values() if held.direction != "in")
    names = islice(firsts, point.answered)

    def enter_next() -> bool:
        name = next(names, None)
        if name is not None:
            entry: Entry = WHOLE, known.names[name], 0, 0, 0
            enter(known, answers, entry)
            log.entered(entry)
        return name is not None

    try:
        for _ in known.starts:
            enter_next()
        if point.walk == "rim-tours" and point.steps:
            for waits in _rim_tours(database, run, known, trace):
                if waits and not enter_next():
                    break
        while enter_next():
            pass
    except NotFetched as error:
        raise LogError(f"run {run.id} lacks answers ({error}): the log is damaged") from None
    state = {"steps_ahead": run.result.cost.steps_ahead if run.result else 0}
    point = replace(
        point,
        walk=point.walk if point.answered else "",
        position=log.take_trace(trace),
        digest=Digest(run.settings.seed).of(known),
        state=state if point.walk == "tours" else {},
        method="rim-tours" if run.settings.method == "auto" else None,
    )
    log.save(point, periods=run.periods)


def _rim_tours(database: Database, run: Run, known: KnownGraph, trace: Trace) -> Iterator[bool]:
    """Walk as the run did, to fill the trace's tables. Yields whether an answer is needed.

    The weights of the visits were not logged, and follow only from the walk's constants.
    """
    from crawler.methods.rim.tuning import Tuning
    from crawler.methods.rim.walk import RimWalk

    walk = RimWalk(known, trace, replace(run.settings, steps=None), run.traits, True)
    walk.tuning = Tuning(*_RIM_TUNING)
    walk.step_limit = run.settings.steps or walk.step_limit
    for wanted in walk.run():
        if trace.steps >= run.checkpoint.steps:
            break
        yield bool(wanted)
    for stage, number, _ in chunk_places([run.checkpoint.steps]):
        if trace.trails[0].chunk(number) != read_chunk(database, run.id, stage, number):
            raise LogError(f"run {run.id}'s steps do not follow from its seed: the log is damaged")
