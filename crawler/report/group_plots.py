"""Plots of estimates side by side: for each group, and for two runs."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from crawler.estimates import Estimate
from crawler.formatting import percent, printable
from crawler.plot_style import COLOURS, finish, new_axes
from crawler.records.comparison import Comparison
from crawler.records.record import Record
from crawler.report.excerpts import result_of
from crawler.report.report_style import GREY, blank, short
from crawler.result import Result
from oracles.errors import InputError

MOST_GROUPS = 20
_LONGEST_LABEL = 24


def groups(run: Record | Result, ax: Axes | None = None, *, column: str = "nodes") -> Axes:
    """One column of the table by group, such as `share` or `mean(posts)`, with its intervals."""
    result = run if isinstance(run, Result) else result_of(run)
    if not (result and result.groups):
        return blank(ax or new_axes(), "No table by group was asked for.")
    cells = result.groups.cells
    found = {value: result[row[column]] for value, row in cells.items() if column in row}
    if not found:
        titles = dict.fromkeys(title for row in cells.values() for title in row)
        raise InputError(f"the table by group has {', '.join(titles)}, not {column!r}")
    ax = _intervals(ax or new_axes(), dict(list(found.items())[:MOST_GROUPS]))
    if column == "nodes" or column.startswith("share"):
        ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda x, _: short(x) if abs(x) >= 1e4 else f"{x:zg}")
    ax.set_ylabel(_label(result.groups.by), parse_math=False)
    level = "" if result.verdict == "exact" else f", with {percent(result.confidence)} intervals"
    return finish(ax, legend=False, xlabel=printable(column) + level)


def changes(
    comparison: Comparison, ax: Axes | None = None, *, quantities: Sequence[str] = ()
) -> Axes:
    """The ratio of each quantity in the later run to the earlier. Those that changed stand out."""
    ratios = {name: comparison[name].ratio for name in quantities or comparison.changes}
    shown = [name for name, ratio in ratios.items() if not math.isnan(ratio.value)]
    shown = shown if quantities else shown[:MOST_GROUPS]
    ax = _intervals(ax or new_axes(), {name: ratios[name] for name in shown}, comparison.changed)
    ax.axvline(1, color=GREY, linewidth=1, zorder=0)
    label = f"after ÷ before, with {percent(comparison.confidence)} intervals"
    return finish(ax, legend=False, xlabel=label)


def _intervals(ax: Axes, estimates: Mapping[str, Estimate], marked: Sequence[str] = ()) -> Axes:
    """A dot and a line for each estimate. An end that is open, or far off, gets an arrowhead."""
    values = [found.value for found in estimates.values()] or [1]
    reach = 2 * max(map(abs, values))
    ends = [end for e in estimates.values() if e.bounded for end in (e.low, e.high)]
    ends = values + [end for end in ends if abs(end) <= reach]
    margin = (max(ends) - min(ends)) / 12 or reach / 20 or 1
    left, right = min(ends) - margin, max(ends) + margin
    for row, (name, found) in enumerate(estimates.items()):
        colour = COLOURS[name in marked]
        ax.plot([max(found.low, left), min(found.high, right)], [row, row], color=colour, lw=1.4)
        ax.plot(found.value, row, "o", color=colour, markersize=5, clip_on=False)
        for beyond, edge, head in ((found.low < left, left, "<"), (found.high > right, right, ">")):
            if beyond:
                ax.plot(edge, row, head, color=colour, markersize=5, clip_on=False)
    ax.set_yticks(range(len(estimates)), list(map(_label, estimates)), parse_math=False)
    ax.set(xlim=(left, right), ylim=(len(estimates) - 0.4, -0.6))
    return ax


def _label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= _LONGEST_LABEL + 10 else f"{text[:_LONGEST_LABEL]}…"
