"""The default method's error at a number of requests, on each kind of API, over seeded runs.

python -m benchmarks.requests errors GRAPH... [--api KIND...] [--requests N...] [--rival CSV]
python -m benchmarks.requests rivals GRAPH...   the same, beside methods that read lists whole
python -m benchmarks.requests cost   GRAPH...   the requests at which 90% of runs are within 10%
python -m benchmarks.requests defaults GRAPH... how often runs that are given no stop miss
python -m benchmarks.requests top    GRAPH...   how many of the 100 nodes of highest degree it finds
python -m benchmarks.requests speed  GRAPH...   the time and memory of one run

A GRAPH is a file, a generator spec, or a folder of edge lists. Each run starts at a uniformly
drawn node. A rival's CSV holds relative RMSEs that were measured elsewhere. It has the columns
graph, quantity and requests, one for each kind of API that it has a rival on, and `released`.
"""

import argparse
import csv
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

import crawler
import oracles
from crawler.formatting import format_table
from crawler.lab.scores import Score
from oracles.graph import Graph
from oracles.paged import Offer, PagedMemoryOracle

KINDS = ("cursor", "lookup", "inline", "seek", "seek_inline")
RIVALS = ("induced-edges", "rim-tours")
"""The best published method, and the default for sources that give whole lists."""
LADDER = 1.41
OFFER = ("page_size", "order", "counts_high", "counts_nonsense")


def graphs(options: argparse.Namespace) -> Iterator[tuple[str, Graph]]:
    for source in options.graphs:
        path = Path(source)
        for each in sorted(path.glob("*.txt*")) if path.is_dir() else [path]:
            if each.is_file():
                yield each.name.split(".")[0], oracles.load_graph(each, directed=options.directed)
            else:
                yield source, oracles.load_graph(source)


def scores(graph: Graph, options: argparse.Namespace, **cell: Any) -> list[Score]:
    """Those of nodes, and of edges or arcs."""
    study = crawler.simulate(
        graph,
        quantity=["nodes", "arcs" if graph.directed else "edges"],
        runs=options.runs,
        seed=options.seed,
        walkers=options.walkers,
        private=options.private or None,
        workers=options.workers,
        confidence=0.95,
        **{name: getattr(options, name) for name in OFFER} | {"method": "auto"} | cell,
    )
    return list(study.scores)


def both(found: list[Score], field: str, style: str = ".3f") -> str:
    return " / ".join(format(getattr(score, field), style) for score in found)


def errors(options: argparse.Namespace) -> None:
    rivals = {}
    if options.rival:
        with options.rival.open() as file:
            rivals = {
                (r["graph"], r["quantity"], int(r["requests"])): r for r in csv.DictReader(file)
            }
    rows = [["graph", "API", "requests", "RMSE", "bias", "covered", "bounded", "half-width"]]
    ratios, coverages = [], []
    for name, graph in graphs(options):
        for api in options.api:
            for requests in options.requests:
                found = scores(graph, options, api=api, max_requests=requests)
                figures = [both(found, "rmse"), both(found, "bias", "+.3f")]
                figures += [both(found, field, ".0%") for field in ("coverage", "bounded")]
                rows.append([name, api, f"{requests:,}", *figures, both(found, "half_width")])
                print(*rows[-1], sep="  ", flush=True)
                coverages += [score.coverage for score in found]
                for score in found:
                    if row := rivals.get((name, score.quantity, requests)):
                        best = min(float(row["released"]), float(row.get(api, "inf")))
                        ratios.append((score.rmse / best, score.rmse / float(row["released"])))
    print(f"\n{format_table(rows, 'markdown', range(2))}")
    print(f"Covered: {np.mean(coverages):.1%} of runs, and {min(coverages):.0%} of the worst cell.")
    if ratios:
        best, released = np.transpose(ratios)
        print(f"Error over the better rival's: {gmean(best):.2f} (geometric mean).")
        print(f"Error over the released method's: at most {released.max():.2f}.")


def rivals(options: argparse.Namespace) -> None:
    """The rivals read lists whole, so they do the same on every kind of API."""
    columns = [*RIVALS, *options.api]
    for requests in options.requests:
        rows, table = [[f"{requests:,} requests", *columns]], []
        for name, graph in graphs(options):
            cells = [{"method": method, "api": "cursor"} for method in RIVALS]
            cells += [{"api": api} for api in options.api]
            found = [scores(graph, options, max_requests=requests, **cell) for cell in cells]
            rows.append([name, *(both(pair, "rmse") for pair in found)])
            covered = (both(pair, "coverage", ".0%") for pair in found)
            print(*rows[-1], "covered:", *covered, sep="  ", flush=True)
            table.append([[score.rmse for score in pair] for pair in found])
        means = gmean(np.array(table) / np.array(table)[:, :1], axis=0)
        rows.append([f"over {RIVALS[0]}", *(f"{a:.2f} / {b:.2f}" for a, b in means)])
        print(f"\n{format_table(rows, 'markdown', range(1))}")


def runs(graph: Graph, api: str, options: argparse.Namespace, **settings: Any) -> Iterator[Any]:
    offer = Offer(api, **{name: getattr(options, name) for name in OFFER})
    oracle = PagedMemoryOracle(graph, offer)
    for seed in range(options.seed, options.seed + options.runs):
        yield crawler.estimate(oracle, seed=seed, walkers=options.walkers, **settings)


def cost(options: argparse.Namespace) -> None:
    """For a connected graph, on a ladder that starts at the first of `--requests`."""
    for name, graph in graphs(options):
        for api in options.api:
            requests, within = options.requests[0] / LADDER, 0.0
            while within < 0.9:
                requests *= LADDER
                found = runs(graph, api, options, max_requests=round(requests))
                values = np.array([result["nodes"].value for result in found])
                within = float(np.mean(abs(values / graph.node_count - 1) <= 0.1))
            print(f"{name}  {api}  {requests:,.0f} requests  {within:.0%} within 10%", flush=True)


def defaults(options: argparse.Namespace) -> None:
    for name, graph in graphs(options):
        truth = crawler.truth(graph)["nodes"]
        for api in options.api:
            found = [result["nodes"] for result in runs(graph, api, options)]
            missed = sum(not nodes.low <= truth <= nodes.high for nodes in found)
            bounded = sum(nodes.bounded for nodes in found)
            print(
                f"{name}  {api}  {missed} missed and {bounded} bounded of {len(found)}", flush=True
            )


def top(options: argparse.Namespace) -> None:
    for name, graph in graphs(options):
        degrees = (graph.reversed if graph.directed else graph).degrees
        true = set(graph.names[np.argsort(-degrees)[:100]].tolist())
        for api in options.api:
            found = runs(graph, api, options, max_requests=options.requests[-1], top=100)
            hits = [len(true & {node for node, _ in result.top.nodes}) for result in found]
            print(f"{name}  {api}  {np.mean(hits):.1f} on average, and at least {min(hits)}")


def speed(options: argparse.Namespace) -> None:
    for name, graph in graphs(options):
        for api in options.api:
            next(runs(graph, api, options, max_requests=300))
            for requests in options.requests:
                began = time.process_time()
                count = sum(1 for _ in runs(graph, api, options, max_requests=requests))
                seconds = (time.process_time() - began) / count
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
                print(f"{name}  {api}  {requests:,} requests  {seconds:.2f} s  peak {peak:.2f} GB")


def main() -> None:
    commands = {
        command.__name__: command for command in (errors, rivals, cost, defaults, top, speed)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--api", nargs="+", default=KINDS)
    parser.add_argument("--requests", nargs="+", type=int, default=[1000, 3000])
    parser.add_argument("--page-size", type=lambda text: int(text) or None, default=100)
    parser.add_argument("--order", default="newest")
    for share in ("--counts-high", "--counts-nonsense", "--private"):
        parser.add_argument(share, type=float, default=0)
    parser.add_argument("--directed", action="store_true")
    parser.add_argument("--rival", type=Path)
    for name, default in (("--runs", 100), ("--seed", 0), ("--walkers", 1), ("--workers", None)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    commands[options.command](options)


if __name__ == "__main__":
    main()
