"""`simulate`: hide a known graph, crawl it many times in many ways, and score the crawls."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crawler.lab import workers as pools
from crawler.lab.crawls import Outcome
from crawler.lab.grid import budget_ladder, make_cells
from crawler.lab.journal import StudyJournal
from crawler.lab.progress import StudyProgress
from crawler.lab.runner import run_cells
from crawler.lab.study import Study
from crawler.lab.world import Cell, World
from crawler.options import listed
from crawler.settings import Precision
from crawler.theory.network import Readable
from crawler.theory.truth import OF_ATTRIBUTE, Truth
from oracles.errors import InputError
from oracles.files.loading import load_graph
from oracles.graph import Graph
from oracles.protocol import NodeId

MOST_RUNS = 1_000_000
SIZES = {"nodes", "edges", "mean_degree"}
TRIANGLE_QUANTITIES = {"triangles", "transitivity", "clustering"}

FAR_BEHIND = 4
"""Once a series has reached the precision, one with this many times the error is given up."""


def simulate(
    graph: Any,
    *,
    method: Any = None,
    start: Any = None,
    budget: Any = None,
    steps: Any = None,
    max_requests: Any = None,
    epsilon: Any = None,
    supernode: Any = None,
    supernode_strategy: Any = None,
    quantity: str | Sequence[str] | None = None,
    precision: float | str | None = None,
    confidence: float = 0.95,
    runs: int = 100,
    seed: int = 0,
    walkers: int = 1,
    links: str | None = None,
    private: Any = None,
    page_size: int | None = None,
    out_only: bool = False,
    workers: int | None = None,
    dask: str | None = None,
    journal: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> Study:
    """Crawl `graph` `runs` times with each combination of settings, and compare with the truth.

    `method` to `supernode_strategy` are as for `estimate`, but each takes one value or a list.
    An entry of `start` is a node, a list of nodes (a SuperNode), or None for a start drawn anew
    in each run. With no limit given, budgets rise until `precision` (10% unless told) is reached.

    `private` is a share of the nodes or a list of them, and `page_size` the ids in one request.
    The numbers depend on `seed`, and not on `workers` (all cores unless told), on the `dask`
    scheduler used instead, or on how often the study was continued from its `journal` file.
    `graph` and `options` are as for `oracles.load_graph`.

    >>> study = simulate("lesmis", method="dtrw", start="Valjean", steps=50_000, runs=100)
    >>> abs(study.summary()[0]["bias"]) < 0.01
    True
    """
    for name, count in {"runs": runs, "workers": workers, "page_size": page_size}.items():
        if count is not None and not (isinstance(count, int) and 1 <= count <= MOST_RUNS):
            raise InputError(f"{name} must be a whole number from 1 to {MOST_RUNS:,}, not {count}")
    if out_only and links == "both":
        raise InputError("with out-links alone, only the network of mutual links can be crawled")
    try:
        wanted = Precision.parse([*listed(precision), *listed(epsilon), "10%"][0])
    except InputError as error:
        name = "epsilon" if precision is None else "precision"
        raise InputError(str(error).replace("epsilon", name, 1)) from None
    quantities = tuple(listed(quantity)) or ("nodes", "edges")
    settings = {"confidence": confidence, "walkers": walkers, "links": links}
    settings |= _measures(quantities)
    graph = load_graph(graph, **options)
    limits = {"budget": budget, "steps": steps, "max_requests": max_requests, "epsilon": epsilon}
    series = {"method": method, "start": start, "supernode": supernode}
    cells = make_cells(
        graph, series | {"supernode_strategy": supernode_strategy} | limits, settings
    )
    hidden = _private_nodes(graph, private, seed, {node for cell in cells for node in cell.start})
    world = World(graph, hidden, out_only, page_size, seed, quantities, settings)
    if "triangles" in settings and (hidden or out_only):
        raise InputError("triangles are scored only where every listed link can be walked")
    truths = _truths(world, cells)
    study = functools.partial(
        Study, _notes(world, runs, cells), truths=truths, precision=wanted, confidence=confidence
    )
    _rehearse(world, cells)

    with contextlib.ExitStack() as stack:
        run = functools.partial(
            run_cells,
            runs=runs,
            journal=StudyJournal(journal, world),
            workers=functools.cache(lambda: stack.enter_context(_workers(world, workers, dask))),
            progress=stack.enter_context(contextlib.closing(StudyProgress(progress))),
        )
        if cells[0].limits:
            return study(run(cells))
        lists = graph.node_count * len(world.oracle.traits.directions)
        return study(_climb(cells, lists, run, study))


def _measures(quantities: Sequence[str]) -> dict[str, Any]:
    """What `estimate` must be asked for to give these quantities."""
    parts = [match for name in quantities if (match := OF_ATTRIBUTE.fullmatch(name))]
    measures = {
        "triangles": not TRIANGLE_QUANTITIES.isdisjoint(quantities),
        "mean": sorted({part["name"] for part in parts if part["label"] is None}),
        "share": sorted({part["name"] for part in parts if part["label"] is not None}),
    }
    return {name: value for name, value in measures.items() if value}


def _climb(
    series: list[Cell],
    lists: int,
    run: Callable[[list[Cell]], dict[Cell, list[Outcome]]],
    study: Callable[[dict[Cell, list[Outcome]]], Study],
) -> dict[Cell, list[Outcome]]:
    """Raise the budget of each series until it reaches the precision or falls far behind."""
    outcomes: dict[Cell, list[Outcome]] = {}
    climbing, reached = series, False
    for budget in budget_ladder(lists):
        rung = study(run([dataclasses.replace(cell, budget=budget) for cell in climbing]))
        outcomes |= rung.outcomes
        shortfalls: dict[Cell, float] = {}
        for score in rung.scores:
            line, shortfall = score.cell.series, score.error_bound / rung.wanted(score.truth)
            shortfalls[line] = max(shortfalls.get(line, 0), shortfall)
        reached |= min(shortfalls.values(), default=math.inf) <= 1
        most = FAR_BEHIND if reached else math.inf
        climbing = [cell for cell in climbing if 1 < shortfalls.get(cell, math.inf) <= most]
        if not climbing:
            break
    return dict(sorted(outcomes.items(), key=lambda item: series.index(item[0].series)))


def _private_nodes(
    graph: Graph, private: Any, seed: int, starts: set[NodeId]
) -> tuple[NodeId, ...]:
    """Those listed, or a seeded share of the nodes, leaving the given starts readable."""
    if not isinstance(private, str | float | int):
        return tuple(listed(private))
    text = str(private)
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        raise InputError(f"private must be a share below 1, like 0.2 or 20%, not {private!r}")
    count = round(share * graph.node_count)
    drawn = np.random.default_rng(seed % 2**64).choice(graph.names, count, replace=False)
    return tuple(name for name in drawn.tolist() if name not in starts)


def _truths(world: World, cells: list[Cell]) -> dict[tuple[NodeId, ...], dict[str, float]]:
    links = "mutual" if world.out_only else world.settings["links"]
    readable = Readable(world.graph, world.private, links)
    truths = {}
    for start in dict.fromkeys(cell.start for cell in cells):
        truth = Truth(readable.around(start or [world.oracle.default_start(0, links)]))
        if unknown := [name for name in world.quantities if name not in truth]:
            choices = f"{', '.join(truth)}, or mean(NAME) or share(NAME=VALUE) of an attribute"
            raise InputError(f"quantity must be one of {choices}, not {unknown[0]!r}")
        truths[start] = {name: truth[name] for name in world.quantities}
    return truths


def _rehearse(world: World, cells: list[Cell]) -> None:
    """One tiny crawl by each method: it finds bad settings, and compiles once for all workers."""
    for cell in {(cell.method, bool(cell.supernode)): cell.series for cell in cells}.values():
        (outcome,) = world.crawl(dataclasses.replace(cell, steps=1000), [0])
        if not outcome.estimates and SIZES.issuperset(world.quantities):
            raise InputError(f"{cell.method} estimates none of {', '.join(world.quantities)}")


def _workers(
    world: World, count: int | None, dask: str | None
) -> contextlib.AbstractContextManager[pools.Workers]:
    if dask:
        return pools.dask_cluster(world, dask)
    count = min(count or pools.local_cores(), 4 * pools.local_cores())
    return pools.local_processes(world, count) if count > 1 else pools.in_process(world)


def _notes(world: World, runs: int, cells: list[Cell]) -> tuple[str, ...]:
    graph = world.graph
    facts = [f"{graph.node_count:,} nodes"]
    if world.private:
        facts.append(f"{len(world.private):,} of them private")
    if graph.directed:
        mutual = world.out_only or world.settings["links"] == "mutual"
        facts.append("crawled along " + ("mutual links" if mutual else "links in both directions"))
    if world.page_size:
        facts.append(f"{world.page_size:,} ids to a page")
    drawn = "" if all(c.start for c in cells) else ", from random starts in the largest component"
    return f"{graph.label}: {', '.join(facts)}. {runs:,} crawls a row{drawn}.", *graph.notes
