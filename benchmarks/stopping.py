"""How often the ε rule of the poster's two walks lands within ε, and at what cost beside `plan`.

python -m benchmarks.stopping [--runs 1000]
"""

import argparse
import itertools
import statistics

import crawler
import oracles

STARTS = {
    "Valjean": ["Valjean"],
    "Myriel": ["Myriel"],
    "Napoleon": ["Napoleon"],
    "SuperNode": ["Valjean", "Gavroche", "Marius"],
}
QUANTITIES = {"dtrw": "edges", "ctrw": "nodes"}


def cell(start: list[str], method: str, epsilon: float, runs: int) -> tuple[float, float]:
    """The share of runs within ε, and their median steps over the planned steps."""
    oracle, quantity = oracles.MemoryOracle("lesmis"), QUANTITIES[method]
    true = crawler.truth(oracle.graph)[quantity]
    planned = crawler.plan(oracle.graph, start, epsilon=epsilon).to_dict()[quantity]["steps"]
    results = [
        crawler.estimate(oracle, start, method=method, epsilon=epsilon, seed=seed)
        for seed in range(runs)
    ]
    within = statistics.mean(abs(result[quantity].value - true) <= epsilon for result in results)
    return within, statistics.median(result.cost.steps for result in results) / planned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    columns = list(itertools.product(QUANTITIES, (5, 25)))
    print("| Start |", " | ".join(f"{method}, ε = {epsilon}" for method, epsilon in columns), "|")
    print("|---|" + "--:|" * len(columns))
    for name, start in STARTS.items():
        cells = (cell(start, method, epsilon, runs) for method, epsilon in columns)
        print(f"| {name} |", " | ".join(f"{a:.1%}, {b:.2f}×" for a, b in cells), "|", flush=True)


if __name__ == "__main__":
    main()
