"""Where batches of runs are made: in this process, on the local cores, or on a Dask cluster."""

import multiprocessing.connection
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from crawler.lab.cells import Cell
from crawler.lab.experiment import Experiment, Outcome
from oracles.errors import InputError, WalkcensusError


class FinishedRuns(NamedTuple):
    """The outcomes of a batch of runs, and the time that they took."""

    outcomes: list[Outcome]
    seconds: float


class Workers(NamedTuple):
    """A pool that makes batches of runs."""

    submit: Callable[[Cell, Sequence[int]], Future[FinishedRuns]]
    slots: Callable[[], int]
    """How many batches to keep submitted."""


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_batch(experiment: Experiment, cell: Cell, runs: Sequence[int]) -> FinishedRuns:
    began = time.perf_counter()
    return FinishedRuns(experiment.crawl(cell, runs), time.perf_counter() - began)


@contextmanager
def in_process(experiment: Experiment) -> Iterator[Workers]:
    def submit(cell: Cell, runs: Sequence[int]) -> Future[FinishedRuns]:
        future: Future[FinishedRuns] = Future()
        future.set_result(run_batch(experiment, cell, runs))
        return future

    yield Workers(submit, lambda: 1)


@contextmanager
def local_processes(experiment: Experiment, count: int) -> Iterator[Workers]:
    """Forked on Linux, so that they start at once with the graph and the compiled code."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    stop, stopper = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _adopt, (experiment, stop))
    try:
        yield Workers(lambda cell, runs: pool.submit(_run_adopted, cell, runs), lambda: 2 * count)
    except BaseException:
        stopper.send(None)  # a batch may have hours to go
        raise
    finally:
        pool.shutdown(cancel_futures=True)


_adopted: Experiment


def _adopt(experiment: Experiment, stop: Any) -> None:
    global _adopted
    _adopted = experiment
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_when_told_or_orphaned, args=[stop], daemon=True).start()


def _end_when_told_or_orphaned(stop: Any) -> None:
    if parent := multiprocessing.parent_process():
        multiprocessing.connection.wait([stop, parent.sentinel])
        os._exit(1)


def _run_adopted(cell: Cell, runs: Sequence[int]) -> FinishedRuns:
    return run_batch(_adopted, cell, runs)


@contextmanager
def dask_cluster(experiment: Experiment, address: str) -> Iterator[Workers]:
    """The scheduler keeps the experiment and the tasks, to replace what a lost worker held."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("a Dask cluster needs: pip install 'dask[distributed]'") from error
    try:
        client: Any = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WalkcensusError(f"no Dask scheduler answers at {address}") from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr)
        shared = client.submit(pickle.loads, pickle.dumps(experiment), pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield Workers(
                lambda cell, runs: executor.submit(run_batch, shared, cell, runs),
                lambda: 2 * max(1, sum(client.nthreads().values())),
            )
        except (CancelledError, KilledWorker) as error:
            cause = "kept losing workers" if isinstance(error, KilledWorker) else "went away"
            raise WalkcensusError(f"the Dask cluster at {address} {cause}") from error
        finally:
            executor.shutdown(wait=False)
