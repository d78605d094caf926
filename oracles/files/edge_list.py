"""Edge lists in text: SNAP, KONECT, CSV and TSV, and the sheets of workbooks.

Arrow parses each block whose rows are all alike. Any other block is read row by row, which also
finds the line to blame.
"""

import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from oracles.errors import InputError, counted
from oracles.files.interning import Interner
from oracles.files.layout import Layout
from oracles.files.link_columns import SAMPLE_ROWS
from oracles.files.opening import Opened, sheet_as_csv
from oracles.files.raw_graph import Links
from oracles.files.read_options import ReadOptions
from oracles.files.text_rows import COMMENT, NETWORKX_DATA, SPACE, Row, RowReader, is_number
from oracles.protocol import as_number

BLOCK_CHARACTERS = 1 << 22
LONGEST_LINE = MOST_TOP_LINES = 1 << 20

_MARKED_LINE = re.compile(r"^[ \t]*(?:[#%]|//|```)", re.MULTILINE)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_SNAP_DIRECTED = re.compile(r"[#%]\s*directed\b(?!\W*(?:false|no|0)\b)", re.IGNORECASE)


def read_workbook(file: Opened, options: ReadOptions) -> Links:
    sheet = sheet_as_csv(file, options.table, ("edges", "links", "connections", "relationships"))
    return read_edge_list(sheet, replace(options, delimiter=","))


def read_edge_list(file: Opened, options: ReadOptions) -> Links:
    stream, skipped = file.text(), options.skip_rows or 0
    lines = _first_lines(stream, skipped)
    layout = Layout(lines, options)
    top = layout.first.line - skipped - 1
    header = lines[layout.header.line - skipped - 1] if layout.header else ""
    konect = match[1] if (match := _KONECT.match(lines[0])) else None
    neo4j_labels = set(re.findall(r":(?:START|END)_ID\((.*?)\)", header))
    sided = konect == "bip" or len(neo4j_labels) == 2
    sided = sided if options.two_sided is None else options.two_sided
    interner = Interner(typed=True, two_sided=sided)
    reader = RowReader(layout.delimiter, layout.first.line - 1)
    text = "".join(lines[top:])
    while text := text + stream.read(BLOCK_CHARACTERS) + _rest_of_line(stream):
        if header and header in text:  # it comes again where files were joined
            text = re.sub(rf"(?m)^\W?{re.escape(header)}", "\n", text)
        interner.add(*_columns(text, stream, reader, layout, options))
        text = ""
    links = interner.links()
    if options.header_row is None and not layout.header:
        _check_first_row(layout, links)
    if reader.comments and links.names.dtype == object and {"#", "%"} & set(links.names[:99]):
        raise InputError("a node is called # or %, which also start comments; put it in quotes")

    if konect:
        links.directed = konect == "asym"
    elif links.directed is None and any(map(_SNAP_DIRECTED.match, lines[:top])):
        links.directed, links.unless_symmetric = True, True
    links.notes[:0] = _layout_notes(layout, reader)
    return links


def _first_lines(stream: TextIO, skipped: int) -> list[str]:
    if not 0 <= skipped < 2**31:
        raise InputError("`skip_rows` takes a number of lines from 0 up")
    lines, rows = [], 0
    for line in islice(iter(lambda: _rest_of_line(stream), ""), skipped, skipped + MOST_TOP_LINES):
        lines.append(line)
        if (rows := rows + bool(line.strip() and not COMMENT.match(line))) == SAMPLE_ROWS:
            break
    if not lines:
        raise InputError("it is empty")
    return lines


def _rest_of_line(stream: TextIO) -> str:
    if len(line := stream.readline(LONGEST_LINE)) == LONGEST_LINE:
        raise InputError(f"a line is over {LONGEST_LINE:,} characters long: not an edge list")
    return line


def _columns(
    text: str, more: TextIO, reader: RowReader, layout: Layout, options: ReadOptions
) -> Any:
    """The sources, targets and perhaps directions in a block of lines."""
    if columns := ([[], []] if text.isspace() else _regular_block(text, layout)):
        reader.line += text.count("\n")
        return columns
    rows = []
    for row in reader.rows(io.StringIO(text), more):
        if layout.is_comment(row):
            reader.comments.append(row.line)
        else:
            _check(row, layout, options)
            rows.append(row)
    return [pa.array([row.cell(at) for row in rows], pa.string()) for at in layout.columns]


def _regular_block(text: str, layout: Layout) -> list[Any] | None:
    """The wanted columns, if each line is one whole row like the rest."""
    if any(marker in text for marker in "#%/`") and _MARKED_LINE.search(text):
        return None
    text = text.strip("\n")
    if layout.delimiter == SPACE:
        text = text.replace("\t", " ")
        text = NETWORKX_DATA.sub("", text) if "{" in text else text
    quoted, mark = '"' in text, layout.delimiter
    if quoted and (text.count('"') % 2 or (mark != SPACE and mark + ' "' in text)):
        return None
    if not (columns := _parse(text, layout)) and not quoted:
        while mark == SPACE and "  " in text:
            text = text.replace("  ", " ")
        text = text.replace("\n ", "\n").replace(mark + "\n", "\n").lstrip(" ").rstrip(mark)
        columns = _parse(text, layout)
    return None if columns and quoted and len(columns[0]) != text.count("\n") + 1 else columns


def _parse(text: str, layout: Layout) -> list[Any] | None:
    data, wanted = text.encode() + b"\n", list(map(str, layout.columns))
    names = list(map(str, range(max(layout.width, max(layout.columns) + 1))))
    types = dict.fromkeys(wanted, pa.string())
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
            csv.ParseOptions(delimiter=layout.delimiter),
            csv.ConvertOptions(include_columns=wanted, column_types=types, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    columns = [
        pc.utf8_trim_whitespace(c) if pc.ascii_is_alnum(c).false_count else c for c in columns
    ]
    return columns if all(pc.min(pc.binary_length(c)).as_py() for c in columns[:2]) else None


def _check(row: Row, layout: Layout, options: ReadOptions) -> None:
    cells = len(row.cells)
    if not all(row.cell(end) for end in layout.columns[:2]):
        raise InputError(f"{row} does not name two nodes; mend it, or see `delimiter`, `skip_rows`")
    short = cells < layout.width and (layout.header or layout.delimiter != SPACE)
    if cells == layout.width or short or options.columns is not None:
        return
    weights = max(cells, layout.width) <= 4 and all(map(is_number, row.cells[2:]))
    if not weights or not (layout.numbered or cells + layout.width == 5):
        raise InputError(
            f"{row} has {cells} cells where most rows have {layout.width}; put names that hold "
            "the delimiter in quotes, pass over titles with `skip_rows`, or give `columns`"
        )


def _check_first_row(layout: Layout, links: Links) -> None:
    """Refuse a first link that the whole file shows could be a header or the graph's sizes."""
    (sources, targets), *later = links.blocks
    pair, blocks = [sources[0], targets[0]], [(sources[1:], targets[1:]), *later]
    other = None
    if layout.doubtful and not any(
        (np.isin([a, b], pair).any(axis=0) & ((a != pair[0]) | (b != pair[1]))).any()
        for a, b in blocks
    ):
        other = "a header"
    nodes, *sizes = map(as_number, layout.first.cells)
    if links.names.dtype != object and (rows := sum(len(a) for a, _ in blocks)) > 2:
        highest = links.names[max(ends.max(initial=0) for block in blocks for ends in block)]
        if highest <= rows == nodes and (sizes[0] or 0) >= rows:
            other = 'the counts of a METIS file (`file_format="metis"`)'
        elif nodes in (highest, highest + 1) and sizes in ([rows], [nodes, rows]):
            other = "the counts of nodes and links"
    if other:
        raise InputError(
            f"{layout.first} could be {other} or a link; say which with `header_row=True` or "
            "`header_row=False`, or pass over titles with `skip_rows`"
        )


def _layout_notes(layout: Layout, reader: RowReader) -> list[str]:
    notes = []
    if layout.titles:
        more = f" and {len(layout.titles) - 1} more" if len(layout.titles) > 1 else ""
        notes.append(f"Skipped {layout.titles[0]}{more} above the links.")
    if reader.comments:
        skipped = counted(len(reader.comments), "comment")
        notes.append(f"Skipped {skipped} among the links, from line {reader.comments[0]}.")
    first, second = (layout.names[at] or at + 1 for at in layout.columns[:2])
    if layout.header or layout.width > 2:
        notes.append(f"Took the links from the columns {first!r} and {second!r}.")
    return notes
