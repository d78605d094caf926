"""A result in words, for a terminal or a notebook."""

import math
from collections.abc import Mapping
from html import escape

from crawler.formatting import format_table, number, printable
from crawler.result import Estimate, Result
from oracles.words import counted

STOP_REASONS = {
    "budget": "the budget of queries is spent",
    "steps": "the steps asked for are made",
    "tours": "the tours asked for are made",
    "epsilon": "the wanted precision is reached",
    "exhausted": "nothing is left to ask",
    "step_cap": "the cap on steps is reached (set steps to raise it)",
    "max_requests": "the budget of requests is spent",
    "interrupted": "it was interrupted",
    "failed": "it failed",
    "log_end": "the log ends here",
}
_VERDICTS = {
    "exact": "Exact: the whole network was read.",
    "estimated": "Estimated, with {level} intervals.",
    "lower bound": "Lower bound only: there is too little evidence to say how big the network is.",
}


def interval(estimate: Estimate) -> str:
    if estimate.low == estimate.high:
        return "exact"
    if math.isfinite(estimate.high):
        return f"{number(estimate.low)} to {number(estimate.high)}"
    return f"at least {number(estimate.low)}" if math.isfinite(estimate.low) else "unbounded"


def verdict(result: Result) -> str:
    return _VERDICTS[result.verdict].format(level=f"{result.confidence * 100:g}%")


def table(result: Result, truth: Mapping[str, float] | None = None) -> list[list[str]]:
    """A header, then a row for each quantity."""
    rows = [["", "estimate", "interval", *(["truth"] if truth else [])]]
    for name, found in result.estimates.items():
        true = [number(truth[name]) if name in truth else ""] if truth else []
        rows.append([name, number(found.value), interval(found), *true])
    return rows


def remarks(result: Result) -> list[str]:
    """The sentences that follow the table."""
    cost = result.cost
    counts = [counted(cost.queries, "query", "queries")]
    counts += [counted(cost.requests, "request"), counted(cost.steps, "step")]
    extras = {
        "cache hit": cost.cache_hits,
        "tour": cost.tours,
        "unscored look-ahead step": cost.steps_ahead,
        "reused answer": cost.reused,
    }
    counts += [counted(count, name) for name, count in extras.items() if count]
    run = "Method" if result.run is None else f"Run {result.run}, method"
    lines = [
        f"Network: {result.target}.",
        f"Cost: {', '.join(counts)}.",
        f"{run} {result.method}, seed {result.seed}."
        f" Stopped because {STOP_REASONS[result.stop_reason]}.",
    ]
    if result.forecast:
        precision, amount, unit = result.forecast
        lines.append(f"Forecast: {precision} would take about {amount:,} {unit} in all.")
    elif result.verdict == "lower bound":
        lines.append("Forecast: none until there is an upper bound. Try twice as much.")
    return [*result.warnings, *lines, *result.notes]


def as_text(result: Result, truth: Mapping[str, float] | None = None) -> str:
    rows = format_table(table(result, truth), left=(0, 2))
    return "\n".join([verdict(result), "", rows, "", *map(printable, remarks(result))])


def _html(text: str) -> str:
    return escape(printable(text))


def as_html(result: Result) -> str:
    head, *body = table(result)
    rows = ["".join(f"<th>{_html(cell)}</th>" for cell in head)]
    rows += ["".join(f"<td>{_html(cell)}</td>" for cell in row) for row in body]
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{verdict(result)}</b></p>"
        f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        f"<p>{'<br>'.join(map(_html, remarks(result)))}</p></div>"
    )
