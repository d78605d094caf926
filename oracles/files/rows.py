"""Lines of delimited text as rows of cells, each with its line number."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from oracles.errors import InputError

SPACE = " "
"""As a delimiter, any run of spaces and tabs."""

DELIMITERS = ("\t", ";", ",", "|", SPACE)

COMMENT = re.compile(r"\s*(?:(?:[#%]+|//)(?:\s|$)|%%|```)")
"""A marker that stands alone. `#python` may be a name."""

NETWORKX_DATA = re.compile(r" \{(?:'.*)?\}$", re.MULTILINE)
"""What `networkx.write_edgelist` puts after each link."""

SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0)!)")

NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Trimmed, with no empty cell at the end."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def __str__(self) -> str:
        shown = ", ".join(map(repr, self.cells))
        return f"line {self.line} ({shown if len(shown) <= 70 else shown[:67] + '...'})"


class RowReader:
    """The rows that are neither blank nor comments. `line` is the last line taken."""

    def __init__(self, delimiter: str, line: int = 0) -> None:
        self.delimiter = delimiter
        self.line = line
        self.comments: list[int] = []

    def rows(self, lines: Iterator[str], more: Iterator[str] | None = None) -> Iterator[Row]:
        """The rows that begin in `lines`. A quoted cell may run on into `more`."""
        spaced = self.delimiter == SPACE
        for text in lines:
            self.line += 1
            line = self.line
            if COMMENT.match(text):
                self.comments.append(line)
                continue
            if spaced:
                text = NETWORKX_DATA.sub("", text.replace("\t", " ")).lstrip(" ")
            if '"' in text:
                cells = self._quoted(text, chain(lines, more or ()))
            else:
                cells = text.split(self.delimiter)
            cells = [cell.strip() for cell in cells if cell or not spaced]
            if spaced and "#" in cells[2:]:
                del cells[cells.index("#", 2) :]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)

    def _quoted(self, text: str, more: Iterator[str]) -> list[str]:
        text = text.removesuffix("\n") + "\n"
        try:
            cells = next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))
            if cells[-1].endswith("\n"):
                reader = csv.reader(
                    chain([text], more),
                    delimiter=self.delimiter,
                    skipinitialspace=True,
                    strict=True,
                )
                cells = next(reader)
                self.line += reader.line_num - 1
        except csv.Error:
            raise InputError(f"line {self.line} opens a quote that is not closed") from None
        return cells


def parse_delimiter(given: str) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": SPACE}.get(given.lower(), given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise InputError(f"--delimiter takes one character, tab or space, not {given!r}")
    return delimiter


def sample_rows(lines: list[str], delimiter: str, line: int = 0) -> list[Row]:
    """The rows of a file's first lines, as far as their quotes are closed."""
    rows: list[Row] = []
    try:
        rows.extend(RowReader(delimiter, line).rows(iter(lines)))
    except InputError:
        if not rows:
            raise
    return rows


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None
