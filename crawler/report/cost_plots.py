"""Plots of what a run spent: steps on tours, requests, and time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from crawler.formatting import duration, number, time_unit
from crawler.plot_style import log_axis, new_axes
from crawler.records.record import Record
from crawler.report.excerpts import tour_counts
from crawler.report.report_style import (
    GREY,
    MAIN,
    WARNING,
    bars,
    blank,
    count_axis,
    labelled,
    short,
)
from crawler.report.spending import SETBACKS, WAITS, spending

_CURVE_POINTS = 1000
_CLOCK_TICK = 1e-6
_NONE_SENT = "No request has been sent."


def tour_lengths(record: Record, ax: Axes | None = None) -> Axes:
    """The share of tours that took at least so many steps, and the share of the steps in them."""
    ax = ax or new_axes()
    counts = tour_counts(record)
    if not counts:
        return blank(ax, "The steps read hold no whole tour.")
    lengths, tours = np.array(sorted(counts.items())).T
    marks = np.unique(np.geomspace(1, lengths[-1], _CURVE_POINTS).round())
    for label, weights, colour in (("tours", tours, MAIN), ("their steps", tours * lengths, GREY)):
        at_least = np.cumsum(weights[::-1])[::-1] / weights.sum()
        shares = at_least[np.searchsorted(lengths, marks)]
        ax.step(marks, shares, "o-", color=colour, ms=3, markevery=[-1], label=label)
    mean = np.average(lengths, weights=tours)
    ax.axvline(mean, color=MAIN, linestyle=":", linewidth=1.2, label=f"mean, {number(mean)}")
    ax.set(yscale="log", xlim=(0.9, max(lengths[-1] * 1.3, 6)))
    ax.set_ylim(min(tours[-1] / tours.sum() / 2, 0.09), 1.3)
    log_axis(ax, "x", short)
    return labelled(ax, "steps in a tour", "share at least this long")


def requests(record: Record, ax: Axes | None = None) -> Axes:
    """What the requests brought: first and further pages, private nodes, and setbacks."""
    ax = ax or new_axes()
    kinds = spending(record).kinds
    if not kinds:
        return blank(ax, _NONE_SENT)
    return bars(ax, kinds, [f"{n:,}" for n in kinds.values()], [k in SETBACKS for k in kinds])


def time_spent(record: Record, ax: Axes | None = None) -> Axes:
    """The running time, by what the run was doing. Time before a resume is left out."""
    shares = spending(record).shares
    waits = [name in WAITS for name in shares]
    return bars(ax or new_axes(), shares, list(map(duration, shares.values())), waits)


def pace(record: Record, ax: Axes | None = None) -> Axes:
    """Requests sent against running time. A wait is a flat stretch, and a resume a dotted line."""
    ax = ax or new_axes()
    spent = spending(record)
    if not len(spent.sent):
        return blank(ax, _NONE_SENT)
    unit, size = time_unit(spent.seconds)
    times = np.linspace(0, spent.seconds, _CURVE_POINTS)
    ax.plot(times / size, np.searchsorted(spent.sent, times, "right"), color=MAIN, linewidth=1.6)
    if spent.breaks:
        resumed, stopped = np.array(spent.breaks).T
        label = f"resumed; stopped for {duration(stopped.sum())} in all"
        ax.vlines(resumed / size, 0, len(spent.sent), WARNING, "dotted", label=label, lw=1.2)
    ax.set(xlim=(0, None), ylim=(0, None))
    count_axis(ax.xaxis, whole=False)
    count_axis(ax.yaxis)
    return labelled(ax, f"running time ({unit})", "requests sent")


def latency(record: Record, ax: Axes | None = None) -> Axes:
    """How long requests took, from sending to the reply or the failure."""
    ax = ax or new_axes()
    seconds = np.maximum(spending(record).latencies, _CLOCK_TICK)
    if not len(seconds):
        return blank(ax, _NONE_SENT)
    edges = np.geomspace(seconds.min() / 2, seconds.max() * 2, 41)
    ax.stairs(np.histogram(seconds, edges)[0], edges, fill=True, color=MAIN, alpha=0.55)
    for name, share, dashes in (("median", 0.5, ":"), ("99% within", 0.99, "--")):
        mark = float(np.quantile(seconds, share))
        label = f"{name} {duration(mark)}"
        ax.axvline(mark, color="#333333", linestyle=dashes, linewidth=1, label=label)
    ax.set_xlim(edges[0], edges[-1])
    log_axis(ax, "x", duration)
    if edges[-1] > 30 * edges[0]:  # times take more room than plain numbers
        ax.xaxis.set_major_locator(LogLocator(numticks=6))
    count_axis(ax.yaxis)
    return labelled(ax, "time for a request", "requests")
