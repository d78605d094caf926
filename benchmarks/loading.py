"""Loading, importing and reading graphs: time and peak memory, each job in a fresh process.

python -m benchmarks.loading load [LINKS]     an edge list, beside igraph and networkx
python -m benchmarks.loading store [LINKS]    `walkcensus import`, then a crawl of the store
python -m benchmarks.loading lists [LINKS]    one list from each local oracle
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LOADERS = {
    "walkcensus": "import oracles; g = oracles.load_graph(path)",
    "igraph `Read_Ncol`": "import igraph; g = igraph.Graph.Read_Ncol(path, directed=False)",
    "networkx `read_edgelist`": "import networkx; g = networkx.read_edgelist(path)",
}


class Usage(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} | {self.cpu:.1f} | {self.megabytes:,.0f}"


def measure(code: str, *arguments: object) -> Usage:
    """Run Python code in a child, imports included. This process stays small, as peaks inherit."""
    began = time.perf_counter()
    command = [sys.executable, "-c", code, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Usage(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes)


def write_links(path: str, links: int, ids: str) -> None:
    """Preferential attachment with ten links a node, its rows and its ids shuffled."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    from oracles.generators import preferential_attachment

    rng = np.random.default_rng(1)
    graph = preferential_attachment(links // 10 + 10, 10, seed=1)
    ends = np.concatenate([np.stack([a[a < b], b[a < b]], 1) for a, b in graph.pairs()])
    numbers = rng.permutation(graph.node_count)
    names = pa.array(numbers if ids == "numbers" else [f"user_{n:x}" for n in numbers.tolist()])
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    with open(path, "wb") as file:
        for rows in np.array_split(rng.permutation(len(ends)), len(ends) // 10**6 + 1):
            table = pa.table({"a": names.take(ends[rows, 0]), "b": names.take(ends[rows, 1])})
            pyarrow.csv.write_csv(table, file, options)


def edge_list(folder: Path, links: int, ids: str) -> Path:
    path = folder / "links.txt"
    measure(f"import benchmarks.loading as b; b.write_links({str(path)!r}, {links}, {ids!r})")
    return path


def load(folder: Path, links: int) -> None:
    print("| Ids | Reader | Seconds | CPU seconds | Peak MB | CPU against ours |")
    print("|---|---|---:|---:|---:|---:|")
    for ids in ("numbers", "names"):
        path = edge_list(folder, links, ids)
        ours = None
        for name, code in LOADERS.items():
            # Leaving at once spares each reader the time that it takes to free its graph.
            usage = measure(f"import os; path = {str(path)!r}; {code}; os._exit(0)")
            ours = ours or usage
            print(f"| {ids} | {name} | {usage} | {usage.cpu / ours.cpu:.1f}× |", flush=True)


def store(folder: Path, links: int) -> None:
    print("| Ids | Command | Seconds | CPU seconds | Peak MB |")
    print("|---|---|---:|---:|---:|")
    command = "from crawler.cli.app import main; main()"
    for ids in ("numbers", "names"):
        path, log = folder / "store.db", folder / "log.db"
        usage = measure(command, "import", edge_list(folder, links, ids), path, "--overwrite")
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        print(f"| {ids} | `import`, giving a store of {size} | {usage} |", flush=True)
        measure(command, "estimate", "lesmis", "--db", log)  # compiles, if need be
        for budget in (100, 10_000):
            usage = measure(command, "estimate", path, "--budget", budget, "--db", log, "--json")
            print(f"| {ids} | `estimate --budget {budget}` | {usage} |", flush=True)


def lists(folder: Path, links: int) -> None:
    import random
    import sqlite3

    import oracles

    graph = oracles.import_graph(f"pa:nodes={links // 10},links=10", folder / "store.db")
    own = sqlite3.connect(folder / "own.db")
    own.execute("CREATE TABLE links (source INTEGER, target INTEGER)")
    for a, b in graph.pairs():
        rows = zip(a[a < b].tolist(), b[a < b].tolist(), strict=True)
        own.executemany("INSERT INTO links VALUES (?, ?)", rows)
    own.executescript(
        "CREATE INDEX s ON links (source, target); CREATE INDEX t ON links (target, source)"
    )
    own.close()
    nodes = random.Random(1).choices(range(graph.node_count), k=50_000)

    async def ask(oracle: oracles.PagedOracle) -> float:
        began = time.process_time()
        for node in nodes:
            await oracle.page(node, "any", None)
        return (time.process_time() - began) / len(nodes)

    print("| Oracle | µs for a list of about 20 ids |\n|---|---:|")
    for name, oracle in {
        "memory": oracles.open_source(graph),
        "store": oracles.open_source(folder / "store.db"),
        "indexed table": oracles.open_source(folder / "own.db", table="links"),
    }.items():
        print(f"| {name} | {asyncio.run(ask(oracle)) * 1e6:.1f} |")


def main() -> None:
    jobs = {"load": (load, 1e7), "store": (store, 5e7), "lists": (lists, 1e6)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("links", nargs="?", type=float)
    arguments = parser.parse_args()
    job, links = jobs[arguments.job]
    with tempfile.TemporaryDirectory() as folder:
        job(Path(folder), int(arguments.links or links))


if __name__ == "__main__":
    main()
