"""Estimating, resuming and replaying, as a library user calls them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import oracles
from crawler.blocking import blocking
from crawler.driver import launch
from crawler.driver.identity import same_name
from crawler.driver.job import ProgressCallback
from crawler.driver.upgrade import upgraded
from crawler.fetching.adapters import is_oracle, traits_of
from crawler.log.database import Database, Location
from crawler.log.runs import Run, all_runs, find_run
from crawler.measures import Measures
from crawler.result import Result
from crawler.settings import Limits, Settings
from oracles.errors import InputError
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions
from oracles.protocol import Traits


async def estimate_async(
    source: Any = None,
    start: Any = (),
    *,
    db: Location | None = None,
    reuse: int | str | Sequence[int | str] | None = None,
    offline: bool = False,
    progress: ProgressCallback | None = None,
    **settings: Any,
) -> Result:
    """Estimate the network that is connected to `start`.

    `source` is an oracle, or anything that `oracles.open_source` takes, with its options. The other
    `settings` are the fields of `crawler.settings.Settings`: `method`, `budget`, `epsilon`, `seed`
    and so on. Given `db`, a path or a database URL, the run is logged. `reuse` names runs of that
    log whose answers need not be paid for again ("all" for every run on this source), and an
    `offline` run uses no others.

    Raises `InputError` for bad settings or starts, and `OracleError` if the source fails.
    """
    opening = _taken(settings, SourceOptions, ApiOptions)
    chosen = Settings(start=start, **settings)
    oracle = source
    if source is not None and not is_oracle(source):
        oracle = oracles.open_source(source, **opening)
    elif opening:
        raise InputError(f"{min(opening)} applies only to a source that is yet to be opened")
    if (reuse or offline) and db is None:
        raise InputError("reuse and offline need the db that holds the earlier answers")
    earlier: list[Run] = []
    if db is not None and (reuse or offline):
        with Database(db) as database:
            earlier = _runs_to_reuse(database, reuse or "all", oracle)
    if oracle is None and not (offline and earlier):
        raise InputError("give a source, or else run offline on an earlier run's answers")
    job = launch.prepare(oracle, chosen, earlier, offline, progress)
    if db is None:
        return await launch.start(None, job)
    with Database(db, create=True) as database:
        return await launch.start(database, job)


async def resume_async(
    db: Location,
    run: int | None = None,
    *,
    source: Any = None,
    progress: ProgressCallback | None = None,
    **changes: Any,
) -> Result:
    """Continue a logged run, by default the latest, as if it had never stopped.

    `changes` are new `Limits`, which count from the run's beginning; further `Measures`; or, for
    an API, `ApiOptions` such as another `rate`. `source` is needed only if the log cannot open it
    again, as with a custom oracle or one that has moved.
    """
    changes = _allowed(changes, Limits, Measures, ApiOptions)
    api = _taken(changes, ApiOptions)
    with Database(db, write=True) as database:
        logged = find_run(database, run)
        oracle = source
        if source is None or not is_oracle(source):
            recipe = {**(logged.traits.recipe or {}), **api}
            recipe |= {} if source is None else {"source": source}
            if "source" not in recipe:
                raise InputError(
                    f"run {logged.id}'s source, {logged.traits.name}, must be given again"
                )
            oracle = oracles.open_source(**recipe)
        return await launch.resume(database, logged.id, oracle, changes, progress)


async def replay_async(
    db: Location,
    run: int | None = None,
    *,
    progress: ProgressCallback | None = None,
    **changes: Any,
) -> Result:
    """Work out a logged run again without its source, checking every logged step.

    `changes` may be another `method` that can score the same walk, another `confidence`, or
    further `Measures`. The log is only read.
    """
    changes = _allowed(changes, Measures, also=("method", "confidence"))
    with Database(db) as database:
        return launch.replay(database, upgraded(database, run), changes)


estimate = blocking(estimate_async)
resume = blocking(resume_async)
replay = blocking(replay_async)


def _taken(options: dict[str, Any], *groups: Any) -> dict[str, Any]:
    """Remove from `options` those that are fields of `groups`, and return them."""
    names = [field.name for group in groups for field in dataclasses.fields(group)]
    return {name: options.pop(name) for name in names if name in options}


def _allowed(changes: dict[str, Any], *groups: Any, also: Sequence[str] = ()) -> dict[str, Any]:
    changes = {name: value for name, value in changes.items() if value is not None}
    allowed = {field.name for group in groups for field in dataclasses.fields(group)}
    if others := sorted(changes.keys() - allowed - set(also)):
        raise InputError(f"{', '.join(others)} cannot be changed for a logged run")
    return changes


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
