"""Comparing a method's steps with those in the log, and passing on the ones that are new."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from crawler.log.database import Database, LogError
from crawler.log.schema import chunks
from crawler.walking.chunks import CHUNK_STEPS, Chunk, Trail


def chunk_sizes(database: Database, run: int) -> dict[tuple[int, int], int]:
    """The steps in each logged chunk, by (stage, number), in order."""
    place = (chunks.c.stage, chunks.c.number)
    rows = database.rows(select(*place, chunks.c.steps).where(chunks.c.run == run).order_by(*place))
    return {(stage, number): steps for stage, number, steps in rows}


def read_chunk(database: Database, run: int, stage: int, number: int) -> Chunk:
    query = select(*(chunks.c[name] for name in Chunk._fields))
    query = query.where(chunks.c.run == run, chunks.c.stage == stage, chunks.c.number == number)
    return Chunk(*database.rows(query)[0])


class Recorder:
    def __init__(self, database: Database, run: int, steps: int) -> None:
        self._database, self._run = database, run
        self._sizes = chunk_sizes(database, run)
        if sum(self._sizes.values()) < steps:
            raise LogError(f"some of run {run}'s steps are missing: the log is damaged")
        self._unchecked = set(self._sizes)
        self._whole: dict[int, int] = {}

    def collect(self, trails: Sequence[Trail], tails: bool) -> Iterator[tuple[int, int, Chunk]]:
        """The (stage, number, chunk) of each full chunk that is new, and of the last if `tails`."""
        for stage, trail in enumerate(trails):
            whole, rest = divmod(trail.steps, CHUNK_STEPS)
            for number in range(self._whole.get(stage, 0), whole + (tails and rest > 0)):
                chunk = trail.chunk(number)
                if (stage, number) in self._unchecked:
                    self._check(stage, number, chunk)
                if chunk.steps > self._sizes.get((stage, number), 0):
                    self._sizes[stage, number] = chunk.steps
                    yield stage, number, chunk
            self._whole[stage] = whole

    def require_all_checked(self) -> None:
        if self._unchecked:
            raise self._mismatch(*min(self._unchecked))

    def _check(self, stage: int, number: int, chunk: Chunk) -> None:
        logged = read_chunk(self._database, self._run, stage, number)
        if chunk.continues(logged):
            self._unchecked.remove((stage, number))
        elif not logged.continues(chunk):
            raise self._mismatch(stage, number)

    def _mismatch(self, stage: int, number: int) -> LogError:
        return LogError(
            f"run {self._run}'s logged steps do not follow from its answers and seed"
            f" (stage {stage}, from step {number * CHUNK_STEPS:,}): the log is damaged"
        )
