"""The look that a run's plots share."""

from collections.abc import Mapping
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from crawler.plot_style import COLOURS, finish

MAIN, WARNING = COLOURS[:2]
GREY = "#7d8590"
ROW_INCHES = 0.48
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": "small", "borderaxespad": 0.2}


def short(value: float) -> str:
    """A number for a tick: 250, 2.5k, 25M."""
    for suffix, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if abs(value) >= size:
            return f"{value / size:,g}{suffix}"
    return f"{value:,g}"


def count_axis(axis: Axis, whole: bool = True) -> None:
    axis.set_major_locator(ticker.MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: short(value))


def labelled(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """The legend goes above the axes, where it hides nothing."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, **LEGEND)
    return finish(ax, legend=False, xlabel=xlabel, ylabel=ylabel)


def blank(ax: Axes, why: str) -> Axes:
    """Say why there is nothing to draw."""
    ax.text(0.5, 0.5, why, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def bars(ax: Axes, values: Mapping[str, float], written: list[str], alarming: list[bool]) -> Axes:
    """A row for each value: its name and amount, over a bar whose length is its share."""
    total = sum(values.values())
    for row, (name, value) in enumerate(values.items()):
        share, colour = value / total, WARNING if alarming[row] else MAIN
        ax.barh([row, row], [1, share], 0.28, color=["#e9edf1", colour], align="edge")
        part = "<0.1%" if share < 0.001 else f"{share:.1%}"
        ax.text(0, row - 0.08, name, va="bottom")
        ax.text(1, row - 0.08, f"{written[row]}  ({part})", ha="right", va="bottom")
    rows = max(len(values), ax.bbox.height / ax.figure.dpi / ROW_INCHES)
    ax.set(xlim=(0, 1), ylim=(rows - 0.6, -0.6))
    ax.set_axis_off()
    return ax
