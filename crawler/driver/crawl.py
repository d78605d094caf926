"""A run from its first request to its result, however often its walk has to begin again."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace

from crawler.driver.attempt import Attempt
from crawler.driver.catching_up import WalkChanged
from crawler.driver.identity import confirm_source
from crawler.driver.job import BadStart, Job, Progress
from crawler.driver.renames import Renamed
from crawler.driver.summary import cost_of_run, summarise, without_a_walk
from crawler.estimators.base import SIZES
from crawler.fetching.adapters import entered
from crawler.fetching.entering import enter_leftovers
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.outages import FalseAnswers
from crawler.fetching.sender import Halted
from crawler.log.database import LogError
from crawler.log.runs import Checkpoint, Position
from crawler.log.writer import RunLog
from crawler.result import Result
from oracles.errors import InputError, OracleError
from oracles.protocol import NodeId

_OUTAGE = (
    "the source now gives nothing even for a node that it answered before, as in an outage;"
    " the answers in doubt will be asked for again"
)


class Crawl:
    """A run in progress, new or resumed.

    If its walk has changed, the new walk goes on from the answers that the old one had. If answers
    prove false, or a node proves to have two ids, the walk begins again over the answers that hold.
    """

    def __init__(self, job: Job, fetcher: Fetcher, log: RunLog | None) -> None:
        self._job, self._fetcher, self._log = job, fetcher, log
        self._run = log.run.id if log else None
        self._attempt: Attempt | None = None

    async def run(self) -> Result:
        """A failure or a cancellation is logged, with the result so far, and then raised."""
        self._report()
        self._fetcher.sender.on_wait = self._report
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
            self._fetcher.sender.on_wait = None  # a cycle would keep the graph in memory
        return self._close(reason)

    async def _carry_on(self) -> str:
        job, log, fetcher = self._job, self._log, self._fetcher
        point = log.run.checkpoint if log else Checkpoint(position=Position())
        if log and job.oracle is not None:
            sources = [log.run] if log.run.periods else job.reuses
            for run in {(run.traits.name, run.traits.account): run for run in sources}.values():
                await confirm_source(log.database, run, job.traits, fetcher)
        resuming = point.position != Position()
        if log and not resuming:
            log.open(job.traits, job.settings, job.starts)
        if not job.starts:
            job = replace(job, starts=[await self._resolve(name) for name in job.settings.start])
        while True:
            try:
                await fetcher.outages.test(fetcher.probe_list)
                self._attempt = Attempt(job, fetcher, log, point, resuming)
                return await self._attempt.run()
            except WalkChanged:
                point, fetcher.refusal = replace(point, changed_at=point.position), None
                fetcher.answers.release_unasked()
            except FalseAnswers as error:
                await self._wind_down()
                point = self._begin_again(point, point.aliases, fetcher.withdraw_doubtful())
                fetcher.refusal = OracleError(_OUTAGE) if error.lasting else None
            except Renamed as error:
                await self._wind_down()
                point = self._begin_again(point, error.added_to(point.aliases), [])
            self._attempt, resuming = None, False

    async def _resolve(self, name: NodeId) -> NodeId:
        found = await self._fetcher.resolve(name)
        if found is None:
            raise BadStart(f"the start {name!r} is unknown or private")
        return found

    def _begin_again(
        self, point: Checkpoint, aliases: Mapping[str, NodeId], withdrawn: list[tuple[int, int]]
    ) -> Checkpoint:
        self._fetcher.answers.rename(aliases)
        point = Checkpoint(position=Position(), method=point.method, aliases=aliases)
        if self._log:
            self._log.begin_again(point, withdrawn)
        return point

    async def _wind_down(self) -> None:
        """Send nothing more, but give the requests already sent a while to come back."""
        sender = self._fetcher.sender
        try:
            await sender.drain()
        finally:
            if self._attempt:
                await self._attempt.queue.cancel()
            sender.closing = False

    def _report(self, waiting: float = 0.0) -> None:
        if self._attempt:
            self._attempt.report(waiting)
        elif self._job.progress:
            cost = cost_of_run(self._fetcher, None)
            self._job.progress(Progress(self._run, self._job.settings, cost, {}, waiting))

    def _abandon(self, log: RunLog, error: BaseException) -> None:
        """A run that had not caught up with its log keeps the result that it had."""
        reason = "failed" if isinstance(error, Exception) else "interrupted"
        # These strike anywhere, so the answers are kept with the checkpoint that was saved last.
        torn = isinstance(error, KeyboardInterrupt | SystemExit | MemoryError)
        if not log.is_open:
            log.commit()
        elif torn or not (self._attempt and self._attempt.estimator):
            log.save(stop_reason="bad_start" if isinstance(error, BadStart) else reason)
        else:
            self._close(reason)

    def _close(self, reason: str) -> Result:
        """The answers are made safe first, since working out the result may take long."""
        settings, log, attempt = self._job.settings, self._log, self._attempt
        if log and not log.is_open:
            log.commit()
            raise InputError("raise `max_requests`: some of the logged answers must be checked")
        if attempt is None:
            result = without_a_walk(
                0, settings, reason, cost_of_run(self._fetcher, None), self._run
            )
            if log:
                log.save(stop_reason=reason)
            return result
        attempt.save(stop_reason=reason)
        known, point, cost = attempt.known, attempt.point, attempt.cost()
        queries, seen = known.queries, known.node_count
        enter_leftovers(known, self._fetcher.answers, not point.by_request)
        if attempt.estimator:
            result = summarise(attempt.estimator, point, reason, cost, self._run)
        else:
            listed = known.node_count - len(known.starts)
            result = without_a_walk(listed, settings, reason, cost, self._run)
        attempt.estimates = {name: result[name] for name in SIZES if name in result}
        if log:
            log.point(queries, cost, seen, attempt.estimates)
            log.save(point, stop_reason=result.stop_reason, result=result.to_dict())
        attempt.report()
        return result
