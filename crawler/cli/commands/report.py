"""`walkcensus report`"""

from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, Confidence, Db, Rescoring, RunNumber
from crawler.formatting import printable
from crawler.measures import Measures
from crawler.options import given

Out = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The report [walkcensus-run-RUN.html].")
]


def command(
    run: RunNumber = None,
    *,
    db: Db = DEFAULT_DB,
    out: Out = None,
    paragraph: Annotated[
        bool, typer.Option("--paragraph", help="Instead, print a paragraph for a methods section.")
    ] = False,
    method: Rescoring = None,
    confidence: Confidence = None,
    measures: Measures,
) -> None:
    """Write a run as one HTML page: estimates, plots, costs and a drawing of the crawl."""
    from crawler.report.report_file import methods_text, write_report
    from oracles.compiled import announce_compiling

    changes = {"method": method, "confidence": confidence, **given(measures)}
    with announce_compiling():
        if paragraph:
            print(*map(printable, methods_text(db, run, **changes).split("\n")), sep="\n")
        else:
            print(write_report(db, run, out, **changes))
