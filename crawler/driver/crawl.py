"""The one loop that serves every source and every method, live or replayed."""

import asyncio
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from crawler.driver.bookkeeping import Books, has_passed
from crawler.driver.garbage import seldom_collected
from crawler.driver.stopping import Schedule, StoppingRule
from crawler.driver.summary import nothing_known, sizes, summarise
from crawler.driver.window import Window
from crawler.estimators.attributes import rehearse
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.catalogue import estimator_for
from crawler.fetching.adapters import entered
from crawler.fetching.fetcher import Fetcher, NotFetched
from crawler.fetching.ledger import Past
from crawler.fetching.sender import Halted, Sender
from crawler.log.database import LogError
from crawler.log.runs import Checkpoint
from crawler.methods import walk_for
from crawler.result import Cost, Estimate, Result
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace
from oracles.errors import InputError
from oracles.protocol import NodeId, Traits

_BEAT = 0.1
_SAVE_EVERY = 1.0
_HISTORY_SPACING = 1.3


class Progress(NamedTuple):
    """What a `progress` callback is given, several times a second. `waiting` is in seconds."""

    run: int | None
    settings: Settings
    cost: Cost
    estimates: Mapping[str, Estimate]
    waiting: float = 0.0


class BadStart(InputError):
    """A start that no walk can leave."""


@dataclass
class Job:
    """Everything that a crawl is made from. `oracle` is None offline."""

    oracle: Any
    traits: Traits
    settings: Settings
    walk: str
    starts: Sequence[NodeId] | None = None
    """The ids behind `settings.start`, if they are known already."""
    past: Past = field(default_factory=Past)
    books: Books | None = None
    replays_to: tuple[Checkpoint, str] | None = None
    """For a replay, where the logged run stopped, and why."""
    progress: Callable[[Progress], None] | None = None


class Crawl:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.method: Estimator | None = None
        self._books, self._run = job.books, job.books.run if job.books else None
        self._journal = job.books.journal if job.books else None
        crawl = weakref.proxy(self)  # a cycle would keep each run's graph until a full collection
        self._sender = Sender(
            job.traits, job.settings, self._journal, job.past, lambda wait: crawl._report(wait)
        )
        self._fetcher = Fetcher(
            job.oracle, job.traits, job.settings, self._sender, self._journal, job.past
        )
        self._window: Window | None = None
        self._ticks = 0
        self._estimates: Mapping[str, Estimate] = {}
        self._saved_at = time.monotonic()

    async def run(self) -> Result:
        """A failure or a cancellation is logged, with the result so far, and then raised."""
        self._report()
        try:
            async with entered(self.job.oracle):
                try:
                    with seldom_collected():
                        reason = await self._walk()
                except Halted:
                    reason = "max_requests"
                finally:
                    if self._window:
                        await self._window.close(self._sender)
        except BaseException as error:
            if self._journal:
                with suppress(LogError) if isinstance(error, LogError) else nullcontext():
                    self._abandon(error)
            raise
        return self._close(reason)

    async def _walk(self) -> str:
        job, books = self.job, self._books
        window, known = await self._read_starts()
        parts = known, Trace(), job.settings, job.traits
        walk = walk_for(job.settings, job.traits, known)(*parts, books is not None)
        walk.name = job.walk or walk.name
        method = self.method = estimator_for(job.settings.method, walk.name)(*parts, walk.name)
        stops = StoppingRule(method)
        marks = Schedule(method) if self._journal or job.progress else None
        beat = time.monotonic() + _BEAT
        for wanted in walk.run():
            self._ticks += 1
            assert isinstance(wanted, Sequence)
            if job.replays_to:
                end, reason = job.replays_to
                if self._ticks >= end.ticks and has_passed(method, end):
                    break
            elif (reason := stops.reason() or "") and (not books or books.caught_up(method)):
                break
            if marks and marks.reached():
                marks.move(_HISTORY_SPACING)
                self._take_stock(method)
            if not wanted and books and books.collect(method):
                self._save()
            if time.monotonic() > beat:
                await self._beat()
                beat = time.monotonic() + _BEAT
            if wanted:
                if not window.grant(cast(Sequence[int], wanted)):
                    return "budget"
                try:
                    await window.deliver()
                except NotFetched:
                    if job.replays_to:
                        return "log_end"
                    raise
        else:
            reason = reason_at_end(method, walk.step_limit)
        if not job.replays_to:
            await window.finish()
        return reason

    async def _read_starts(self) -> tuple[Window, KnownGraph]:
        job, settings = self.job, self.job.settings
        starts = job.starts or [await self._resolve(name) for name in settings.start]
        if self._journal:
            self._journal.commit(starts=starts)
        known = KnownGraph(starts, job.traits.multigraph)
        remote = job.oracle is not None and not job.traits.local
        concurrent = remote and (settings.walkers > 1 or self._journal is not None)
        window = Window(known, self._fetcher, settings.walkers, settings.query_limit, concurrent)
        self._window = window
        for node in range(len(known.starts)):
            window.grant(range(node, len(known.starts)))
            listing = await window.deliver()
            if not known.arcs_of(node):
                causes = {"unavailable": "is unknown or private", "giant": "exceeds max_degree"}
                cause = causes.get(listing.left_out or "", "has no neighbours")
                raise BadStart(f"the start {listing.node!r} {cause}")
        rehearse(known, settings)
        return window, known

    async def _resolve(self, name: NodeId) -> NodeId:
        found = await self._fetcher.resolve(name)
        if self._journal:
            self._journal.commit()
        if found is None:
            raise BadStart(f"the start {name!r} is unknown or private")
        return found

    def cost(self) -> Cost:
        fetcher, method = self._fetcher, self.method
        counts = {
            "queries": fetcher.queries,
            "requests": self._sender.requests,
            "reused": fetcher.reused,
        }
        if method:
            arrivals = len(method.known.answered) - len(method.known.starts)
            counts |= {
                "steps": method.trace.steps,
                "cache_hits": max(method.trace.steps - arrivals, 0),
            }
            counts |= method.counts()
        return Cost(**counts)

    def _queries_used(self, method: Estimator) -> int:
        return len(method.known.answered) * len(self._fetcher.directions)

    def _take_stock(self, method: Estimator) -> None:
        queries = self._queries_used(method)
        if self._books and not self._books.is_new(queries, method.trace.steps):
            return
        self._estimates = sizes(method)
        if self._books:
            self._books.note(method, queries, self.cost(), self._estimates)

    def _report(self, waiting: float = 0.0) -> None:
        if self.job.progress:
            now = Progress(self._run, self.job.settings, self.cost(), self._estimates, waiting)
            self.job.progress(now)

    async def _beat(self) -> None:
        """Show progress, save now and then, and let other tasks and a cancellation in."""
        self._report()
        if self._journal and time.monotonic() > self._saved_at + _SAVE_EVERY:
            self._save()
            if not self.job.traits.local:
                self._journal.database.sync()
        await asyncio.sleep(0)

    def _save(self, **columns: Any) -> None:
        if self._books:
            self._books.save(self.method, self._ticks, self._fetcher.reused, **columns)
        self._saved_at = time.monotonic()

    def _abandon(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt | SystemExit | MemoryError):
            self.method = None  # these strike anywhere, so keep the answers and the old checkpoint
        reason = "failed" if isinstance(error, Exception) else "interrupted"
        if self.method and self._books and self._books.caught_up(self.method):
            self._close(reason)
        else:
            self._save(stop_reason="bad_start" if isinstance(error, BadStart) else reason)

    def _close(self, reason: str) -> Result:
        """The answers are made safe first, since working out the result may take long."""
        method, books = self.method, self._books
        self._save(stop_reason=reason)
        if method is None:
            return nothing_known(self.job.settings, reason, self.cost(), self._run)
        if books and not books.caught_up(method):
            raise LogError(f"run {books.run}'s log lacks answers that its steps rest on")
        result = summarise(method, reason, self.cost(), self._run)
        if books and self._journal:
            found = {name: result[name] for name in SIZES if name in result}
            books.note(method, self._queries_used(method), result.cost, found)
            self._journal.commit(result=result.to_dict())
        return result


def reason_at_end(estimator: Estimator, step_limit: int) -> str:
    """Why a walk's own generator ended."""
    settings = estimator.settings
    if settings.tours and estimator.counts().get("tours") == settings.tours:
        return "tours"
    if estimator.trace.steps < step_limit:
        return "exhausted"
    return "steps" if settings.steps else "step_cap"
