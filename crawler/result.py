"""What a run gives back: estimates with intervals, a verdict, and the cost."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from crawler.estimates import Bin, GroupTable, TopNodes, estimates_table
from crawler.estimates import Estimate as Estimate
from crawler.formatting import duration, format_table, number, percent, printable
from crawler.spreadsheet import as_csv, as_dataframe
from oracles.errors import counted
from oracles.protocol import NodeId

if TYPE_CHECKING:
    import pandas

    from crawler.weighted_sample import WeightedSample

JSON_VERSION = 1

Verdict = Literal["exact", "estimated", "lower bound"]

STOP_REASONS = {
    "budget": "the budget of queries is spent",
    "steps": "the steps asked for are made",
    "tours": "the tours asked for are made",
    "epsilon": "the wanted precision is reached",
    "exhausted": "nothing is left to ask",
    "step_cap": "the cap on steps is reached (set steps to raise it)",
    "max_requests": "the budget of requests is spent",
    "max_credits": "the budget of credits is spent",
    "finished": "the walk came to its end",
    "inconsistent": "the source's answers do not agree with each other",
    "interrupted": "it was interrupted",
    "failed": "it failed",
    "log_end": "the log ends here",
}
_VERDICTS = {
    "exact": "Exact: the whole network was read.",
    "estimated": "Estimated, with {level} intervals.",
    "lower bound": "Lower bound only: there is too little evidence to say how big the network is.",
}
_GROUP_COLUMNS = 3


@dataclass(frozen=True)
class Cost:
    """What a run spent. docs/log.md defines each count."""

    steps: int = 0
    queries: int = 0
    requests: int = 0
    cache_hits: int = 0
    steps_ahead: int = 0
    tours: int = 0
    reused: int = 0
    credits: float = 0


class Forecast(NamedTuple):
    """About how many queries in all, or whatever else `unit` says, would give `precision`."""

    precision: str
    amount: int
    unit: str
    hours: float | None = None
    """The least time that the source's rate allows for the requests still to be sent."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome of a run. Index it by a quantity's name, as in `result["nodes"]`."""

    method: str
    stop_reason: str
    verdict: Verdict
    estimates: Mapping[str, Estimate]
    cost: Cost
    confidence: float
    seed: int
    start: Sequence[NodeId]
    target: str
    distributions: Mapping[str, Sequence[Bin]] = field(default_factory=dict)
    groups: GroupTable | None = None
    top: TopNodes | None = None
    forecast: Forecast | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = field(default_factory=list)
    """Signs that the source is not what the run assumes, each with its likely cause."""
    unseen_links: float | None = None
    """A part of the network joined by fewer links than about this could have been missed."""
    run: int | None = None
    sample: "WeightedSample | None" = field(default=None, compare=False)

    def __getitem__(self, name: str) -> Estimate:
        if name not in self.estimates:
            raise KeyError(f"{name!r} was not estimated; there are: {', '.join(self.estimates)}")
        return self.estimates[name]

    def __contains__(self, name: str) -> bool:
        return name in self.estimates

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data. An open end is None."""
        return {
            "run": self.run,
            "method": self.method,
            "stop_reason": self.stop_reason,
            "verdict": self.verdict,
            "estimates": {name: found.to_dict() for name, found in self.estimates.items()},
            "cost": dataclasses.asdict(self.cost),
            "confidence": self.confidence,
            "seed": self.seed,
            "start": list(self.start),
            "target": self.target,
            "distributions": {
                name: [{"least": b.least, "most": b.most, **b.share.to_dict()} for b in bins]
                for name, bins in self.distributions.items()
            },
            "groups": self.groups._asdict() if self.groups else None,
            "top": self.top._asdict() if self.top else None,
            "forecast": self.forecast._asdict() if self.forecast else None,
            "notes": list(self.notes),
            "warnings": list(self.warnings),
            "unseen_links": self.unseen_links,
            "version": JSON_VERSION,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Result":
        groups, top = data.get("groups"), data.get("top")
        parsed: dict[str, Any] = {
            "estimates": {name: Estimate.from_dict(e) for name, e in data["estimates"].items()},
            "cost": Cost(**data["cost"]),
            "distributions": {
                name: [Bin(b["least"], b["most"], Estimate.from_dict(b)) for b in bins]
                for name, bins in data["distributions"].items()
            },
            "groups": groups and GroupTable(**groups),
            "top": top and TopNodes(**top | {"nodes": list(map(tuple, top["nodes"]))}),
            "forecast": data["forecast"] and Forecast(**data["forecast"]),
        }
        return cls(**{name: value for name, value in data.items() if name != "version"} | parsed)

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each quantity, with `value`, `low`, `high` and `standard_error`."""
        rows = [{"quantity": name, **vars(found)} for name, found in self.estimates.items()]
        return as_dataframe(rows).set_index("quantity")

    def records(self) -> list[dict[str, Any]]:
        """A row for each quantity, with None for an open end."""
        return [{"quantity": name, **found.to_dict()} for name, found in self.estimates.items()]

    def to_table(self, style: str = "markdown") -> str:
        """The estimates as `markdown`, `latex`, `html`, `plain` or `csv`.

        CSV has every quantity in full. The others are rounded, and put the groups and the top
        nodes in tables of their own.
        """
        if style == "csv":
            return as_csv(self.records())
        return "\n\n".join(format_table(rows, style) for rows in self.tables())

    def tables(self, truth: Mapping[str, float] | None = None) -> list[list[list[str]]]:
        """The estimates, the groups and the top nodes, each as a header and rows of text."""
        cells = self.groups.cells if self.groups else {}
        ends = tuple(f" {self.groups.by}={value})" for value in cells) if self.groups else ()
        grouped = {name for row in cells.values() for name in row.values()}
        rest = {n: e for n, e in self.estimates.items() if not (n in grouped or n.endswith(ends))}
        tables = [estimates_table(rest, truth, self.verdict == "exact")]
        if self.groups:
            titles = list(dict.fromkeys(title for row in cells.values() for title in row))
            for at in range(0, len(titles), _GROUP_COLUMNS):
                some = titles[at : at + _GROUP_COLUMNS]
                rows = [[g, *(self._cell(row.get(t)) for t in some)] for g, row in cells.items()]
                tables.append([[self.groups.by, *some], *rows])
        if self.top:
            rows = [[str(node), f"{degree:,}"] for node, degree in self.top.nodes]
            tables.append([["top node", self.top.by], *rows])
        return tables

    def _cell(self, name: str | None) -> str:
        if name is None:
            return number(None)
        return number(self[name].value) if self.verdict == "exact" else self[name].brief()

    def headline(self) -> str:
        """The verdict, as a sentence."""
        if self.warnings:
            return "Lower bound only: the source does not behave as a run assumes."
        return _VERDICTS[self.verdict].format(level=percent(self.confidence))

    def cautions(self) -> list[str]:
        """What a reader must know before trusting the intervals."""
        lines = [f"Warning: {warning}" for warning in self.warnings]
        if self.unseen_links and math.isfinite(self.unseen_links):
            links = counted(max(math.ceil(float(f"{self.unseen_links:.2g}")), 2), "link")
            lines.append(f"A part joined by fewer than about {links} could have been missed.")
        return lines

    def remarks(self) -> list[str]:
        """What was estimated, at what cost, and why the run stopped."""
        cost = self.cost
        counts = [counted(cost.queries, "query", "queries")]
        counts += [counted(cost.requests, "request"), counted(cost.steps, "step")]
        extras = {
            "cache hit": cost.cache_hits,
            "tour": cost.tours,
            "unscored look-ahead step": cost.steps_ahead,
            "reused answer": cost.reused,
        }
        counts += [counted(count, name) for name, count in extras.items() if count]
        counts += [f"{number(cost.credits)} credits"] if cost.credits else []
        run = "Method" if self.run is None else f"Run {self.run}, method"
        lines = [
            f"Network: {self.target}.",
            f"Cost: {', '.join(counts)}.",
            f"{run} {self.method}, seed {self.seed}."
            f" Stopped because {STOP_REASONS[self.stop_reason]}.",
        ]
        if self.top and self.verdict != "exact":
            chance = round(self.top.missing, 2)
            odds = percent(chance) if 0 < chance < 1 else "over 99%" if chance else "under 1%"
            count = round(self.top.expected_missing)
            lines.append(
                f"The chance that a node is missing from the top {len(self.top.nodes):,} is {odds}"
                + (f"; about {count:,} are." if count > 1 else ".")
            )
        if self.forecast:
            precision, amount, unit, hours = self.forecast
            wait = (
                f" (about {duration(3600 * hours, 2)} more at the source's rate)" if hours else ""
            )
            lines.append(f"Forecast: {precision} would take about {amount:,} {unit} in all{wait}.")
        elif self.verdict == "lower bound" and not self.warnings:
            lines.append("Forecast: none until there is an upper bound. Try twice as much.")
        return [*lines, *self.notes]

    def as_text(self, truth: Mapping[str, float] | None = None) -> str:
        """For a terminal. `truth` adds a column of exact values."""
        main, *others = self.tables(truth)
        tables = [format_table(main, left=(0, 2)), *map(format_table, others)]
        lines = "\n".join(map(printable, [*self.cautions(), *self.remarks()]))
        return "\n\n".join([self.headline(), *tables, lines])

    def __repr__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        lines = (escape(printable(line)) for line in [*self.cautions(), *self.remarks()])
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self.headline()}</b></p>'
            f"{self.to_table('html')}<p>{'<br>'.join(lines)}</p></div>"
        )
