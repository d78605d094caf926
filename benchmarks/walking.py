"""Steps per second on one core, beside igraph's `random_walk` at its fastest.

python -m benchmarks.walking [GRAPH...]     Les Misérables always, then each graph given
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import igraph
import numpy as np

import crawler
import oracles

SEEDS = range(1, 6)
IGRAPH_CALLS = (10**4, 10**5, 10**6, 10**7)


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def igraph_rate(graph: oracles.Graph) -> float:
    """The best of several walk lengths, since it builds a list of every step."""
    igraph.set_random_number_generator(None)
    sources = np.repeat(np.arange(graph.node_count), graph.degrees)
    links = np.column_stack([sources, graph.targets])[sources < graph.targets]
    rival, start = igraph.Graph(edges=links.tolist()), int(graph.degrees.argmax())

    def walk(length: int) -> None:
        for _ in range(IGRAPH_CALLS[-1] // length):
            rival.random_walk(start, length)

    times = [statistics.median(seconds(partial(walk, n)) for _ in SEEDS) for n in IGRAPH_CALLS]
    return IGRAPH_CALLS[-1] / min(times)


def own_rate(oracle: oracles.MemoryOracle, steps: int, logged: bool) -> float:
    """The median over seeds, each with its default start. Queries and set-up are included."""
    times = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder, "walk.db") if logged else None
            run = partial(crawler.estimate, oracle, method="dtrw", seed=seed, db=db)
            run(steps=1000)
            times.append(seconds(partial(run, steps=steps)))
    return steps / statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("--steps", type=float, default=1e8)
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Graph | igraph, M steps/s | No log | Ratio | Every step logged | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for source in ["lesmis", *arguments.graphs]:
        oracle = oracles.MemoryOracle(source)
        rival = igraph_rate(oracle.graph)
        rates = [own_rate(oracle, int(arguments.steps), logged) for logged in (False, True)]
        cells = " | ".join(f"{rate / 1e6:.0f} | {rate / rival:.1f}×" for rate in rates)
        print(f"| {Path(source).name.split('.')[0]} | {rival / 1e6:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
