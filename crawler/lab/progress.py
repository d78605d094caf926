"""A study's progress on stderr: a bar in a terminal or notebook, and plain lines elsewhere."""

import sys
import time
from collections.abc import Sequence

from crawler.lab.world import Cell

LINE_SECONDS = 5


class StudyProgress:
    """Silent unless `shown`. It draws only when told of runs, and so starts no thread to fork."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._bar = None
        if shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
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
        elif self._shown and time.monotonic() > self._said + LINE_SECONDS:
            print(f"{self._title}: {self._done:,} of {self._total:,} done", file=sys.stderr)
            self._said = time.monotonic()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
