"""How does the cost of a given precision grow with the size of the network?"""

from pathlib import Path
from typing import Any

import numpy as np

from crawler import plot_style
from crawler.formatting import number, text_table
from crawler.lab.simulation import simulate
from crawler.spreadsheet import write_csv
from crawler.theory.planning import plan
from oracles.errors import InputError
from oracles.files.loading import load_graph

PRECISION = "10%"
FAMILIES = {
    "preferential attachment": "pa:links=5",
    "Erdős–Rényi": "er:degree=10",
    "small world": "smallworld:degree=10,rewire=0.1",
}
COSTS = {
    "poster_steps": "poster, steps",
    "poster_queries": "poster, queries",
    "default_queries": "default, queries",
}
COUNTING_RUNS = 2
"""The queries that a given number of steps takes vary little between runs."""


def scaling(out: Path, largest: int = 10**6, runs: int = 100, **running: Any) -> str:
    """The poster's continuous walk from the top hub, against the default from random starts."""
    sizes = [10**power for power in range(3, 9) if 10**power <= largest]
    if len(sizes) < 2:
        raise InputError(f"largest must be at least 10,000 for a fit, not {largest:,}")
    figure, axes = plot_style.panels(len(FAMILIES), sharey=True)
    figure.set_size_inches(10.5, 3.9)
    rows, shown = [], []
    for (family, spec), ax in zip(FAMILIES.items(), axes, strict=True):
        measured = [_costs(f"{spec},nodes={size}", runs, running) for size in sizes]
        rows += [{"family": family} | each for each in measured]
        for series, (name, label) in enumerate(COSTS.items()):
            costs = [each[name] for each in measured]
            exponent = np.polyfit(np.log(sizes), np.log(costs), 1)[0]
            ax.loglog(
                sizes, costs, label=f"{label}: n^{exponent:.2f}", **plot_style.style(2 - series)
            )
            cells = {f"{size:,}": number(round(c)) for size, c in zip(sizes, costs, strict=True)}
            shown.append(
                {"family": family, "cost": label} | cells | {"exponent": f"{exponent:.2f}"}
            )
        plot_style.finish(ax, title=family, xlabel="nodes, n")
    axes[0].set_ylabel(f"cost of nodes within ±{PRECISION}")
    figure.savefig(out / "scaling.png")
    write_csv(out / "scaling.csv", rows)
    return (
        f"## The cost of counting nodes within ±{PRECISION} in 95% of crawls\n\n"
        f"{text_table(shown, left=2)}\n\n![Cost against size](scaling.png)"
    )


def _costs(spec: str, runs: int, running: dict[str, Any]) -> dict[str, float]:
    graph = load_graph(spec)
    exact = plan(graph, epsilon=PRECISION)
    limits: dict[str, Any] = {
        "start": exact.start,
        "steps": exact.nodes.steps,
        "runs": COUNTING_RUNS,
    }
    poster = simulate(graph, method="ctrw", quantity="nodes", **limits, **running)
    default = simulate(
        graph, method="auto", quantity="nodes", precision=PRECISION, runs=runs, **running
    )
    return {
        "nodes": exact.nodes.value,
        "poster_steps": exact.nodes.steps,
        "poster_queries": poster.scores[0].mean_queries,
        "default_queries": default.needs()[0].queries,
    }
