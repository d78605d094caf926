"""`walkcensus info`."""

import json
from typing import Annotated, Any

import typer

from crawler.cli.flags import with_flags
from crawler.cli.shared import AsJson
from crawler.formatting import printable
from oracles.files.read_options import ReadOptions


def command(
    graph: Annotated[
        str, typer.Argument(help="A graph file, a store, lesmis, or a generator's spec.")
    ],
    read: ReadOptions,
    as_json: AsJson = False,
) -> None:
    """Count a graph's true nodes, edges and components, and say how it was read."""
    from oracles.components import summarise
    from oracles.files.loading import load_graph

    summary = summarise(load_graph(graph, **vars(read)))
    summary["notes"] = list(map(with_flags, summary["notes"]))
    print(json.dumps(summary) if as_json else _as_text(summary))


def _as_text(summary: dict[str, Any]) -> str:
    kind = "directed" if summary["directed"] else "undirected"
    lines = [f"{summary['name']}: {kind}{' multigraph' if summary['multigraph'] else ''}"]
    for key, value in summary.items():
        if type(value) is int:
            shown = f"{value:,}"
        elif key == "attributes":
            shown = ", ".join(f"{name} ({kind})" for name, kind in value.items())
        elif isinstance(value, dict):
            shown = ", ".join(f"{count:,} {name}" for name, count in value.items())
        else:
            continue
        if shown:
            lines.append(f"  {key.replace('_', ' '):<26}{shown}")
    return "\n".join(map(printable, [*lines, *summary["notes"]]))
