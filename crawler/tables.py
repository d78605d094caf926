"""Rows of values as aligned text and as CSV."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def text_table(rows: Sequence[Mapping[str, str]], left: int = 1) -> str:
    """A Markdown table that also reads well in a terminal. The first `left` columns are labels."""
    lines = [list(rows[0]), *([cell.replace("|", r"\|") for cell in row.values()] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (w - 1) + ("-" if i < left else ":") for i, w in enumerate(widths)])
    aligned = (
        [(cell.ljust if i < left else cell.rjust)(widths[i]) for i, cell in enumerate(line)]
        for line in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in aligned)


def write_csv(path: str | Path, rows: Sequence[Mapping[str, Any]]) -> None:
    import pyarrow

    from crawler import spreadsheet

    table = pyarrow.Table.from_pylist(rows)
    accents = any(not str(value).isascii() for row in rows for value in row.values())
    spreadsheet.write_csv(path, [table], accents)
