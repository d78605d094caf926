"""The files that the lab's commands write, checked before the work and written after it."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oracles.errors import InputError

if TYPE_CHECKING:
    from crawler.lab.study import Study

PLOTS = ("rmse", "error_bound", "bias", "coverage", "bounded_misses", "spread")
TABLES = {"summary.csv": False, "runs.csv": True}


def check_outputs(
    inputs: Iterable[Any], csv: Path | None, plot: Path | None = None, out: Path | None = None
) -> None:
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"a plot's name must end in .png, .pdf or .svg, not {plot.name!r}")
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder")
    files = [path for path in (csv, plot) if path]
    for path in files:
        if path.is_dir() or not (path.parent.is_dir() or path.parent == out):
            raise InputError(f"cannot write {path}: it is a folder, or lies in none")
    read = {Path(name).resolve() for name in inputs if name}
    for path in files + [out / name for name in TABLES if out]:
        if path.resolve() in read:
            raise InputError(f"{path} is an input, and would be overwritten")


@contextmanager
def resumable(command: Any, journal: Path | None = None, folder: Path = Path()) -> Iterator[Path]:
    """The user's journal, or one that is named after the command and goes when that is done."""
    from crawler.lab.study_journal import HEADER

    digest = hashlib.sha256(repr(command).encode()).hexdigest()[:8]
    path = journal or folder / f"walkcensus-study-{digest}.jsonl"
    try:
        yield path
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to continue the study.", file=sys.stderr)
        raise
    finally:
        if not journal and path.is_file() and path.stat().st_size == len(HEADER):
            path.unlink()
    if not journal:
        path.unlink(missing_ok=True)


def write_outputs(study: "Study", csv: Path | None, plot: Path | None, out: Path | None) -> None:
    if not study.scores and (csv or plot or out):
        raise InputError("there are no estimates to write")
    figures = {plot: "rmse"} if plot else {}
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for name, runs in TABLES.items():
            study.to_csv(out / name, runs)
        figures |= {out / f"{kind}.png": kind for kind in PLOTS}
    if csv:
        study.to_csv(csv)
    for path, kind in figures.items():
        study.save_plot(path, kind)
