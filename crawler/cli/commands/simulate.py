"""`walkcensus simulate`"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from crawler.cli.flags import with_flags
from crawler.cli.shared import AsJson, Quiet
from crawler.measures import Measures
from crawler.options import option, parameters
from oracles.errors import InputError
from oracles.files.read_options import SourceOptions

COMMA = re.compile(r",(?![^(]*\))")
"""One that is not inside the brackets of a quantity's name."""


def _several(text: str, metavar: str) -> Any:
    return option(text, metavar, cli=list[str] | None)


@dataclass(frozen=True)
class Design:
    """The arguments of `simulate` that decide its numbers."""

    method: Sequence[str] | None = _several(
        "Methods to try (auto and induced-edges by default). Your own is FILE.py:FUNCTION.", "NAME"
    )
    param: Sequence[str] | None = _several("Values to try for your own walk.", "NAME=A,B")
    start: Sequence[str] | None = _several(
        "Starts to compare; A+B+C is a SuperNode. Without it, each run draws its own.", "ID"
    )
    budget: Sequence[str] | None = _several(
        "Budgets to try. With no limit given, they rise until --precision is reached.", "QUERIES"
    )
    steps: Sequence[str] | None = _several("Limits on steps to try.", "N")
    max_requests: Sequence[str] | None = _several("Limits on requests to try.", "N")
    epsilon: Sequence[str] | None = _several("Precisions at which a crawl stops by itself.", "5|2%")
    supernode: Sequence[str] | None = _several(
        "Sizes of SuperNode for the tours to find; 0 for none.", "K"
    )
    supernode_strategy: Sequence[str] | None = _several("Ways to find it.", "hubs|greedy")
    api: Sequence[str] | None = _several(
        "Kinds of paging API to offer: cursor, lookup, inline, seek, batch, or several joined as"
        " in seek_inline.",
        "KIND",
    )
    page_size: Sequence[str] | None = _several(
        "The ids that one request gives: 100 by default with --api, and 0 for whole lists.", "N"
    )
    order: Sequence[str] | None = _several(
        "What comes first in a list: newest (the default), oldest, degree, shuffled or id.", "ORDER"
    )
    counts_high: Sequence[str] | None = _several("Counts run up to this much too high.", "4%")
    counts_nonsense: Sequence[str] | None = _several("This share of counts is nonsense.", "30%")
    attributes_in: Sequence[str] | None = _several(
        "Where attributes come, besides with a node's own page.", "lists|lookup"
    )
    churn: Sequence[str] | None = _several("This share of the network changes in a crawl.", "1%")
    quantity: Sequence[str] | None = _several(
        "Score only these, such as nodes, mean_degree, clustering, arcs, median(age) or"
        " share(lang=de). By default, nodes, edges and the measures asked for are scored.",
        "NAME",
    )
    precision: str | None = option(
        "Find the cost of an error this small (10% by default).", "5|10%"
    )
    rate: str | None = option("Give costs as hours at this rate (5000/h if lists page).", "300/5m")
    confidence: float = option("The level of intervals and of that error.", "LEVEL", 0.95)
    runs: int = option("Crawls with each combination.", "N", 100)
    seed: int = option("Decides the starts, the walks and the private nodes.", "S", 0)
    walkers: int = option("Queries that a crawl keeps in flight.", "N", 1)
    links: str | None = option("Which network of a directed graph to estimate.", "both|mutual")
    private: str | None = option("Make this share of the nodes private.", "20%")

    def arguments(self) -> dict[str, Any]:
        """With lists split at commas, and counts read."""
        given = dict(vars(self))
        for name, values in vars(self).items():
            if isinstance(values, list) and name not in ("start", "param"):
                given[name] = [part.strip() for value in values for part in COMMA.split(value)]
                if name in ("budget", "steps", "max_requests", "supernode", "page_size"):
                    given[name] = [_count(name, text) for text in given[name]]
        params: dict[str, list[Any]] = {}
        for setting in given.pop("param") or ():
            name, equals, values = setting.partition("=")
            for value in values.split(","):
                for key, read in parameters([f"{name}{equals}{value}"]).items():
                    params.setdefault(key, []).append(read)
        return given | {"params": params}


def _count(name: str, text: str) -> float:
    if len(text) == 3 and text.startswith("0"):
        raise InputError(f"write {name} without thousands marks: commas separate the values")
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name} must be a whole number, not {text!r}") from None


def command(
    graphs: Annotated[list[str], typer.Argument(help="Graph files, lesmis, or generators' specs.")],
    *,
    design: Design,
    measures: Measures,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw error against cost (PNG, PDF, SVG).")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the table, every run and all plots.")
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="One to a core by default.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the runs here, for a later study to build on."),
    ] = None,
    source: SourceOptions,
) -> None:
    """Hide known graphs, crawl them many times, and see which method and budget you need.

    Repeat an option, or separate its values with commas, to try every combination. Repeat the
    command to continue an interrupted study.
    """
    from crawler.lab.outputs import check_outputs, resumable, write_outputs
    from crawler.lab.simulation import simulate
    from oracles.compiled import announce_compiling

    check_outputs([*graphs, source.attributes, journal], csv, plot, out)
    with resumable((graphs, design, measures, source), journal) as kept, announce_compiling():
        study = simulate(
            graphs,
            **design.arguments(),
            **vars(measures),
            **vars(source),
            workers=workers,
            dask=dask,
            journal=kept,
            progress=not quiet,
        )
        print(json.dumps(study.to_dict()) if as_json else with_flags(str(study)), flush=True)
        write_outputs(study, csv, plot, out)
