"""Which two columns of a table hold the ends of its links."""

import re
from collections.abc import KeysView, Sequence
from typing import Any

from oracles.errors import InputError
from oracles.files.text_rows import is_number
from oracles.protocol import id_order

Cells = Sequence[str]

SAMPLE_ROWS = 300

_ROLES = (
    "source target, source destination, source dest, src dst, src dest, src tgt, src trg, "
    "src target, origin destination, sender receiver, sender recipient, follower followee, "
    "follower followed, follower following, citing cited, caller callee, parent child, ego alter, "
    "head tail, subject object, user friend, from to, u v"
)
_NOUNS = ("", "id", "node", "nodeid", "nid", "vertex", "user", "userid", "name", "label")
_NUMBERED = "node id nodeid vertex v user userid name person author actor character protein gene"
_COUNTERS = [("1", "2"), ("a", "b"), ("0", "1")]
_NAMES = [(a, b, noun) for a, b in map(str.split, _ROLES.split(",")) for noun in _NOUNS]
_PAIRS = [pair for a, b, noun in _NAMES for pair in [(a + noun, b + noun), (noun + a, noun + b)]]
_PAIRS += [(f"start{noun}", f"end{noun}") for noun in _NOUNS[1:]]
_PAIRS += [(noun + a, noun + b) for noun in _NUMBERED.split() for a, b in _COUNTERS]
"""Headers that name a link's ends, the surest first, as `plain` spells them."""

_NOT_AN_END = re.compile(
    r"|unnamed\d*|index|row|key|(edge|link|row)id|w|t|ts|year|count|value|score|rating|sign|label"
    r"|(edge|link)?type|kind|relation|interaction|(created|updated)(at)?|.*(weight|time|date)"
    r"|(time|date|weight)(stamp|utc|ms|s)?|start|end|since|duration|distance|amount"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?|\d\d?[/.]\d\d?[/.]\d{4}( \d.*)?|\d\d?:\d\d:\d\d")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_FRACTION = re.compile(r"-?\d*[.,]0*[1-9]\d*")


def plain(name: str) -> str:
    """A column's name without case, spaces, punctuation or Neo4j's (label)."""
    return re.sub(r"(?<=id)\(.*\)|[\W_]", "", name.casefold())


def named_ends(header: Cells) -> list[int] | None:
    """The columns that a header calls source and target, or the like."""
    names = {plain(name): column for column, name in reversed(list(enumerate(header)))}
    return next(([names[a], names[b]] for a, b in _PAIRS if a in names and b in names), None)


def parse_columns(given: Any) -> list[str]:
    parts = given.split(",") if isinstance(given, str) else given
    wanted = [str(part).strip() for part in parts]
    if len(wanted) != 2 or not all(wanted) or wanted[0] == wanted[1]:
        raise InputError(f"`columns` takes two columns, as in from,to or 1,2, not {given!r}")
    return wanted


def link_columns(header: Cells | None, sample: Sequence[Cells], given: Any) -> list[int]:
    """The columns of the ends, and Gephi's Type column if it calls links Directed or Undirected."""
    ends, names = _ends(header, sample, given), list(map(plain, header or ()))
    at = names.index("type") if "type" in names else -1
    kinds = {cell.lower() for row in sample for cell in row[at : at + 1]}
    return [*ends, at] if kinds & {"directed", "undirected"} else ends


def _ends(header: Cells | None, sample: Sequence[Cells], given: Any) -> list[int]:
    """The columns of the ends, from the user's word, the header, or else the first rows."""
    width = len(header) if header else max(map(len, sample), default=2)
    if given is not None:
        return [_find_column(name, header, width) for name in parse_columns(given)]
    values = [dict.fromkeys(row[i] for row in sample if row[i:] and row[i]) for i in range(width)]
    named = named_ends(header or ())
    if named and not any(_kind(values[column].keys()) == "date" for column in named):
        return named
    if header:
        candidates = [i for i, name in enumerate(header) if not _NOT_AN_END.fullmatch(plain(name))]
        if len(candidates) > 2:
            candidates = [i for i in candidates if plain(header[i]) != "id"]
    else:
        candidates = [column for column in range(width) if values[column] or not sample]
    matrix = header and width > 2 and len(values[0]) > 1 and values[0].keys() <= set(header)
    of_nodes = "id" in (names := set(map(plain, header or ()))) and names & {"label", "name"}
    columns = [values[column].keys() for column in candidates]
    if (
        matrix
        or of_nodes
        or len(columns) < 2
        or not _first_two_will_do(header, columns, len(sample))
    ):
        listed = f"the columns {', '.join(map(repr, header[:8]))}" if header else f"{width} columns"
        raise InputError(
            f"cannot tell the links from {listed}; name the two that hold a link's ends, as in "
            '`columns="1,2"`, or give `file_format="adjlist"` (matrices are not read as text)'
        )
    return candidates[:2]


def _find_column(name: str, header: Cells | None, width: int) -> int:
    for spell in (str, str.casefold):
        if spell(name) in (names := [spell(cell) for cell in header or ()]):
            return names.index(spell(name))
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    known = ", ".join(map(repr, header)) if header else f"numbered 1 to {width}"
    raise InputError(f"there is no column {name!r}; the columns are {known}")


def _kind(values: KeysView[str]) -> str:
    if values and all(map(_DATE.fullmatch, values)):
        return "date"
    if not all(map(is_number, values)):
        return "text"
    return "fraction" if any(map(_FRACTION.fullmatch, values)) else "whole"


def _first_two_will_do(header: Cells | None, columns: list[Any], rows: int) -> bool:
    """Whether nothing suggests that other columns, or all of them, hold the nodes."""
    if len(columns) == 2:
        return True
    (first, second, third, *_), kinds = columns, [_kind(column) for column in columns]
    shared, later = len(first & second), len(second & third)
    texts = [column for column, kind in zip(columns, kinds, strict=True) if kind == "text"]
    words = [column for column in texts if column is not first and column is not second]
    clocks = [2 * len(c) > max(rows, 2) and all(map(_UNIX_TIME.fullmatch, c)) for c in columns]
    fresh = len(first) == rows > 3 and kinds[1] == kinds[2]
    rising = fresh and kinds[0] == "whole" and list(first) == sorted(first, key=id_order)
    doubts = [
        {"date", "fraction"} & set(kinds[:2]) or (clocks[0] != clocks[1] and not shared),
        all(column <= {"0", "1"} for column in columns),  # a matrix
        rising and shared < rows - 1 and (len(third) > 1 or len(second) == rows),  # row numbers
        fresh and 2 * len(third & (first | second)) > rows > 5,  # adjacency lists
        2 * later > max(len(second), len(third), 10) and 2 * shared < len(first),  # time, a, b
        any(c & (first | second) or (len(c) > len(second) and not shared) for c in words),  # a is b
        kinds[0] != kinds[1] and (words or 1 in map(len, texts)) and not shared,  # 1 -> 2
        not shared or len(first | second) < 3 if header else len(columns) > (8 if shared else 4),
    ]
    return not any(doubts)
