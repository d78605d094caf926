"""Numbers, users' text and tables, as they are shown to a reader."""

import math
from collections.abc import Container, Mapping, Sequence

from oracles.errors import InputError

_TABULATE_NAMES = {"plain": "plain", "markdown": "pipe", "latex": "latex_booktabs", "html": "html"}
_UNITS = {"days": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
_MARKDOWN = str.maketrans({mark: f"\\{mark}" for mark in "\\|<*`["})
_LATEX = str.maketrans({"|": r"\textbar{}", "±": r"$\pm$", "≥": r"$\geq$", "–": "--"})


def number(value: float | None, digits: int = 4) -> str:
    """With thousands marked, and decimals only up to `digits` significant figures."""
    if value is None or math.isnan(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:,.{digits}g}"


def percent(share: float) -> str:
    return f"{100 * share:zg}%"


def time_unit(seconds: float) -> tuple[str, float]:
    """The name and length of the unit that suits `seconds`."""
    fitting = (unit for unit in _UNITS.items() if seconds >= unit[1] * (2 if unit[1] > 1 else 1))
    return next(fitting, ("µs", 1e-6))


def duration(seconds: float, digits: int = 3) -> str:
    name, size = time_unit(seconds)
    return f"{float(f'{seconds / size:.{digits}g}'):,g} {name}"


def printable(text: str) -> str:
    """Text from a source, made unable to move a terminal's cursor."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def format_table(
    rows: Sequence[Sequence[str]], style: str = "plain", left: Container[int] = (0,)
) -> str:
    """A header and its rows, escaped so that text stays text. Columns in `left` are flush left."""
    from tabulate import tabulate

    if style not in _TABULATE_NAMES:
        raise InputError(f"a table is csv, {', '.join(_TABULATE_NAMES)}, not {style!r}")
    escapes = _MARKDOWN if style == "markdown" else {}
    head, *body = [[printable(cell).translate(escapes) for cell in row] for row in rows]
    sides = ["left" if column in left else "right" for column in range(len(head))]
    table = tabulate(body, head, _TABULATE_NAMES[style], disable_numparse=True, colalign=sides)
    return table.translate(_LATEX) if style == "latex" else str(table)


def text_table(rows: Sequence[Mapping[str, str]], left: int = 1) -> str:
    """A Markdown table that also reads well in a terminal. The first `left` columns are labels."""
    return format_table(
        [list(rows[0]), *([*row.values()] for row in rows)], "markdown", range(left)
    )
