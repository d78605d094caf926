"""How well a cell's runs did, and the cost at which a series reaches a precision."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crawler.lab.cells import Cell
from crawler.lab.experiment import Outcome


class Score(NamedTuple):
    """One quantity over the runs of one cell. Errors and widths are shares of the truth."""

    cell: Cell
    quantity: str
    truth: float
    runs: int
    bias: float
    rmse: float
    error_bound: float
    """The error that a share `confidence` of the runs kept within."""
    coverage: float
    """The share of intervals that held the truth, or NaN if the method gives no intervals."""
    bounded: float
    """The share of intervals with an upper end."""
    bounded_misses: float
    """The share of the bounded intervals that missed the truth, or NaN if none was bounded."""
    half_width: float
    """The median over the runs."""
    mean_queries: float
    mean_requests: float
    mean_steps: float


def estimates_of(outcomes: Sequence[Outcome], quantity: str) -> np.ndarray:
    """A row of value, low and high for each run; NaN where a run gave none."""
    return np.array([outcome.estimates.get(quantity, [math.nan] * 3) for outcome in outcomes])


def score(
    cell: Cell, outcomes: Sequence[Outcome], quantity: str, truth: float, confidence: float
) -> Score:
    """A run with no estimate counts as an estimate of 0 whose interval misses."""
    value, low, high = estimates_of(outcomes, quantity).T
    scale = abs(truth) or 1
    errors = (np.where(np.isnan(value), 0, value) - truth) / scale
    slack = 1e-9 * scale  # an exact answer may be summed in another order than the truth
    errors[abs(errors) < 1e-9] = 0
    bounded = np.isfinite(high) & np.isfinite(low)
    held = (low - slack <= truth) & (truth <= high + slack)
    no_intervals = not (np.isfinite(low) | np.isfinite(high)).any()
    return Score(
        cell,
        quantity,
        truth,
        runs=len(outcomes),
        bias=float(errors.mean()),
        rmse=float(np.sqrt(np.mean(errors**2))),
        error_bound=float(np.quantile(abs(errors), confidence, method="higher")),
        coverage=math.nan if no_intervals else float(held.mean()),
        bounded=float(bounded.mean()),
        bounded_misses=float(np.mean(~held[bounded])) if bounded.any() else math.nan,
        half_width=float(np.median(np.where(bounded, high - low, math.inf)) / 2 / scale),
        mean_queries=float(np.mean([outcome.queries for outcome in outcomes])),
        mean_requests=float(np.mean([outcome.requests for outcome in outcomes])),
        mean_steps=float(np.mean([outcome.steps for outcome in outcomes])),
    )


class Need(NamedTuple):
    """What one series must spend on one quantity for its error bound to meet a precision."""

    series: Cell
    quantity: str
    relation: str
    """"about" between two limits tried, or else "at most" or "over" one of them."""
    queries: float
    requests: float
    steps: float
    hours: float | None
    """What the requests take at the source's rate, if the study has one."""


def need(scores: Sequence[Score], precision: float, per_hour: float | None = None) -> Need:
    """Interpolate, on log scales, to where the error bound falls below `precision` for good."""
    scores = sorted(scores, key=lambda each: (each.mean_requests, each.mean_steps))
    misses = [i for i, each in enumerate(scores) if each.error_bound > precision]
    if not misses:
        relation, before, after, share = "at most", scores[0], scores[0], 0.0
    elif misses[-1] == len(scores) - 1:
        relation, before, after, share = "over", scores[-1], scores[-1], 0.0
    elif not (exact := scores[misses[-1] + 1]).error_bound:
        relation, before, after, share = "at most", exact, exact, 0.0
    else:
        relation, before, after, share = "about", *scores[misses[-1] : misses[-1] + 2], 1.0
        if math.isfinite(before.error_bound):
            fall = math.log(before.error_bound / after.error_bound)
            share = math.log(before.error_bound / precision) / fall
    requests = before.mean_requests ** (1 - share) * after.mean_requests**share
    return Need(
        after.cell.series,
        after.quantity,
        relation,
        queries=before.mean_queries ** (1 - share) * after.mean_queries**share,
        requests=requests,
        steps=before.mean_steps ** (1 - share) * after.mean_steps**share,
        hours=requests / per_hour if per_hour else None,
    )
