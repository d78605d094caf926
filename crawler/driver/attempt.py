"""The one loop that serves every walk on every source."""

import asyncio
import math
import time
from collections.abc import Awaitable, Mapping
from contextlib import closing
from dataclasses import replace

from crawler.driver import choosing
from crawler.driver.asking import AskQueue
from crawler.driver.audit import expects_one_way_links
from crawler.driver.catching_up import CatchUp, WalkChanged
from crawler.driver.job import Job, progress_of
from crawler.driver.measure_needs import MeasureNeeds
from crawler.driver.renames import StartCheck, check_renames
from crawler.driver.restoring import Digest, restore
from crawler.driver.stopping import Schedule, StoppingRule
from crawler.driver.summary import cost_of_run, sizes
from crawler.estimators.base import Estimator
from crawler.estimators.catalogue import estimator_for
from crawler.estimators.user_functions import try_functions
from crawler.fetching.entering import NotFetched
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.sender import in_flight_bound
from crawler.log.runs import Checkpoint, Position
from crawler.log.writer import RunLog
from crawler.methods.base import Walk
from crawler.result import Cost, Estimate
from crawler.settings import DEFAULT_BUDGET
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace

_BEAT = 0.1
_SAVE_EVERY = 1.0
_HISTORY_SPACING = 1.3


class Attempt:
    """One pass of a run's walk from its beginning, over the answers held and then new ones.

    When `resuming` it repeats what the log holds, and sends and writes nothing until it has caught
    up. It raises `WalkChanged` if it cannot.
    """

    def __init__(
        self, job: Job, fetcher: Fetcher, log: RunLog | None, point: Checkpoint, resuming: bool
    ) -> None:
        self._job, self._fetcher, self._log, self.point = job, fetcher, log, point
        if log and point.changed_at:
            known, trace = restore(log.database, log.run, fetcher.answers, point.changed_at, 0)
            trace.state = {}
        else:
            known = KnownGraph(job.starts or (), job.traits.multigraph, point.aliases)
            trace = Trace()
        self.known, self._trace, self._digest = known, trace, Digest(job.settings.seed)
        self.queue = AskQueue(
            known, fetcher, job.settings, in_flight_bound(job.traits, job.settings)
        )
        self.estimator: Estimator | None = None
        self.estimates: Mapping[str, Estimate] = {}
        self._symmetric = not expects_one_way_links(job.traits, job.settings)
        self._start_check = StartCheck(known, fetcher, self._symmetric)
        accepted = log.run.settings.attributes() if log and log.run.periods else []
        self._needs = MeasureNeeds(job, known, fetcher, accepted)
        self._saved_at, self._saved_replies = time.monotonic(), 0
        self._catch_up: CatchUp | None = None
        if log and resuming:
            self._catch_up = CatchUp(log.database, log.run, point.changed_at or Position())
            self.queue.on_entry = self._catch_up.expect
            fetcher.refusal = NotFetched("the log lacks an answer")
        else:
            self._go_live()

    def _go_live(self) -> None:
        """From here on requests are sent, and the log is written."""
        job, log = self._job, self._log
        if self._catch_up:
            self._catch_up = self._fetcher.refusal = None
        if log:
            log.open(job.traits, job.settings, job.starts)
            self.queue.on_entry = log.entered
        if self._fetcher.remote and (job.settings.walkers > 1 or log):
            self.queue.send_ahead()

    async def run(self) -> str:
        """Read the starts and walk. Returns the reason for stopping."""
        known, queue, fetcher = self.known, self.queue, self._fetcher
        reason = None
        while not reason:
            kind, queue.until_paged = choosing.choose_walk(self._job, self.point, known)
            wanted = choosing.asks_of_starts(known, fetcher.answers, kind.whole_starts)
            queue.grant(wanted)
            if queue:
                await self._deliver()
                choosing.require_good_starts(known)
            else:
                reason = "budget" if wanted else await self._serve(self._new_walk(kind))
        await queue.finish()
        await self._needs.attend(last=True)
        if fetcher.remote:
            await fetcher.outages.test_at_end(fetcher.probe_list, known.exhausted)
            if known.exhausted and self._symmetric:
                await check_renames(known, fetcher)
            self.point = replace(self.point, verified=known.exhausted)
        return reason

    def _new_walk(self, kind: type[Walk]) -> Walk:
        job, point, trace = self._job, self.point, self._trace
        if not self.estimator and self.known.nodes["asked"][0]:
            try_functions(self.known, job.settings)
        if trace.tables and (self.estimator or not kind.extends_trace or kind.name != point.walk):
            trace.tables = {}
            if point.changed_at:
                point = replace(point, changed_at=replace(point.changed_at, rows={}))
            if self._log and not self._catch_up:
                self._log.drop_tables()
        parts = self.known, trace, job.settings, choosing.shown_traits(job.traits, self.known)
        self.estimator = estimator_for(job.settings.method, kind.name)(*parts, kind.name)
        by_request = kind.spends_requests or (point.by_request and self._catch_up is not None)
        self.point = replace(point, walk=kind.name, by_request=by_request, verified=False)
        if kind.spends_requests and not job.settings.has_stop:
            self.queue.budget, self._fetcher.sender.most_requests = math.inf, DEFAULT_BUDGET
        return kind(*parts, self._log is not None)

    async def _serve(self, walk: Walk) -> str | None:
        """Answer a walk's asks until it stops, and return why.

        Returns None if the source has proved to page, so that another walk is to take over.
        """
        known, trace, queue, log = self.known, self._trace, self.queue, self._log
        estimator, start_check, needs = self.estimator, self._start_check, self._needs
        assert estimator is not None
        stops, steps_before = StoppingRule(estimator), trace.steps
        history = Schedule(estimator) if log or self._job.progress else None
        beat = time.monotonic() + _BEAT
        with closing(walk.run()) as turns:
            for wanted in turns:
                if not isinstance(wanted, (list, tuple)):
                    assert isinstance(wanted, Awaitable)
                    await wanted
                    continue
                if self._catch_up and self._catch_up.is_over(known, trace, walk.name):
                    self._go_live()
                live = not self._catch_up
                if start_check.unlisted and live:
                    await start_check.look()
                if known.replies >= needs.next_look:
                    await needs.attend()
                if (reason := stops.reason()) and live:
                    return reason
                if history and history.reached():
                    history.move(_HISTORY_SPACING)
                    self._add_to_history(estimator)
                if not wanted and log and live and log.take_steps(trace):
                    self.save()
                if time.monotonic() > beat:
                    await self._beat()
                    beat = time.monotonic() + _BEAT
                if wanted:
                    queue.grant(wanted)
                    if queue.pending:
                        await (queue.deliver() if live else self._deliver())
                    elif queue.refused:
                        self._require_caught_up(walk)
                        return "budget"
                    if queue.until_paged and known.page_size:
                        while queue:
                            await self._deliver()
                        return None
        self._require_caught_up(walk)
        settings = self._job.settings
        if settings.tours and estimator.counts().get("tours") == settings.tours:
            return "tours"
        if trace.steps - steps_before >= walk.step_limit:
            return "steps" if settings.steps else "step_cap"
        return "exhausted" if known.exhausted else "finished"

    async def _deliver(self) -> None:
        if self._catch_up and not self._catch_up.has_entries:
            if self._log and self._log.run.checkpoint.walk:
                raise WalkChanged
            self._go_live()  # the run had stopped among its starts
        try:
            await self.queue.deliver()
        except NotFetched:
            if self._catch_up:
                raise WalkChanged from None
            raise

    def _require_caught_up(self, walk: Walk) -> None:
        if self._catch_up:
            if not self._catch_up.is_over(self.known, self._trace, walk.name):
                raise WalkChanged
            self._go_live()

    def cost(self) -> Cost:
        return cost_of_run(self._fetcher, self.estimator)

    def _add_to_history(self, estimator: Estimator) -> None:
        known, log = self.known, self._log
        if not log or (not self._catch_up and log.lacks_point(known.queries, self._trace.steps)):
            self.estimates = sizes(estimator)
            if log:
                log.point(known.queries, self.cost(), known.node_count, self.estimates)

    def report(self, waiting: float = 0.0) -> None:
        """Show progress. Before a long wait, save what a kill would otherwise lose."""
        if self._job.progress:
            run = self._log.run.id if self._log else None
            spending = self.cost(), self.queue.budget, self._fetcher.sender
            self._job.progress(progress_of(self._job, run, *spending, self.estimates, waiting))
        if waiting > _SAVE_EVERY and self.known.replies > self._saved_replies:
            self.save()

    async def _beat(self) -> None:
        """Show progress, save now and then, and let other tasks and a cancellation in."""
        self.report()
        if self._log and time.monotonic() > self._saved_at + _SAVE_EVERY:
            self.save()
            if not self._job.traits.local:
                self._log.database.sync()
        await asyncio.sleep(0)

    def save(self, **columns: object) -> None:
        """Write the trace and the checkpoint, which never moves back."""
        if self._log and not self._catch_up:
            self.point = replace(
                self.point,
                steps=self._trace.steps,
                answered=len(self.known.answered),
                reused=self._fetcher.reused,
                position=self._log.take_trace(self._trace),
                digest=self._digest.of(self.known),
                state=self._trace.state | (self.estimator.counts() if self.estimator else {}),
            )
            self._log.save(self.point, **columns)
        self._saved_at, self._saved_replies = time.monotonic(), self.known.replies
