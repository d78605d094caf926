"""Lines of delimited text as rows of cells, each with its line number."""

import csv
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from oracles.errors import InputError

SPACE = " "
"""As a delimiter, any run of spaces and tabs."""

COMMENT = re.compile(r"\s*(?:(?:[#%]+|//)(?:\s|$)(?!\S+ \{.*\}$)|%%|```)")
"""A marker that stands alone. `#python` may be a name, and so may `#` in networkx's `# b {}`."""

NETWORKX_DATA = re.compile(r" \{(?:'.*)?\}$", re.MULTILINE)
"""What `networkx.write_edgelist` puts after each link."""

TUPLE = re.compile(r"""(?<!\S)\((?:[^()"]|\([^()"]*\))*,(?:[^(),"]|\([^()"]*\))*\)(?!\S)""")
"""An id such as `(0, 1)`, which networkx writes without quotes."""

SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|NUM|NULL|DIV/0)!)")

MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "inf", "-inf"}

_NUMBER = re.compile(r"[-+]?(?:\d++[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TYPES: dict[re.Pattern[str], Any] = {
    re.compile(r"[-+]?(0|[1-9]\d{0,17})"): int,
    re.compile(r"[-+]?((0|[1-9]\d*)?\.\d+|(0|[1-9]\d{0,17})\.?)([eE][-+]?\d+)?"): float,
    re.compile(r"(?i)true|false"): lambda cell: cell.lower() == "true",
}


class Row(NamedTuple):
    """One line of a table, cut into cells."""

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
        self.comments = array("q")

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
                text = TUPLE.sub(r'"\g<0>"', text) if "(" in text and '"' not in text else text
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
        parse = partial(csv.reader, delimiter=self.delimiter, skipinitialspace=True)
        try:
            cells = next(parse([text]))
            if cells[-1].endswith("\n"):
                cells = next(reader := parse(chain([text], more), strict=True))
                self.line += reader.line_num - 1
        except csv.Error:
            raise InputError(f"line {self.line} opens a quote that is not closed") from None
        return cells


def splits(lines: list[str], given: str | None, skipped: int = 0) -> dict[str, list[Row]]:
    """For the delimiter given, or else each likely one, the rows up to any unclosed quote."""
    marks = [mark for mark in "\t;,|" if any(mark in line for line in lines)]
    if given:
        marks = [{"tab": "\t", "\\t": "\t", "space": SPACE}.get(given.lower(), given)]
        if len(marks[0]) != 1 or not marks[0].isascii() or marks[0] in '"\r\n':
            raise InputError(f"`delimiter` takes one character, tab or space, not {given!r}")
    elif lines and (NETWORKX_DATA.search(lines[-1]) or TUPLE.match(lines[-1])):
        marks = []
    found: dict[str, list[Row]] = {mark: [] for mark in (marks if given else [*marks, SPACE])}
    for mark, rows in found.items():
        with suppress(InputError):
            rows.extend(RowReader(mark, skipped).rows(iter(lines)))
    return found


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def typed(cells: list[str], decimal_comma: bool = False) -> list[Any]:
    """Numbers or truth values if every filled cell is one, and otherwise text.

    >>> typed(["7", "NA", "2.5"]), typed(["7", "007", ""])
    ([7.0, None, 2.5], ['7', '007', None])
    """
    filled = {c for c in set(cells) if c.lower() not in MISSING and not SPREADSHEET_ERROR.match(c)}
    spelled = {cell: cell.replace(",", ".") if decimal_comma else cell for cell in filled}
    for pattern, convert in _TYPES.items():
        if filled and all(map(pattern.fullmatch, spelled.values())):
            return [convert(spelled[cell]) if cell in filled else None for cell in cells]
    return [cell or None for cell in cells]
