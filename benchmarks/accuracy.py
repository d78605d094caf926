"""The default method's error and its intervals' coverage, over seeded runs from uniform starts.

python -m benchmarks.accuracy size    GRAPH... [--rival CSV]  nodes and edges at each budget
python -m benchmarks.accuracy means   GRAPH... [--share NAME] means, beside a non-backtracking walk
python -m benchmarks.accuracy epsilon GRAPH...                stopping at 10%, beside fixed budgets
python -m benchmarks.accuracy speed   GRAPH...                the time that one estimate takes

A GRAPH is a file, a generator spec, or a folder of files. With a rival, a folder stands for the
graphs that the rival was measured on. The rival's CSV has the columns graph, quantity, queries and
best, the last being its relative RMSE. NAME.attrs.csv holds the attributes of the graph beside it.
"""

import argparse
import csv
import math
import timeit
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

import crawler
import oracles
from crawler.result import Result

Rival = dict[tuple[str, str, int], float]

SIZES = ("nodes", "edges")
MEANS = ("mean_degree", "clustering", "transitivity")
EPSILON, LADDER = 0.1, 1.25


class Subject:
    """A hidden graph, and the true values for its largest readable component."""

    def __init__(self, source: str, options: argparse.Namespace) -> None:
        self._options = options
        self.name, reading = source, {}
        if Path(source).is_file():
            self.name, reading = stem(Path(source)), {"directed": bool(options.links)}
            if (attributes := Path(source).with_name(f"{self.name}.attrs.csv")).exists():
                reading["attributes"] = attributes
        graph = oracles.load_graph(source, **reading)
        hidden = np.random.default_rng(0).random(graph.node_count) < options.private
        private = graph.names[hidden].tolist()
        directions = ("out",) if options.links == "mutual" else None
        self.oracle = oracles.MemoryOracle(graph, private=private, directions=directions)
        self.truth = crawler.truth(graph, private=private, links=options.links)

    def runs(self, **settings: Any) -> list[Result]:
        members, options = self.truth.network.indices, self._options
        results = []
        for seed in range(options.seed, options.seed + options.runs):
            start = self.oracle.graph.name(np.random.default_rng(seed).choice(members))
            found = crawler.estimate(
                self.oracle, [start], seed=seed, walkers=options.walkers, **settings
            )
            results.append(Result.from_dict(found.to_dict()))  # without its bulky sample
        return results


class Score:
    """One quantity over many runs, relative to its true value."""

    def __init__(self, subject: Subject, results: Sequence[Result], quantity: str) -> None:
        found = [result[quantity] for result in results]
        value, low, high = np.array([(e.value, e.low, e.high) for e in found]).T
        true = subject.truth[quantity]
        self.errors = value / true - 1
        self.rmse = math.sqrt(np.mean(self.errors**2))
        self.coverage = np.mean((low <= true * (1 + 1e-9)) & (true * (1 - 1e-9) <= high))
        self.bounded = np.mean(np.isfinite(high))
        half_width = np.sort(high - low)[len(found) // 2] / 2 / true
        telling = self.rmse > 1e-9 and self.bounded > 0.5
        self.reach = f"{half_width / self.rmse:.1f}" if telling else "–"


def stem(path: Path) -> str:
    return path.name.split(".")[0]


def subjects(options: argparse.Namespace, rival: Rival) -> Iterator[Subject]:
    for source in options.graphs:
        if not Path(source).is_dir():
            yield Subject(source, options)
            continue
        for path in sorted(Path(source).iterdir()):
            rivalled = not rival or any(key[0] == stem(path) for key in rival)
            if rivalled and not path.name.endswith(".attrs.csv"):
                yield Subject(str(path), options)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*titles: str) -> None:
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def size(options: argparse.Namespace, rival: Rival) -> None:
    """Each cell has the figure for nodes, then for edges."""
    compared = ["÷ rival"] if rival else []
    head("Graph", "Queries", "RMSE", *compared, "Bias", "Coverage", "Bounded", "Half-width ÷ RMSE")
    ratios, doubled, coverages = [], [], []
    for subject in subjects(options, rival):
        for budget in options.budgets:
            results = subject.runs(budget=budget)
            scores = [Score(subject, results, quantity) for quantity in SIZES]
            for found, queries in ((ratios, budget), (doubled, 2 * budget)):
                bests = [rival.get((subject.name, q, queries), math.nan) for q in SIZES]
                found.append(np.array([score.rmse for score in scores]) / bests)
            coverages += [score.coverage for score in scores]
            row(
                subject.name,
                f"{budget:,}",
                ", ".join(f"{score.rmse:.1%}" for score in scores),
                *(["{:.2f}, {:.2f}".format(*ratios[-1]).replace("nan, nan", "–")] if rival else []),
                ", ".join(f"{score.errors.mean():+.1%}" for score in scores),
                ", ".join(f"{score.coverage:.0%}" for score in scores),
                f"{scores[0].bounded:.0%}",
                ", ".join(score.reach for score in scores),
            )
    print(f"\nCoverage {np.mean(coverages):.1%} in all, and {min(coverages):.1%} at the least.")
    for found, when in ((ratios, "equal"), (doubled, "twice the")):
        if np.isnan(found).all():
            continue
        nodes, edges = gmean(found, nan_policy="omit")
        print(f"Over the rival at {when} queries: nodes {nodes:.3f}, edges {edges:.3f}", end=" ")
        print(f"(geometric means); the worst cell is {np.nanmax(found):.2f}.")


def means(options: argparse.Namespace, rival: Rival) -> None:
    """Each cell has the RMSE, that over the walk's, and the coverage."""
    head("Graph", "Queries", *MEANS)
    extra, every = [], []
    for subject in subjects(options, rival):
        shares = [name for name in options.share if name in subject.oracle.graph.attributes]
        for budget in options.budgets:
            asked = {"budget": budget, "triangles": True, "share": shares}
            ours, theirs = subject.runs(**asked), subject.runs(method="nbrw", **asked)
            names = sorted(set.intersection(*(set(r.estimates) for r in ours + theirs)))
            cells = {}
            for name in [*MEANS, *(name for name in names if name.startswith("share("))]:
                score = Score(subject, ours, name)
                every.append((score.rmse / Score(subject, theirs, name).rmse, score.coverage))
                cells[name] = "{:.1%}, {:.2f}, {:.0%}".format(score.rmse, *every[-1])
            row(subject.name, f"{budget:,}", *(cells.pop(name) for name in MEANS))
            extra += [(subject.name, f"{budget:,}", *cell) for cell in cells.items()]
    if extra:
        print()
        head("Graph", "Queries", "Quantity", "RMSE, ÷ walk, coverage")
        for cells_of_row in extra:
            row(*cells_of_row)
    ratios, coverages = np.array(every).T
    print(f"\nOver the walk: {gmean(ratios):.2f} (geometric mean), and {max(ratios):.2f} at most.")
    print(f"Coverage {coverages.mean():.1%} in all, and {coverages.min():.1%} at the least.")


def epsilon(options: argparse.Namespace, rival: Rival) -> None:
    """The fixed budget is the least on a ladder, down from the median cost, that still serves."""
    head("Graph", "Within 10%", "Median queries", "Fixed budget for 95%", "Ratio")

    def within(subject: Subject, results: Sequence[Result]) -> float:
        return float(np.mean(np.abs(Score(subject, results, "nodes").errors) <= EPSILON))

    for subject in subjects(options, rival):
        results = subject.runs(epsilon=f"{EPSILON:.0%}")
        median = budget = float(np.median([result.cost.queries for result in results]))
        while within(subject, subject.runs(budget=round(budget / LADDER))) >= 0.95:
            budget /= LADDER
        ratio = f"{median / budget:.2f} to {median / budget * LADDER:.2f}"
        if budget == median:
            ratio = f"under {LADDER}"
        fixed = f"over {budget / LADDER:,.0f}"
        row(subject.name, f"{within(subject, results):.1%}", f"{median:,.0f}", fixed, ratio)


def speed(options: argparse.Namespace, rival: Rival) -> None:
    head("Graph", "Queries", "Median seconds")
    for subject in subjects(options, rival):
        crawler.estimate(subject.oracle, budget=100)  # loads the kernels
        for budget in options.budgets:
            run = partial(crawler.estimate, subject.oracle, budget=budget, walkers=options.walkers)
            times = [timeit.timeit(partial(run, seed=s), number=1) for s in range(options.runs)]
            row(subject.name, f"{budget:,}", f"{np.median(times):.3f}")


def main() -> None:
    jobs = {job.__name__: job for job in (size, means, epsilon, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--rival", type=Path)
    parser.add_argument("--budgets", type=int, nargs="+", default=[1000, 3000])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1_000_000, help="the first run's")
    parser.add_argument("--walkers", type=int, default=1)
    parser.add_argument("--private", type=float, default=0, help="the share of private nodes")
    parser.add_argument("--links", choices=("both", "mutual"), help="for directed graphs")
    parser.add_argument("--share", nargs="+", default=[], help="node attributes")
    options = parser.parse_args()
    rival = {}
    if options.rival:
        for line in csv.DictReader(options.rival.read_text().splitlines()):
            rival[line["graph"], line["quantity"], int(line["queries"])] = float(line["best"])
    jobs[options.job](options, rival)


if __name__ == "__main__":
    main()
