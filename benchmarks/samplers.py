"""How each subgraph sampler is biased, and how fast a user's own walk steps.

python -m benchmarks.samplers GRAPH... [--nodes 500] [--runs 30]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import networkx as nx

import crawler
import oracles
from crawler.formatting import text_table
from crawler.subgraphs import SAMPLERS


def bias(oracle: oracles.MemoryOracle, sampler: str, nodes: int, runs: int) -> list[float]:
    """Medians of the sampled nodes' true degree, and of the subgraph's degree and clustering."""
    graph, rows = oracle.graph, []
    for seed in range(runs):
        found = crawler.sample(oracle, nodes=nodes, sampler=sampler, seed=seed)
        true_degree = statistics.fmean(graph.degrees[graph.index(node)] for node in found)
        rows.append((true_degree, 2 * found.size() / len(found), nx.average_clustering(found)))
    return [statistics.median(column) for column in zip(*rows, strict=True)]


async def simple(walker: crawler.Walker) -> None:
    node = walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        walker.step(node, weight=1 / len(around))
        node = around[int(walker.random.integers(len(around)))]


def steps_a_second(steps: int = 1_000_000) -> float:
    with tempfile.TemporaryDirectory() as folder:
        crawler.estimate("lesmis", method=simple, steps=1000, db=Path(folder, "log.db"))
        began = time.perf_counter()
        crawler.estimate("lesmis", method=simple, steps=steps, db=Path(folder, "log.db"))
        return steps / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    rows = {sampler: {"Sampler": sampler} for sampler in SAMPLERS}
    for spec in options.graphs:
        oracle, name = oracles.MemoryOracle(spec), Path(spec).name.partition(".")[0]
        truth = crawler.truth(oracle.graph, triangles=True)
        whole = truth["mean_degree"], truth["mean_degree"], truth["clustering"]
        for sampler, row in rows.items():
            found = bias(oracle, sampler, options.nodes, options.runs)
            row[name] = " / ".join(f"{a / b:.1f}" for a, b in zip(found, whole, strict=True))
    print(text_table(list(rows.values())))
    print(f"A simple walk written in Python: {steps_a_second():,.0f} logged steps a second")


if __name__ == "__main__":
    main()
