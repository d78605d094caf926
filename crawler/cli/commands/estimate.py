"""`walkcensus estimate`"""

from typing import Annotated

import typer

from crawler.cli.shared import DEFAULT_DB, AsJson, Db, Quiet, show
from crawler.settings import Settings
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions


def command(
    source: Annotated[
        str | None,
        typer.Argument(
            help="A graph file, lesmis, a store, an API profile, or a URL with {node} in it."
        ),
    ] = None,
    *,
    settings: Settings,
    db: Db = DEFAULT_DB,
    reuse: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN|all", help="Take answers from this earlier run for free."),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Send nothing: use only the log's answers.")
    ] = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    read: SourceOptions,
    api: ApiOptions,
) -> None:
    """Crawl a network, and estimate its size and shape."""
    from crawler.api import estimate_async
    from crawler.cli.running import suggest_more, watched
    from oracles import open_source

    oracle = source and open_source(source, **vars(read), **vars(api))
    options = {"db": db, "reuse": reuse, "offline": offline, **vars(settings)}
    result = watched(lambda p: estimate_async(oracle, progress=p, **options), quiet, db)
    show(result, as_json)
    if not as_json:
        suggest_more(result, db)
