"""Shares a study's runs among workers in batches, and records and shows each batch as it ends."""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from crawler.lab.cells import Cell
from crawler.lab.experiment import Outcome
from crawler.lab.study_journal import StudyJournal
from crawler.lab.workers import FinishedRuns, Workers
from oracles.errors import WalkcensusError

BATCH_SECONDS = 0.25
"""Long enough to hide the cost of sending a batch, and short enough to lose little to a kill."""

LINE_SECONDS = 5


class StudyProgress:
    """A study's progress on stderr: a bar in a terminal or notebook, and plain lines elsewhere.

    It is silent unless `shown`. It draws only when told of runs, and so starts no thread to fork.
    """

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._bar = None
        self._notebook = "ipykernel" in sys.modules
        if shown and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
            )

    def begin(self, cells: Sequence[Cell], total: int, done: int) -> None:
        limits = {cell.limits for cell in cells}
        self._title = f"Runs of {limits.pop()}" if len(limits) == 1 else "Runs"
        self._total, self._done, self._said = total, done, -float("inf")
        if self._bar:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(self._title, total=total, completed=done)
            self._bar.start()
        self.advance(0)

    def advance(self, runs: int) -> None:
        self._done += runs
        if self._bar:
            self._bar.update(self._bar.task_ids[0], advance=runs, refresh=True)
        elif self._shown and self._notebook:
            bar = f"{'█' * (30 * self._done // self._total):░<30}"
            line = f"{self._title} {bar} {self._done:,} of {self._total:,}"
            print(f"\r{line:<80}", end="", file=sys.stderr, flush=True)
        elif self._shown and time.monotonic() > self._said + LINE_SECONDS:
            print(f"{self._title}: {self._done:,} of {self._total:,} done", file=sys.stderr)
            self._said = time.monotonic()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        elif self._shown and self._notebook:
            print(file=sys.stderr)


def run_cells(
    cells: Sequence[Cell],
    runs: int,
    journal: StudyJournal,
    workers: Callable[[], Workers],
    progress: StudyProgress,
) -> dict[Cell, list[Outcome]]:
    """Runs 0 to `runs` − 1 of each cell, making those that the journal lacks."""
    waiting = {cell: sorted(set(range(runs)) - journal.outcomes(cell).keys()) for cell in cells}
    left = sum(map(len, waiting.values()))
    progress.begin(cells, total=runs * len(cells), done=runs * len(cells) - left)
    sizes = dict.fromkeys(cells, 1)
    sent: dict[Future[FinishedRuns], tuple[Cell, list[int]]] = {}
    try:
        while left or sent:
            slots = workers().slots()
            while left and len(sent) < slots:
                cell = next(cell for cell in cells if waiting[cell])
                size = min(sizes[cell], 1 + left // slots)  # smaller at the end, to finish together
                batch, waiting[cell] = waiting[cell][:size], waiting[cell][size:]
                left -= len(batch)
                sent[workers().submit(cell, batch)] = cell, batch
            for future in wait(sent, return_when=FIRST_COMPLETED).done:
                (cell, batch), (outcomes, seconds) = sent.pop(future), future.result()
                journal.add(cell, dict(zip(batch, outcomes, strict=True)))
                sizes[cell] = max(1, min(8 * len(batch), int(len(batch) * BATCH_SECONDS / seconds)))
                progress.advance(len(batch))
    except BrokenExecutor as error:
        raise WalkcensusError("a worker process died; if memory ran out, use fewer") from error
    made = {cell: journal.outcomes(cell) for cell in cells}
    return {cell: [outcomes[run] for run in range(runs)] for cell, outcomes in made.items()}
