"""The words and tables of a run's report, set in its template with the figures."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from crawler.estimates import estimates_table
from crawler.formatting import duration, number, printable
from crawler.records.record import Record
from crawler.report import panels
from crawler.report.excerpts import estimates_of, opening, pages_lists, result_of
from crawler.report.methods_paragraph import methods_section
from crawler.report.spending import seconds_at_rate, spending
from crawler.report.svg import inline
from crawler.result import STOP_REASONS, Result
from crawler.settings import STOPS
from oracles.errors import counted

MOST_ROWS = 500
MOST_NAMES = 10
LONGEST_TEXT = 2000
_DIGEST = "#[-0-9a-f]{12,}$"
_NO_RESULT = {
    "running": "This run is still going.",
    "killed": "This run was killed, and can be resumed.",
    "interrupted": "This run was interrupted, and can be resumed.",
    "failed": "This run failed, and can be resumed.",
}


def render(record: Record, truth: Mapping[str, float]) -> str:
    sections = {
        "convergence": panels.convergence(record, truth),
        "groups": panels.groups(record),
        "network": panels.network(record, truth),
        "cost": panels.cost(record),
        "crawl": panels.crawl(record),
    }
    drawn = {
        name: [(panel, inline(panel.draw, panel.size, panel.title)) for panel in some]
        for name, some in sections.items()
    }
    templates = Environment(
        loader=PackageLoader("crawler.report", "."),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    result, run = result_of(record), record.run
    began = datetime.fromtimestamp(run.periods[0][0] if run.periods else run.created, UTC)
    return templates.get_template("page.html").render(
        run=run,
        source=re.sub(_DIGEST, "", run.traits.name) or "A crawl",
        began=f"{began:%Y-%m-%d %H:%M} UTC",
        version=version("walkcensus"),
        verdict=_verdict(record),
        firm=result is not None and result.verdict != "lower bound" and not result.warnings,
        cautions=result.cautions() if result else [],
        methods=methods_section(record, result) if result else None,
        state=_state(record),
        remarks=_remarks(record),
        laws=_laws(result),
        causes=[(c or "not recorded", kind, f"{n:,}") for kind, c, n in spending(record).causes],
        hubs=_hubs(record),
        settings=_settings(record),
        figures=drawn,
        **_estimates(record, truth),
    )


def _as_text(value: Any) -> Any:
    """Every string in the page is escaped, of bounded length, and free of control characters."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value[:LONGEST_TEXT]) + "…" * (len(value) > LONGEST_TEXT)


def _verdict(record: Record) -> str:
    if result := result_of(record):
        return result.headline()
    if record.history:
        spent = counted(record.history[-1].queries, "query", "queries")
        level = f"{record.run.settings.confidence * 100:g}%"
        return f"Provisional: the estimates last logged, after {spent}, with {level} intervals."
    if opening(record).known.answered:
        return "No estimate: none has been logged yet."
    return "No estimate: the start has not been read."


def _state(record: Record) -> str | None:
    state = _NO_RESULT.get(record.status)
    if state and not record.run.result and result_of(record):
        return f"{state} The estimates come from replaying its log."
    if not state and not result_of(record):
        return f"This run stopped because {STOP_REASONS[record.status]}."
    if record.status == "killed" and record.history:
        return f"{state} A replay gives all its estimates."
    return state


def _estimates(record: Record, truth: Mapping[str, float]) -> dict[str, Any]:
    """The headline counts, and the table of everything."""
    estimates, cost = estimates_of(record), record.cost
    result, tiles = result_of(record), []
    exact = result is not None and result.verdict == "exact"
    for name in ("nodes", "edges"):
        if found := estimates.get(name):
            if math.isfinite(found.high):
                tiles.append((name, number(found.value), found.interval(exact)))
            else:
                tiles.append((name, f"≥ {number(found.low)}", "no upper bound"))
    if pages_lists(record):
        pace = seconds_at_rate(record)
        detail = counted(cost.queries, "list")
        detail = f"{duration(pace * cost.requests)} at the source's rate" if pace else detail
        tiles.append(("requests", f"{cost.requests:,}", detail))
    else:
        tiles.append(("queries", f"{cost.queries:,}", counted(cost.requests, "request")))
    if cost.credits:
        tiles.append(("credits", number(cost.credits), "as the source prices them"))
    seconds = spending(record).seconds
    tiles.append(("running time", duration(seconds), counted(cost.steps, "step")))
    tables = result.tables(truth) if result else [estimates_table(estimates, truth)]
    shown = [(head, rows[:MOST_ROWS]) for head, *rows in tables if rows]
    more = sum(max(len(table) - 1 - MOST_ROWS, 0) for table in tables)
    top = shown.pop() if result and result.top and result.top.nodes else None
    return {"tiles": tiles, "tables": shown, "top": top, "more": more}


def _remarks(record: Record) -> list[str]:
    if not (result := result_of(record)):
        return list(record.run.traits.notes)
    paid = replace(result.cost, queries=record.cost.queries, requests=record.cost.requests)
    return replace(result, cost=paid).remarks()


def _laws(result: Result | None) -> dict[str, list[list[str]]]:
    return (
        {
            name: [
                [
                    f"{least:,}" if least == most else f"{least:,} to {most:,}",
                    number(share.value),
                    share.interval(result.verdict == "exact"),
                ]
                for least, most, share in bins
            ]
            for name, bins in result.distributions.items()
        }
        if result
        else {}
    )


def _hubs(record: Record) -> dict[str, Any]:
    known, _, whole = opening(record)
    degrees = known.nodes["degree"][known.answered]
    top = [row for row in np.argsort(-degrees, kind="stable")[:MOST_NAMES] if degrees[row]]
    return {
        "among": "" if whole else f" among the first {len(degrees):,}",
        "rows": [
            (str(known.names.ids[known.answered[row]]), f"{degrees[row]:,}", f"{row + 1:,}")
            for row in top
        ],
    }


def _settings(record: Record) -> dict[str, str]:
    """What decides the run. How its source is opened is left out, as that may hold local paths."""
    settings = record.run.settings
    names = ("method", "seed", *STOPS, "max_requests", "confidence", "walkers", "links")
    found = {name: getattr(settings, name) for name in (*names, "max_degree", "supernode")}
    found |= {
        "start": _listed(settings.start),
        "answers reused from": _listed(record.run.reuses),
        "source": record.run.traits.name,
    }
    return {name: str(value) for name, value in found.items() if value not in (None, "")}


def _listed(values: Iterable[Any]) -> str:
    names = list(map(str, values))
    more = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + f" and {more:,} more" * (more > 0)
