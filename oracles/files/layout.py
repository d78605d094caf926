"""How an edge list is laid out, judged from its first lines."""

import re
from collections import Counter, defaultdict
from itertools import compress

from oracles.errors import InputError
from oracles.files.link_columns import link_columns, named_ends, parse_columns, plain
from oracles.files.read_options import ReadOptions
from oracles.files.text_rows import COMMENT, SPACE, SPREADSHEET_ERROR, Row, is_number, splits

MOST_TITLE_ROWS = 30


class Layout:
    """The delimiter, titles, header and columns of `lines`, which follow those skipped."""

    def __init__(self, lines: list[str], options: ReadOptions) -> None:
        self._options, skipped = options, options.skip_rows or 0
        choices = splits(lines, options.delimiter, skipped)
        self.delimiter, rows = max(choices.items(), key=lambda choice: _merit(*choice))
        if rows and all(len(row.cells) < 2 for row in rows):
            raise InputError(f"{rows[0]} is not a link between two nodes; `delimiter` may help")
        unmarked = [row for row in rows if not _is_marked(row.cells[0])]
        unmarked = unmarked[1:] or unmarked
        self.numbered = 2 * sum(map(_is_numbered, unmarked)) > len(unmarked)
        self.width = _usual_width(unmarked or rows)
        plain_numbers = self.numbered and self.delimiter.isspace()
        self._marked_ids = not plain_numbers or any(_is_marked(row.cell(1)) for row in rows)
        rows = [row for row in rows if not self.is_comment(row) or named_ends(row.cells)]

        self.doubtful = False
        """Whether the first link could be a header, which only the rest of the file can show."""
        top, headed = self._find_top(rows) if rows else (0, False)
        if not (body := rows[top + headed :]):
            raise InputError("it holds no links, or a quote in its first row is not closed")
        self.titles, self.header, self.first = rows[:top], rows[top] if headed else None, body[0]
        width, names = _usual_width(body), rows[top].cells if headed else []
        above = "".join(lines[: body[0].line - skipped - 1][-1:])
        if not headed and (comment := COMMENT.match(above)):
            words = re.findall(r"[^\s,;|]+", above[comment.end() :])
            names = words if len(words) == width and named_ends(words) else []
        elif headed and above[0] == '"' and width == len(names) + 1:
            names = ["", *names] if all(row.cells[0].isdigit() for row in body) else names  # from R
        self.width = max(width, len(names))
        self.names = defaultdict(str, enumerate(names))
        if not (names or options.columns):
            self._refuse_other_formats(body)
        sample = [row.cells if options.columns else row.cells[: self.width] for row in body]
        names = names and names + [""] * (self.width - len(names))
        self.columns = link_columns(names, sample, options.columns)

    def is_comment(self, row: Row) -> bool:
        """Tell a comment such as `#python is fun` from a link from `#python`."""
        fits = len(row.cells) == self.width if self.delimiter == SPACE else len(row.cells) > 1
        return _is_marked(row.cells[0]) and not (self._marked_ids and fits)

    def _find_top(self, rows: list[Row]) -> tuple[int, bool]:
        """The place of the first row that is no title, and whether it is a header."""
        told, given = self._options.header_row, self._options.columns
        lead = 0
        while lead < min(len(rows), MOST_TITLE_ROWS) and not _is_link(rows[lead], rows[lead + 1 :]):
            lead += 1
        sure = parse_columns(given) if given is not None else []
        sure = ["source", "target"] if all(map(str.isdecimal, sure)) else list(map(plain, sure))
        for at, row in enumerate(rows[: lead + 1] if told is not False else []):
            if set(sure) <= set(map(plain, row.cells)) or (at < lead and named_ends(row.cells)):
                return at, True
        at = 0
        while at < min(lead, len(rows) - 1) and self._is_title(rows[at], rows[at + 1]):
            at += 1
        if told is not None or _is_header(rows[at], rows[at + 1 :], at < lead):
            return at, told is not False
        self.doubtful = at < lead and (self.numbered or not any(map(is_number, rows[at].cells[2:])))
        return at, False

    def _is_title(self, row: Row, following: Row) -> bool:
        if sum(map(bool, row.cells)) < 2:
            return len(row.cells) == 1 or not is_number(row.cells[-1])
        if self.numbered and not any(map(is_number, row.cells[:2])):
            return len(row.cells) > self.width or not _is_numbered(following)
        return len(row.cells) != self.width and following.line > row.line + 1

    def _refuse_other_formats(self, rows: list[Row]) -> None:
        widths, firsts = {len(row.cells) for row in rows}, {row.cells[0] for row in rows}
        later = {cell for row in rows for cell in row.cells[2:]}
        whole = self.numbered and all(map(str.isdecimal, later))
        nodes = later and (whole or len(widths) > 3 or 2 * len(later & firsts) > len(later))
        if nodes and len(widths) > 1 and (len(firsts) == len(rows) or not widths <= {2, 3, 4}):
            raise InputError(
                "rows of several lengths look like an adjacency list or METIS; give "
                '`file_format="adjlist"`, `file_format="metis"` or, for links, `columns="1,2"`'
            )
        words = sum(cell[:1].isalpha() for cell in later) > 1 and not self.numbered
        if self.delimiter == SPACE and words and not firsts & {row.cell(1) for row in rows}:
            raise InputError(f"{rows[0]} may hold names with spaces; quote them, or give `columns`")


def _merit(delimiter: str, rows: list[Row]) -> tuple[int, ...]:
    """How much the rows that a delimiter gives look like links."""
    width, pairs = _usual_width(rows), [row.cells for row in rows if len(row.cells) >= 2]
    numbered = sum(_is_numbered(row) and len(row.cells) == width for row in rows)
    sources = {cells[0] for cells in pairs}
    return (
        2 * len(pairs) >= max(1, sum(not _is_marked(row.cells[0]) for row in rows)),
        any(named_ends(cells) for cells in pairs[:MOST_TITLE_ROWS]),
        numbered if 2 * numbered >= len(pairs) else 0,
        # Words of names recur by chance, so spaces need more to go on.
        len(sources & {cells[1] for cells in pairs}) > len(sources) / 2 * (delimiter == SPACE),
    )


def _is_link(row: Row, later: list[Row]) -> bool:
    """Whether a row's nodes are numbers, come up again, or are spelled as the later ones are."""
    if len(ends := row.cells[:2]) < 2:
        return False
    seen = {cell for other in later if other.cells != row.cells for cell in other.cells[:2]}
    if _is_numbered(row) or any(end and end in seen and not is_number(end) for end in ends):
        return True
    shapes = {re.sub(r"^[^\W\d_]$", "a", re.sub(r"\d+", "0", cell)) for cell in [*ends, *seen]}
    return len(shapes) == 1 and (bool(seen) or not named_ends(row.cells))


def _is_header(row: Row, rest: list[Row], unlike_links: bool) -> bool:
    """Words, one of them above numbers; or pandas's unnamed index, or its 0 and 1 above text."""
    below = [{other.cell(at) for other in rest} - {""} for at in range(len(row.cells))]
    if not row.cells[0] and below[0]:
        return True
    if row.cells == [str(at) for at in range(len(row.cells))]:
        return bool(rest) and not any(map(is_number, set().union(*below[:2])))
    numbers = (cells and all(map(is_number, cells)) for cells in compress(below, row.cells))
    return unlike_links and not any(map(is_number, row.cells)) and any(numbers)


def _is_numbered(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell][:2]
    return len(filled) == 2 and all(map(is_number, filled))


def _is_marked(cell: str) -> bool:
    return cell.startswith(("#", "%")) and not SPREADSHEET_ERROR.match(cell)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) >= 2)
    return max(widths, key=widths.__getitem__, default=2)
