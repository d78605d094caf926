"""The one loop that serves every walk on every source."""

import asyncio
import math
import time
from collections.abc import Awaitable, Mapping
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, replace

from crawler.driver import choosing
from crawler.driver.asking import AskQueue
from crawler.driver.audit import expects_one_way_links
from crawler.driver.catching_up import CatchUp, WalkChanged
from crawler.driver.identity import confirm_source
from crawler.driver.job import BadStart, Job, Progress
from crawler.driver.measure_needs import MeasureNeeds
from crawler.driver.renames import StartCheck, confirmed_renames
from crawler.driver.restoring import Digest, restore
from crawler.driver.stopping import Schedule, StoppingRule
from crawler.driver.summary import cost_of_walk, sizes, summarise, without_a_walk
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.catalogue import estimator_for
from crawler.estimators.user_functions import try_functions
from crawler.fetching.adapters import entered
from crawler.fetching.answers import Answers
from crawler.fetching.entering import NotFetched, enter_leftovers
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.outages import IMPROBABLE, FalseAnswers
from crawler.fetching.sender import Halted, Sender, in_flight_bound
from crawler.log.database import LogError
from crawler.log.runs import Checkpoint, Position
from crawler.log.spent import Spent
from crawler.log.writer import RunLog
from crawler.methods.base import Walk
from crawler.result import Cost, Estimate, Result
from crawler.settings import DEFAULT_BUDGET
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace
from oracles.errors import InputError, OracleError
from oracles.protocol import NodeId

_BEAT = 0.1
_SAVE_EVERY = 1.0
_HISTORY_SPACING = 1.3


class _Renamed(Exception):
    """Some nodes have proved to go by two ids. The argument maps each old id to the new."""


class Crawl:
    """A run in progress, new or resumed.

    A resumed run walks again over its logged answers, and sends and writes nothing until it has
    caught up with the log. A run whose answers prove false or ambiguous begins again over the rest.
    """

    def __init__(
        self,
        job: Job,
        answers: Answers,
        earlier: Answers | None = None,
        log: RunLog | None = None,
        spent: Spent | None = None,
    ) -> None:
        self._job, self._log, self._spent = job, log, spent or Spent()
        self._run = log.run.id if log else None
        self._sender = Sender(job.oracle, job.traits, job.settings, log, self._spent)
        self._fetcher = Fetcher(job.oracle, job.traits, self._sender, log, answers, earlier)
        self._point = log.run.checkpoint if log else Checkpoint()
        self._starts = job.starts
        self._accepted = log.run.settings.attributes() if log and log.run.periods else []
        self._known, self._trace = KnownGraph(()), Trace()
        self._digest = Digest(job.settings.seed)
        self._queue: AskQueue | None = None
        self._estimator: Estimator | None = None
        self._catch_up: CatchUp | None = None
        self._writing = False
        self._estimates: Mapping[str, Estimate] = {}
        self._saved_at = time.monotonic()

    async def run(self) -> Result:
        """A failure or a cancellation is logged, with the result so far, and then raised."""
        self._report()
        self._sender.on_wait = self._wait
        try:
            async with entered(self._job.oracle):
                try:
                    reason = await self._carry_on()
                except Halted as limit:
                    reason = str(limit)
                finally:
                    await self._wind_down()
        except BaseException as error:
            if self._log:
                with suppress(LogError) if isinstance(error, LogError) else nullcontext():
                    self._abandon(self._log, error)
            raise
        finally:
            self._sender.on_wait = None  # a cycle would keep the graph until a full collection
        result = self._close(reason)
        self._estimates = {name: result[name] for name in SIZES if name in result}
        self._report()
        return result

    async def _carry_on(self) -> str:
        job, log, fetcher = self._job, self._log, self._fetcher
        if log and job.oracle is not None:
            sources = [log.run] if log.run.periods else job.reuses
            for run in {(run.traits.name, run.traits.account): run for run in sources}.values():
                await confirm_source(log.database, run, job.traits, fetcher)
        if self._point.position in (None, Position()):
            self._begin_writing()
        if not self._starts:
            self._starts = [await self._resolve(name) for name in job.settings.start]
            self._begin_writing()
        resuming = not self._writing
        while True:
            try:
                await fetcher.outages.test(fetcher.probe_list, IMPROBABLE)
                self._set_out(resuming)
                return await self._walk()
            except WalkChanged:
                assert log is not None
                self._point = replace(log.run.checkpoint, changed_at=log.run.checkpoint.position)
                fetcher.answers.release_unasked()
            except FalseAnswers as error:
                await self._wind_down()
                self._begin_again(fetcher.withdraw_doubtful(), self._point.aliases)
                if error.lasting:
                    fetcher.refusal = OracleError(
                        "the source now gives nothing even for a node that it answered before, as"
                        " in an outage; the answers in doubt will be asked for again"
                    )
            except _Renamed as error:
                await self._wind_down()
                self._begin_again([], _chained(self._point.aliases, error.args[0]))
            resuming = False

    async def _resolve(self, name: NodeId) -> NodeId:
        found = await self._fetcher.resolve(name)
        if found is None:
            raise BadStart(f"the start {name!r} is unknown or private")
        return found

    def _set_out(self, resuming: bool) -> None:
        """Put the known graph and the trace as they were when the present walk began."""
        job, log, point = self._job, self._log, self._point
        self._estimator, self._digest = None, Digest(job.settings.seed)
        if log and point.changed_at:
            self._known, self._trace = restore(
                log.database, log.run, self._fetcher.answers, point.changed_at, 0
            )
            self._trace.state = {}
        else:
            self._known = KnownGraph(self._starts or (), job.traits.multigraph, point.aliases)
            self._trace = Trace()
        bound = in_flight_bound(job.traits, job.settings)
        self._queue = AskQueue(self._known, self._fetcher, job.settings, bound, None)
        if log and resuming:
            self._catch_up = CatchUp(log.database, log.run, point.changed_at or Position())
            self._queue.on_entry = self._catch_up.expect
            self._fetcher.refusal = NotFetched("the log lacks an answer")
        else:
            self._go_live()

    def _go_live(self) -> None:
        """From here on requests are sent, and the log is written."""
        assert self._queue is not None
        if self._catch_up:
            self._catch_up = self._fetcher.refusal = None
        self._begin_writing()
        self._queue.on_entry = self._log.entered if self._log else None
        if self._fetcher.remote and (self._job.settings.walkers > 1 or self._log):
            self._queue.send_ahead()

    def _begin_writing(self) -> None:
        self._writing = True
        if self._log:
            self._log.save(
                source=self._job.traits.name,
                traits=asdict(self._job.traits),
                settings=self._job.settings.stored(),
                starts=self._starts,
                unconfirmed=self._spent.unconfirmed,
                stop_reason=None,
                result=None,
            )

    def _begin_again(self, withdrawn: list[tuple[int, int]], aliases: Mapping[str, NodeId]) -> None:
        self._fetcher.answers.rename(aliases)
        self._point = Checkpoint(position=Position(), method=self._point.method, aliases=aliases)
        self._estimator = None
        if self._log:
            self._log.begin_again(self._point, withdrawn)

    async def _walk(self) -> str:
        """Read the starts and walk. Another walk takes over if the source proves to page."""
        job, known, queue = self._job, self._known, self._queue
        assert queue is not None
        symmetric = not expects_one_way_links(job.traits, job.settings)
        start_check = StartCheck(known, self._fetcher, symmetric)
        needs = MeasureNeeds(job, known, self._fetcher, self._accepted)
        while True:
            kind, queue.until_paged = choosing.choose_walk(job, self._point, known)
            if wanted := choosing.asks_of_starts(known, self._fetcher.answers, kind.whole_starts):
                queue.grant(wanted)
            if queue:
                await self._deliver(queue)
                choosing.require_good_starts(known)
            elif wanted:
                return "budget"
            elif reason := await self._serve(self._new_walk(kind), queue, start_check, needs):
                break
        await queue.finish()
        await needs.attend(last=True)
        if self._fetcher.remote:
            await self._fetcher.outages.test(self._fetcher.probe_list, last=known.exhausted)
            if known.exhausted and symmetric:
                _raise_if_any(await confirmed_renames(known, self._fetcher))
            self._point = replace(self._point, verified=known.exhausted)
        return reason

    def _new_walk(self, kind: type[Walk]) -> Walk:
        job, point, trace = self._job, self._point, self._trace
        assert self._queue is not None
        if not self._estimator and self._known.nodes["asked"][0]:
            try_functions(self._known, job.settings)
        if trace.tables and (self._estimator or not kind.extends_trace or kind.name != point.walk):
            trace.tables = {}
            point = replace(
                point, changed_at=point.changed_at and replace(point.changed_at, rows={})
            )
            if self._log and not self._catch_up:
                self._log.drop_tables()
        parts = self._known, trace, job.settings, choosing.shown_traits(job.traits, self._known)
        self._estimator = estimator_for(job.settings.method, kind.name)(*parts, kind.name)
        by_request = kind.spends_requests or (point.by_request and self._catch_up is not None)
        self._point = replace(point, walk=kind.name, by_request=by_request, verified=False)
        if kind.spends_requests and not job.settings.has_stop:
            self._queue.budget, self._sender.most_requests = math.inf, DEFAULT_BUDGET
        return kind(*parts, self._log is not None)

    async def _serve(
        self, walk: Walk, queue: AskQueue, start_check: StartCheck, needs: MeasureNeeds
    ) -> str | None:
        """Answer a walk's asks until it stops. Returns why, or None if another is to take over."""
        known, trace, log, estimator = self._known, self._trace, self._log, self._estimator
        assert estimator is not None
        stops, steps_before = StoppingRule(estimator), trace.steps
        history = Schedule(estimator) if log or self._job.progress else None
        beat = time.monotonic() + _BEAT
        with closing(walk.run()) as turns:
            for wanted in turns:
                if not isinstance(wanted, list | tuple):
                    assert isinstance(wanted, Awaitable)
                    await wanted
                    continue
                if self._catch_up and self._catch_up.is_over(known, trace, walk.name):
                    self._go_live()
                if start_check.unlisted and not self._catch_up:
                    _raise_if_any(await start_check.aliases())
                if known.replies >= needs.next_look:
                    await needs.attend()
                if (reason := stops.reason()) and not self._catch_up:
                    return reason
                if history and history.reached():
                    history.move(_HISTORY_SPACING)
                    self._add_to_history(estimator)
                if not wanted and log and not self._catch_up and log.take_steps(trace):
                    self._save()
                if time.monotonic() > beat:
                    await self._beat()
                    beat = time.monotonic() + _BEAT
                if wanted:
                    queue.grant(wanted)
                    if queue:
                        await self._deliver(queue)
                    elif queue.spent:
                        self._require_caught_up(walk)
                        return "budget"
                    if queue.until_paged and known.page_size:
                        while queue:
                            await self._deliver(queue)
                        return None
        self._require_caught_up(walk)
        settings = self._job.settings
        if settings.tours and estimator.counts().get("tours") == settings.tours:
            return "tours"
        if trace.steps - steps_before >= walk.step_limit:
            return "steps" if settings.steps else "step_cap"
        return "exhausted" if known.exhausted else "finished"

    async def _deliver(self, queue: AskQueue) -> None:
        if not self._catch_up:
            return await queue.deliver()
        if not self._catch_up.has_entries:
            if self._log and self._log.run.checkpoint.walk:
                raise WalkChanged
            self._go_live()  # the run had stopped among its starts
            return await queue.deliver()
        try:
            await queue.deliver()
        except NotFetched:
            raise WalkChanged from None

    def _require_caught_up(self, walk: Walk) -> None:
        if self._catch_up:
            if not self._catch_up.is_over(self._known, self._trace, walk.name):
                raise WalkChanged
            self._go_live()

    async def _wind_down(self) -> None:
        """Send nothing more, but give the requests already sent a while to come back."""
        try:
            await self._sender.drain()
        finally:
            if self._queue is not None:
                await self._queue.cancel()
            self._sender.closing = False

    def _cost(self) -> Cost:
        return replace(
            cost_of_walk(self._estimator) if self._estimator else Cost(),
            queries=self._fetcher.queries,
            requests=self._sender.requests,
            reused=self._fetcher.reused,
            credits=self._sender.credits,
        )

    def _add_to_history(self, estimator: Estimator) -> None:
        known, log = self._known, self._log
        if not log or (not self._catch_up and log.lacks_point(known.queries, self._trace.steps)):
            self._estimates = sizes(estimator)
            if log:
                log.point(known.queries, self._cost(), known.node_count, self._estimates)

    def _report(self, waiting: float = 0.0) -> None:
        job, sender, cost = self._job, self._sender, self._cost()
        if not job.progress:
            return
        shares = [
            (cost.queries, job.settings.query_limit if self._queue is None else self._queue.budget),
            (cost.steps, job.settings.steps),
            (cost.tours, job.settings.tours),
            (cost.requests, sender.most_requests),
            (cost.credits, job.settings.max_credits),
        ]
        done = max((n / most for n, most in shares if most and most < math.inf), default=None)
        left = sender.requests_left if sender.most_requests < math.inf else None
        paces = [seconds / count for count, seconds in job.traits.rates if count < (left or 0)]
        hours = (left or 0) * max(paces) / 3600 if paces else None
        job.progress(
            Progress(self._run, job.settings, cost, self._estimates, waiting, done, left, hours)
        )

    def _wait(self, seconds: float) -> None:
        self._report(seconds)
        if seconds > _SAVE_EVERY and self._saved_at < self._sender.last_reply_at:
            self._save()

    async def _beat(self) -> None:
        """Show progress, save now and then, and let other tasks and a cancellation in."""
        self._report()
        if self._log and time.monotonic() > self._saved_at + _SAVE_EVERY:
            self._save()
            if not self._job.traits.local:
                self._log.database.sync()
        await asyncio.sleep(0)

    def _save(self, **columns: object) -> None:
        """Write the trace and the checkpoint, which never moves back."""
        if self._log and self._writing and self._queue is not None and not self._catch_up:
            self._point = replace(
                self._point,
                steps=self._trace.steps,
                answered=len(self._known.answered),
                reused=self._fetcher.reused,
                position=self._log.take_trace(self._trace),
                digest=self._digest.of(self._known),
                state=dict(self._trace.state),
            )
            self._log.save(self._point, **columns)
        self._saved_at = time.monotonic()

    def _abandon(self, log: RunLog, error: BaseException) -> None:
        """A run that had not caught up keeps the result that it had."""
        reason = "failed" if isinstance(error, Exception) else "interrupted"
        # These strike anywhere, so the answers are kept with the checkpoint that was saved last.
        torn = isinstance(error, KeyboardInterrupt | SystemExit | MemoryError)
        if not self._writing:
            log.commit()
        elif torn or not self._estimator:
            log.save(stop_reason="bad_start" if isinstance(error, BadStart) else reason)
        else:
            self._close(reason)

    def _close(self, reason: str) -> Result:
        """The answers are made safe first, since working out the result may take long."""
        job, known, log, point = self._job, self._known, self._log, self._point
        if log and not self._writing:
            log.commit()
            raise InputError("raise `max_requests`: some of the logged answers must be checked")
        self._save(stop_reason=reason)
        queries, seen = known.queries, known.node_count
        enter_leftovers(known, self._fetcher.answers, not point.by_request)
        if self._estimator:
            result = summarise(self._estimator, point, reason, self._cost(), self._run)
        else:
            result = without_a_walk(known, job.settings, reason, self._cost(), self._run)
        if log:
            log.point(queries, result.cost, seen, {n: result[n] for n in SIZES if n in result})
            saved = self._point if self._queue is not None else None
            log.save(saved, stop_reason=result.stop_reason, result=result.to_dict())
        return result


def _raise_if_any(aliases: Mapping[str, NodeId]) -> None:
    if aliases:
        raise _Renamed(aliases)


def _chained(old: Mapping[str, NodeId], new: Mapping[str, NodeId]) -> dict[str, NodeId]:
    """Both sets of aliases, each leading straight to an id that is no alias."""
    aliases = dict(old)
    for alias, node in new.items():
        node = aliases.get(str(node), node)
        if str(node) != alias:
            aliases = {k: node if str(v) == alias else v for k, v in aliases.items()} | {
                alias: node
            }
    if aliases == old:
        raise OracleError(f"the source keeps changing the id of {next(iter(new))!r}")
    return aliases
