"""The default method's error, and how often its intervals miss, over seeded runs.

python -m benchmarks.accuracy size    GRAPH... [--rival CSV]  nodes and edges at each budget
python -m benchmarks.accuracy rivals  GRAPH...                the same, beside the published methods
python -m benchmarks.accuracy hostile [GRAPH...]              misses on networks with bottlenecks
python -m benchmarks.accuracy means   GRAPH... [--share NAME] means, beside a non-backtracking walk
python -m benchmarks.accuracy epsilon GRAPH...                stopping at 10%, beside fixed budgets
python -m benchmarks.accuracy speed   GRAPH...                the time that one estimate takes

A GRAPH is a file, a generator spec, or a folder of files. Each run starts at a uniformly drawn
node, or at NODE if the graph is written GRAPH@NODE. NAME.attrs.csv holds the attributes of the
graph beside it. With --page-size, lists come by the page and the budgets count requests.

A rival's CSV holds errors that were measured elsewhere. It has the columns graph, quantity, queries
and best, the last being a relative RMSE. A folder then stands for the graphs that the CSV names.
"""

import argparse
import csv
import math
import timeit
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

import crawler
import oracles
from crawler.result import Result
from oracles.paged import Offer, PagedMemoryOracle

Rival = dict[tuple[str, str, int], float]

SIZES = ("nodes", "edges")
MEANS = ("mean_degree", "clustering", "transitivity")
EPSILON, LADDER = 0.1, 1.25
PUBLISHED = ("neighbour-collisions", "induced-edges")
"""The best two of the published methods: `tours` and `node-collisions` are far behind them."""
HOSTILE = (
    "farms:nodes=85000,count=30,size=1500,ties=8",
    "celebrity:nodes=150001,fans=100000,ties=1000@150000",
    "communities:nodes=100000,communities=2,mixing=0.001",
    # The tests for bottlenecks were not tuned on the rest.
    "farms:nodes=80000,count=6,size=8000,ties=30",
    "farms:nodes=60000,count=200,size=150,ties=1",
    "farms:nodes=23000,count=1,size=3000,ties=3@22999",
    "celebrity:nodes=400001,fans=300000,ties=100",
    "celebrity:nodes=60001,fans=15000,ties=10@60000",
    "communities:nodes=60000,communities=12,mixing=0.0005",
)


class Subject:
    """A hidden graph, and the true values for its largest readable component."""

    def __init__(self, source: str, options: argparse.Namespace) -> None:
        self._options = options
        source, _, self._start = source.partition("@")
        self.name, reading = source, {}
        if Path(source).is_file():
            self.name, reading = stem(Path(source)), {"directed": bool(options.links)}
            if (attributes := Path(source).with_name(f"{self.name}.attrs.csv")).exists():
                reading["attributes"] = attributes
        self.name += f" from {self._start}" * bool(self._start)
        self.graph = graph = oracles.load_graph(source, **reading)
        hidden = np.random.default_rng(0).random(graph.node_count) < options.private
        private = graph.names[hidden].tolist()
        directions = ("out",) if options.links == "mutual" else None
        self.oracle: Any = oracles.MemoryOracle(graph, private=private, directions=directions)
        if options.page_size:
            offer = Offer(api="cursor", page_size=options.page_size)
            self.oracle = PagedMemoryOracle(graph, offer, private=private, directions=directions)
        self.truth = crawler.truth(graph, private=private, links=options.links)

    def runs(self, budget: int | None = None, **settings: Any) -> list[Result]:
        members, options = self.truth.network.indices, self._options
        limit = "max_requests" if options.page_size else "budget"
        settings = {"method": options.method, "walkers": options.walkers, limit: budget} | settings
        results = []
        for seed in range(options.seed, options.seed + options.runs):
            start = self._start or self.graph.name(np.random.default_rng(seed).choice(members))
            found = crawler.estimate(self.oracle, [start], seed=seed, **settings)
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
        held, bounded = (low <= true * (1 + 1e-9)) & (true * (1 - 1e-9) <= high), np.isfinite(high)
        self.coverage, self.bounded = held.mean(), bounded.mean()
        self.bounded_misses = f"{(bounded & ~held).sum()} of {bounded.sum()}"
        half_width = np.sort(high - low)[len(found) // 2] / 2 / true
        telling = self.rmse > 1e-9 and self.bounded > 0.5
        self.reach = f"{half_width / self.rmse:.1f}" if telling else "–"


def stem(path: Path) -> str:
    return path.name.split(".")[0]


def subjects(options: argparse.Namespace, rival: Rival) -> Iterator[Subject]:
    for source in options.graphs or HOSTILE:
        if not Path(source).is_dir():
            yield Subject(source, options)
            continue
        for path in sorted(Path(source).iterdir()):
            rivalled = not rival or any(key[0] == stem(path) for key in rival)
            if rivalled and ".csv" not in path.suffixes:
                yield Subject(str(path), options)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*titles: str) -> None:
    row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def size(options: argparse.Namespace, rival: Rival) -> None:
    """Each cell has the figure for nodes, then for edges."""
    compared = ["÷ rival"] if rival else []
    intervals = "Coverage", "Bounded that miss", "Half-width ÷ RMSE"
    head("Graph", "Queries", "RMSE", *compared, "Bias", *intervals)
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
                scores[0].bounded_misses,
                ", ".join(score.reach for score in scores),
            )
    print(f"\nCoverage {np.mean(coverages):.1%} in all, and {min(coverages):.1%} at the least.")
    compare(ratios, doubled)


def compare(ratios: Sequence[Any], doubled: Sequence[Any]) -> None:
    for found, when in ((ratios, "equal"), (doubled, "twice the")):
        if np.isnan(found).all():
            continue
        nodes, edges = gmean(found, nan_policy="omit")
        print(f"Over the rival at {when} queries: nodes {nodes:.3f}, edges {edges:.3f}", end=" ")
        print(f"(geometric means); the worst cell is {np.nanmax(found):.2f}.")


def rivals(options: argparse.Namespace, rival: Rival) -> None:
    """The rival is the published method with the least error in each cell, picked afterwards."""
    head("Graph", "Queries", "RMSE", "÷ rival", "÷ rival with twice the queries", "Rival for nodes")
    ratios, doubled = [], []

    @cache
    def errors(subject: Subject, budget: int, **settings: Any) -> list[float]:
        results = subject.runs(budget, **settings)
        return [Score(subject, results, quantity).rmse for quantity in SIZES]

    for subject in subjects(options, rival):
        for budget in options.budgets:
            ours = np.array(errors(subject, budget))
            equal, twice = (
                np.array([errors(subject, queries, method=method) for method in options.against])
                for queries in (budget, 2 * budget)
            )
            ratios.append(ours / equal.min(axis=0))
            doubled.append(ours / twice.min(axis=0))
            row(
                subject.name,
                f"{budget:,}",
                "{:.1%}, {:.1%}".format(*ours),
                *("{:.2f}, {:.2f}".format(*found[-1]) for found in (ratios, doubled)),
                f"`{options.against[equal[:, 0].argmin()]}`",
            )
    print()
    compare(ratios, doubled)


def hostile(options: argparse.Namespace, rival: Rival) -> None:
    """Each cell has the share of the intervals for nodes that miss, then the bounded ones."""
    head("Graph", "No stop given", *(f"{budget:,}" for budget in options.budgets))
    for subject in subjects(options, rival):
        scores = [Score(subject, subject.runs(b), "nodes") for b in (None, *options.budgets)]
        row(subject.name, *(f"{1 - s.coverage:.1%} ({s.bounded_misses})" for s in scores))


def means(options: argparse.Namespace, rival: Rival) -> None:
    """Each cell has the RMSE, that over the walk's, and the coverage."""
    head("Graph", "Queries", *MEANS)
    extra, every = [], []
    for subject in subjects(options, rival):
        shares = [name for name in options.share if name in subject.graph.attributes]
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
    jobs = {job.__name__: job for job in (size, rivals, hostile, means, epsilon, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("graphs", nargs="*", help="generated ones with bottlenecks, unless given")
    parser.add_argument("--rival", type=Path)
    parser.add_argument("--budgets", type=int, nargs="*", default=[1000, 3000])
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1_000_000, help="the first run's")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--against", nargs="+", default=PUBLISHED, help="the rivals' methods")
    parser.add_argument("--page-size", type=int)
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
