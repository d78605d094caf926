"""`walkcensus report`"""

from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, Db, RunNumber

Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The report [walkcensus-run-RUN.html].")
]


def command(run: RunNumber = None, *, db: Db = DEFAULT_DB, out: Out = None) -> None:
    """Write a run as one HTML page: estimates, plots, costs and a drawing of the crawl."""
    from crawler.report.writing import write_report
    from oracles.compiled import announce_compiling

    with announce_compiling():
        print(write_report(db, run, out))
