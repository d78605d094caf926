"""The parameters that several commands take, and how a result is printed."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from crawler.cli.flags import with_flags
from crawler.formatting import printable
from crawler.result import Result

if TYPE_CHECKING:
    from crawler.records.comparison import Comparison

DEFAULT_DB = "walkcensus.db"

Db = Annotated[str, typer.Option("--db", metavar="FILE|URL", help="The log.")]
RunNumber = Annotated[int | None, typer.Argument(help="The run's number. The latest by default.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]
Table = Annotated[
    str | None, typer.Option(metavar="csv|markdown|latex", help="Print only a table, to take away.")
]
Confidence = Annotated[
    float | None, typer.Option(metavar="LEVEL", help="Another level for the intervals.")
]
Rescoring = Annotated[
    str | None, typer.Option(metavar="NAME", help="Score the same walk by another method.")
]


def show(result: "Result | Comparison", as_json: bool, table: str | None = None) -> None:
    if as_json:
        print(json.dumps(result.to_dict()))
    elif table:
        print(result.to_table(table).rstrip())
        for line in result.cautions():
            print(with_flags(printable(line)), file=sys.stderr)
    else:
        print(with_flags(str(result)))
