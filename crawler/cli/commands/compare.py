"""`walkcensus compare`"""

import re
from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, AsJson, Confidence, Db, Table, show
from crawler.measures import Measures
from crawler.options import given

_HELP = "A run's number, a log (its latest run), or LOG:NUMBER."


def command(
    before: Annotated[str, typer.Argument(help=_HELP)],
    after: Annotated[str, typer.Argument(help="The later run, named in the same way.")],
    *,
    db: Db = DEFAULT_DB,
    confidence: Confidence = None,
    measures: Measures,
    as_json: AsJson = False,
    table: Table = None,
) -> None:
    """Compare two runs: each quantity's difference and ratio, and whether it changed."""
    from crawler.records.comparison import compare
    from crawler.records.record import Record

    def opened(name: str) -> Record:
        if match := re.fullmatch(r"(?:(.+):)?([0-9]+)", name):
            return Record(match[1] or db, int(match[2]))
        return Record(name)

    runs = opened(before), opened(after)
    show(compare(*runs, confidence=confidence, **given(measures)), as_json, table)
