"""Estimating, resuming and replaying, as a library user calls them."""

import asyncio
import dataclasses
import inspect
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Unpack

import oracles
from crawler.blocking import blocking
from crawler.driver import launch
from crawler.driver.identity import same_name
from crawler.driver.job import ProgressCallback
from crawler.driver.upgrade import upgraded
from crawler.fetching.adapters import is_oracle, traits_of
from crawler.fetching.answers import Answers
from crawler.keywords import (
    EstimateKeywords,
    ReplayKeywords,
    ResumeKeywords,
    require_keywords,
    with_keywords,
)
from crawler.log.database import Database, Location
from crawler.log.runs import Run, all_runs, find_run
from crawler.progress_bar import ProgressBar
from crawler.references import is_reference, load
from crawler.result import Result
from crawler.settings import Settings
from oracles.errors import InputError
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions
from oracles.protocol import Traits

_NOT_SETTINGS = ("db", "reuse", "offline", "progress")


@with_keywords
async def estimate_async(
    source: Any = None, start: Any = (), **options: Unpack[EstimateKeywords]
) -> Result:
    """Estimate the network that is connected to `start`.

    `source` is an oracle, or anything that `oracles.open_source` takes, with its options. `method`
    is a name or a walk of your own. Given `db`, a path or a database URL, the run is logged.
    `reuse` names runs of that log whose answers need not be paid for again ("all" for every run on
    this source), and an `offline` run uses no others. `progress` is True for a bar, or a function.
    `crawler.settings.Settings` describes the rest: `budget`, `epsilon`, `seed` and so on.

    Raises `InputError` for bad settings or starts, and `OracleError` if the source fails.

    >>> estimate("lesmis", "Valjean", seed=1)["nodes"].value
    77.0
    """
    settings = _checked(options, EstimateKeywords)
    db, reuse, offline, progress = (settings.pop(name, None) for name in _NOT_SETTINGS)
    opening = _taken(settings, SourceOptions, ApiOptions)
    chosen = Settings(start=start, **settings)
    oracle = _own_oracle(source, opening)
    if oracle is None and source is not None:
        oracle = oracles.open_source(source, **opening)
    if (reuse or offline) and db is None:
        raise InputError("`reuse` and `offline` need the db that holds the earlier answers")
    earlier: list[Run] = []
    if reuse or offline:
        with Database(db) as database:
            earlier = _runs_to_reuse(database, reuse or "all", oracle)
    if oracle is None and not (offline and earlier):
        raise InputError("give a source, or else run offline on an earlier run's answers")
    with _showing(progress) as callback:
        job = launch.prepare(oracle, chosen, earlier, bool(offline), callback)
        with nullcontext() if db is None else Database(db, create=True) as log:
            return await launch.start(log, job)


@with_keywords
async def resume_async(
    db: Location, run: int | None = None, *, source: Any = None, **options: Unpack[ResumeKeywords]
) -> Result:
    """Continue a logged run, by default the latest, as if it had never stopped.

    It takes new limits, which count from the run's beginning; further measures; and an API's
    options, such as another `rate`. `source` is needed only if the log cannot open it again, as
    with a custom oracle or one that has moved. A walk of your own must be given as `method` again.
    """
    changes = _checked(options, ResumeKeywords)
    api, progress = _taken(changes, ApiOptions), changes.pop("progress", None)
    with Database(db, write=True) as database, _showing(progress) as callback:
        logged = find_run(database, run)
        oracle = _own_oracle(source, {})
        if oracle is None:
            recipe = {**(logged.traits.recipe or {}), **api}
            recipe |= {} if source is None else {"source": source}
            if "source" not in recipe:
                raise InputError(
                    f"run {logged.id}'s `source`, {logged.traits.name}, must be given again"
                )
            oracle = oracles.open_source(**recipe)
        return await launch.resume(database, logged.id, oracle, changes, callback)


@with_keywords
def replay(db: Location, run: int | None = None, **options: Unpack[ReplayKeywords]) -> Result:
    """Work out a logged run again from the log alone, checking every step against the answers.

    It takes another `method` that can score the same walk, another `confidence`, and further
    measures.
    """
    require_keywords(options, ReplayKeywords)
    changes = {k: v for k, v in options.items() if v is not None and k != "progress"}
    with Database(db) as database:
        found = upgraded(database, run)
        return launch.replay(database, found, Answers.logged(database, found), changes)[0]


@with_keywords
async def replay_async(
    db: Location, run: int | None = None, **options: Unpack[ReplayKeywords]
) -> Result:
    """`replay` in a thread, so that the event loop goes on."""
    return await asyncio.to_thread(replay, db, run, **options)


estimate = blocking(estimate_async)
resume = blocking(resume_async)


def _checked(options: Mapping[str, Any], keywords: type) -> dict[str, Any]:
    """The options that were given, with a `method` that names a file loaded from it."""
    require_keywords(options, keywords)
    given = {name: value for name, value in options.items() if value is not None}
    if is_reference(given.get("method")):
        given["method"] = load(given["method"])
    return given


def _taken(options: dict[str, Any], *groups: Any) -> dict[str, Any]:
    """Remove from `options` those that are fields of `groups`, and return them."""
    names = [field.name for group in groups for field in dataclasses.fields(group)]
    return {name: options.pop(name) for name in names if name in options}


def _own_oracle(source: Any, opening: Mapping[str, Any]) -> Any:
    """The oracle that `source` is, or that it names in a file. None if it is yet to be opened."""
    oracle = source
    if is_reference(source):
        found = load(source)
        oracle = (
            found()
            if callable(found) and (inspect.isclass(found) or not is_oracle(found))
            else found
        )
        if not is_oracle(oracle):
            raise InputError(
                f"{source} is not an oracle: it needs `async def neighbours` or `page`"
            )
    elif not is_oracle(source):
        return None
    if opening:
        raise InputError(f"{min(opening)} applies only to a source that is yet to be opened")
    return oracle


def _showing(progress: Any) -> AbstractContextManager[ProgressCallback | None]:
    return ProgressBar(at_once=True) if progress is True else nullcontext(progress or None)


def _runs_to_reuse(database: Database, reuse: Any, oracle: Any) -> list[Run]:
    wanted = [str(run) for run in ([reuse] if isinstance(reuse, int | str) else reuse)]
    if reuse is True or wanted == ["all"]:
        traits = find_run(database, None).traits if oracle is None else traits_of(oracle)
        found = [
            run for run in all_runs(database).values() if run and same_name(run.traits, traits)
        ]
        named = traits.recipe or traits.local or getattr(oracle, "traits", Traits()).name
        if not named and (oracle is not None or sum(not run.reuses for run in found) > 1):
            raise InputError(
                f"runs on a custom oracle such as {traits.name} may be of different networks:"
                " give reuse the runs' numbers, or give the oracle a name in its traits"
            )
        return found
    if not all(map(str.isdecimal, wanted)):
        raise InputError(f"reuse takes run numbers or 'all', not {', '.join(wanted)}")
    return [find_run(database, number) for number in sorted(map(int, wanted))]
