"""Progress on stderr: a bar on a terminal or in a notebook, and elsewhere a line now and then."""

import math
import sys
import time
from typing import TYPE_CHECKING, Self

from crawler.driver.job import Progress
from crawler.formatting import duration, number

if TYPE_CHECKING:
    import rich.progress

_BAR_AFTER = 0.3
_LINE_EVERY = 10.0
_BAR_WIDTH = 16


class ProgressBar:
    """A `progress` callback. It also keeps the run's number, for the hint on how to resume."""

    def __init__(self, quiet: bool = False, at_once: bool = False) -> None:
        self.run: int | None = None
        self._terminal = sys.stderr.isatty()
        self._notebook = "ipykernel" in sys.modules
        delay = 0 if at_once else _BAR_AFTER if self._terminal else _LINE_EVERY
        self._due = math.inf if quiet else time.monotonic() + delay
        self._width = 0
        self._first: tuple[float, int] | None = None
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        if self._width:
            print(file=sys.stderr)

    def __call__(self, progress: Progress) -> None:
        now = time.monotonic()
        self.run = progress.run
        self._first = self._first or (now, progress.cost.requests)
        if now < self._due:
            return
        began, requests = self._first
        text = _describe(progress, (progress.cost.requests - requests) / max(now - began, 1e-9))
        if self._terminal:
            self._draw(text, progress.done)
        elif self._notebook:
            filled = round(_BAR_WIDTH * (progress.done or 0))
            line = f"{'█' * filled:░<{_BAR_WIDTH}} {text}"
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = len(line)
        else:
            print(text, file=sys.stderr, flush=True)
            self._due = now + _LINE_EVERY

    def _draw(self, text: str, share: float | None) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

            words = TextColumn("{task.description}", markup=False)
            columns = BarColumn(bar_width=_BAR_WIDTH), TimeElapsedColumn(), words
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bar.add_task(text, total=None if share is None else 1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=text, completed=share)


def _describe(progress: Progress, rate: float) -> str:
    cost = progress.cost
    walking = cost.steps > 100 * cost.queries
    paged = progress.requests_left is not None
    spent = f"{cost.requests:,} requests" if paged else f"{cost.queries:,} queries"
    parts = [spent, f"{cost.steps:,} steps" if walking else f"{rate:,.0f}/s"]
    for name, found in list(progress.estimates.items())[:1]:
        parts.append(f"{name} {number(found.value)} ({found.interval()})")
    if progress.hours_left:
        parts.append(f"up to {duration(progress.hours_left * 3600)} more")
    if progress.waiting >= 1:
        parts[1] = f"throttled for {progress.waiting:,.0f} s"
    return ", ".join(parts)
