"""A table of node attributes, joined to a graph."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from oracles.errors import InputError, counted
from oracles.files.frames import parquet_file
from oracles.files.link_columns import plain
from oracles.files.opening import WORKBOOKS, opened, sheet_as_csv
from oracles.files.raw_graph import json_value
from oracles.files.text_rows import MISSING, RowReader, is_number, splits, typed
from oracles.graph import Graph

Table = dict[str, list[Any]]

_ID_NAMES = ("id", "nodeid", "node", "name", "label")


def with_attributes(graph: Graph, source: Any, encoding: str | None) -> Graph:
    """`source` is a file, a DataFrame, or a mapping from each node to its attributes."""
    if isinstance(source, str | os.PathLike):
        with opened(Path(source).expanduser(), encoding) as file:
            if file.suffix in WORKBOOKS:
                file = sheet_as_csv(file, None, ("nodes", "vertices", "elements", "attributes"))
            elif file.head().startswith("PAR1"):
                with parquet_file(file) as parquet:
                    return _joined(graph, *_split_ids(parquet.read().to_pydict(), graph))
            return _joined(graph, *_read_text(list(file.text()), graph))
    if isinstance(source, Mapping) and all(isinstance(row, Mapping) for row in source.values()):
        keys = dict.fromkeys(key for row in source.values() for key in row)
        table = {str(key): [row.get(key) for row in source.values()] for key in keys}
        return _joined(graph, list(source), table)
    if hasattr(source, "reset_index"):
        table = {str(name): column.tolist() for name, column in source.items()}
        unnamed = source.index.name is None and list(source.index) == list(range(len(source)))
        if not (unnamed and set(map(plain, table)) & set(_ID_NAMES[:3])):
            table = {"": source.index.tolist(), **table}
        return _joined(graph, *_split_ids(table, graph))
    raise InputError("attributes must be a file, a DataFrame, or a dict of each node's attributes")


def _read_text(lines: list[str], graph: Graph) -> tuple[list[Any], Table]:
    def merit(mark: str) -> tuple[bool, int]:
        split = [row.cells for row in choices[mark] if row.cells[1:]]
        return bool(split), sum(any(graph.find(c) is not None for c in cells) for cells in split)

    delimiter = max(choices := splits(lines[:100], None), key=merit)
    rows = list(RowReader(delimiter).rows(unicodedata.normalize("NFC", line) for line in lines))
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
    return ids, {name: typed(cells, delimiter == ";") for name, cells in table.items()}


def _split_ids(table: Table, graph: Graph) -> tuple[list[Any], Table]:
    """The column called id or the like if it names nodes, or else the one that names the most."""

    def merit(name: str) -> tuple[bool, int, int, bool]:
        found = len({graph.find(value) for value in table[name][:1000]} - {None})
        rank = _ID_NAMES[::-1].index(plain(name)) if plain(name) in _ID_NAMES else -1
        return found > 0 and rank >= 2, found, rank, not name

    if not table:
        raise InputError("the table of attributes has no columns")
    chosen = max(table, key=merit)
    return table[chosen], {name: table[name] for name in table if name not in (chosen, "")}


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
    columns = {name: [None if at is None else table[name][at] for at in order] for name in table}
    notes = list(graph.notes)
    if strangers:
        notes.append(f"Ignored {counted(strangers, 'row')} of attributes that name no node.")
    if bare := graph.node_count - len(rows):
        notes.append(f"The attributes have no row for {counted(bare, 'node')}.")
    for name, column in table.items():
        texts = [value for value in column if type(value) is str and value.lower() not in MISSING]
        if 0 < 10 * len(strays := [text for text in texts if not is_number(text)]) < len(texts):
            notes.append(f"The attribute {name!r} is text, not numbers, as it holds {strays[0]!r}.")
    return replace(graph, attributes={**graph.attributes, **columns}, notes=tuple(notes))
