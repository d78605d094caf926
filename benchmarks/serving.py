"""The mock API as a process of its own, and how fast it is.

python -m benchmarks.serving

For a small and a large follower network, this times `serve` from its launch until it listens. It
then reads first pages one after another, from nodes met in proportion to their degree, and gives
the CPU time that the mock and its client spend together on each.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

import numpy as np

import oracles

APIS = (
    {},
    {"api": "seek_inline"},
    {"dialect": "bluesky"},
    {"dialect": "github"},
    {"dialect": "github-graphql"},
)
PAGES = 1000
WALKCENSUS = [sys.executable, "-c", "from crawler.cli.app import main; main()"]


class Served(NamedTuple):
    base_url: str
    source: str
    start: str
    command: str

    def counts(self) -> dict[str, int]:
        with build_opener(ProxyHandler({})).open(f"{self.base_url}/_stats") as reply:
            return json.load(reply)


@contextmanager
def serve(graph: str, **options: object) -> Iterator[Served]:
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = [*WALKCENSUS, "serve", graph, "--json", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Served(**json.loads(server.stdout.readline()))
        finally:
            server.terminate()


async def page_time(graph: oracles.Graph, options: dict[str, str]) -> float:
    nodes = graph.names[np.random.default_rng(1).choice(graph.targets, PAGES)].tolist()
    async with oracles.MockApi(graph, page_size=100, **options) as api, api.oracle() as oracle:
        began = time.process_time()
        for node in nodes:
            await oracle.page(api.node_id(node), "in", None)
        return (time.process_time() - began) / PAGES


def main() -> None:
    for accounts in (10**4, 10**6):
        spec, began = f"followers:nodes={accounts},directed=1", time.perf_counter()
        with serve(spec, dialect="bluesky"):
            print(f"{accounts:,} accounts: listening after {time.perf_counter() - began:.1f} s")
        graph = oracles.load_graph(spec)
        for options in APIS:
            seconds = asyncio.run(page_time(graph, options))
            print(f"  {next(iter(options.values()), 'plain'):16}{1000 * seconds:5.2f} ms a page")


if __name__ == "__main__":
    main()
