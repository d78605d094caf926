"""`walkcensus sample`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from crawler.cli.shared import DEFAULT_DB, Db, Quiet
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions


def command(
    source: Annotated[str, typer.Argument(help="Any source that estimate takes.")],
    *,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .graphml, .gexf, .gml or .csv file.")
    ] = Path("sample.graphml"),
    nodes: Annotated[int, typer.Option(metavar="N", help="How many nodes to sample.")] = 500,
    sampler: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="breadth-first, snowball, forest-fire, frontier, restarts or file.py:function.",
        ),
    ] = "forest-fire",
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter for the sampler.")
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A node to start from.")
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="QUERIES", help="The most lists.")] = None,
    max_requests: Annotated[
        int | None, typer.Option(metavar="N", help="The most requests.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Makes it repeatable.")] = None,
    db: Db = DEFAULT_DB,
    reuse: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN|all", help="Take answers from this earlier run for free."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file.")] = False,
    quiet: Quiet = False,
    read: SourceOptions,
    api: ApiOptions,
) -> None:
    """Sample a subgraph of a network, and write it to a file."""
    from crawler.cli.running import watched
    from crawler.options import given, parameters
    from crawler.subgraphs import graph_writer, sample_async

    write = graph_writer(out, force)
    limits = {"budget": budget, "max_requests": max_requests, "seed": seed}
    options: dict[str, Any] = {"db": db, "reuse": reuse, **limits, **given(read), **given(api)}
    options |= {"nodes": nodes, "sampler": sampler, "params": parameters(param)}
    graph = watched(lambda p: sample_async(source, start, progress=p, **options), quiet, None)
    write(graph)
    print(
        f"{len(graph):,} nodes and {graph.size():,} links, from {graph.graph['requests']:,}"
        f" requests with seed {graph.graph['seed']}.",
        file=sys.stderr,
    )
    print(out)
