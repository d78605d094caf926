"""`walkcensus poster`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from crawler.cli.shared import Quiet
from oracles.errors import InputError


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write tables and figures.")],
    question: Annotated[
        str | None,
        typer.Option(metavar="scaling|supernode", help="Answer an open question instead."),
    ] = None,
    graph: Annotated[
        str | None, typer.Option(metavar="FILE", help="For supernode: also study this graph.")
    ] = None,
    largest: Annotated[
        int | None, typer.Option(metavar="NODES", help="For scaling: the top size [1000000].")
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Crawls a point.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="Decides every walk.")] = 0,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Processes [all cores].")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Recompute the poster's tables and figures, or answer one of its open questions."""
    from crawler.lab.outputs import check_outputs, resumable
    from crawler.lab.poster import reproduction, scaling, supernodes
    from oracles.compiled import announce_compiling

    parts: dict[str | None, Any] = {
        None: reproduction.reproduce,
        "scaling": scaling.scaling,
        "supernode": supernodes.supernodes,
    }
    if question not in parts:
        raise InputError(f"question must be scaling or supernode, not {question!r}")
    chosen = {"graph": graph, "largest": largest, "runs": runs}
    given = {name: value for name, value in chosen.items() if value is not None}
    for name, owner in {"graph": "supernode", "largest": "scaling"}.items():
        if name in given and question != owner:
            raise InputError(f"--{name} goes with --question {owner}")
    check_outputs([], None, out=out)
    out.mkdir(parents=True, exist_ok=True)
    with resumable((question, given, seed), folder=out) as journal, announce_compiling():
        running = {"workers": workers, "dask": dask, "journal": journal, "progress": not quiet}
        text = parts[question](out, seed=seed, **given, **running)
        (out / f"{question or 'poster'}.md").write_text(text + "\n", encoding="utf-8")
    print(f"{text}\n\nTables and figures are in {out}")
