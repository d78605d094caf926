"""`walkcensus estimate`"""

from typing import Annotated, Any

import typer

from crawler.cli.shared import DEFAULT_DB, AsJson, Db, Quiet, show
from crawler.settings import Settings
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions


def command(
    source: Annotated[
        str | None,
        typer.Argument(
            help="A graph file, lesmis, a store, an API profile, a URL with {node} in it,"
            " or an oracle of your own as file.py:Name."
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
    from crawler.options import given

    options: dict[str, Any] = {"db": db, "reuse": reuse, "offline": offline}
    options |= {**given(settings), **given(read), **given(api)}
    result = watched(lambda p: estimate_async(source, progress=p, **options), quiet, db)
    show(result, as_json)
    if not as_json:
        suggest_more(result, db)
