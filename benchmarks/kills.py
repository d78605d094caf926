"""A crawl of a failing API that is killed again and again, beside a clean one.

python -m benchmarks.kills [KILLS [WALKERS]]
"""

import sys
import tempfile
from pathlib import Path

from crawler.formatting import text_table
from tests.kill_trial import FAULTS, trial


def main() -> None:
    kills, walkers = [*map(int, sys.argv[1:]), *(50, 8)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as folder:
        found = trial(Path(folder), kills, walkers)
    row = {name.replace("_", " "): str(value) for name, value in found._asdict().items()}
    print(text_table([{"faults": f"{FAULTS:.0%}", "walkers": str(walkers), **row}]))


if __name__ == "__main__":
    main()
