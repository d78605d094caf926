"""Tables 1 to 4, the toy contraction, and Figures 1 and 2."""

import functools
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx

from crawler import plot_style
from crawler.api import estimate
from crawler.formatting import number, text_table
from crawler.lab import study_plots
from crawler.lab.scores import estimates_of
from crawler.lab.simulation import simulate
from crawler.spreadsheet import write_csv
from crawler.theory.planning import plan
from oracles.files.loading import load_graph
from oracles.graph import Graph
from oracles.memory import MemoryOracle
from oracles.protocol import NodeId

Starts = dict[str, tuple[NodeId, ...]]

EPSILON = 5
TABLE_RUNS, TABLE_STEPS = 100, 500_000
TOY_STEPS = 100_000
HUBS = ("Valjean", "Gavroche", "Marius")
SINGLES: Starts = {"A": ("Valjean",), "B": ("Myriel",), "C": ("Napoleon",)}
WITH_SUPERNODE: Starts = {"S": HUBS, "A′": HUBS[:1], "B′": HUBS[1:2], "C′": HUBS[2:]}
METHODS = {"edges": "dtrw", "nodes": "ctrw"}
TABLES = [(starts, quantity) for starts in (SINGLES, WITH_SUPERNODE) for quantity in METHODS]
FIGURES = [(SINGLES, 100_000), (WITH_SUPERNODE, 50_000)]


class ReturnTimeRow(NamedTuple):
    """A table's row for one walk from one start: exact, and as measured in many runs."""

    degree: int
    mean: float
    simulated_mean: float
    variance: float
    simulated_variance: float
    steps: int
    simulated_steps: int


def compare(graph: Graph, start: tuple[NodeId, ...], quantity: str, seed: int) -> ReturnTimeRow:
    planned = plan(graph, start, epsilon=EPSILON)
    exact = getattr(planned, quantity)
    tours = round(TABLE_STEPS * exact.tours / exact.steps)
    crawl = functools.partial(estimate, MemoryOracle(graph), start, method=METHODS[quantity])
    found = [crawl(tours=tours, seed=seed * TABLE_RUNS + r)[quantity] for r in range(TABLE_RUNS)]
    scale = planned.degree / 2 if quantity == "edges" else planned.degree  # estimate per unit time
    variance = tours * fmean((each.standard_error / scale) ** 2 for each in found)
    return ReturnTimeRow(
        planned.degree,
        exact.mean,
        exact.mean + (fmean(each.value for each in found) - exact.value) / scale,
        exact.variance,
        variance,
        exact.steps,
        round(exact.steps * variance / exact.variance),
    )


def reproduce(out: Path, runs: int = 1000, seed: int = 0, **running: Any) -> str:
    graph = load_graph("lesmis")
    compared = functools.cache(functools.partial(compare, graph, seed=seed))
    parts = []
    for table, (starts, quantity) in enumerate(TABLES, 1):
        rows = {_label(key, start): compared(start, quantity) for key, start in starts.items()}
        write_csv(out / f"table{table}.csv", [{"start": k} | v._asdict() for k, v in rows.items()])
        shown = text_table([_shown(label, row) for label, row in rows.items()])
        parts.append(f"## Table {table}. Steps to estimate {quantity} within ±{EPSILON}\n\n{shown}")
    parts.append(_toy(out, seed))
    for index, (starts, steps) in enumerate(FIGURES, 1):
        grid: dict[str, Any] = {
            "start": list(starts.values()),
            "steps": steps,
            "runs": runs,
            "seed": seed,
        }
        study = simulate(graph, method="dtrw", quantity="edges", **grid, **running)
        samples = {
            _label(key, cell.start): estimates_of(outcomes, "edges")[:, 0]
            for key, (cell, outcomes) in zip(starts, study.outcomes.items(), strict=True)
        }
        title = f"Figure {index}. Estimates of edges after {steps:,} steps"
        figure, (ax,) = plot_style.panels()
        study_plots.spread(samples, [study.scores[0].truth], "edges", ax).set_title(title)
        figure.savefig(out / f"figure{index}.png")
        parts.append(f"## {title}\n\n![{runs:,} runs from each start](figure{index}.png)")
    return "\n\n".join(parts)


def _label(key: str, start: tuple[NodeId, ...]) -> str:
    return f"{key}: {start[0] if len(start) == 1 else 'the top three hubs'}"


def _shown(label: str, row: ReturnTimeRow) -> dict[str, str]:
    return {
        "start": label,
        "degree": str(row.degree),
        "σ² exact": number(row.variance, 5),
        "σ² simulated": number(row.simulated_variance, 5),
        "steps exact": number(row.steps),
        "steps simulated": number(row.simulated_steps),
    }


def _toy(out: Path, seed: int) -> str:
    graph, members = nx.Graph(map(tuple, ["AB", "AC", "BC", "BD", "CD"])), ["A", "B"]
    planned = plan(graph, members)
    result = estimate(MemoryOracle(graph), start=members, method="dtrw", steps=TOY_STEPS, seed=seed)
    merged = nx.relabel_nodes(nx.MultiGraph(graph), dict.fromkeys(members, "S"))
    merged.remove_edges_from(list(nx.selfloop_edges(merged)))
    places = {"A": (0, 1), "B": (0, 0), "S": (0, 0.5), "C": (1, 1), "D": (1, 0)}
    figure, axes = plot_style.panels(2)
    figure.set_size_inches(6, 2.6)
    for name, drawn, ax in zip(("G", "G′"), (graph, merged), axes, strict=True):
        colours = ["#e69f00" if node in (*members, "S") else "#56b4e9" for node in drawn]
        bends = ["arc3", "arc3,rad=0.25"] if drawn.is_multigraph() else "arc3"
        nx.draw_networkx(
            drawn, places, ax=ax, node_color=colours, node_size=600, connectionstyle=bends
        )
        ax.set_title(f"{name}: {len(drawn)} nodes, {drawn.number_of_edges()} edges")
        ax.margins(0.2)
        ax.set_axis_off()
    figure.savefig(out / "toy.png")
    return (
        f"## The toy contraction\n\nMerging A and B takes {planned.nodes.value} nodes and"
        f" {planned.edges.value} edges to {planned.contracted_nodes} nodes and"
        f" {planned.contracted_edges} edges. A walk of {TOY_STEPS:,} steps from S, mapped back,"
        f" estimates {result['edges'].value:.2f} edges.\n\n![The toy graph and G′](toy.png)"
    )
