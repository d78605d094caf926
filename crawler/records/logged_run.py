"""A logged run, opened for reading."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import select

from crawler.driver.launch import replay
from crawler.driver.restoring import enter_unsaved, known_from, logged_entries
from crawler.driver.upgrade import upgraded
from crawler.fetching.answers import Answers
from crawler.fetching.entering import enter_leftovers
from crawler.log import schema
from crawler.log.database import Database, Location
from crawler.log.runs import Position, cost_of, status_of
from crawler.log.traces import chunk_places, read_chunk
from crawler.records.steps import Stretch, unpacked
from crawler.result import Cost, Estimate, Result
from crawler.walking.chunks import Chunk
from crawler.walking.known import KnownGraph


class Moment(NamedTuple):
    """The estimates of size at one point of a run. `at` is in seconds since 1970."""

    queries: int
    steps: int
    requests: int
    nodes_seen: int
    at: float
    estimates: dict[str, Estimate]


class LoggedRun:
    """A logged run. Each part is read from the log when it is first used."""

    def __init__(self, db: Location, run: int | None = None) -> None:
        self.db = db
        self._known: KnownGraph | None = None
        with Database(db) as database:
            self.run = upgraded(database, run)
            self.cost: Cost = cost_of(database, self.run)
            self._position = self.run.checkpoint.position or Position()
            self.status = status_of(database, self.run)

    @cached_property
    def result(self) -> Result:
        """The logged result; for a run that was killed, that of a replay."""
        return self.run.result or self.replayed

    @cached_property
    def replayed(self) -> Result:
        """The result worked out again, which also has the weighted sample."""
        answers = self.answers()
        with Database(self.db) as database:
            result, known = replay(database, self.run, answers, {})
        self._known = self._known or _completed(known, answers)
        return result

    @cached_property
    def history(self) -> list[Moment]:
        columns = schema.history.c
        query = select(*(columns[name] for name in Moment._fields)).where(
            columns.run == self.run.id
        )
        with Database(self.db) as database:
            rows = database.rows(query.order_by(columns.queries, columns.steps))
        return [
            Moment._make([*counts, {name: Estimate.from_dict(e) for name, e in found.items()}])
            for *counts, found in rows
        ]

    def answers(self) -> Answers:
        """Every reply that the run holds: its `lists`, page by page, and its `lookups`."""
        with Database(self.db) as database:
            return Answers.logged(database, self.run)

    def read_known(self, enough: Callable[[KnownGraph], bool]) -> tuple[KnownGraph, bool]:
        """The known graph as it was when it first held `enough`, and whether that is all of it."""
        answers = self.answers()
        with Database(self.db) as database:
            entries = logged_entries(database, self.run.id, self._position.asks)
        known = known_from(self.run, answers, entries, enough)
        return (known, False) if enough(known) else (_completed(known, answers), True)

    @property
    def known(self) -> KnownGraph:
        self._known = self._known or self.read_known(lambda _: False)[0]
        return self._known

    def chunks(self, most: float = math.inf) -> Iterator[tuple[Chunk, int]]:
        """The chunks that hold the first `most` steps, each with the count to read of it."""
        with Database(self.db) as database:
            for stage, number, size in chunk_places(self._position.stages):
                if most > 0:
                    yield read_chunk(database, self.run.id, stage, number), int(min(size, most))
                most -= size

    def stretches(self) -> Iterator[Stretch]:
        """The steps, a chunk at a time."""
        yield from unpacked(self.known, self.chunks())


def _completed(known: KnownGraph, answers: Answers) -> KnownGraph:
    """With the answers too that were paid for and never given to the walk."""
    enter_unsaved(known, answers)
    enter_leftovers(known, answers, lists=True)
    return known
