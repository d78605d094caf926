"""`simulate`: hide known graphs, crawl them many times in many ways, and score the crawls."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crawler.blocking import run_blocking
from crawler.lab import workers as pools
from crawler.lab.cells import SOURCE_FIELDS, Cell, make_cells, rising_limits, share_of
from crawler.lab.experiment import Experiment, Outcome
from crawler.lab.scheduling import StudyProgress, run_cells
from crawler.lab.study import Study
from crawler.lab.study_journal import StudyJournal
from crawler.lab.user_code import UserCode, named_methods, swept_params
from crawler.measures import FUNCTIONS, Measures
from crawler.options import given, listed
from crawler.settings import Precision
from crawler.theory.component import Readable
from crawler.theory.exact_measures import TRIANGLE_QUANTITIES, true_top, with_quantities
from crawler.theory.truth import Truth, take_measures
from oracles.errors import InputError
from oracles.files.loading import load_graph
from oracles.graph import Graph
from oracles.http.rates import parse_rates
from oracles.protocol import NodeId

DEFAULT_METHODS = ("auto", "induced-edges")
"""The default method, and the best of the published ones."""

DEFAULT_RATE = "5000/h"
"""What GitHub allows a token. Services with a paging API mostly allow between 3,000 and 40,000."""

MOST_RUNS = 1_000_000
SIZES = {"nodes", "edges", "mean_degree"}

FAR_BEHIND = 4
"""Once a series has reached the precision, one with this many times the error is given up."""

Outcomes = dict[Cell, list[Outcome]]


def simulate(
    graph: Any,
    *,
    method: Any = None,
    params: Mapping[str, Any] | None = None,
    start: Any = None,
    budget: Any = None,
    steps: Any = None,
    max_requests: Any = None,
    epsilon: Any = None,
    supernode: Any = None,
    supernode_strategy: Any = None,
    api: Any = None,
    page_size: Any = None,
    order: Any = None,
    counts_high: Any = None,
    counts_nonsense: Any = None,
    attributes_in: Any = None,
    churn: Any = None,
    quantity: str | Sequence[str] | None = None,
    truth: Mapping[str, Any] | None = None,
    precision: float | str | None = None,
    rate: str | None = None,
    confidence: float = 0.95,
    runs: int = 100,
    seed: int = 0,
    walkers: int = 1,
    links: str | None = None,
    private: Any = None,
    out_only: bool = False,
    workers: int | None = None,
    dask: str | None = None,
    journal: str | Path | None = None,
    progress: bool = False,
    **options: Any,
) -> Study:
    """Crawl `graph` `runs` times with each combination of settings, and compare with the truth.

    `graph` is as for `oracles.load_graph`. Several graphs come as a list, or as a dict by name.
    Every argument from `method` to `churn` takes one value or a list of them.

    `method` to `supernode_strategy` are as for `estimate`, and each entry of `params` may be a
    list. An entry of `start` is a node, a list of nodes (a SuperNode), or None for a start drawn
    anew in each run. With no limit given, limits rise until `precision` (10% unless told) is met.

    `api` to `attributes_in` describe a source that pages, as in `oracles.paged.Offer`, and `rate`
    turns its requests into time. `churn` is the share of the network that changes during a crawl.
    `private` is a share of the nodes or a list of them.

    `options` are those of `load_graph`, and any measures that `estimate` takes, such as `where`,
    `median` or `statistics`. All that they estimate is scored, unless `quantity` names some.
    `truth` gives the exact value of each further quantity that a walk reports, as a number or as
    a function of a networkx graph.

    The numbers depend on `seed`, and not on `workers` (all cores unless told), on the `dask`
    scheduler used instead, or on how often the study was continued from its `journal` file.

    >>> study = simulate("lesmis", method="dtrw", start="Valjean", steps=50_000, runs=50, workers=1)
    >>> abs(study.summary()[0]["bias"]) < 0.01
    True
    """
    for name, count in {"runs": runs, "workers": workers}.items():
        if count is not None and not (isinstance(count, int) and 1 <= count <= MOST_RUNS):
            raise InputError(f"{name} must be a whole number from 1 to {MOST_RUNS:,}, not {count}")
    if out_only and links == "both":
        raise InputError("with out-links alone, only the network of mutual links can be crawled")
    try:
        wanted = Precision.parse([*listed(precision), *listed(epsilon), "10%"][0])
    except InputError as error:
        name = "epsilon" if precision is None else "precision"
        raise InputError(str(error).replace("epsilon", name, 1)) from None
    parse_rates(rate or DEFAULT_RATE)
    methods = named_methods(method or ("tours" if listed(supernode) else DEFAULT_METHODS))
    named = [name for name in listed(quantity) if name not in (truth or {})]
    measures = with_quantities(take_measures(options), named)
    code = UserCode.of(methods, measures)
    settings = {"confidence": confidence, "walkers": walkers, "links": links}
    settings |= {name: value for name, value in given(measures).items() if name not in FUNCTIONS}
    graphs = _graphs(graph, options)
    axes = {
        **{"start": start, "supernode": supernode, "supernode_strategy": supernode_strategy},
        **{"budget": budget, "steps": steps, "max_requests": max_requests, "epsilon": epsilon},
        **{"api": api, "page_size": page_size, "order": order, "attributes_in": attributes_in},
        **{"counts_high": counts_high, "counts_nonsense": counts_nonsense, "churn": churn},
    }
    cells = make_cells(graphs, swept_params(methods, params or {}), axes, settings)
    starts = {node for cell in cells for node in cell.start}
    hidden = {label: _private_nodes(each, private, seed, starts) for label, each in graphs.items()}
    if "triangles" in settings and (any(hidden.values()) or out_only):
        raise InputError("triangles are scored only where every listed link can be walked")
    experiment = Experiment(graphs, hidden, out_only, seed, settings, code)
    exact = _truths(experiment, cells, measures, truth or {}, named)
    quantities = [*(listed(quantity) or ["nodes", "edges"]), *(truth or {})]
    if quantity is None:
        quantities += TRIANGLE_QUANTITIES * measures.triangles
        quantities += [name for each in exact.values() for name in each.measured]
    reported = _trial_runs(experiment, cells, quantities)
    if quantity is None:
        quantities += [name for name in reported if all(name in each for each in exact.values())]
    tops = {key: true_top(e.network, measures.top) for key, e in exact.items() if measures.top}
    experiment = dataclasses.replace(
        experiment, quantities=(*dict.fromkeys(quantities),), tops=tops
    )
    paged = any(cell.pays_by_request for cell in cells)
    study = functools.partial(
        Study,
        _notes(experiment, runs, cells),
        truths={key: {n: each[n] for n in quantities if n in each} for key, each in exact.items()},
        precision=wanted,
        confidence=confidence,
        rate=rate or (DEFAULT_RATE if paged else None),
    )

    with contextlib.ExitStack() as stack:
        pool = functools.cache(lambda: stack.enter_context(_workers(experiment, workers, dask)))
        run = functools.partial(
            run_cells,
            runs=runs,
            journal=StudyJournal(journal, experiment),
            workers=pool,
            progress=stack.enter_context(contextlib.closing(StudyProgress(progress))),
        )
        if cells[0].limits:
            return study(run(cells))
        outcomes: Outcomes = {}
        for label in graphs:
            series = [cell for cell in cells if cell.graph == label]
            most = max(_cost_of_everything(experiment, cell) for cell in series)
            outcomes |= _raise_limit(
                series, "max_requests" if paged else "budget", most, run, study
            )
        return study(outcomes)


def _graphs(source: Any, options: Mapping[str, Any]) -> dict[str, Graph]:
    """One graph or several, by name. A list of rows is one graph's links."""
    if isinstance(source, Mapping):
        graphs = {str(name): load_graph(each, **options) for name, each in source.items()}
    else:
        rows = (list, tuple, dict, np.ndarray)
        several = isinstance(source, list | tuple) and not any(isinstance(e, rows) for e in source)
        loaded = [load_graph(each, **options) for each in (source if several else [source])]
        labels = [graph.label for graph in loaded]
        graphs = {
            label if labels.count(label) == 1 else f"{label} {place}": graph
            for place, (label, graph) in enumerate(zip(labels, loaded, strict=True), 1)
        }
    if not graphs:
        raise InputError("give at least one graph")
    return graphs


def _cost_of_everything(experiment: Experiment, cell: Cell) -> int:
    """The requests that reading every list whole would take."""
    graph = experiment.graphs[cell.graph]
    sides = [graph, graph.reversed] if graph.directed and not experiment.out_only else [graph]
    size = cell.page_size or len(graph.targets)
    return sum(int(np.maximum(1, -(-side.degrees // size)).sum()) for side in sides)


def _raise_limit(
    series: list[Cell],
    limit: str,
    most: int,
    run: Callable[[list[Cell]], Outcomes],
    study: Callable[[Outcomes], Study],
) -> Outcomes:
    """Raise the limit of each series until it reaches the precision or falls far behind.

    A series falls behind only those that crawl the same source.
    """
    outcomes: Outcomes = {}
    going, reached = series, set()
    for amount in rising_limits(most):
        raised: dict[str, Any] = {limit: amount}
        latest = study(run([dataclasses.replace(cell, **raised) for cell in going]))
        outcomes |= latest.outcomes
        shortfalls: dict[Cell, float] = {}
        for score in latest.scores:
            line, shortfall = score.cell.series, score.error_bound / latest.wanted(score.truth)
            shortfalls[line] = max(shortfalls.get(line, 0), shortfall)
        reached |= {(cell.offer, cell.churn) for cell, short in shortfalls.items() if short <= 1}
        going = [
            cell
            for cell in going
            if 1
            < shortfalls.get(cell, math.inf)
            <= (FAR_BEHIND if (cell.offer, cell.churn) in reached else math.inf)
        ]
        if not going:
            break
    return dict(sorted(outcomes.items(), key=lambda item: series.index(item[0].series)))


def _private_nodes(
    graph: Graph, private: Any, seed: int, starts: set[NodeId]
) -> tuple[NodeId, ...]:
    """Those listed, or a seeded share of the nodes, leaving the given starts readable."""
    if not isinstance(private, str | float | int):
        return tuple(listed(private))
    count = round(share_of("private", private) * graph.node_count)
    drawn = np.random.default_rng(seed % 2**64).choice(graph.names, count, replace=False)
    return tuple(name for name in drawn.tolist() if name not in starts)


def _truths(
    experiment: Experiment,
    cells: list[Cell],
    measures: Measures,
    own: Mapping[str, Any],
    required: Sequence[str],
) -> dict[tuple[str, tuple[NodeId, ...]], Truth]:
    """What the crawls of each graph from each start aim at."""
    links = "mutual" if experiment.out_only else experiment.settings["links"]
    truths = {}
    for label, graph in experiment.graphs.items():
        readable = Readable(graph, experiment.private[label], links)
        drawn = experiment.oracle(Cell("", graph=label)).default_start(0, links)
        for start in dict.fromkeys(cell.start for cell in cells if cell.graph == label):
            truths[label, start] = truth = Truth(readable.around(start or [drawn]), measures, own)
            if unknown := [name for name in required if name not in truth]:
                choices = (
                    f"{', '.join(list(truth)[:20])}, or one such as mean(age) or share(lang=de)"
                )
                raise InputError(f"quantity must be one of {choices}, not {unknown[0]!r}")
    return truths


def _trial_runs(experiment: Experiment, cells: list[Cell], quantities: list[str]) -> list[str]:
    """One short crawl by each method, which finds bad settings and compiles for all workers.

    Returns the names of what the user's own walks estimated.
    """
    reported: list[str] = []
    kinds = {(c.graph, c.method, bool(c.supernode), c.offer, c.churn): c.series for c in cells}
    for cell in kinds.values():
        short = dataclasses.replace(cell, steps=1000, max_requests=300 if cell.api else 1000)
        found = run_blocking(experiment.result(short, 0)).estimates
        if cell.method in experiment.code.walks:
            reported += found
        elif SIZES.issuperset(quantities) and not found.keys() & quantities:
            raise InputError(f"{cell.method} estimates none of {', '.join(quantities)}")
    return reported


def _workers(
    experiment: Experiment, count: int | None, dask: str | None
) -> contextlib.AbstractContextManager[pools.Workers]:
    if dask:
        return pools.dask_cluster(experiment, dask)
    count = min(count or pools.local_cores(), 4 * pools.local_cores())
    return pools.local_processes(experiment, count) if count > 1 else pools.in_process(experiment)


def _notes(experiment: Experiment, runs: int, cells: list[Cell]) -> tuple[str, ...]:
    notes = []
    for label, graph in experiment.graphs.items():
        facts = [f"{graph.node_count:,} nodes"]
        if hidden := experiment.private[label]:
            facts.append(f"{len(hidden):,} of them private")
        if graph.directed:
            mutual = experiment.out_only or experiment.settings["links"] == "mutual"
            facts.append(
                f"crawled along {'mutual links' if mutual else 'links in both directions'}"
            )
        notes += [f"{label}: {', '.join(facts)}.", *graph.notes]
    if shared := cells[0].source_facts(set(SOURCE_FIELDS) - cells[0].varied):
        notes.append(f"Source: {', '.join(shared)}.")
    drawn = "" if all(c.start for c in cells) else ", from random starts in the largest component"
    return *notes, f"Each row scores {runs:,} crawls{drawn}."
