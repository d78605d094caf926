"""A study's plots. Each draws on the axes it is given, or on new ones, and returns them."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from crawler.formatting import number, percent
from crawler.plot_style import TRUTH, finish, log_axis, new_axes, panels, style
from oracles.errors import InputError

if TYPE_CHECKING:
    from crawler.lab.study import Study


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
