"""Plots of what a run found: its estimates, the degrees, and the nodes it met."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from crawler.estimates import Bin
from crawler.estimators.degrees import BIN_TOPS
from crawler.formatting import duration, number, percent
from crawler.plot_style import TRUTH, log_axis, new_axes
from crawler.records.record import Record
from crawler.report.excerpts import estimates_of, opening, pages_lists, result_of
from crawler.report.report_style import GREY, MAIN, blank, count_axis, labelled, short
from crawler.report.spending import seconds_at_rate
from crawler.walking.arrays import Array
from oracles.errors import InputError

_CURVE_POINTS = 300


def estimate(
    record: Record,
    ax: Axes | None = None,
    *,
    quantity: str | None = None,
    against: str | None = None,
    truth: float | None = None,
) -> Axes:
    """The estimate of nodes, edges or mean_degree and its interval, against a cost.

    By default it is the first of them that the method gives, against requests if the source pages
    and else against queries. Where the interval had no upper end, the band
    is hatched and runs off the top.
    """
    tracked = list(record.history[-1].estimates) if record.history else []
    against = against or cost_unit(record)
    if against not in ("queries", "requests", "steps"):
        raise InputError(f"against is queries, requests or steps, not {against!r}")
    if tracked and quantity not in (None, *tracked):
        raise InputError(f"run {record.run.id} tracked {', '.join(tracked)}, not {quantity!r}")
    ax = ax or new_axes()
    if not tracked:
        return blank(ax, "No estimate has been logged.")
    name = quantity or tracked[0]
    points = [(getattr(m, against), m.estimates.get(name)) for m in record.history]
    if not record.run.result and (result := result_of(record)):
        points.append((getattr(record.cost, against), result[name]))
    cost, value, low, high = np.array(
        [(max(spent, 1), e.value, max(e.low, 0), e.high) for spent, e in points if e]
    ).T

    late = np.nan_to_num(value[len(value) // 2 :])
    reach = min(high[-1], 4 * late[-1]) if math.isfinite(high[-1]) else 0
    top = 1.15 * max(min(late.max(), 3 * late[-1]), 1.5 * late[-1], reach, low[-1], truth or 0, 1)
    _band(ax, cost, low, high, top, percent(record.run.settings.confidence))
    ax.plot(cost, value, color=MAIN, linewidth=1.6, label="estimate")
    ax.plot(cost[-1], value[-1], "o", color=MAIN, markersize=5)
    ax.vlines(cost[-1], low[-1], min(high[-1], top), color=MAIN, linewidth=1)
    if math.isinf(high[-1]):
        ax.plot(cost[-1], top, "^", color=MAIN, markersize=6, clip_on=False)
    if truth is not None:
        label = f"truth, {number(truth)}"
        ax.axhline(truth, color=TRUTH, linestyle="--", linewidth=1.2, label=label)

    margin = max((cost.max() / cost.min()) ** 0.03, 1.05)
    ax.set(xlim=(cost.min() / margin, cost.max() * margin), ylim=(0, top))
    if cost.max() > 5 * cost.min():
        log_axis(ax, "x", short)
    else:
        ax.set_xlim(0, max(cost.max() * 1.08, 2))
        count_axis(ax.xaxis)
    count_axis(ax.yaxis, whole=name != "mean_degree")
    return _with_hours(labelled(ax, xlabel=against, ylabel=name.replace("_", " ")), record)


def cost_unit(record: Record) -> str:
    return "requests" if pages_lists(record) else "queries"


def _with_hours(ax: Axes, record: Record) -> Axes:
    """Under an axis of requests, the time that they take at the source's rate."""
    if ax.get_xlabel() == "requests" and (pace := seconds_at_rate(record)):
        ax.xaxis.set_major_formatter(
            lambda value, _: f"{short(value)}\n{duration(value * pace, 2) if value > 0 else ''}"
        )
        ax.set_xlabel("requests, and their time at the source's rate")
    return ax


def _band(ax: Axes, cost: Array, low: Array, high: Array, top: float, level: str) -> None:
    """A moment's band reaches half-way to its neighbours, so that a lone open one shows too."""
    bounded = np.isfinite(high)
    across = np.empty(2 * len(cost) - 1)
    across[::2], across[1::2] = cost, np.sqrt(cost[1:] * cost[:-1])
    place, moments = np.arange(len(across)) / 2, np.arange(len(cost))
    floor = np.interp(place, moments, low)
    share_bounded = np.interp(place, moments, bounded)
    if bounded.any():
        ceiling = np.interp(place, moments[bounded], np.minimum(high[bounded], 10 * top))
        where, label = (share_bounded > 0).tolist(), f"{level} interval"
        ax.fill_between(across, floor, ceiling, where, color=MAIN, alpha=0.2, lw=0, label=label)
    if not bounded.all():
        band = ax.fill_between(across, np.minimum(floor, top), top, (share_bounded < 1).tolist())
        band.set(facecolor="none", edgecolor="#b9cfdf", hatch="////", lw=0, label="no upper bound")


def degrees(
    record: Record,
    ax: Axes | None = None,
    *,
    name: str | None = None,
    truth: Sequence[int] | Array | None = None,
) -> Axes:
    """The share of nodes with each degree, averaged over bins that double in width.

    `name` is one of `result.distributions`, by default the first. That one is drawn beside the
    queried nodes' own degrees, which run high. `truth` is the degree of every node.
    """
    result = result_of(record)
    laws: Mapping[str, Sequence[Bin]] = result.distributions if result else {}
    if name is not None and name not in laws:
        raise InputError(f"run {record.run.id} has no distribution {name!r}: it has {list(laws)}")
    ax = ax or new_axes()
    first = next(iter(laws), None)
    name = name or first
    known = opening(record).known
    queried = known.nodes["degree"][known.joined()]
    if name is None and not queried.any():
        return blank(ax, "No list has been read.")

    exact = result is not None and result.verdict == "exact"
    if name == first and not (exact and name):
        colour = GREY if name else MAIN
        ax.plot(*_density(queried), "s-", color=colour, ms=3, linewidth=0.8, label="queried nodes")
    if truth is not None:
        ax.plot(*_density(np.asarray(truth)), "--", color=TRUTH, linewidth=1.2, label="truth")
    if name:
        least, most, share, low, high = np.array(
            [(b.least, b.most, b.share.value, b.share.low, b.share.high) for b in laws[name]]
        ).T
        met, width = share > 0, most - least + 1
        middle, share = np.sqrt(least * most)[met], (share / width)[met]
        ends = abs(np.array([low, high])[:, met] / width[met] - share)
        level = percent(result.confidence if result else 0)
        label = "exact" if exact else f"estimate, {level} interval"
        ax.plot(middle, share, "o", color=MAIN, markersize=4.5, label=label)
        ax.vlines(middle, share - ends[0], share + ends[1], color=MAIN, linewidth=1)

    across, up = np.concatenate([np.asarray(line.get_xydata()) for line in ax.lines]).T
    ax.set(yscale="log", ylim=(up.min() / 5, min(up.max() * 4, 1.5)))
    ax.set_xlim(max(across.min() / 3, 1) / 1.3, max(across.max() * 1.5, 6))
    log_axis(ax, "x", short)
    if across.min() == 0:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(left=-0.4)
        ax.xaxis.set_major_formatter(lambda value, _: short(value))
    xlabel = (name or "degree").replace("_degree", "-degree").replace("listed-", "listed ")
    ylabel = "share of nodes, per degree"
    return labelled(ax, xlabel=xlabel.replace("_", " "), ylabel=ylabel)


def _density(values: Array) -> tuple[Array, Array]:
    """The middle of each bin that holds any of `values`, and its share per degree."""
    counts = np.bincount(np.searchsorted(BIN_TOPS, values), minlength=len(BIN_TOPS))
    least = np.r_[0, BIN_TOPS[:-1] + 1]
    shares = counts / len(values) / (BIN_TOPS - least + 1)
    return np.sqrt(least * BIN_TOPS)[counts > 0], shares[counts > 0]


def discovery(record: Record, ax: Axes | None = None, *, truth: float | None = None) -> Axes:
    """How many distinct ids the run had met against its cost, under the count of nodes."""
    ax, unit = ax or new_axes(), cost_unit(record)
    if unit == "requests" and record.history:
        cost, met = np.array([(0, 0), *((m.requests, m.nodes_seen) for m in record.history)]).T
    elif opening(record).known.answered:
        unit, (cost, met) = "queries", _met_by_query(record)
    else:
        return blank(ax, "No list has been read.")
    ax.plot(cost, met, color=MAIN, linewidth=1.6, label=f"ids met, {met[-1]:,}")
    if unit == "queries":
        queried = cost / len(record.run.traits.directions)
        ax.plot(cost, queried, color=GREY, linewidth=1, label="nodes queried")
    nodes = estimates_of(record).get("nodes")
    if nodes and nodes.low < nodes.high < math.inf:
        ax.axhline(nodes.value, color=MAIN, linestyle=":", linewidth=1.2, label="estimate of nodes")
    if truth is not None:
        ax.axhline(truth, color=TRUTH, linestyle="--", linewidth=1.2, label="truth")
    ax.set(xlim=(0, None), ylim=(0, None))
    count_axis(ax.xaxis)
    count_axis(ax.yaxis)
    return _with_hours(labelled(ax, xlabel=unit, ylabel="nodes"), record)


def _met_by_query(record: Record) -> Array:
    known, price = opening(record).known, len(record.run.traits.directions)
    # Ids are numbered as they are met, so the highest number so far counts them.
    highest = np.maximum.accumulate(
        np.r_[known.starts[-1], known.arcs["target"][: known.arc_count]]
    )
    answers = np.unique(np.linspace(0, len(known.answered), _CURVE_POINTS).astype(int))
    arcs = np.r_[0, np.cumsum(known.nodes["degree"][known.answered])][answers]
    later = [(m.queries, m.nodes_seen) for m in record.history if m.queries > answers[-1] * price]
    return np.array([*zip(answers * price, highest[arcs] + 1, strict=True), *later]).T
