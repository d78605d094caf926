"""The mock API and the command line as processes of their own, for benchmarks and tests."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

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
