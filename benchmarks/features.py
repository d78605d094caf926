"""Every feature, small and large, through the command line and through Python.

python -m benchmarks.features            1,000 and 100,000 queries
python -m benchmarks.features growth     100,000 and 1,000,000 queries on one store

A command is timed whole, in a fresh process. A call is timed after a small one has warmed it up.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.loading import Usage, measure, write_links

FEATURES = {
    "info": ("info {d}/links.txt", "oracles.load_graph('{d}/links.txt')"),
    "import": (
        "import {d}/links.txt {d}/store.db",
        "oracles.import_graph('{d}/links.txt', '{d}/py-store.db')",
    ),
    "estimate, file": (
        "estimate {d}/links.txt --budget {q} --seed 1 --db {d}/file.db",
        "crawler.estimate('{d}/links.txt', budget={q}, seed=1, db='{d}/file.db')",
    ),
    "estimate, store": (
        "estimate {d}/store.db --budget {q} --seed 1 --db {d}/log.db",
        "crawler.estimate('{d}/store.db', budget={q}, seed=1, db='{d}/py-log.db')",
    ),
    "replay": ("replay --db {d}/log.db", "crawler.replay('{d}/log.db')"),
    "resume, 100 more": (
        "resume --budget {more} --db {d}/log.db",
        "crawler.resume('{d}/py-log.db', budget={more})",
    ),
    "runs": ("runs --db {d}/log.db", "crawler.runs('{d}/log.db')"),
    "export": ("export --db {d}/log.db --out {d}/a", "crawler.export('{d}/log.db', out='{d}/b')"),
    "report": (
        "report --db {d}/log.db --out {d}/a.html",
        "crawler.write_report('{d}/log.db', out='{d}/b.html')",
    ),
    "plan": ("plan {d}/links.txt", "crawler.plan('{d}/links.txt')"),
    "simulate, 20 runs": (
        "simulate {d}/links.txt --method auto --budget 1000 --runs 20 --workers 1",
        "crawler.simulate('{d}/links.txt', method='auto', budget=1000, runs=20, workers=1)",
    ),
}
GROWING = ("estimate, store", "replay", "resume, 100 more", "export", "report")
SIZES = {"warm-up": (2_000, 100), "small": (50_000, 1_000), "large": (3_000_000, 100_000)}


def command(words: str) -> Usage:
    return measure("from crawler.cli.app import main; main()", *shlex.split(words))


def call(warm_up: str, code: str) -> float:
    script = (
        f"import time, crawler, oracles; {warm_up}; began = time.perf_counter(); {code};"
        " print(time.perf_counter() - began)"
    )
    return float(subprocess.check_output([sys.executable, "-c", script]).split()[-1])


def prepared(name: str, links: int, queries: int) -> dict[str, object]:
    Path(name).mkdir()
    measure(
        f"from {write_links.__module__} import *; write_links('{name}/links.txt', {links}, 'names')"
    )
    return {"d": name, "q": queries, "more": queries + 100}


def features() -> None:
    warm, *sizes = (prepared(name, *size) for name, size in SIZES.items())
    print("| Feature | Small: command | Python | Large: command | Python | Peak MB |")
    print("|---|" + "--:|" * 5)
    for name, (words, code) in FEATURES.items():
        command(words.format(**warm))
        cells = []
        for size in sizes:
            usage = command(words.format(**size))
            seconds = call(code.format(**warm), code.format(**size))
            cells += [f"{usage.seconds:.2f}", f"{seconds:.2f}"]
            for made in (
                "py-store.db",
                "b.html",
                *(f"b/{p.name}" for p in Path("warm-up/b").glob("*")),
            ):
                Path("warm-up", made).unlink(missing_ok=True)
        print(f"| {name} | {' | '.join(cells)} | {usage.megabytes:,.0f} |", flush=True)
    for words in ("--help", "estimate lesmis", "demo"):
        print(f"| `{words}` | {min(command(words).seconds for _ in range(3)):.2f} | | | | |")


def growth() -> None:
    sizes = [prepared("warm-up", *SIZES["warm-up"])]
    command("import pa:nodes=5e6 store.db")
    for queries in (10**5, 10**6):
        Path(str(queries)).mkdir()
        Path(str(queries), "store.db").symlink_to(Path("store.db").resolve())
        sizes.append({"d": queries, "q": queries, "more": queries + 100})
    command(FEATURES["import"][0].format(**sizes[0]))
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
