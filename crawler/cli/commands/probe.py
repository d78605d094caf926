"""`walkcensus probe`"""

import dataclasses
import json
from typing import Annotated

import typer

from crawler.cli.flags import with_flags
from crawler.cli.shared import AsJson
from crawler.formatting import printable
from oracles.errors import InputError
from oracles.http import ApiOptions, is_api, open_api


def command(
    source: Annotated[str, typer.Argument(help="An API profile, or a URL with {node} in it.")],
    *,
    start: Annotated[
        str, typer.Option(metavar="ID", help="A node to try, best one with several pages.")
    ],
    directed: Annotated[
        bool, typer.Option("--directed", help="The URL gives out-links alone.")
    ] = False,
    multigraph: Annotated[
        bool, typer.Option("--multigraph", help="A repeated id is a parallel link.")
    ] = False,
    as_json: AsJson = False,
    api: ApiOptions,
) -> None:
    """Send a few requests to an API, and show what its profile reads and what to change."""
    import asyncio

    from oracles.http.probing import probe

    if not is_api(source):
        raise InputError("probe takes an API profile or a URL; for a graph, use walkcensus info")
    oracle = open_api(source, directed=directed, multigraph=multigraph, **vars(api))
    report = asyncio.run(probe(oracle, start))
    width = max(map(len, report.seen)) + 2
    lines = [report.source, *(f"  {topic:<{width}}{text}" for topic, text in report.seen.items())]
    for title, items in (("Problems", report.problems), ("Suggestions", report.suggestions)):
        lines += ["", f"{title}:", *(f"  - {with_flags(item)}" for item in items)] if items else []
    verdict = "Mend the problems before a crawl." if report.problems else "No problem was found."
    lines += ["", f"Requests sent: {report.requests}. {verdict}"]
    print(json.dumps(dataclasses.asdict(report)) if as_json else "\n".join(map(printable, lines)))
    if report.problems:
        raise typer.Exit(1)
