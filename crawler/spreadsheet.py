"""CSV that a spreadsheet opens with text as text."""

import codecs
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as compute
import pyarrow.csv as csv

_FORMULA = r"^(?:[=+@\t\r]|-\d*\D|-$)"


def write_csv(path: str | Path, tables: Iterable[pa.Table], accents: bool = False) -> None:
    """Text is quoted, and text that could be run as a formula gets a leading apostrophe.

    With `accents` the file begins with the byte-order mark that Excel needs to read UTF-8.
    """
    batches = map(_inert, tables)
    first = next(batches)
    with open(path, "wb") as file:
        file.write(codecs.BOM_UTF8 * accents)
        with csv.CSVWriter(file, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write_table(batch)


def _inert(table: pa.Table) -> pa.Table:
    columns = [_guarded(c) if c.type == pa.string() else c for c in table.columns]
    return pa.table(columns, names=_guarded(pa.array(table.column_names)).to_pylist())


def _guarded(texts: pa.Array) -> pa.Array:
    risky = compute.match_substring_regex(compute.unique(texts), _FORMULA)
    if not compute.any(risky).as_py():
        return texts
    return compute.replace_substring_regex(texts, _FORMULA, r"'\0", max_replacements=1)
