"""Tables for other programs: DataFrames, and CSV that a spreadsheet opens with text as text."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from oracles.errors import InputError

if TYPE_CHECKING:
    import pandas
    import pyarrow

_FORMULA = r"^(?:[=+@\t\r]|-\d*\D|-$)"


def as_dataframe(data: Any) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("a DataFrame needs pandas: pip install 'walkcensus[pandas]'") from None
    return pandas.DataFrame(data)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    import pyarrow

    file = io.BytesIO()
    write_batches(file, [pyarrow.Table.from_pylist(rows)])
    return file.getvalue().decode()


def write_csv(path: str | Path, rows: Sequence[Mapping[str, Any]]) -> None:
    Path(path).write_bytes(as_csv(rows).encode())


def write_batches(file: BinaryIO, tables: Iterable["pyarrow.Table"]) -> None:
    """Text is quoted, and text that could be run as a formula gets a leading apostrophe."""
    from pyarrow.csv import CSVWriter

    batches = map(_inert, tables)
    first = next(batches)
    with CSVWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _inert(table: "pyarrow.Table") -> "pyarrow.Table":
    import pyarrow

    columns = [_guarded(c) if c.type == pyarrow.string() else c for c in table.columns]
    return pyarrow.table(columns, names=_guarded(pyarrow.array(table.column_names)).to_pylist())


def _guarded(texts: "pyarrow.Array") -> "pyarrow.Array":
    from pyarrow import compute

    risky = compute.match_substring_regex(compute.unique(texts), _FORMULA)
    if not compute.any(risky).as_py():
        return texts
    return compute.replace_substring_regex(texts, _FORMULA, r"'\0", max_replacements=1)
