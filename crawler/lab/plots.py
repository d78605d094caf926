"""A study's plots. Each draws on the axes it is given, or on new ones, and returns them."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crawler.wording import number
from oracles.errors import InputError

if TYPE_CHECKING:
    from crawler.lab.study import Study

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


def percent(share: float) -> str:
    return f"{100 * share:zg}%"


def against_cost(study: "Study", quantity: str, y: str, ax: Axes | None) -> Axes:
    """Against queries; against requests or steps where the study's limits were those."""
    names = {
        "rmse": "relative RMSE",
        "error_bound": f"error that {study.level} of crawls keep within",
        "bias": "bias",
        "coverage": f"coverage of the {study.level} interval",
    }
    if y not in names:
        raise InputError(f"y is one of {', '.join(names)}, not {y!r}")
    ax = ax or new_axes()
    cells = study.outcomes
    limits = {"requests": "max_requests", "steps": "steps"}
    cost = next((c for c, limit in limits.items() if all(getattr(e, limit) for e in cells)), None)
    cost = cost or "queries"
    order = list(dict.fromkeys(cell.series for cell in cells))
    errors = y in ("rmse", "error_bound")
    for series, scores in study.lines[quantity].items():
        points = sorted((getattr(s, f"mean_{cost}"), getattr(s, y)) for s in scores)
        across, up = np.array(points).T
        up[errors & (up == 0)] = np.nan  # an exact answer has no place on a log scale
        ax.plot(across, up, label=series.label, markersize=5, **style(order.index(series)))
    truth = next(iter(study.lines[quantity].values()))[0].truth
    aims = {"error_bound": study.wanted(truth), "bias": 0, "coverage": study.confidence}
    if y in aims:
        ax.axhline(aims[y], color=TRUTH, linestyle="--", linewidth=1)
    log_axis(ax, "x")
    tried = sorted({getattr(cell, limits.get(cost, "budget")) or 0 for cell in cells})
    if tried[0] and 1 < len(tried) <= 6 and min(np.diff(np.log(tried))) > 0.6:
        ax.xaxis.set_major_locator(ticker.FixedLocator(tried))
    if errors and any(getattr(s, y) for s in study.scores if s.quantity == quantity):
        log_axis(ax, "y", percent)
    else:
        ax.yaxis.set_major_formatter(lambda value, _: percent(round(value, 9)))
    return finish(ax, title=quantity.replace("_", " "), xlabel=cost, ylabel=names[y])


def spread(
    samples: Mapping[str, np.ndarray], truths: Collection[float], quantity: str, ax: Axes | None
) -> Axes:
    """Histograms over the middle 99% of all the estimates, each with bins to suit its own width."""
    ax = ax or new_axes()
    finite = {label: values[np.isfinite(values)] for label, values in samples.items()}
    low, high = np.quantile(np.concatenate(list(finite.values())), [0.005, 0.995])
    for series, (label, values) in enumerate(finite.items()):
        bins = int(np.clip(np.sqrt(len(values)), 5, 22))
        shown = values[(low <= values) & (values <= high)]
        colour = style(series)["color"]
        if len(np.unique(shown.round(6))) < 2:
            ax.axvline(np.median(values), color=colour, linewidth=5, label=label)
            continue
        counts, edges = np.histogram(shown, bins)
        density = counts / np.diff(edges) / len(values)
        ax.stairs(density, edges, color=colour, alpha=0.15, fill=True)
        ax.stairs(density, edges, color=colour, linewidth=1.5, label=label)
    for truth in truths:
        ax.axvline(truth, color=TRUTH, linewidth=2, label=f"truth, {number(truth)}")
    ax.xaxis.set_major_formatter(lambda value, _: number(value))
    ax.xaxis.set_major_locator(ticker.MaxNLocator(6))
    ax.set_ylim(top=ax.get_ylim()[1] * 1.15)
    return finish(ax, xlabel=f"estimate of {quantity.replace('_', ' ')}", ylabel="density")


def save(study: "Study", path: str | Path, kind: str = "rmse") -> None:
    """One panel for each quantity. `kind` is a `y` of `Study.plot`, or "spread"."""
    figure, axes = panels(len(study.lines))
    for quantity, ax in zip(study.lines, axes, strict=True):
        if kind == "spread":
            study.plot_spread(quantity, ax)
        else:
            study.plot(quantity, kind, ax)
    figure.savefig(path)


def new_axes() -> Axes:
    from matplotlib import pyplot  # so that a notebook shows the plot

    return pyplot.subplots(layout="constrained")[1]
