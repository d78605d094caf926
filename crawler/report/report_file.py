"""Writing a report to a file, and never over a file that is something else."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crawler.api import replay
from crawler.log.database import Location
from crawler.records.record import Record
from crawler.report.methods_paragraph import methods_section
from oracles.errors import InputError

_OUR_OPENING = (
    '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    '<meta name="generator" content="walkcensus report">\n'
)


def write_report(
    db: Location,
    run: int | None = None,
    out: Location | None = None,
    *,
    truth: Mapping[str, float] | None = None,
    **measures: Any,
) -> Path:
    """Write a logged run, by default the latest, as one self-contained HTML page.

    Returns the page's path: `out`, or else walkcensus-run-RUN.html. An earlier report there is
    replaced, and any other file is refused with an `InputError`. `truth` gives exact values to
    mark, as `crawler.truth` does. `measures`, `method` and `confidence` are as for `replay`.
    """
    record = Record(db, run)
    path = Path(f"walkcensus-run-{record.run.id}.html" if out is None else os.path.expanduser(out))
    require_free(path)
    from crawler.report.page import render

    _add_measures(record, measures)
    page = render(record, truth or {})
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "report.html")
        draft.write_text(page, encoding="utf-8")
        require_free(path)
        draft.replace(target)
    return path


def methods_text(db: Location, run: int | None = None, **measures: Any) -> str:
    """A paragraph on a run's design and costs for a paper, followed by its references."""
    record = Record(db, run)
    _add_measures(record, measures)
    return str(methods_section(record, record.result))


def _add_measures(record: Record, measures: Mapping[str, Any]) -> None:
    if any(value is not None for value in measures.values()):
        record.result = replay(record.db, record.run.id, **measures)


def require_free(path: Path) -> None:
    """Refuse a path where a report cannot go, or would destroy something."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name the file to write")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and _is_report(path)):
        raise InputError(f"{path} exists and is not a walkcensus report: choose another `out`")


def _is_report(path: Path) -> bool:
    with path.open(encoding="latin-1") as file:
        return file.read(len(_OUR_OPENING)) == _OUR_OPENING
