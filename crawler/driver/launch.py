"""The three ways into a run: beginning it, resuming it, and replaying it."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from crawler.driver.choosing import shown_traits
from crawler.driver.crawl import Crawl
from crawler.driver.identity import require_same_kind
from crawler.driver.job import BadStart, Job, ProgressCallback
from crawler.driver.restoring import enter_unsaved, restore
from crawler.driver.summary import cost_of_walk, summarise, without_a_walk
from crawler.driver.upgrade import upgraded
from crawler.estimators.catalogue import NAMES, USER_WALK, estimator_for, estimators_of
from crawler.fetching.adapters import plain_id, traits_of
from crawler.fetching.answers import Answers
from crawler.fetching.entering import enter_leftovers
from crawler.fetching.fetcher import Fetcher
from crawler.fetching.listing import directions_to_ask
from crawler.fetching.outages import IMPROBABLE, OutageDetector
from crawler.fetching.sender import Sender, in_flight_bound
from crawler.log.database import Database
from crawler.log.runs import Position, Run, claim, cost_of, create_run, discard_run, find_run
from crawler.log.spent import Spent, spent_on
from crawler.log.writer import RunLog
from crawler.measures import ACCUMULATING
from crawler.result import Result
from crawler.settings import DEFAULT_BUDGET, DEFAULT_EPSILON, SPENDING, STOPS, Settings
from crawler.walking.known import KnownGraph
from oracles.errors import InputError, WalkcensusError
from oracles.protocol import MAX_ID_LENGTH, NodeId, Traits


def prepare(
    oracle: Any,
    settings: Settings,
    earlier: Sequence[Run],
    offline: bool,
    progress: ProgressCallback | None,
) -> Job:
    """Settle the seed and the starts of a new run, and refuse one that cannot work."""
    traits = earlier[-1].traits if oracle is None else traits_of(oracle)
    for run in earlier:
        require_same_kind(run, traits, offline)
    _require_workable(settings, traits)
    price = len(directions_to_ask(traits, settings.links))
    seed = settings.seed
    if seed is None:  # offline, only an earlier run's own seed is likely to stay among its answers
        seed = earlier[-1].settings.seed if offline and earlier else secrets.randbelow(10**9)
    names = settings.start
    if not names and hasattr(oracle, "default_start"):
        names = [oracle.default_start(seed, settings.links)]
    names = names or (earlier[-1].settings.start if earlier else ())
    if not names:
        raise InputError("this source cannot suggest a node to start from: give a start")
    if traits.local:  # a graph's nodes may be anything, and go by their text
        names = [name if isinstance(name, str | Integral) else str(name) for name in names]
    try:
        names = list({str(name): name for name in map(plain_id, names)}.values())
    except TypeError:
        raise InputError(f"a start must be a str or an int, not {names!r}") from None
    if not traits.local and max(len(str(name)) for name in names) > MAX_ID_LENGTH:
        raise InputError(f"a start cannot have more than {MAX_ID_LENGTH:,} characters")
    if len(names) * price > settings.query_limit:
        raise InputError(f"the budget is too small: the starts take {len(names) * price} queries")
    settings = replace(settings, seed=seed, start=names)
    starts = _resolved_before(names, earlier, offline)
    return Job(None if offline else oracle, traits, settings, starts, earlier, progress)


async def start(database: Database | None, job: Job) -> Result:
    if database is None:
        sender = Sender(job.oracle, job.traits, job.settings, None, Spent())
        answers = Answers(job.traits, job.settings)
        return await Crawl(
            job, Fetcher(job.oracle, job.traits, sender, None, answers, None), None
        ).run()
    run = create_run(database, job.traits, job.settings, [run.id for run in job.reuses])
    with claim(database, run.id):
        try:
            return await _crawl(database, run, job)
        except InputError as error:
            unbegun = not find_run(database, run.id).periods
            if unbegun or (isinstance(error, BadStart) and job.traits.local):
                discard_run(database, run.id)
            raise


async def resume(
    database: Database,
    number: int,
    oracle: Any,
    changes: dict[str, Any],
    progress: ProgressCallback | None,
) -> Result:
    with claim(database, number):
        run = upgraded(database, number)
        traits = traits_of(oracle)
        require_same_kind(run, traits)
        _require_same_method(run, changes.get("method"))
        settings = _settings_for(run, _new_limits(run, changes))
        _require_workable(settings, traits)
        cost = cost_of(database, run)
        for name, limit, spent in (
            ("budget", settings.budget, cost.queries),
            ("steps", settings.steps, cost.steps),
            ("tours", settings.tours, cost.tours),
        ):
            if limit and limit < spent:
                raise InputError(f"run {run.id} has used {spent:,} already: {name} cannot be less")
        reuses = [find_run(database, earlier) for earlier in run.reuses]
        job = Job(oracle, traits, settings, run.starts, reuses, progress)
        killed = run.stop_reason is None and not traits.local
        return await _crawl(database, run, job, in_flight_bound(traits, settings) * killed)


def replay(
    database: Database, run: Run, answers: Answers, changes: dict[str, Any]
) -> tuple[Result, KnownGraph]:
    """Score a logged run from its answers and its trace. Also gives the graph that they make."""
    point = run.checkpoint
    if not run.starts or not answers.lists:
        raise InputError(f"run {run.id} stopped before it had read its start")
    settings = _settings_for(run, changes)
    if point.walk == USER_WALK and "method" in changes:
        raise InputError("a walk of your own is replayed without its code: give no `method`")
    scoring = None
    if point.walk:
        try:
            scoring = estimator_for(settings.method, point.walk)
        except InputError as error:
            raise InputError(f"{error}; a new run can reuse the answers of run {run.id}") from None
        scoring.check(settings)
    _require_measurable(settings, run.traits)
    clock = scoring.clock if scoring else 0
    known, trace = restore(database, run, answers, point.position or Position(), clock)
    if not run.result:
        enter_unsaved(known, answers)
    enter_leftovers(known, answers, not point.by_request)
    logged = cost_of(database, run)
    reason = run.result.stop_reason if run.result else "log_end"
    if scoring is None:
        listed = known.node_count - len(known.starts)
        return without_a_walk(listed, settings, reason, replace(logged, requests=0), run.id), known
    estimator = scoring(known, trace, settings, shown_traits(run.traits, known), point.walk)
    cost = replace(cost_of_walk(estimator), queries=logged.queries, reused=logged.reused)
    return summarise(estimator, point, reason, cost, run.id), known


async def _crawl(database: Database, run: Run, job: Job, lost: int = 0) -> Result:
    """`lost` requests may have been in flight at a kill. They count against rates and budget."""
    spent = spent_on(database, run.id, job.traits, run.unconfirmed + lost, lost)
    answers, earlier = Answers.logged(database, run), _earlier_answers(database, job)
    log = RunLog(database, run._replace(unconfirmed=spent.unconfirmed), job.traits.account)
    sender = Sender(job.oracle, job.traits, job.settings, log, spent)
    fetcher = Fetcher(job.oracle, job.traits, sender, log, answers, earlier)
    try:
        return await Crawl(job, fetcher, log).run()
    except WalkcensusError as error:
        if not isinstance(error, InputError):
            error.add_note(f"run {run.id} in {database.name} can be resumed")
        raise


def _earlier_answers(database: Database, job: Job) -> Answers | None:
    """What other runs paid for, less any answers that look like an outage and can be had again."""
    if not job.reuses:
        return None
    gathered = Answers(job.traits, job.settings)
    for run in job.reuses:
        answers = Answers.logged(database, run)
        if job.oracle is not None and not job.traits.local:
            streaks = OutageDetector(answers.lists.values()).streaks(IMPROBABLE)
            answers.withdraw(reply for streak in streaks for reply in streak.replies)
        gathered.add_earlier(answers, run.settings.leave_out)
    return gathered


def _require_same_method(run: Run, method: Any) -> None:
    """Nothing named in a log is loaded, so a user's walk has to be given again."""
    name, walk = run.settings.method, run.checkpoint.walk
    own = walk == USER_WALK or (not walk and (callable(method) or name not in NAMES))
    if own and not callable(method):
        raise InputError(
            f"run {run.id} was made by your own walk {name}: give it as `method` again"
        )
    if not own and method not in (None, name):
        raise InputError(f"run {run.id} was made by {name}, and its `method` cannot be changed")


def _require_workable(settings: Settings, traits: Traits) -> None:
    precision = settings.precision
    if settings.function:
        method = estimator_for(settings.method, USER_WALK)
    else:
        method = next(estimators_of(settings.method))
        if settings.params:
            raise InputError(f"`params` are for a walk of your own, and {settings.method} has none")
    method.check(settings)
    _require_measurable(settings, traits)
    if settings.max_credits and not traits.unit:
        raise InputError("`max_credits` needs a source that charges in a unit of its own")
    unbounded = not (
        traits.local
        or method.literal
        or settings.budget
        or settings.max_requests
        or settings.max_credits
        or settings.epsilon_on
    )
    if unbounded and precision and not precision.relative and precision.amount < 1:
        raise InputError(
            f"epsilon {precision.amount:g} is less than one node, and would read the whole network:"
            f" for a share, write {precision.amount * 100:g}%"
        )


def _require_measurable(settings: Settings, traits: Traits) -> None:
    if settings.triangles and traits.multigraph:
        raise InputError("triangles are defined for simple graphs, and this is a multigraph")


def _new_limits(run: Run, changes: dict[str, Any]) -> dict[str, Any]:
    """A new stop lifts a free one that was reached. Every other stays, the default ones too."""
    new_stop = any(name in changes for name in STOPS)
    kept: dict[str, Any] = {}
    if not run.settings.has_stop and (new_stop or any(name in changes for name in SPENDING)):
        limit = "max_requests" if run.checkpoint.by_request else "budget"
        kept = {limit: DEFAULT_BUDGET, "epsilon": DEFAULT_EPSILON}
    if new_stop and run.stop_reason in ("epsilon", "steps", "tours"):
        kept[run.stop_reason] = None
    return kept | changes


def _settings_for(run: Run, changes: dict[str, Any]) -> Settings:
    """A logged run's settings with `changes`, none of which may alter where it walks."""
    settings = replace(run.settings, **changes)
    lists = (*ACCUMULATING, "leave_out")
    both: dict[str, Any] = {n: getattr(run.settings, n) + getattr(settings, n) for n in lists}
    settings = replace(settings, **both)
    return settings


def _resolved_before(
    names: Sequence[NodeId], earlier: Sequence[Run], offline: bool
) -> list[NodeId] | None:
    ids = {
        str(typed): found
        for run in earlier
        for typed, found in zip(run.settings.start, run.starts or (), strict=False)
    }
    if offline or all(str(name) in ids for name in names):
        return [ids.get(str(name), name) for name in names]
    return None
