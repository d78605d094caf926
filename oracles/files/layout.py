"""How an edge list is laid out, judged from its first lines."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from oracles.errors import InputError
from oracles.files.columns import (
    Ends,
    choose_ends,
    direction_column,
    named_ends,
    parse_columns,
    plain,
)
from oracles.files.read_options import ReadOptions
from oracles.files.rows import (
    COMMENT,
    DELIMITERS,
    NETWORKX_DATA,
    SPACE,
    SPREADSHEET_ERROR,
    Row,
    RowReader,
    is_number,
    parse_delimiter,
    sample_rows,
)

MOST_TITLE_ROWS = 30


@dataclass(frozen=True)
class Remarks:
    """Tells a comment such as `#python java` from a link from `#python`."""

    width: int | None
    """The only width of a link, where spaces part the cells."""
    always: bool
    """Whether this is a plain list of numbers, in which no id starts with # or %."""

    def __contains__(self, row: Row) -> bool:
        cells = len(row.cells)
        return _is_marked(row.cells[0]) and (
            self.always or cells < 2 or self.width not in (None, cells)
        )


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first: Row
    """The first row of links."""
    header: Row | None
    doubtful: bool
    """Whether `first` could be a header after all, which only the rest of the file can show."""
    ends: Ends
    direction: int | None
    """The column that says whether a link is directed."""
    width: int
    numbered: bool
    """Whether most nodes are numbers."""
    remarks: Remarks
    titles: list[Row]


def find_layout(lines: list[str], skipped: int, options: ReadOptions) -> Layout:
    """`lines` are the file's first, after `skipped` that the user asked to skip."""
    delimiter, rows = _split(lines, skipped, options)
    unmarked = _unmarked(rows)[1:] or _unmarked(rows)
    numbered = 2 * sum(map(_is_numbered, unmarked)) > len(unmarked)
    width = _usual_width(unmarked or rows)
    plain_numbers = (
        numbered and delimiter.isspace() and not any(_is_marked(row.cell(1)) for row in rows)
    )
    remarks = Remarks(width if delimiter == SPACE else None, plain_numbers)
    rows = [row for row in rows if row not in remarks or named_ends(row.cells)]
    titles, header, body, doubtful = _divide(rows, width, numbered, options)
    if not body:
        list(RowReader(delimiter, skipped).rows(iter(lines)))  # an open quote may be the cause
        raise InputError("it holds no links")
    width = _usual_width(body)
    if header and lines[header.line - skipped - 1].startswith('"') and _has_row_names(header, body):
        header = Row(header.line, ["", *header.cells])
    names = header.cells if header else _commented_header(lines, body[0].line - skipped, width)
    if names:
        width = max(width, len(names))
        names = names + [""] * (width - len(names))
    sample = [row.cells if options.columns else row.cells[:width] for row in body]
    ends = choose_ends(names, sample, options.columns)
    direction = direction_column(names, sample)
    return Layout(
        delimiter, body[0], header, doubtful, ends, direction, width, numbered, remarks, titles
    )


def _split(lines: list[str], skipped: int, options: ReadOptions) -> tuple[str, list[Row]]:
    """The delimiter that makes the lines look most like links, and the rows that it gives."""
    if options.delimiter:
        candidates = [parse_delimiter(options.delimiter)]
    elif NETWORKX_DATA.search(lines[-1]):
        candidates = [SPACE]
    else:
        candidates = [d for d in DELIMITERS if d == SPACE or any(d in line for line in lines)]
    splits = {}
    for delimiter in candidates:
        with suppress(InputError):
            splits[delimiter] = sample_rows(lines, delimiter, skipped)
    splits = splits or {candidates[0]: sample_rows(lines, candidates[0], skipped)}
    delimiter = max(splits, key=lambda delimiter: _merit(delimiter, splits[delimiter]))
    rows = splits[delimiter]
    if not rows:
        raise InputError("it holds no links")
    if all(len(row.cells) < 2 for row in rows):
        raise InputError(f"{rows[0]} is not a link between two nodes; --delimiter may help")
    return delimiter, rows


def _merit(delimiter: str, rows: list[Row]) -> tuple[int, ...]:
    width = _usual_width(rows)
    pairs = [row.cells for row in rows if len(row.cells) >= 2]
    numbered = sum(_is_numbered(row) and len(row.cells) == width for row in rows)
    sources = {cells[0] for cells in pairs}
    recurring = len(sources & {cells[1] for cells in pairs})
    return (
        2 * len(pairs) >= len(_unmarked(rows)) and len(pairs) > 0,
        any(named_ends(cells) for cells in pairs[:MOST_TITLE_ROWS]),
        numbered if 2 * numbered >= len(pairs) else 0,
        # Words of names recur by chance, so spaces need more to go on.
        recurring > (len(sources) / 2 if delimiter == SPACE else 0),
    )


def _divide(
    rows: list[Row], width: int, numbered: bool, options: ReadOptions
) -> tuple[list[Row], Row | None, list[Row], bool]:
    """The titles, the header and the links, and whether the first link is in doubt."""
    if not rows:
        return [], None, [], False
    lead = 0
    while lead < min(len(rows), MOST_TITLE_ROWS) and not _is_link(rows[lead], rows[lead + 1 :]):
        lead += 1
    if options.header_row is not False:
        for at, row in enumerate(rows[: lead + 1]):
            if _is_surely_header(row, options) or (at < lead and named_ends(row.cells)):
                return rows[:at], row, rows[at + 1 :], False
    at = 0
    while at < min(lead, len(rows) - 1) and _is_title(rows[at], rows[at + 1], width, numbered):
        at += 1
    titles, first, rest = rows[:at], rows[at], rows[at + 1 :]
    header = options.header_row
    if header is None:
        header = _is_index_header(first, rest) or (at < lead and _heads_numbers(first, rest))
    if header:
        return titles, first, rest, False
    weighted = not numbered and any(map(is_number, first.cells[2:]))
    doubtful = options.header_row is None and at < lead and not weighted
    return titles, None, [first, *rest], doubtful


def _is_link(row: Row, later: list[Row]) -> bool:
    """Whether a row's nodes are numbers, come up again, or are spelled as the later ones are."""
    later = [other for other in later if other.cells != row.cells]
    if len(row.cells) < 2:
        return False
    if _is_numbered(row):
        return True
    seen = {cell for other in later for cell in other.cells[:2]}
    if any(cell and cell in seen and not is_number(cell) for cell in row.cells[:2]):
        return True
    shapes = set(map(_shape, row.cells[:2]))
    alike = len(shapes) == 1 and all(_shape(cell) in shapes for cell in seen)
    return alike and (bool(seen) or not named_ends(row.cells))


def _shape(cell: str) -> str:
    return "a" if len(cell) == 1 and cell.isalpha() else re.sub(r"\d+", "0", cell)


def _is_surely_header(row: Row, options: ReadOptions) -> bool:
    names = set(map(plain, row.cells))
    wanted = parse_columns(options.columns) if options.columns is not None else ["1", "2"]
    if not all(map(str.isdecimal, wanted)):
        return set(map(plain, wanted)) <= names
    return {"source", "target"} <= names


def _is_title(row: Row, following: Row, width: int, numbered: bool) -> bool:
    if sum(map(bool, row.cells)) < 2:
        return len(row.cells) == 1 or not is_number(row.cells[-1])
    if numbered and not any(map(is_number, row.cells[:2])):
        return len(row.cells) > width or not _is_numbered(following)
    return len(row.cells) != width and following.line > row.line + 1


def _is_index_header(first: Row, rest: list[Row]) -> bool:
    """What pandas writes: no name above the index, or 0 and 1 above unnamed columns of text."""
    if not first.cells[0]:
        return any(row.cells[0] for row in rest)
    counted = first.cells == [str(column) for column in range(len(first.cells))]
    return counted and bool(rest) and not any(is_number(c) for row in rest for c in row.cells[:2])


def _heads_numbers(first: Row, rest: list[Row]) -> bool:
    """Whether a row is all words, and one of them stands above a column of numbers."""
    return not any(map(is_number, first.cells)) and any(
        cell
        and (below := [row.cell(column) for row in rest if row.cell(column)])
        and all(map(is_number, below))
        for column, cell in enumerate(first.cells)
    )


def _has_row_names(header: Row, body: list[Row]) -> bool:
    """R leaves the column of row names out of the header."""
    return all(len(row.cells) == len(header.cells) + 1 and row.cells[0].isdigit() for row in body)


def _commented_header(lines: list[str], first: int, width: int) -> list[str] | None:
    if first > 1 and (comment := COMMENT.match(lines[first - 2])):
        names = re.findall(r"[^\s,;|]+", lines[first - 2][comment.end() :])
        if len(names) == width and named_ends(names):
            return names
    return None


def _is_numbered(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell][:2]
    return len(filled) == 2 and all(map(is_number, filled))


def _is_marked(cell: str) -> bool:
    return cell.startswith(("#", "%")) and not SPREADSHEET_ERROR.match(cell)


def _unmarked(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not _is_marked(row.cells[0])]


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) >= 2)
    return max(widths, key=widths.__getitem__, default=2)
