"""Every feature, small and large, through the command line and through Python.

python -m benchmarks.features            1,000 and 100,000 queries
python -m benchmarks.features growth     100,000 and 1,000,000 queries on one store

A command is timed whole, in a fresh process. The calls share one process, in which a tiny run of
each feature has imported and compiled what it needs.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.loading import Usage, measure

MAIN = "from crawler.cli.app import main; main()"


class Size(NamedTuple):
    name: str
    links: int
    queries: int
    accounts: int
    requests: int


WARM_UP = Size("warm-up", 2_000, 100, 3_000, 300)
SIZES = Size("small", 50_000, 1_000, 10_000, 1_000), Size("large", 3_000_000, 100_000, 10**6, 10**4)

MINE = """
from oracles.paged import PagedMemoryOracle

def Api():
    return PagedMemoryOracle("followers:nodes={accounts}", "seek_inline")

async def walk(walker):
    node = walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        walker.step(node, weight=1 / len(around))
        node = around[walker.random.integers(len(around))]
"""

# {i} is the folder of inputs, and {o} that of outputs. A feature may use what those above it wrote.
FEATURES = {
    "info": ("info {i}/links.txt", "oracles.load_graph('{i}/links.txt')"),
    "import": (
        "import {i}/links.txt {o}/store.db",
        "oracles.import_graph('{i}/links.txt', '{o}/store.db')",
    ),
    "estimate, file": (
        "estimate {i}/links.txt --budget {queries} --seed 2 --db {o}/file.db",
        "crawler.estimate('{i}/links.txt', budget={queries}, seed=2, db='{o}/file.db')",
    ),
    "estimate, store": (
        "estimate {o}/store.db --budget {queries} --seed 1 --db {o}/log.db",
        "crawler.estimate('{o}/store.db', budget={queries}, seed=1, db='{o}/log.db')",
    ),
    "estimate, own walk": (
        "estimate {o}/store.db --method {i}/mine.py:walk --steps {queries} --seed 1"
        " --db {o}/own.db",
        "crawler.estimate('{o}/store.db', method='{i}/mine.py:walk', steps={queries}, seed=1,"
        " db='{o}/own.db')",
    ),
    "sample": (
        "sample {o}/store.db --nodes {requests} --seed 1 --out {o}/sample.graphml --db {o}/part.db",
        "crawler.sample('{o}/store.db', nodes={requests}, seed=1, db='{o}/part.db')",
    ),
    "replay": ("replay --db {o}/log.db", "crawler.replay('{o}/log.db')"),
    "replay, measures": (
        "replay --db {o}/log.db --where degree>15 --median degree --assortativity --top 100",
        "crawler.replay('{o}/log.db', where='degree>15', median='degree', assortativity=True,"
        " top=100)",
    ),
    "resume, 100 more": (
        "resume --budget {more} --db {o}/log.db",
        "crawler.resume('{o}/log.db', budget={more})",
    ),
    "runs": ("runs --db {o}/log.db", "crawler.runs('{o}/log.db')"),
    "compare": ("compare {o}/log.db {o}/file.db", "crawler.compare('{o}/log.db', '{o}/file.db')"),
    "export": ("export --db {o}/log.db --out {o}/a", "crawler.export('{o}/log.db', out='{o}/a')"),
    "export, anonymous": (
        "export --db {o}/log.db --anonymous {o}/shared.db",
        "crawler.export('{o}/log.db', anonymous='{o}/shared.db')",
    ),
    "report": (
        "report --db {o}/log.db --out {o}/a.html",
        "crawler.write_report('{o}/log.db', out='{o}/a.html')",
    ),
    "plan": ("plan {i}/links.txt", "crawler.plan('{i}/links.txt')"),
    "simulate, 20 runs": (
        "simulate {i}/links.txt --method auto --budget 1000 --runs 20 --workers 1 --quiet",
        "crawler.simulate('{i}/links.txt', method='auto', budget=1000, runs=20, workers=1)",
    ),
    "probe": (
        "probe {url} --start 0",
        "asyncio.run(probe(oracles.HttpOracle('{url}'), 0))",
    ),
    "estimate, served API": (
        "estimate {url} --start 0 --max-requests {requests} --rate none --seed 1 --db {o}/api.db",
        "crawler.estimate('{url}', 0, max_requests={requests}, rate='none', seed=1,"
        " db='{o}/api.db')",
    ),
    "estimate, own paging oracle": (
        "estimate {i}/mine.py:Api --start 0 --max-requests {requests} --seed 1 --db {o}/paged.db",
        "crawler.estimate('{i}/mine.py:Api', 0, max_requests={requests}, seed=1,"
        " db='{o}/paged.db')",
    ),
    "simulate, 3 paged runs": (
        "simulate followers:nodes={accounts} --method auto --api lookup --max-requests 1000"
        " --runs 3 --workers 1 --quiet",
        "crawler.simulate('followers:nodes={accounts}', method='auto', api='lookup',"
        " max_requests=1000, runs=3, workers=1)",
    ),
}
ONCE = ("--help", "estimate lesmis", "demo")
GROWING = ("estimate, store", "replay", "resume, 100 more", "export", "report")


def command(words: str) -> Usage:
    return measure(MAIN, *shlex.split(words))


def time_calls() -> None:
    """Time each line of Python that comes on standard input."""
    names: dict[str, object] = {}
    exec("import asyncio, crawler, oracles; from oracles.http.probing import probe", names)
    for line in sys.stdin:
        began = time.perf_counter()
        exec(line, names)
        print(time.perf_counter() - began, flush=True)


@contextmanager
def running(code: str, *arguments: str) -> Iterator[subprocess.Popen[str]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, *arguments], text=True, **pipes) as child:
        try:
            yield child
        finally:
            child.terminate()


def placeholders(size: Size, interface: str, url: str = "") -> dict[str, object]:
    Path(size.name, interface).mkdir(parents=True, exist_ok=True)
    folders = {"i": size.name, "o": f"{size.name}/{interface}"}
    return size._asdict() | folders | {"more": size.queries + 100, "url": url}


def write_inputs(size: Size) -> None:
    Path(size.name).mkdir()
    Path(size.name, "mine.py").write_text(MINE.format(accounts=size.accounts))
    path = f"{size.name}/links.txt"
    measure(f"import benchmarks.loading as b; b.write_links({path!r}, {size.links}, 'names')")


def features() -> None:
    with ExitStack() as stack:
        urls = {}
        for size in (WARM_UP, *SIZES):
            write_inputs(size)
            graph = f"followers:nodes={size.accounts}"
            server = stack.enter_context(
                running(MAIN, "serve", graph, "--page-size", "100", "--port", "0", "--json")
            )
            urls[size] = json.loads(server.stdout.readline())["source"]
        python = stack.enter_context(running("import benchmarks.features as f; f.time_calls()"))

        def call(code: str, size: Size) -> float:
            line = code.format(**placeholders(size, "python", urls[size]))
            print(line, file=python.stdin, flush=True)
            return float(python.stdout.readline() or sys.exit(f"failed: {line}"))

        rows = ["| Feature | Small: command | Python | Large: command | Python | Peak MB |"]
        rows.append("|---|" + "--:|" * 5)
        for name, (words, code) in FEATURES.items():
            call(code, WARM_UP)
            cells = []
            for size in SIZES:
                seconds = call(code, size)  # first, since it compiles whatever the warm-up did not
                usage = command(words.format(**placeholders(size, "command", urls[size])))
                cells += [f"{usage.seconds:.2f}", f"{seconds:.2f}"]
            rows.append(f"| {name} | {' | '.join(cells)} | {usage.megabytes:,.0f} |")
            print(rows[-1], file=sys.stderr)
    rows += [f"| `{words}` | {command(words).seconds:.2f} | | | | |" for words in ONCE]
    print("", *rows, sep="\n")


def growth() -> None:
    write_inputs(WARM_UP)
    command("import pa:nodes=5e6 store.db")
    sizes = [placeholders(WARM_UP, "command")]
    command(FEATURES["import"][0].format(**sizes[0]))
    for queries in (10**5, 10**6):
        sizes.append(placeholders(WARM_UP._replace(name=str(queries), queries=queries), "command"))
        Path(str(sizes[-1]["o"]), "store.db").symlink_to(Path("store.db").resolve())
    print("| Command | 10⁵ queries: s | MB | 10⁶ queries: s | MB | Time ratio | Memory ratio |")
    print("|---|" + "--:|" * 6)
    for name in GROWING:
        _, small, large = (command(FEATURES[name][0].format(**size)) for size in sizes)
        cells = " | ".join(
            f"{usage.seconds:.1f} | {usage.megabytes:,.0f}" for usage in (small, large)
        )
        ratios = f"{large.seconds / small.seconds:.1f} | {large.megabytes / small.megabytes:.1f}"
        print(f"| {name} | {cells} | {ratios} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=["growth"])
    job = growth if parser.parse_args().job else features
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        job()


if __name__ == "__main__":
    main()
