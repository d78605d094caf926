"""`walkcensus report` on long runs: its time in a fresh process, and the size of the page.

python -m benchmarks.report [FOLDER]     logs are kept in FOLDER, and made only if missing
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.loading import measure

RUNS = {
    "demo-sized": "pa:nodes=1e5 --budget 3000",
    "steps": "lesmis --method ctrw --steps 100000000",
    "dense": "pa:nodes=1e5,links=24 --method dtrw --steps 100000000",
    "wide": "pa:nodes=240000,links=10 --method dtrw --steps 100000000",
    "queries": "pa:nodes=3e6 --budget 1000000",
    "both": "pa:nodes=1e6 --method dtrw --steps 100000000",
}
COMMAND = "from crawler.cli.app import main; main()"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    kept = parser.parse_args().folder
    print("| `walkcensus estimate ...` | seconds | CPU seconds | peak MB | page MB |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = kept or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name, run in RUNS.items():
            db, page = folder / f"{name}.db", folder / f"{name}.html"
            if not db.exists():
                measure(COMMAND, "estimate", *run.split(), "--seed", 1, "--db", db, "--quiet")
            usage = measure(COMMAND, "report", "--db", db, "--out", page)
            print(f"| `{run}` | {usage} | {page.stat().st_size / 1e6:.2f} |", flush=True)


if __name__ == "__main__":
    main()
