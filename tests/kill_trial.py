"""A crawl of a failing API that is killed again and again, beside a clean one."""

import random
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import crawler
import oracles
from tests.helpers import COMMAND

GRAPH = "pa:nodes=20000,links=5,seed=1"
FAULTS = 0.2
QUERIES_PER_KILL = 60


class Trial(NamedTuple):
    kills: int
    same_estimates: bool
    same_steps: bool
    logged_requests: int
    served_requests: int
    most_lost_at_a_kill: int


def trial(folder: Path, kills: int, walkers: int, seed: int = 1) -> Trial:
    rng = random.Random(seed)
    settings = {"budget": QUERIES_PER_KILL * (kills + 1), "walkers": walkers, "seed": seed}
    clean, log = folder / "clean.db", folder / "killed.db"
    hardships = {"page_size": 10, "faults": FAULTS, "hang": 0.3, "latency": 0.002}
    with oracles.MockApi(GRAPH, seed=seed, page_size=10) as api:
        expected = crawler.estimate(api.oracle(), api.start, db=clean, **settings)
    with oracles.MockApi(GRAPH, seed=seed, **hardships) as api:
        words = ["estimate", api.source, f"--start={api.start}", "--timeout=0.2"]
        words += [f"--{name}={value}" for name, value in settings.items()]
        lost = [0]
        for _ in range(kills):
            moment = api.requests + rng.randint(1, 2 * QUERIES_PER_KILL)
            command = [*COMMAND, *words, f"--db={log}", "--quiet"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as crawl:
                while crawl.poll() is None and api.requests < moment:
                    time.sleep(0.002)
                time.sleep(rng.uniform(0, 0.005))
                crawl.kill()
            if crawl.returncode >= 0:
                break
            time.sleep(0.02)  # for the last requests to arrive
            lost.append(api.requests - _logged_requests(log))
            words = ["resume"]
        result = crawler.resume(log)
        served = api.requests
    return Trial(
        kills=len(lost) - 1,
        same_estimates=result.estimates == expected.estimates,
        same_steps=_steps(clean) == _steps(log),
        logged_requests=result.cost.requests,
        served_requests=served,
        most_lost_at_a_kill=max((after - before for before, after in pairwise(lost)), default=0),
    )


def _logged_requests(log: Path) -> int:
    with closing(sqlite3.connect(log)) as connection:
        return connection.execute("SELECT count(*) FROM requests").fetchone()[0]


def _steps(log: Path) -> bytes:
    folder = log.with_suffix("")
    command = [*COMMAND, "export", f"--db={log}", "--only=steps", f"--out={folder}"]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "steps.csv").read_bytes()
