"""A study's plots. Each draws on the axes it is given, or on new ones, and returns them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from crawler.formatting import number, percent
from crawler.lab.scores import Score
from crawler.plot_style import TRUTH, finish, log_axis, new_axes, style
from oracles.errors import InputError

LIMIT_OF_COST = {"requests": "max_requests", "steps": "steps", "queries": "budget"}


def against_cost(
    lines: Mapping[str, tuple[int, Sequence[Score]]],
    y: str,
    confidence: float,
    precision: float,
    ax: Axes | None,
) -> Axes:
    """A line for each label's scores, in the style of that number, against what was limited."""
    level = percent(confidence)
    names = {
        "rmse": "relative RMSE",
        "error_bound": f"error that {level} of crawls keep within",
        "bias": "bias",
        "coverage": f"coverage of the {level} interval",
        "bounded": "intervals with both ends",
        "bounded_misses": "bounded intervals that miss",
    }
    if y not in names:
        raise InputError(f"y is one of {', '.join(names)}, not {y!r}")
    ax = ax or new_axes()
    scores = [each for _, line in lines.values() for each in line]
    limited = (
        c for c, limit in LIMIT_OF_COST.items() if all(getattr(s.cell, limit) for s in scores)
    )
    cost = next(limited, "requests" if any(s.cell.pays_by_request for s in scores) else "queries")
    errors = y in ("rmse", "error_bound")
    sizes = np.linspace(min(3 + len(lines), 9), 4, len(lines))  # so that equal lines all show
    for (label, (place, line)), size in zip(lines.items(), sizes, strict=True):
        across, up = np.array(sorted((getattr(s, f"mean_{cost}"), getattr(s, y)) for s in line)).T
        up[errors & (up == 0)] = np.nan  # an exact answer has no place on a log scale
        ax.plot(across, up, label=label, markersize=size, **style(place))
    aims = {
        "error_bound": precision,
        "bias": 0,
        "coverage": confidence,
        "bounded_misses": 1 - confidence,
    }
    if y in aims:
        ax.axhline(aims[y], color=TRUTH, linestyle="--", linewidth=1)
    ax.update_datalim([(getattr(s, f"mean_{cost}"), 1) for s in scores], updatey=False)
    log_axis(ax, "x")
    tried = sorted({getattr(each.cell, LIMIT_OF_COST[cost]) or 0 for each in scores})
    if tried[0] and 1 < len(tried) <= 6 and min(np.diff(np.log(tried))) > 0.6:
        ax.xaxis.set_major_locator(ticker.FixedLocator(tried))
    if y in ("coverage", "bounded", "bounded_misses"):
        low, high = ax.get_ylim()
        ax.set_ylim(max(low, -0.02 * (high - low)), min(high, 1 + 0.02 * (high - low)))
    if errors and any(getattr(each, y) for each in scores):
        log_axis(ax, "y", percent)
    else:
        ax.yaxis.set_major_formatter(lambda value, _: percent(round(value, 9)))
    return finish(ax, title=scores[0].quantity.replace("_", " "), xlabel=cost, ylabel=names[y])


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
    legend_height = min(0.07 * (len(samples) + len(truths)), 0.55)
    ax.set_ylim(top=ax.get_ylim()[1] / (1 - legend_height))
    ax.set_yticks([])
    return finish(ax, xlabel=f"estimate of {quantity.replace('_', ' ')}", ylabel="share of crawls")
