"""`walkcensus plan`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.flags import with_flags
from crawler.cli.shared import AsJson
from oracles.files.read_options import ReadOptions


def command(
    graph: Annotated[str, typer.Argument(help="A graph file, lesmis, or a generator's spec.")],
    *,
    start: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Repeat for a SuperNode. The top hub by default."),
    ] = None,
    epsilon: Annotated[str, typer.Option(metavar="5|2%", help="The precision wanted.")] = "5%",
    confidence: Annotated[float, typer.Option(help="How surely it must be reached.")] = 0.95,
    supernode: Annotated[
        int | None,
        typer.Option(metavar="K", help="Search the start's component for the best K nodes."),
    ] = None,
    minimise: Annotated[
        str, typer.Option(metavar="edges|nodes", help="Whose steps that search minimises.")
    ] = "edges",
    links: Annotated[
        str | None, typer.Option(metavar="both|mutual", help="Which links of a directed graph.")
    ] = None,
    stationary: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write both walks' stationary laws as CSV."),
    ] = None,
    as_json: AsJson = False,
    read: ReadOptions,
) -> None:
    """Work out exactly how many steps the poster's walks need on a known graph."""
    from crawler.lab.outputs import check_outputs
    from crawler.spreadsheet import write_csv
    from crawler.theory.planning import plan

    check_outputs([graph, read.attributes], stationary)
    result = plan(
        graph,
        start,
        epsilon=epsilon,
        confidence=confidence,
        supernode=supernode,
        minimise=minimise,
        links=links,
        **vars(read),
    )
    if stationary:
        discrete, continuous = result.stationary_law("edges"), result.stationary_law("nodes")
        rows = [
            {"node": str(v), "discrete": p, "continuous": continuous[v]}
            for v, p in discrete.items()
        ]
        write_csv(stationary, rows)
    print(json.dumps(result.to_dict()) if as_json else with_flags(str(result)))
