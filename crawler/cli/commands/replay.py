"""`walkcensus replay`"""

from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, AsJson, Db, Quiet, RunNumber, show
from crawler.measures import Measures
from crawler.options import given


def command(
    run: RunNumber = None,
    *,
    db: Db = DEFAULT_DB,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Score the same walk by another method.")
    ] = None,
    confidence: Annotated[
        float | None, typer.Option(metavar="LEVEL", help="Another level for the intervals.")
    ] = None,
    measures: Measures,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Work a run out again from the log alone, checking every step."""
    from crawler.api import replay_async
    from crawler.cli.running import watched

    changes = {"method": method, "confidence": confidence, **given(measures)}
    show(watched(lambda p: replay_async(db, run, progress=p, **changes), quiet, None), as_json)
