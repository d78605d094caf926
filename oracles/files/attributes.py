"""A table of node attributes, joined to a graph."""

import math
import numbers
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from oracles.errors import InputError
from oracles.files.columns import plain
from oracles.files.opening import opened
from oracles.files.rows import DELIMITERS, SPREADSHEET_ERROR, RowReader, sample_rows
from oracles.graph import Graph
from oracles.words import counted

Table = dict[str, list[Any]]

_ID_NAMES = ("id", "nodeid", "node", "name", "label")
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-"}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_REAL = re.compile(r"[-+]?((0|[1-9]\d*)?\.\d+|(0|[1-9]\d{0,17})\.?)([eE][-+]?\d+)?")


def json_value(value: Any) -> Any:
    """A plain number, truth value or string; None for a missing or compound value."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        return float(value) if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, date) and value == value else None


def with_attributes(graph: Graph, source: Any, encoding: str | None) -> Graph:
    """`source` is a file, a DataFrame, or a mapping from each node to its attributes."""
    if isinstance(source, str | os.PathLike):
        with opened(Path(source).expanduser()) as file:
            if not file.head.startswith(b"PAR1"):
                return _joined(graph, *_read_text(list(file.text(encoding)), graph))
            from oracles.files.tables import parquet_file

            with parquet_file(file) as parquet:
                return _joined(graph, *_split_ids(parquet.read().to_pydict(), graph))
    if isinstance(source, Mapping) and all(isinstance(row, Mapping) for row in source.values()):
        keys = dict.fromkeys(key for row in source.values() for key in row)
        table = {str(key): [row.get(key) for row in source.values()] for key in keys}
        return _joined(graph, list(source), table)
    if hasattr(source, "reset_index"):
        table = {str(name): column.tolist() for name, column in source.items()}
        unnamed = source.index.name is None and list(source.index) == list(range(len(source)))
        if unnamed and set(map(plain, table)) & set(_ID_NAMES[:3]):
            return _joined(graph, *_split_ids(table, graph))
        label = "\0index"
        ids, table = _split_ids({label: source.index.tolist(), **table}, graph, label)
        table.pop(label, None)
        return _joined(graph, ids, table)
    raise InputError("attributes must be a file, a DataFrame, or a dict of each node's attributes")


def _read_text(lines: list[str], graph: Graph) -> tuple[list[Any], Table]:
    def merit(delimiter: str) -> tuple[bool, int]:
        try:
            rows = [row.cells for row in sample_rows(lines[:100], delimiter)]
        except InputError:
            return False, 0
        split = [cells for cells in rows if len(cells) > 1]
        return bool(split), sum(any(graph.find(c) is not None for c in cells) for cells in split)

    delimiter = max(DELIMITERS, key=merit)
    lines = [unicodedata.normalize("NFC", line) for line in lines]
    rows = list(RowReader(delimiter).rows(iter(lines)))
    top = [at for at, row in enumerate(rows[:30]) if len(row.cells) > 1]
    if not top:
        raise InputError("it needs a column of ids and at least one of attributes")
    named = [at for at in top if set(map(plain, rows[at].cells)) & set(_ID_NAMES[:3])]
    header, *rows = rows[(named or top)[0] :]
    if not named and graph.find(header.cells[0]) is not None:
        raise InputError(f"{header} is about a node; put a header such as id,age above it")
    if len(set(names := [name for name in header.cells if name])) < len(names):
        raise InputError(f"{header} names a column twice")
    if long := next((row for row in rows if len(row.cells) > len(header.cells)), None):
        raise InputError(f"{long} has more cells than the header; put such text in quotes")
    columns = {name: [row.cell(at) for row in rows] for at, name in enumerate(header.cells)}
    ids, table = _split_ids(columns, graph)
    return ids, {name: _typed(cells, delimiter == ";") for name, cells in table.items() if name}


def _split_ids(table: Table, graph: Graph, preferred: str = "") -> tuple[list[Any], Table]:
    """The column called id or the like if it names nodes, or else the one that names the most."""

    def merit(name: str) -> tuple[bool, int, int, bool]:
        found = len({graph.find(value) for value in table[name][:1000]} - {None})
        rank = _ID_NAMES[::-1].index(plain(name)) if plain(name) in _ID_NAMES else -1
        return found > 0 and rank >= 2, found, rank, name == preferred

    if not table:
        raise InputError("the table of attributes has no columns")
    chosen = max(table, key=merit)
    return table[chosen], {name: column for name, column in table.items() if name != chosen}


def _typed(cells: list[str], decimal_comma: bool) -> list[Any]:
    """Numbers or truth values if every filled cell is one, and otherwise text: `007` is text."""
    given = {
        cell: cell
        for cell in set(cells)
        if cell.lower() not in _MISSING and not SPREADSHEET_ERROR.match(cell)
    }
    if decimal_comma:
        given = {cell: cell.replace(",", ".") for cell in given}
    values: dict[str, Any]
    if given and all(map(_INTEGER.fullmatch, given.values())):
        values = {cell: int(text) for cell, text in given.items()}
    elif given and all(map(_REAL.fullmatch, given.values())):
        values = {cell: float(text) for cell, text in given.items()}
    elif given and all(cell.lower() in ("true", "false") for cell in given):
        values = {cell: cell.lower() == "true" for cell in given}
    else:
        values = {cell: cell for cell in set(cells) if cell}
    return [values.get(cell) for cell in cells]


def _joined(graph: Graph, ids: list[Any], table: Table) -> Graph:
    table = {name: list(map(json_value, column)) for name, column in table.items()}
    rows: dict[int, int] = {}
    strangers = 0
    for row, node in enumerate(ids):
        if (index := graph.find(node)) is None:
            strangers += 1
        elif (first := rows.setdefault(index, row)) != row and any(
            column[row] != column[first] for column in table.values()
        ):
            raise InputError(f"node {node!r} has two rows of attributes that differ")
    if not rows:
        raise InputError("no row of the attributes names a node of the graph")
    order = [rows.get(index) for index in range(graph.node_count)]
    columns = {
        name: [None if row is None else column[row] for row in order]
        for name, column in table.items()
    }
    notes = list(graph.notes)
    if strangers:
        notes.append(
            f"Ignored {counted(strangers, 'row')} of attributes for nodes not in the graph."
        )
    if bare := graph.node_count - len(rows):
        notes.append(f"The attributes have no row for {counted(bare, 'node')}.")
    notes += filter(None, (_stray_text_note(name, column) for name, column in table.items()))
    return replace(graph, attributes={**graph.attributes, **columns}, notes=tuple(notes))


def _stray_text_note(name: str, column: list[Any]) -> str | None:
    texts = [value for value in column if isinstance(value, str) and value.lower() not in _MISSING]
    strays = [text for text in texts if not _REAL.fullmatch(text)]
    if 0 < 10 * len(strays) < len(texts):
        return f"The attribute {name!r} is text, not numbers, because it holds {strays[0]!r}."
    return None
