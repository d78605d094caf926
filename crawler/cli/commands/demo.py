"""`walkcensus demo`"""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from crawler.cli.commands.report import Out
from crawler.cli.shared import DEFAULT_DB, Db

PAGE_SIZE = 100


def command(
    *,
    nodes: Annotated[int, typer.Option(min=200, help="The accounts to hide.")] = 1_000_000,
    max_requests: Annotated[int, typer.Option(metavar="N", help="The requests to spend.")] = 3000,
    budget: Annotated[
        int | None, typer.Option(metavar="QUERIES", help="Also limit the lists asked for.")
    ] = None,
    api: Annotated[
        str, typer.Option(metavar="KIND", help="What the mock offers, as for serve.")
    ] = "seek_inline",
    seed: Annotated[int, typer.Option(help="Fixes the network and the crawl.")] = 1,
    db: Db = DEFAULT_DB,
    out: Out = None,
) -> None:
    """Hide a million accounts behind a mock API, crawl them, and report beside the truth."""
    from crawler.api import estimate_async
    from crawler.cli.running import watched
    from crawler.report.report_file import require_free, write_report
    from crawler.theory.truth import truth
    from oracles.generators import followers
    from oracles.mock.mock_api import MockApi

    if out:
        require_free(out)
    print(f"Generating a follower network of {nodes:,} accounts.", file=sys.stderr)
    graph = followers(nodes, seed=seed)
    with MockApi(graph, api=api, page_size=PAGE_SIZE, seed=seed) as mock:
        pages = int((-(-graph.degrees // PAGE_SIZE)).sum())
        print(
            f"It is served at {mock.base_url}, {PAGE_SIZE} ids to a page. Its biggest celebrity has"
            f" {graph.degrees.max():,} links.\nReading it all would take {pages:,} requests."
            f" Crawling it with {max_requests:,}.",
            file=sys.stderr,
        )
        limits: dict[str, Any] = {"budget": budget, "max_requests": max_requests}
        crawl = partial(estimate_async, mock.oracle(), mock.start, **limits, seed=seed, db=db)
        result = watched(lambda display: crawl(progress=display), False, None)
    exact = truth(graph)
    print(result.as_text(exact), flush=True)
    report = write_report(db, result.run, out, truth=exact)
    print(f"\nThe report, to open in a browser: {report.resolve()}")
