"""`walkcensus resume`"""

from typing import Annotated, Any

import typer

from crawler.cli.shared import DEFAULT_DB, AsJson, Db, Quiet, RunNumber, show
from crawler.measures import Measures
from crawler.options import given
from crawler.settings import Limits
from oracles.http import ApiOptions


def command(
    run: RunNumber = None,
    *,
    db: Db = DEFAULT_DB,
    limits: Limits,
    measures: Measures,
    source: Annotated[
        str | None, typer.Option("--source", help="Where the source is now, if it has moved.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="Your own walk, if it made the run.")
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    api: ApiOptions,
) -> None:
    """Carry on with a run that was stopped, killed or spent its budget."""
    from crawler.api import resume_async
    from crawler.cli.running import suggest_more, watched

    options: dict[str, Any] = {
        "source": source,
        "method": method,
        **given(limits),
        **given(measures),
        **given(api),
    }
    result = watched(lambda p: resume_async(db, run, progress=p, **options), quiet, db)
    show(result, as_json)
    if not as_json:
        suggest_more(result, db)
