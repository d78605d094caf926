"""Making sure that logged answers and a source belong together: no run may mix two networks."""

from itertools import islice

from crawler.fetching.fetcher import Fetcher
from crawler.fetching.sender import Halted
from crawler.log.database import Database
from crawler.log.json_text import decode
from crawler.log.pages import logged_pages
from crawler.log.runs import Run
from oracles.errors import InputError
from oracles.protocol import Traits

_PAGES_TO_TRY = 100


def same_name(old: Traits, new: Traits) -> bool:
    """Logs of format 0001 name a profile file without the digest that tells two of them apart."""
    if old.name == new.name:
        return True
    files = {str((traits.recipe or {}).get("source")) for traits in (old, new)}
    same_file = len(files) == 1 and files.pop().endswith(".toml")
    return same_file and old.name == new.name.partition(" #")[0]


def require_same_kind(run: Run, traits: Traits, offline: bool = False) -> None:
    """Local sources are named by their content. An API may have moved, so its name may differ."""
    old = run.traits
    other = not same_name(old, traits) and (offline or (old.local and traits.local))
    if other or (old.directions, old.multigraph) != (traits.directions, traits.multigraph):
        raise _another(run, traits)


async def confirm_source(database: Database, run: Run, traits: Traits, fetcher: Fetcher) -> None:
    """Ask a source with a new name for one page again, and compare it with the log's.

    So too with new credentials, since a token can select the network.
    """
    accounts = {run.traits.account, traits.account} - {""}
    if same_name(run.traits, traits) and len(accounts) < 2:
        return
    rows = islice(logged_pages(database, run.id), _PAGES_TO_TRY)
    witness = next((row for row in rows if row.page >= 0 and row.ids not in (None, "[]")), None)
    if witness:
        try:
            page = await fetcher.probe(decode(witness.node), witness.direction)
        except Halted:
            raise InputError("raise `max_requests`: the new source must be checked") from None
        before, now = set(map(str, decode(witness.ids))), set(map(str, page.ids if page else ()))
        if 2 * len(before & now) <= min(len(before), len(now)):
            raise _another(run, traits)


def _another(run: Run, traits: Traits) -> InputError:
    other = traits.name if traits.name != run.traits.name else "what these credentials show"
    return InputError(f"run {run.id} crawled {run.traits.name}, which is not the same as {other}")
