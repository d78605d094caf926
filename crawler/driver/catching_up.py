"""Comparing a resumed walk with its log, until it has come as far as the log goes."""

from collections import deque

from numpy.lib.recfunctions import repack_fields

from crawler.driver.restoring import Digest, logged_entries
from crawler.log.database import Database
from crawler.log.runs import Position, Run
from crawler.log.traces import chunk_places, read_chunk, read_table
from crawler.walking.asks import Entry
from crawler.walking.chunks import CHUNK_STEPS
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace


class WalkChanged(Exception):
    """The walk does not do what the log says that it did."""


class CatchUp:
    """What a resumed walk has yet to repeat, from the position `begun` on."""

    def __init__(self, database: Database, run: Run, begun: Position) -> None:
        self._database, self._run = database, run
        self._end = end = run.checkpoint.position or Position()
        self._entries = deque(logged_entries(database, run.id, end.asks)[begun.asks :])
        self._chunks = deque(p for p in chunk_places(end.stages) if p[0] >= len(begun.stages))

    @property
    def has_entries(self) -> bool:
        return bool(self._entries)

    def expect(self, entry: Entry) -> None:
        if not self._entries or self._entries.popleft() != entry:
            raise WalkChanged

    def is_over(self, known: KnownGraph, trace: Trace, walk: str) -> bool:
        """Whether all has been repeated. Tours keep only one chunk, so ask at every yield."""
        database, run = self._database, self._run
        while self._chunks:
            stage, number, steps = self._chunks[0]
            trail = trace.trails[stage] if stage < len(trace.trails) else None
            if trail is None or trail.steps < number * CHUNK_STEPS + steps:
                return False
            if not trail.chunk(number).continues(read_chunk(database, run.id, stage, number)):
                raise WalkChanged
            self._chunks.popleft()
        if self._entries:
            return False
        for name, count in self._end.rows.items():
            if name not in trace.tables or trace.tables[name].count < count:
                return False
        for name, count in self._end.rows.items():
            rows, logged = (
                trace.tables[name].rows[:count],
                read_table(database, run.id, name, count),
            )
            if repack_fields(rows).tobytes() != logged.tobytes():
                raise WalkChanged
        point = run.checkpoint
        if point.walk not in ("", walk):
            raise WalkChanged
        if self._end.asks and Digest(run.settings.seed).of(known) != point.digest:
            raise WalkChanged
        return True
