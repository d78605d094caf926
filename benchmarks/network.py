"""Logged crawls of the mock API: use of an allowance, gain from walkers, and top speed.

python -m benchmarks.network [GRAPH] [allowance|latency|throughput]...
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator

import crawler
import oracles
from benchmarks.serving import Served, serve
from crawler.formatting import text_table

GRAPH = "pa:nodes=100000,links=5,seed=1"
REPEATS = 5
Row = tuple[str, str, str]


def crawl(api: Served, requests: int, walkers: int, **options: str) -> tuple[int, float]:
    """The requests and seconds of one whole call, with the default method and a new log."""
    with tempfile.TemporaryDirectory() as folder:
        oracle = oracles.HttpOracle(api.source, **options)
        began = time.perf_counter()
        result = crawler.estimate(
            oracle, api.start, max_requests=requests, walkers=walkers, seed=1, db=f"{folder}/log.db"
        )
        return result.cost.requests, time.perf_counter() - began


def allowance(graph: str) -> Iterator[Row]:
    """The first window is spent at once, so the allowance is what accrues after it."""
    limit, windows = 100, 20
    for told, options in (("--rate", {"rate": f"{limit}/s"}), ("reply headers", {})):
        for walkers in (1, 32):
            with serve(graph, rate=f"{limit}/s", latency=0.002) as api:
                requests, seconds = crawl(api, limit * windows + 1, walkers, **options)
                used = (requests - 1) / (limit * seconds)
                figure = f"{used:.1%}, {api.counts()['throttled']} refused"
            yield f"Allowance used, from {told}, walkers={walkers}", figure, f"{limit} a second"


def latency(graph: str) -> Iterator[Row]:
    with serve(graph, latency=0.05) as api:
        one, many = (
            requests / seconds for requests, seconds in (crawl(api, 3000, w) for w in (1, 32))
        )
    detail = f"{many:,.0f} against {one:.1f} requests a second"
    yield "32 walkers against 1, at 50 ms", f"{many / one:.1f}×", detail


def throughput(graph: str) -> Iterator[Row]:
    with serve(graph) as api:
        for walkers in (1, 32):
            runs = (crawl(api, 10_000, walkers) for _ in range(REPEATS))
            rate = statistics.median(requests / seconds for requests, seconds in runs)
            yield (
                f"With no limit or latency, walkers={walkers}",
                f"{rate:,.0f}",
                "requests a second",
            )


def main() -> None:
    parts = {part.__name__: part for part in (allowance, latency, throughput)}
    graph = next((word for word in sys.argv[1:] if word not in parts), GRAPH)
    with serve(graph) as api:
        crawl(api, 300, 32)  # compile first
    chosen = [parts[word] for word in sys.argv[1:] if word in parts] or parts.values()
    rows = [row for part in chosen for row in part(graph)]
    print(text_table([dict(zip(("Measure", "Result", "From"), row, strict=True)) for row in rows]))


if __name__ == "__main__":
    main()
