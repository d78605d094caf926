"""Writing a run: requests, answers, steps and checkpoint go in together, in one transaction."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, func, select

from crawler.fetching.ledger import Request
from crawler.fetching.plain import encode
from crawler.log import schema
from crawler.log.database import Database
from crawler.log.pages import columns
from crawler.walking.chunks import Chunk
from oracles.protocol import Direction, NodeId, Page, Traits

_DROP_CHUNK = schema.chunks.delete().where(
    *(column == bindparam(f"old_{column.name}") for column in schema.chunks.primary_key)
)


class Journal:
    """Holds rows until `commit`. A commit that fails keeps them for the next."""

    def __init__(self, database: Database, run: int) -> None:
        self.database, self.run = database, run
        counting = select(func.count()).where(schema.requests.c.run == run)
        self.requests: int = database.rows(counting)[0][0]
        (self._sittings,) = database.rows(
            select(schema.runs.c.sittings).where(schema.runs.c.id == run)
        )[0]
        self._began = time.time()
        self._requests: list[tuple[Any, ...]] = []
        self._answers: list[tuple[Any, ...]] = []
        self._chunks: dict[tuple[int, int, int], Chunk] = {}
        self._history: list[dict[str, Any]] = []
        self._waiters: list[asyncio.Future[None]] = []

    def request(self, request: Request) -> None:
        self._requests.append((self.run, self.requests, *request))
        self.requests += 1

    def answer(
        self, query: int, number: int, node: NodeId, direction: Direction, page: Page | None
    ) -> None:
        self._answers.append((self.run, query, number, encode(node), direction, *columns(page)))

    def chunk(self, stage: int, number: int, chunk: Chunk) -> None:
        """Add a chunk, in place of any shorter form of it."""
        self._chunks[self.run, stage, number] = chunk

    def moment(self, row: Mapping[str, Any]) -> None:
        self._history.append({"run": self.run, "at": time.time(), **row})

    @property
    def chunks_held(self) -> int:
        return len(self._chunks)

    def secure(self) -> None:
        """Commit the requests and answers so far."""
        self.database.append((schema.requests, self._requests), (schema.answers, self._answers))
        self._requests, self._answers = [], []

    def secured(self) -> asyncio.Future[None]:
        """Replies that arrive in the same turn of the event loop share one commit."""
        loop = asyncio.get_running_loop()
        if not self._waiters:
            loop.call_soon(self._secure_for_waiters)
        self._waiters.append(loop.create_future())
        return self._waiters[-1]

    def _secure_for_waiters(self) -> None:
        waiters, self._waiters = [waiter for waiter in self._waiters if not waiter.done()], []
        try:
            self.secure()
        except Exception as error:
            for waiter in waiters:
                waiter.set_exception(error)
        else:
            for waiter in waiters:
                waiter.set_result(None)

    def commit(self, **run_columns: Any) -> None:
        """Steps and history go in only with `run_columns`, which hold the checkpoint."""
        if not run_columns:
            self.secure()
            return
        database = self.database
        with database.transaction() as connection:
            database.insert(schema.requests, self._requests)
            database.insert(schema.answers, self._answers)
            if self._chunks:
                names = ("old_run", "old_stage", "old_number")
                keys = [dict(zip(names, key, strict=True)) for key in self._chunks]
                connection.execute(_DROP_CHUNK, keys)
            database.insert(schema.chunks, [(*k, *chunk) for k, chunk in self._chunks.items()])
            if self._history:
                connection.execute(schema.history.insert(), self._history)
            update = schema.runs.update().where(schema.runs.c.id == self.run)
            sittings = [*self._sittings, [self._began, time.time()]]
            connection.execute(update, {"sittings": sittings, **run_columns})
        self._requests, self._answers, self._chunks, self._history = [], [], {}, []


def recent_requests(database: Database, traits: Traits) -> tuple[list[float], float]:
    """When any run last sent requests to this source, and until when it was told to wait."""
    if traits.local and not traits.rates:
        return [], 0.0
    asked, runs = schema.requests.c, schema.runs.c
    same = asked.run.in_(select(runs.id).where(runs.source == traits.name))
    since = time.time() - 2 * max((seconds for _, seconds in traits.rates), default=0)
    sent = database.rows(select(asked.sent_at).where(same, asked.sent_at > since))
    ((held,),) = database.rows(select(func.max(asked.held_until)).where(same))
    return [at for (at,) in sent], held if held and held > time.time() else 0.0
