"""The three ways into a crawl: a new run, a resumed one, and a replay."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from numbers import Integral
from typing import Any

from crawler.driver.bookkeeping import Books
from crawler.driver.crawl import BadStart, Crawl, Job, Progress
from crawler.driver.identity import confirm_source, require_same_kind
from crawler.estimators.catalogue import estimators_of
from crawler.fetching.adapters import plain_id, traits_of
from crawler.fetching.fetcher import in_flight_bound
from crawler.fetching.ledger import Past
from crawler.fetching.listing import directions_to_ask
from crawler.log.database import Database
from crawler.log.journal import Journal, recent_requests
from crawler.log.pages import LoggedAnswers
from crawler.log.runs import Checkpoint, Run, claim, cost_of, create_run, discard_run, find_run
from crawler.measures import ACCUMULATING
from crawler.methods import walk_for
from crawler.result import Result
from crawler.settings import DEFAULT_BUDGET, DEFAULT_EPSILON, STOPS, Settings
from crawler.walking.known import KnownGraph
from oracles.errors import InputError, WalkcensusError
from oracles.protocol import NodeId, Traits

Watcher = Callable[[Progress], None] | None


def prepare(
    oracle: Any, settings: Settings, earlier: Sequence[Run], offline: bool, progress: Watcher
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
    if len(names) * price > settings.query_limit:
        raise InputError(f"the budget is too small: the starts take {len(names) * price} queries")
    settings = replace(settings, seed=seed, start=names)
    starts = _resolved_before(names, earlier, offline)
    return Job(
        None if offline else oracle,
        traits,
        settings,
        walk_for(settings, traits, KnownGraph(names)).name,
        starts,
        progress=progress,
    )


async def start(database: Database, job: Job, earlier: Sequence[Run]) -> Result:
    point = Checkpoint(job.walk, 1)
    run = create_run(database, job.traits, job.settings, point, [run.id for run in earlier])
    with claim(database, run):
        try:
            return await _carry_on(database, find_run(database, run), job)
        except InputError as error:
            unbegun = not find_run(database, run).sittings
            if unbegun or (isinstance(error, BadStart) and job.traits.local):
                discard_run(database, run)
            raise


async def resume(
    database: Database, number: int, oracle: Any, changes: dict[str, Any], progress: Watcher
) -> Result:
    with claim(database, number):
        run = find_run(database, number)
        traits = traits_of(oracle)
        require_same_kind(run, traits)
        settings = _settings_for(run, _new_limits(run, changes))
        _require_workable(settings, traits)
        cost = cost_of(database, run)
        for name, limit, spent in (
            ("budget", settings.query_limit, cost.queries),
            ("steps", settings.steps, cost.steps),
            ("tours", settings.tours, cost.tours),
        ):
            if limit and limit < spent:
                raise InputError(f"run {run.id} has used {spent:,} already: {name} cannot be less")
        job = Job(oracle, traits, settings, run.checkpoint.walk, run.starts, progress=progress)
        killed = run.stop_reason is None and not traits.local
        return await _carry_on(database, run, job, in_flight_bound(traits, settings) * killed)


async def replay(
    database: Database, run: Run, changes: dict[str, Any], progress: Watcher
) -> Result:
    shelf, end = LoggedAnswers(database, run.id), run.checkpoint
    if not run.starts or not (end.answered or shelf.nodes > len(run.starts)):
        raise InputError(f"run {run.id} stopped before it had read its start")
    settings = _settings_for(run, changes)
    _require_workable(settings, replace(run.traits, local=True))
    if not any(run.checkpoint.walk in e.walks for e in estimators_of(settings.method)):
        raise InputError(
            f"{settings.method} cannot score the walk that {run.settings.method} made;"
            f" a new run can reuse the answers of run {run.id}"
        )
    job = Job(None, run.traits, settings, end.walk, run.starts, Past(shelf), progress=progress)
    job.books = Books(database, run.id, end, None)
    if run.result:
        job.replays_to = end, run.result.stop_reason
    else:  # after a kill, the answers may reach past the checkpoint
        job.replays_to = end._replace(ticks=0, answered=shelf.nodes), "log_end"
    result = await Crawl(job).run()
    logged = run.result.cost if run.result else result.cost
    cost = replace(result.cost, queries=logged.queries, reused=logged.reused)
    return replace(result, cost=cost)


async def _carry_on(database: Database, run: Run, job: Job, lost: int = 0) -> Result:
    """`lost` requests may have been in flight at a kill. They count against rates and budget."""
    journal = Journal(database, run.id)
    sent, held_until = recent_requests(database, job.traits)
    job.past = Past(
        requests=journal.requests,
        unconfirmed=run.unconfirmed + lost,
        reused=run.checkpoint.reused,
        sent=[*sent, *sent[-1:] * lost],
        held_until=held_until,
    )
    logged = [run.id] if run.sittings else run.reuses
    await confirm_source(database, [find_run(database, n) for n in logged], job, journal)
    shelf = LoggedAnswers(
        database, run.id, run.reuses, job.settings.max_degree, job.traits.multigraph
    )
    job.past = replace(job.past, shelf=shelf, requests=journal.requests)
    job.books = Books(database, run.id, run.checkpoint, journal)
    crawl = Crawl(job)
    journal.commit(
        source=job.traits.name,
        traits=asdict(job.traits),
        settings=job.settings.stored(),
        unconfirmed=job.past.unconfirmed,
        stop_reason=None,
        result=None,
    )
    try:
        return await crawl.run()
    except WalkcensusError as error:
        if not isinstance(error, InputError):
            error.add_note(f"run {run.id} in {database.name} can be resumed")
        raise


def _require_workable(settings: Settings, traits: Traits) -> None:
    method, precision = next(estimators_of(settings.method)), settings.precision
    method.check(settings)
    if settings.triangles and traits.multigraph:
        raise InputError("triangles are defined for simple graphs, and this is a multigraph")
    unbounded = not (traits.local or method.literal or settings.budget or settings.max_requests)
    if unbounded and precision and not precision.relative and precision.amount < 1:
        raise InputError(
            f"epsilon {precision.amount:g} is less than one node, and would read the whole network:"
            f" for a share, write {precision.amount * 100:g}%"
        )


def _new_limits(run: Run, changes: dict[str, Any]) -> dict[str, Any]:
    """A new stop lifts a free one that was reached. Every other stays, the default ones too."""
    new_stop = any(name in changes for name in STOPS)
    kept: dict[str, Any] = {}
    if not run.settings.has_stop and (new_stop or "max_requests" in changes):
        kept = {"budget": DEFAULT_BUDGET, "epsilon": DEFAULT_EPSILON}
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
