"""Making sure that logged answers and a source belong together: no run may mix two networks."""

from collections.abc import Sequence
from itertools import islice

from crawler.driver.crawl import Job
from crawler.fetching.adapters import entered, pager_of
from crawler.fetching.plain import decode
from crawler.fetching.sender import Halted, Sender
from crawler.log.database import Database
from crawler.log.journal import Journal
from crawler.log.pages import logged_pages
from crawler.log.runs import Run
from oracles.errors import InputError
from oracles.protocol import Traits

_PAGES_TO_TRY = 10


def require_same_kind(run: Run, traits: Traits, offline: bool = False) -> None:
    """Local sources are named by their content. An API may have moved, so its name may differ."""
    old = run.traits
    other = old.name != traits.name and (offline or (old.local and traits.local))
    if other or (old.directions, old.multigraph) != (traits.directions, traits.multigraph):
        raise _another(run, traits)


async def confirm_source(
    database: Database, runs: Sequence[Run], job: Job, journal: Journal
) -> None:
    """Ask a source that goes by a new name for one page again, and compare it with the log's."""
    if job.oracle is None:
        return
    renamed = {run.traits.name: run for run in runs if run.traits.name != job.traits.name}
    for run in renamed.values():
        rows = islice(logged_pages(database, run.id), _PAGES_TO_TRY)
        witness = next((row for row in rows if row.ids and decode(row.ids)), None)
        if witness:
            try:
                now = await _first_ids(job, journal, witness.node, witness.direction)
            except Halted:
                raise InputError("raise max_requests: the new source must be checked") from None
            finally:
                journal.commit()
            before = set(map(str, decode(witness.ids)))
            if 2 * len(before & now) <= min(len(before), len(now)):
                raise _another(run, job.traits)


async def _first_ids(job: Job, journal: Journal, node: str, direction: str) -> set[str]:
    sender = Sender(job.traits, job.settings, journal, job.past, lambda _: None)
    ask, cursor = pager_of(job.oracle, job.traits), None
    async with entered(job.oracle):
        for _ in range(_PAGES_TO_TRY):
            page = await sender.send(None, ask, decode(node), direction, cursor)
            if page is None or page.ids or page.cursor is None:
                break
            cursor = page.cursor
    return set(map(str, page.ids if page else ()))


def _another(run: Run, traits: Traits) -> InputError:
    return InputError(
        f"run {run.id} crawled {run.traits.name}, which is not the same as {traits.name}"
    )
