"""The one writer of a run's log."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy import Table, func, select

from crawler.log import schema
from crawler.log.database import Database
from crawler.log.json_text import encode
from crawler.log.pages import EncodedPage, Lookup
from crawler.log.runs import Checkpoint, Position, Run
from crawler.log.traces import ASKS, packed
from crawler.result import Cost, Estimate
from crawler.settings import Settings
from crawler.walking.asks import ENTRY, Entry
from crawler.walking.chunks import CHUNK_STEPS
from crawler.walking.trace import Trace
from oracles.protocol import Direction, NodeId, Traits

_CHUNKS_TO_HOLD = 32
_ROWS_TO_A_PIECE = 1 << 20
_REPLIES = (schema.requests, schema.answers, schema.lookups)


class RunLog:
    """A run's log, open for writing. It holds rows until a commit, and keeps them if that fails.

    `commit` makes requests and answers safe. `save` also writes the trace and the checkpoint, in
    the same transaction, so that these are never ahead of the answers that they rest on.
    """

    def __init__(self, database: Database, run: Run, account: str = "") -> None:
        self._account = account or None
        self.database, self.run = database, run
        self.is_open = False
        self._began = time.time()
        self._rows: dict[Table, list[tuple[Any, ...]]] = {
            table: [] for table in (*_REPLIES, schema.chunks, schema.trace, schema.history)
        }
        self._deletions: list[Any] = []
        self._requests, self._lookups = self._count(schema.requests), self._count(schema.lookups)
        points = select(schema.history.c.queries, schema.history.c.steps)
        self._latest = max(map(tuple, self._own(points, schema.history)), default=(0, 0))
        saved = run.checkpoint.position or Position()
        self._asks, self._stages, self._tables = saved.asks, list(saved.stages), dict(saved.rows)
        self._entries: list[Entry] = []
        self._waiters: list[asyncio.Future[None]] = []

    def _own(self, query: Any, table: Table) -> Sequence[Any]:
        return self.database.rows(query.where(table.c.run == self.run.id))

    def _count(self, table: Table) -> int:
        return int(self._own(select(func.count()), table)[0][0])

    def _delete(self, table: Table, *conditions: Any) -> None:
        self._deletions.append(table.delete().where(table.c.run == self.run.id, *conditions))

    def open(self, traits: Traits, settings: Settings, starts: Sequence[NodeId] | None) -> None:
        """Mark the run as running with this source and these settings, and so without a result."""
        self.save(
            source=traits.name,
            traits=asdict(traits),
            settings=settings.stored(),
            starts=starts,
            unconfirmed=self.run.unconfirmed,
            stop_reason=None,
            result=None,
        )
        self.is_open = True

    def request(
        self,
        query: int | None,
        sent_at: float,
        ended_at: float,
        outcome: str,
        detail: str | None,
        held_until: float | None,
        kind: str,
        price: float | None,
    ) -> None:
        """`query` is None for a request that fetched none of the run's lists."""
        which = self.run.id, self._requests, query, sent_at, ended_at - sent_at
        row = *which, outcome, detail, held_until, kind, price, self._account
        self._rows[schema.requests].append(row)
        self._requests += 1

    def answer(
        self, query: int, number: int, node: NodeId, direction: Direction, page: EncodedPage
    ) -> None:
        row = self.run.id, query, number, encode(node), direction, *page
        self._rows[schema.answers].append(row)

    def lookup(self, nodes: Sequence[tuple[NodeId, Lookup]]) -> None:
        self._rows[schema.lookups].append((self.run.id, self._lookups, encode(nodes)))
        self._lookups += 1

    def entered(self, entry: Entry) -> None:
        """Note that an answer has entered the known graph."""
        self._entries.append(entry)

    def lacks_point(self, queries: int, steps: int) -> bool:
        """Whether the history has yet to reach this point."""
        return (queries, steps) > self._latest

    def point(self, queries: int, cost: Cost, seen: int, found: Mapping[str, Estimate]) -> None:
        """Add the estimates at this point to the history."""
        if self.lacks_point(queries, cost.steps):
            self._latest = queries, cost.steps
            estimates = encode({name: estimate.to_dict() for name, estimate in found.items()})
            row = self.run.id, queries, cost.steps, cost.requests, seen, time.time(), estimates
            self._rows[schema.history].append(row)

    def take_steps(self, trace: Trace, tails: bool = False) -> bool:
        """Take each full chunk that is new, and with `tails` the last ones as far as they go.

        Returns whether so many are held that it is time to save.
        """
        held = self._rows[schema.chunks]
        self._stages += [0] * (len(trace.trails) - len(self._stages))
        for stage, trail in enumerate(trace.trails):
            end = trail.steps if tails else trail.steps // CHUNK_STEPS * CHUNK_STEPS
            while (taken := self._stages[stage]) < end:
                number, shorter = divmod(taken, CHUNK_STEPS)
                if shorter:
                    place = schema.chunks.c.stage == stage, schema.chunks.c.number == number
                    self._delete(schema.chunks, *place)
                    held[:] = [row for row in held if row[1:3] != (stage, number)]
                held.append((self.run.id, stage, number, *trail.chunk(number)))
                self._stages[stage] = min(end, (number + 1) * CHUNK_STEPS)
        return len(held) >= _CHUNKS_TO_HOLD

    def take_trace(self, trace: Trace) -> Position:
        """Take all that is new. The next `save` needs a checkpoint at the position returned."""
        self.take_steps(trace, tails=True)
        self._take_rows(ASKS, self._asks, np.array(self._entries, ENTRY))
        self._asks, self._entries = self._asks + len(self._entries), []
        for name, table in trace.tables.items():
            taken = self._tables.get(name, 0)
            if table.count > taken:
                self._take_rows(name, taken, table.filled[taken:])
                self._tables[name] = table.count
        return Position(self._asks, list(self._stages), dict(self._tables))

    def _take_rows(self, name: str, first: int, rows: Any) -> None:
        for at in range(0, len(rows), _ROWS_TO_A_PIECE):
            piece = packed(rows[at : at + _ROWS_TO_A_PIECE])
            self._rows[schema.trace].append((self.run.id, name, first + at, piece))

    def drop_tables(self) -> None:
        """Forget the walk's tables, since another walk takes over. Its steps stay."""
        self._delete(schema.trace, schema.trace.c.name != ASKS)
        self._rows[schema.trace] = [row for row in self._rows[schema.trace] if row[1] == ASKS]
        self._tables = {}

    def begin_again(self, checkpoint: Checkpoint, withdrawn: Iterable[tuple[int, int]]) -> None:
        """Forget all that was walked, and the answers at these (query, page), which were false."""
        self.commit()
        for query, number in withdrawn:
            place = schema.answers.c.query == query, schema.answers.c.page == number
            self._delete(schema.answers, *place)
        for table in (schema.chunks, schema.trace, schema.history):
            self._delete(table)
            self._rows[table] = []
        self._asks, self._stages, self._tables, self._entries, self._latest = 0, [], {}, [], (0, 0)
        self.save(checkpoint, result=None)
        self.is_open = True

    def commit(self) -> None:
        """Make the requests and answers so far survive a kill."""
        self._write(_REPLIES)

    def committed(self) -> asyncio.Future[None]:
        """The same, in one commit for all replies that arrive in this turn of the event loop."""
        loop = asyncio.get_running_loop()
        if not self._waiters:
            loop.call_soon(self._commit_for_waiters)
        self._waiters.append(loop.create_future())
        return self._waiters[-1]

    def _commit_for_waiters(self) -> None:
        waiters, self._waiters = [waiter for waiter in self._waiters if not waiter.done()], []
        try:
            self.commit()
        except Exception as error:
            for waiter in waiters:
                waiter.set_exception(error)
        else:
            for waiter in waiters:
                waiter.set_result(None)

    def save(self, checkpoint: Checkpoint | None = None, **columns: Any) -> None:
        """Commit, and set these columns of the run. The trace goes in only with a `checkpoint`."""
        columns.setdefault("periods", [*self.run.periods, [self._began, time.time()]])
        if checkpoint:
            columns["checkpoint"] = asdict(checkpoint)
        update = schema.runs.update().where(schema.runs.c.id == self.run.id).values(**columns)
        if checkpoint:
            self._write(tuple(self._rows), [*self._deletions, update])
            self._deletions = []
        else:
            self._write(_REPLIES, [update])

    def _write(self, tables: Sequence[Table], first: Sequence[Any] = ()) -> None:
        with self.database.transaction() as connection:
            for statement in first:
                connection.execute(statement)
            for table in tables:
                self.database.insert(table, self._rows[table])
        for table in tables:
            self._rows[table] = []
