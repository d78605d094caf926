"""A study beside the same one written with igraph and NumPy, and two workers beside one.

python -m benchmarks.studies [REPEATS]
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from functools import partial

import igraph
import networkx as nx
import numpy as np

import crawler
from crawler.formatting import text_table

RUNS, STEPS = 1000, 100_000
LONG_STEPS = 2_000_000
START = "Valjean"
LESMIS = nx.les_miserables_graph()
EDGES = LESMIS.number_of_edges()


def igraph_runs(runs: int) -> np.ndarray:
    """Each run's estimate of edges and its standard error, from the whole tours of one walk."""
    igraph.set_random_number_generator(None)
    graph = igraph.Graph.from_networkx(LESMIS)
    start = list(LESMIS).index(START)
    results = np.empty((runs, 2))
    for run in range(runs):
        walk = np.fromiter(graph.random_walk(start, STEPS), np.int32, STEPS + 1)
        tours = np.diff(np.flatnonzero(walk == start))
        results[run] = tours.mean(), tours.std(ddof=1) / np.sqrt(len(tours))
    return results * graph.degree(start) / 2


def igraph_study(cores: int) -> float:
    if cores == 1:
        results = igraph_runs(RUNS)
    else:
        with multiprocessing.Pool(cores) as pool:
            results = np.concatenate(pool.map(igraph_runs, [RUNS // cores] * cores))
    return float(np.sqrt(np.mean((results[:, 0] / EDGES - 1) ** 2)))


def our_study(cores: int, steps: int = STEPS) -> float:
    study = crawler.simulate(
        LESMIS, method="dtrw", start=START, steps=steps, runs=RUNS, workers=cores
    )
    return study.scores[0].rmse


def race(studies: list[Callable[[], float]], repeats: int) -> list[tuple[float, float]]:
    """Each study's best wall-clock time and its RMSE, taking turns so that both meet any load."""
    timings: list[list[tuple[float, float]]] = [[] for _ in studies]
    for _ in range(repeats):
        for study, kept in zip(studies, timings, strict=True):
            began = time.perf_counter()
            rmse = study()
            kept.append((time.perf_counter() - began, rmse))
    return [min(kept) for kept in timings]


def main(repeats: int = 3) -> None:
    our_study(1, steps=1000)  # imports and compiles
    pairs = {
        f"{STEPS:,} steps, 1 core: igraph, walkcensus": [(igraph_study, 1), (our_study, 1)],
        f"{STEPS:,} steps, 2 cores: igraph, walkcensus": [(igraph_study, 2), (our_study, 2)],
        f"{LONG_STEPS:,} steps: 1 worker, 2 workers": [(our_study, n, LONG_STEPS) for n in (1, 2)],
    }
    rows = []
    for name, calls in pairs.items():
        (first, error), (second, our_error) = race([partial(*call) for call in calls], repeats)
        rows.append(
            {
                f"{RUNS:,} runs of": name,
                "seconds": f"{first:.2f}, {second:.2f}",
                "RMSE": f"{error:.2%}, {our_error:.2%}",
                "speed-up": f"{first / second:.2f}×",
            }
        )
    print(text_table(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
