"""`walkcensus serve`"""

import json
import signal
import threading
from typing import Annotated

import typer

from crawler.cli.flags import with_flags
from oracles.files.read_options import SourceOptions
from oracles.mock.behaviour import MockOptions


def command(
    graph: Annotated[
        str, typer.Argument(metavar="GRAPH", help="A graph file, a generator, lesmis or a log.")
    ],
    mock: MockOptions,
    read: SourceOptions,
    run: Annotated[
        int | None, typer.Option(metavar="N", help="The run of a log. The latest by default.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the address and a start as one JSON line.")
    ] = False,
) -> None:
    """Serve a graph or a recorded crawl as a mock API, until Ctrl-C."""
    from crawler.testing import mock_of
    from oracles.mock.service import REQUESTS_PATH, STATS_PATH

    api = mock_of(graph, run=run, profile_folder=".", **vars(read), **vars(mock))
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())

    with api:
        if as_json:
            names = ("base_url", "source", "start", "command")
            typer.echo(json.dumps({name: getattr(api, name) for name in names}))
        else:
            served = api.graph
            links = f"{served.link_count:,} {'arcs' if served.directed else 'edges'}"
            address = api.source if api.source.startswith(api.base_url) else api.base_url
            lines = [
                f"Serving {served.label} ({served.node_count:,} nodes, {links}) at {address}",
                *map(with_flags, api.notes),
                f"Requests are counted at {STATS_PATH} and listed at {REQUESTS_PATH}.",
                "Ctrl-C stops the server. To crawl it:",
                f"\n  {api.command}\n",
            ]
            typer.echo("\n".join(lines))
        while not stopped.wait(1):
            pass
    counts = ", ".join(f"{name} {count:,}" for name, count in api.counts.items())
    typer.echo(f"Stopped: {counts}", err=True)
