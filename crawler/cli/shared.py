"""The parameters that several commands take, and how a result is printed."""

import json
from typing import Annotated

import typer

from crawler.cli.flags import with_flags
from crawler.result import Result

DEFAULT_DB = "walkcensus.db"

Db = Annotated[str, typer.Option("--db", metavar="FILE|URL", help="The log.")]
RunNumber = Annotated[int | None, typer.Argument(help="The run's number. The latest by default.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress.")]


def show(result: Result, as_json: bool) -> None:
    print(json.dumps(result.to_dict()) if as_json else with_flags(str(result)))
