"""Edge lists in text: SNAP, KONECT, CSV and TSV.

Arrow parses each block whose rows are all alike. Any other block is read row by row, which also
finds the line to blame.
"""

import io
import re
from collections.abc import Iterator
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from oracles.errors import InputError
from oracles.files.arrays import texts
from oracles.files.interning import Interner
from oracles.files.layout import Layout, find_layout
from oracles.files.links import Links
from oracles.files.opening import Opened
from oracles.files.read_options import ReadOptions
from oracles.files.rows import COMMENT, NETWORKX_DATA, SPACE, Row, RowReader, is_number
from oracles.ids import as_number
from oracles.words import counted

SAMPLE_ROWS = 300
BLOCK_CHARACTERS = 1 << 22
LONGEST_LINE = 1 << 20

_MARKED_LINE = re.compile(r"^[ \t]*(?:[#%]|//|```)", re.MULTILINE)
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_SNAP_DIRECTED = re.compile(r"[#%]\s*directed\b(?!\W*(?:false|no|0)\b)", re.IGNORECASE)


def read_edge_list(file: Opened, options: ReadOptions) -> Links:
    stream = file.text(options.encoding)
    skipped = options.skip_rows or 0
    lines = _first_lines(stream, skipped)
    layout = find_layout(lines, skipped, options)
    top = layout.first.line - skipped - 1
    konect = match[1] if (match := _KONECT.match(lines[0])) else None
    interner = Interner(typed=True, two_sided=konect == "bip")
    # A header comes again where files were joined. A doubtful one is held back until the end.
    held = layout.first if layout.doubtful else layout.header
    held_back = 0
    reader = RowReader(layout.delimiter, layout.first.line - 1)
    for columns in _blocks("".join(lines[top:]), stream, reader, layout, options):
        if held:
            a, b = (texts([held.cell(end)])[0] for end in layout.ends)
            same = pc.and_(pc.equal(columns[0], a), pc.equal(columns[1], b))
            held_back += same.true_count
            if same.true_count:
                columns = [column.filter(pc.invert(same)) for column in columns]
        interner.add(*columns)
    if layout.doubtful:
        ends = [layout.first.cell(end) for end in layout.ends]
        if not any(map(interner.has, ends)):
            raise _header_or_link(layout.first, "a header")
        interner.add(*(texts([end] * held_back) for end in ends))
    links = interner.links(options)
    if options.header_row is None and not layout.header and _gives_sizes(layout.first, links):
        raise _header_or_link(layout.first, "the counts of nodes and links")

    if konect:
        links.directed = konect == "asym"
    elif links.directed is None and any(map(_SNAP_DIRECTED.match, lines[:top])):
        links.directed, links.unless_symmetric = True, True
    links.notes[:0] = _layout_notes(layout, reader.comments)
    return links


def _first_lines(stream: TextIO, skipped: int) -> list[str]:
    if skipped < 0:
        raise InputError("--skip-rows cannot be negative")
    lines: list[str] = []
    rows = number = 0
    while rows < SAMPLE_ROWS and (line := _rest_of_line(stream)):
        number += 1
        if "\0" in line:
            raise InputError(f"line {number} holds a NUL byte: not text, or it needs --encoding")
        if number > skipped:
            lines.append(line.removeprefix("\ufeff"))
            rows += bool(line.strip()) and not COMMENT.match(line)
    if not lines:
        raise InputError("it is empty")
    return lines


def _rest_of_line(stream: TextIO) -> str:
    if len(line := stream.readline(LONGEST_LINE)) == LONGEST_LINE:
        raise InputError(f"a line is over {LONGEST_LINE:,} characters long: not an edge list")
    return line


def _blocks(
    text: str, stream: TextIO, reader: RowReader, layout: Layout, options: ReadOptions
) -> Iterator[list[Any]]:
    """For each block of lines, the columns of sources, targets and perhaps directions."""
    wanted = [*layout.ends] + ([] if layout.direction is None else [layout.direction])
    while text := text + stream.read(BLOCK_CHARACTERS) + _rest_of_line(stream):
        if columns := _regular_block(text, layout, wanted):
            reader.line += text.count("\n")
        else:
            cells: list[list[str]] = [[] for _ in wanted]
            for row in reader.rows(io.StringIO(text), stream):
                if row in layout.remarks:
                    reader.comments.append(row.line)
                else:
                    _check(row, layout, options)
                    for column, kept in zip(wanted, cells, strict=True):
                        kept.append(row.cell(column))
            columns = [texts(kept) for kept in cells]
        yield columns
        text = ""


def _regular_block(text: str, layout: Layout, wanted: list[int]) -> list[Any] | None:
    """The wanted columns, if each line is one whole row like the rest."""
    if any(marker in text for marker in "#%/`") and _MARKED_LINE.search(text):
        return None
    text = text.strip("\n")
    if layout.delimiter == SPACE:
        text = text.replace("\t", " ")
        text = NETWORKX_DATA.sub("", text) if "{" in text else text
    quoted = '"' in text
    if quoted and (
        text.count('"') % 2 or (layout.delimiter != SPACE and layout.delimiter + ' "' in text)
    ):
        return None
    columns = _parse(text, layout, wanted)
    if not columns and layout.delimiter == SPACE and not quoted:
        while "  " in text:
            text = text.replace("  ", " ")
        text = text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        columns = _parse(text, layout, wanted)
    if columns and quoted and len(columns[0]) != text.count("\n") + 1:
        return None
    return columns


def _parse(text: str, layout: Layout, wanted: list[int]) -> list[Any] | None:
    data = text.encode() + b"\n"
    first_line = data[: data.index(b"\n")]
    spare = len(first_line) - len(first_line.rstrip(layout.delimiter.encode()))
    names = [str(column) for column in range(max(layout.width + min(spare, 1), max(wanted) + 1))]
    read = [str(column) for column in wanted] + names[max(layout.width, max(wanted) + 1) :]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
            pyarrow.csv.ConvertOptions(
                include_columns=read,
                column_types=dict.fromkeys(read, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    for at, column in enumerate(columns):
        if pc.ascii_is_alnum(column).false_count:
            columns[at] = pc.utf8_trim_whitespace(column)
    sizes = [pc.min_max(pc.binary_length(column)).as_py() for column in columns]
    filled = sizes[0]["min"] and sizes[1]["min"]
    overflowing = any(size["max"] for size in sizes[len(wanted) :])
    return columns[: len(wanted)] if filled and not overflowing else None


def _check(row: Row, layout: Layout, options: ReadOptions) -> None:
    if not all(row.cell(end) for end in layout.ends):
        raise InputError(
            f"{row} does not name two nodes; mend or delete it, or see --delimiter and --skip-rows"
        )
    if len(row.cells) == layout.width or options.columns is not None:
        return
    if layout.header and len(row.cells) < layout.width:
        return
    if layout.delimiter != SPACE and len(row.cells) < layout.width:
        return
    weights = max(len(row.cells), layout.width) <= 4 and all(map(is_number, row.cells[2:]))
    if not weights or not (layout.numbered or len(row.cells) + layout.width == 5):
        raise InputError(
            f"{row} has {len(row.cells)} cells where most rows have {layout.width}; put names that "
            "hold the delimiter in quotes, pass over titles with --skip-rows, or give --columns"
        )


def _gives_sizes(first: Row, links: Links) -> bool:
    """Whether the first row reads as `nodes links`, or as Matrix Market's `nodes nodes links`."""
    sizes = [as_number(cell) for cell in first.cells]
    rows = sum(len(sources) for sources, _ in links.blocks) - 1
    if links.names.dtype == object or rows < 3 or sizes[1:] not in ([rows], [sizes[0], rows]):
        return False
    (sources, targets), *later = links.blocks
    blocks = [(sources[1:], targets[1:]), *later]
    highest = links.names[max(ends.max(initial=0) for block in blocks for ends in block)]
    return sizes[0] in (highest, highest + 1)


def _header_or_link(row: Row, other: str) -> InputError:
    return InputError(
        f"{row} could be {other} or a link; say which with --header-row or --no-header-row, "
        "or pass over titles with --skip-rows"
    )


def _layout_notes(layout: Layout, comments: list[int]) -> list[str]:
    notes = []
    if layout.titles:
        more = f" and {len(layout.titles) - 1} more" if len(layout.titles) > 1 else ""
        notes.append(f"Skipped {layout.titles[0]}{more} above the links.")
    if comments:
        skipped = counted(len(comments), "comment")
        notes.append(f"Skipped {skipped} among the links, from line {comments[0]}.")
    if layout.header:
        first, second = (layout.header.cell(end) or end + 1 for end in layout.ends)
        notes.append(f"Took the links from the columns {first!r} and {second!r}.")
    elif layout.width > 2:
        first, second = (end + 1 for end in layout.ends)
        notes.append(f"Took the links from columns {first} and {second} of {layout.width}.")
    return notes
