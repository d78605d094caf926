"""`walkcensus export`"""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, Db, RunNumber
from crawler.formatting import printable


def command(
    run: RunNumber = None,
    *,
    db: Db = DEFAULT_DB,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder [walkcensus-run-RUN].")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Write just this: steps, tours, queries, requests, sample, edges or graph."
            " Over 20 million steps are written only if asked for.",
        ),
    ] = None,
    anonymous: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Instead, write a log to share: no ids or attributes."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,NAME", help="The attributes that an anonymous log keeps."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files in the folder.")] = False,
) -> None:
    """Write a run's steps, queries, weighted sample and graph as CSV and GraphML."""
    from crawler.records.export import export

    chosen = {"only": only or (), "keep": keep or ()}
    with warnings.catch_warnings(record=True) as cautions:
        print(*export(db, run, out=out, anonymous=anonymous, force=force, **chosen), sep="\n")
    for caution in cautions:
        print(printable(f"Warning: {caution.message}."), file=sys.stderr)
