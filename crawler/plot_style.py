"""The colours, axes and labels that all plots share."""

from collections.abc import Callable
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crawler.formatting import number

COLOURS = ("#0072b2", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255")
"""Told apart by colour-blind readers. Green is kept for the truth."""
TRUTH = "#009e73"
MARKERS = "os^Dv<>P"


def panels(columns: int = 1, rows: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A figure that needs no display and leaves pyplot's state alone."""
    figure = Figure((4.2 * columns + 1.6, 3.7 * rows + 0.2), dpi=110, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def style(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def finish(ax: Axes, legend: bool = True, **labels: Any) -> Axes:
    ax.set(**labels)
    ax.title.set_parse_math(False)  # users' names stay text
    ax.xaxis.label.set_parse_math(False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if legend:
        for text in ax.legend(fontsize="small", edgecolor="none").get_texts():
            text.set_parse_math(False)
    return ax


def log_axis(ax: Axes, which: str, written: Callable[[float], str] = number) -> None:
    """A log scale whose ticks are plain numbers."""
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    low, high = axis.get_view_interval()
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)
    few = high < 2 * low
    axis.set_major_locator(ticker.MaxNLocator(5) if few else ticker.LogLocator(subs=steps))
    axis.set_major_formatter(lambda value, _: written(value))
    axis.set_minor_locator(ticker.NullLocator())


def new_axes() -> Axes:
    from matplotlib import pyplot  # so that a notebook shows the plot

    return pyplot.subplots(layout="constrained")[1]
