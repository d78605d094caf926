"""What is the best SuperNode? The top hubs, the exact search, and strategies that only ask."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from crawler import plot_style
from crawler.api import estimate
from crawler.formatting import number, percent, text_table
from crawler.lab.poster.reproduction import EPSILON, HUBS
from crawler.lab.simulation import simulate
from crawler.spreadsheet import write_csv
from crawler.theory.component import Readable
from crawler.theory.planning import CLOCKS, normal_quantile, plan
from crawler.theory.search import SetCosts, all_sets
from oracles.files.loading import load_graph
from oracles.graph import Graph
from oracles.memory import MemoryOracle
from oracles.protocol import NodeId

STRATEGIES = ("hubs", "greedy")
SIZES = (1, 3, 10, 30)
PRECISION = "10%"
SAMPLED_SETS = 9
"""How many of a strategy's picks are costed exactly."""


def supernodes(out: Path, graph: Any = None, runs: int = 100, seed: int = 0, **running: Any) -> str:
    """All triples of Les Misérables, and sets of several sizes in `graph`."""
    own = None if graph is None else load_graph(graph)
    parts = [_triples(out, seed)]
    if own:
        parts.append(_sizes(out, own, runs, seed, running))
    return "\n\n".join(parts)


def _picks(graph: Graph, size: int, strategy: str, seed: int, **limit: int) -> list[list[NodeId]]:
    """The SuperNodes that crawls find from random starts."""
    settings: dict[str, Any] = {
        "method": "tours",
        "supernode": size,
        "supernode_strategy": strategy,
        **limit,
    }
    oracle = MemoryOracle(graph)
    return [
        list(estimate(oracle, seed=seed * SAMPLED_SETS + run, **settings).start)
        for run in range(SAMPLED_SETS)
    ]


def _triples(out: Path, seed: int) -> str:
    graph = load_graph("lesmis")
    network = Readable(graph).around()
    everyone = np.arange(graph.node_count)
    triples = all_sets(graph.node_count, len(HUBS))
    picks = {name: _picks(graph, len(HUBS), name, seed, tours=1) for name in STRATEGIES}
    scale = (normal_quantile(0.95) / EPSILON) ** 2
    figure, axes = plot_style.panels(len(CLOCKS), sharey=True)
    rows = []
    for (quantity, clock), ax in zip(CLOCKS.items(), axes, strict=True):
        costs = SetCosts(network, everyone, clock)
        steps = costs(triples) * scale
        sets = {"the best": [triples[steps.argmin()]], "the top hubs": [network.positions(HUBS)]}
        for name, found in picks.items():
            sets[f"strategy {name}"] = [network.positions(members) for members in found]
        ax.hist(
            steps, np.geomspace(steps.min(), steps.max(), 60).tolist(), color="#bbbbbb", log=True
        )
        for series, (label, candidates) in enumerate(sets.items()):
            each = sorted(
                (costs(np.array([members]))[0] * scale, [*members]) for members in candidates
            )
            cost, members = each[len(each) // 2]
            rank = 1 + int((steps < cost * (1 - 1e-9)).sum())
            names = ", ".join(map(str, network.names(members)))
            rows.append(
                {
                    "for": quantity,
                    "triple": label,
                    "members": names,
                    "steps": round(cost),
                    "rank": rank,
                }
            )
            line: dict[str, Any] = {
                "color": plot_style.COLOURS[series],
                "linestyle": ":" if series > 1 else "-",
            }
            ax.axvline(cost, linewidth=1 + series, label=f"{label}: rank {rank:,}", **line)
        ax.set(xscale="log", ylim=(0.7, 10 * len(triples)))
        plot_style.finish(ax, title=f"{quantity} within ±{EPSILON}", xlabel="steps needed")
    axes[0].set_ylabel("triples")
    figure.savefig(out / "triples.png")
    write_csv(out / "triples.csv", rows)
    return (
        f"## All {len(triples):,} triples of Les Misérables\n\n{_table(rows, 3)}\n\n"
        "![The cost of every triple](triples.png)"
    )


def _sizes(out: Path, graph: Graph, runs: int, seed: int, running: dict[str, Any]) -> str:
    network = Readable(graph).around()
    nodes = len(network.degrees)
    budget = int(float(f"{min(15 * math.sqrt(nodes), nodes / 2):.1g}"))
    rows: list[dict[str, Any]] = []
    for size in (size for size in SIZES if size == 1 or 4 * size <= budget):
        given = {
            "the search's best": plan(graph, supernode=size, minimise="nodes").start,
            "the top hubs": network.names(network.hubs(size)),
        }
        choices: dict[str, tuple[list[list[NodeId]], dict[str, Any]]] = {
            label: ([members], {"start": [members]}) for label, members in given.items()
        }
        for name in STRATEGIES:
            picks = _picks(graph, size, name, seed, budget=budget)
            choices[f"strategy {name}"] = picks, {"supernode": size, "supernode_strategy": name}
        for label, (sets, settings) in choices.items():
            steps = [plan(graph, each, epsilon=PRECISION).nodes.steps for each in sets]
            common: dict[str, Any] = {
                "method": "tours",
                "quantity": "nodes",
                "runs": runs,
                "seed": seed,
            }
            (score,) = simulate(graph, budget=budget, **common, **settings, **running).scores
            row = {"set": label, "size": size, "steps": round(np.median(steps))}
            rows.append(row | {"rmse": score.rmse, "coverage": score.coverage})
    figure, (exact, measured) = plot_style.panels(2)
    _draw(exact, rows, "steps", f"exact: nodes within ±{PRECISION}", "steps needed")
    _draw(measured, rows, "rmse", f"simulated: nodes at {budget:,} queries", "relative RMSE")
    plot_style.log_axis(exact, "y")
    plot_style.log_axis(measured, "y", percent)
    figure.savefig(out / "supernodes.png")
    write_csv(out / "supernodes.csv", rows)
    return (
        f"## SuperNodes of {graph.label}\n\nSteps are for nodes within ±{PRECISION}; RMSE and"
        f" coverage are for nodes at {budget:,} queries, finding the set included.\n\n"
        f"{_table(rows, 1)}\n\n![Cost against the SuperNode's size](supernodes.png)"
    )


def _draw(ax: Axes, rows: list[dict[str, Any]], y: str, title: str, ylabel: str) -> None:
    for series, label in enumerate(dict.fromkeys(row["set"] for row in rows)):
        sizes, values = zip(*((r["size"], r[y]) for r in rows if r["set"] == label), strict=True)
        ax.plot(sizes, values, label=label, markersize=9 - series * 1.5, **plot_style.style(series))
    ax.set_xscale("log")
    ax.set_xticks(sizes, map(str, sizes))
    ax.minorticks_off()
    plot_style.finish(ax, title=title, xlabel="nodes in the SuperNode", ylabel=ylabel)


def _table(rows: list[dict[str, Any]], left: int) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, str):
            return value
        return f"{value:.1%}" if isinstance(value, float) else number(value)

    return text_table([{name: shown(value) for name, value in row.items()} for row in rows], left)
