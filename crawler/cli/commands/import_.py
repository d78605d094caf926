"""`walkcensus import`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.flags import with_flags
from crawler.cli.shared import AsJson
from crawler.formatting import printable
from oracles.files.read_options import ReadOptions


def command(
    graph: Annotated[str, typer.Argument(help="A graph file, lesmis, or a generator's spec.")],
    store: Annotated[Path, typer.Argument(help="The SQLite store to create.")],
    read: ReadOptions,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace STORE if it is an earlier store.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Build a SQLite store from a graph, so that a crawl reads only the lists it asks for."""
    from rich.console import Console

    from oracles.sql.importing import import_graph

    with Console(stderr=True).status("Importing"):
        whole = import_graph(graph, store, overwrite=overwrite, **vars(read))
    links = "arcs" if whole.directed else "edges"
    notes = list(map(with_flags, whole.notes))
    if as_json:
        counts = {"nodes": whole.node_count, links: whole.link_count}
        print(json.dumps({"store": str(store), **counts, "notes": notes}))
    else:
        print(f"Wrote {store}: {whole.node_count:,} nodes and {whole.link_count:,} {links}.")
        for note in notes:
            print(printable(note))
