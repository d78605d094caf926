"""Running a crawl from the command line: progress, interrupts, and how to carry on."""

import asyncio
import shlex
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import typer

from crawler.cli.shared import DEFAULT_DB
from crawler.progress_bar import ProgressBar
from crawler.result import Result
from oracles.compiled import announce_compiling

Value = TypeVar("Value")

INTERRUPTED = 130
_RAISE = {
    "budget": "--budget",
    "max_requests": "--max-requests",
    "max_credits": "--max-credits",
    "step_cap": "--steps",
}


def watched(
    begin: Callable[[ProgressBar], Coroutine[Any, Any, Value]], quiet: bool, db: str | None
) -> Value:
    """Ctrl-C or SIGTERM winds the run down, and a second Ctrl-C drops the requests in flight.

    `db` is the log in which the run could be resumed.
    """
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ProgressBar(quiet) as display, announce_compiling():
        try:
            return asyncio.run(begin(display))
        except KeyboardInterrupt:
            pass
    hint = f" Carry on with: {resume_command(display.run, db)}" if db and display.run else ""
    print(f"Interrupted.{hint}", file=sys.stderr)
    raise typer.Exit(INTERRUPTED)


def resume_command(run: int | None, db: str) -> str:
    where = "" if db == DEFAULT_DB else f" --db {'URL' if '://' in db else shlex.quote(db)}"
    return f"walkcensus resume {run}{where}"


def suggest_more(result: Result, db: str) -> None:
    if option := _RAISE.get(result.stop_reason):
        print(f"To go further: {resume_command(result.run, db)} {option} N", file=sys.stderr)
