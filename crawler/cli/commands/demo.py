"""`walkcensus demo`"""

import sys
from functools import partial
from typing import Annotated

import typer

from crawler.cli.commands.report import Out
from crawler.cli.shared import DEFAULT_DB, Db


def command(
    *,
    nodes: Annotated[int, typer.Option(help="The size of the hidden network.")] = 100_000,
    budget: Annotated[int, typer.Option(metavar="QUERIES", help="What to spend.")] = 3000,
    seed: Annotated[int, typer.Option(help="Fixes the network and the crawl.")] = 1,
    db: Db = DEFAULT_DB,
    out: Out = None,
) -> None:
    """Hide a generated network behind a mock API, crawl it, and report beside the truth."""
    from crawler.api import estimate_async
    from crawler.cli.running import watched
    from crawler.report.report_file import require_free, write_report
    from crawler.theory.truth import truth
    from oracles.generators import preferential_attachment
    from oracles.mock.mock_api import MockApi

    if out:
        require_free(out)
    graph = preferential_attachment(nodes, seed=seed)
    with MockApi(graph, page_size=100, latency=0.001, seed=seed) as api:
        print(f"A hidden network is served at {api.base_url}. Crawling it.", file=sys.stderr)
        crawl = partial(estimate_async, api.oracle(), api.start, budget=budget, seed=seed, db=db)
        result = watched(lambda display: crawl(progress=display), False, None)
    exact = truth(graph)
    print(result.as_text(exact), flush=True)
    report = write_report(db, result.run, out, truth=exact)
    print(f"\nThe report, to open in a browser: {report.resolve()}")
