"""A finished study, as text, rows, a DataFrame and plots."""

import dataclasses
import html
import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.formatting import duration, number, printable, text_table
from crawler.lab.cells import Cell
from crawler.lab.experiment import Outcome
from crawler.lab.scores import Need, Score, estimates_of, need, score
from crawler.settings import Precision
from crawler.spreadsheet import write_csv
from oracles.errors import InputError
from oracles.http.rates import parse_rates

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TABLES = 4
"""More quantities than this share one table, and only the first get advice in the text."""
MOST_PANELS = 12


@dataclass(frozen=True, repr=False)
class Study:
    """The outcomes of every run of a simulation, beside the truth."""

    notes: tuple[str, ...]
    """What was hidden, and how."""
    outcomes: Mapping[Cell, list[Outcome]]
    truths: Mapping[tuple[str, tuple[Any, ...]], Mapping[str, float]]
    """The exact values that the crawls of each graph from each start aim at."""
    precision: Precision
    confidence: float
    rate: str | None = None
    """The rate of requests at which costs are also given as time."""

    @cached_property
    def scores(self) -> list[Score]:
        return [
            score(cell, outcomes, quantity, truth, self.confidence)
            for cell, outcomes in self.outcomes.items()
            for quantity, truth in self.truths[cell.graph, cell.start].items()
            if any(quantity in outcome.estimates for outcome in outcomes)
        ]

    @cached_property
    def lines(self) -> dict[str, dict[Cell, list[Score]]]:
        """The scores by quantity, then by series."""
        lines: dict[str, dict[Cell, list[Score]]] = defaultdict(dict)
        for each in self.scores:
            lines[each.quantity].setdefault(each.cell.series, []).append(each)
        return dict(lines)

    @cached_property
    def by_graph(self) -> dict[str, "Study"]:
        """The part of the study that was made on each graph."""
        parts: dict[str, dict[Cell, list[Outcome]]] = defaultdict(dict)
        for cell, outcomes in self.outcomes.items():
            parts[cell.graph][cell] = outcomes
        if len(parts) == 1:
            return dict.fromkeys(parts, self)
        return {name: dataclasses.replace(self, outcomes=part) for name, part in parts.items()}

    def wanted(self, truth: float) -> float:
        """The precision wanted, as a share of `truth`."""
        scale = abs(truth) or 1
        return self.precision.around(scale) / scale

    def needs(self, quantity: str | None = None) -> list[Need]:
        """What each series must spend for the precision wanted: by graph, and cheapest first."""
        rates = parse_rates(self.rate or "none")
        per_hour = min((3600 * requests / seconds for requests, seconds in rates), default=None)
        lines = self.lines[self._quantity(quantity)].values()
        needs = [need(scores, self.wanted(scores[0].truth), per_hour) for scores in lines]
        place = list(self.by_graph).index
        return sorted(
            needs, key=lambda n: (place(n.series.graph), n.relation == "over", n.requests)
        )

    def summary(self) -> list[dict[str, Any]]:
        """A row for each cell and quantity."""
        return [self._row(each.cell, each) for each in self.scores]

    def runs(self) -> list[dict[str, Any]]:
        """A row for each run and quantity."""
        return [
            columns
            | {"run": run, "seed": outcome.seed, "quantity": quantity, "truth": truth}
            | dict(zip(("value", "low", "high"), outcome.estimates[quantity], strict=True))
            | {"queries": outcome.queries, "requests": outcome.requests}
            | {"steps_taken": outcome.steps, "stop_reason": outcome.stop_reason}
            for cell, outcomes in self.outcomes.items()
            for columns in [self._columns(cell)]
            for run, outcome in enumerate(outcomes)
            for quantity, truth in self.truths[cell.graph, cell.start].items()
            if quantity in outcome.estimates
        ]

    def to_dataframe(self, runs: bool = False) -> Any:
        """`summary()`, or `runs()`, as a pandas DataFrame."""
        try:
            import pandas
        except ImportError as error:
            raise InputError("a DataFrame needs: pip install pandas") from error
        return pandas.DataFrame(self.runs() if runs else self.summary())

    def to_csv(self, path: str | Path, runs: bool = False) -> None:
        write_csv(path, self.runs() if runs else self.summary())

    def to_dict(self) -> dict[str, Any]:
        """The study as JSON data, with None for what is not finite."""
        needs = [self._row(each.series, each) for name in self.lines for each in self.needs(name)]
        return {
            "notes": list(self.notes),
            "precision": str(self.precision),
            "confidence": self.confidence,
            "rate": self.rate,
            "summary": [{k: _finite(v) for k, v in row.items()} for row in self.summary()],
            "needs": needs,
        }

    def plot(self, quantity: str | None = None, y: str = "rmse", ax: Any = None) -> "Axes":
        """A column of the summary, such as `rmse`, `bias` or `coverage`, against the mean cost."""
        from crawler.lab import study_plots

        lines = self.lines[self._quantity(quantity)]
        place = list(dict.fromkeys(cell.series for cell in self.outcomes)).index
        drawn = {self._label(series): (place(series), line) for series, line in lines.items()}
        wanted = self.wanted(next(iter(lines.values()))[0].truth)
        return study_plots.against_cost(drawn, y, self.confidence, wanted, ax)

    def plot_spread(self, quantity: str | None = None, ax: Any = None) -> "Axes":
        """The estimates beside the truth, at the highest limit that all series ran."""
        from crawler.lab import study_plots

        quantity = self._quantity(quantity)
        lines = self.lines[quantity].values()
        shared = min(map(len, lines)) - 1
        last = [
            sorted(line, key=lambda s: (s.mean_requests, s.mean_steps))[shared] for line in lines
        ]
        samples = {
            f"{self._label(cell)}, {cell.limits}": estimates_of(self.outcomes[cell], quantity)[:, 0]
            for cell in (each.cell for each in last)
        }
        return study_plots.spread(samples, {each.truth for each in last}, quantity, ax)

    def save_plot(self, path: str | Path, kind: str = "rmse") -> None:
        """A panel for each graph and each of the first twelve quantities.

        `kind` is a `y` of `plot`, or "spread".
        """
        from crawler.plot_style import panels

        drawn = [(g, part, name) for g, part in self.by_graph.items() for name in part.lines]
        drawn = [each for each in drawn if each[2] in list(self.lines)[:MOST_PANELS]]
        columns = min(len(self.lines), 3) if len(self.lines) > 1 else min(len(drawn), 3)
        figure, axes = panels(columns, math.ceil(len(drawn) / columns))
        for (graph, part, quantity), ax in zip(drawn, axes, strict=False):
            part.plot_spread(quantity, ax) if kind == "spread" else part.plot(quantity, kind, ax)
            if len(self.by_graph) > 1:
                ax.title.set_text(printable(f"{quantity.replace('_', ' ')} of {graph}"))
        for ax in axes[len(drawn) :]:
            ax.remove()
        figure.savefig(path)

    def __str__(self) -> str:
        parts = ["\n".join(map(printable, self.notes))]
        for graph, part in self.by_graph.items():
            parts += part._sections(f" of {printable(graph)}" if len(self.by_graph) > 1 else "")
        return "\n\n".join(parts)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    @property
    def level(self) -> str:
        return f"{100 * self.confidence:g}%"

    def _sections(self, of_graph: str) -> list[str]:
        """A table for each quantity, then the advice."""
        sections = []
        paged = any(each.mean_requests != each.mean_queries for each in self.scores)
        many = len(self.lines) > MOST_TABLES
        rows = []
        for quantity, lines in self.lines.items():
            scores = [each for line in lines.values() for each in line]
            if many:
                rows += [
                    {"quantity": quantity, "truth": number(each.truth)} | self._shown(each, paged)
                    for each in scores
                ]
                continue
            truths = " or ".join(map(number, dict.fromkeys(each.truth for each in scores)))
            table = text_table([self._shown(each, paged) for each in scores], left=2)
            sections.append(f"{printable(quantity)}{of_graph}: truly {truths}\n{table}")
        if rows:
            sections.append(f"Estimates{of_graph}:\n{text_table(rows, left=4)}")
        aims = {name for cell in self.outcomes for name in self.truths[cell.graph, cell.start]}
        if unscored := sorted(aims - self.lines.keys()):
            sections.append(printable(f"No run gave an estimate of {', '.join(unscored)}."))
        units = ["requests" if paged or self.rate else "queries"]
        units += ["steps"] * any(cell.steps or cell.epsilon for cell in self.outcomes)
        for quantity in list(self.lines)[:MOST_TABLES]:
            needs = self.needs(quantity)
            timed = "" if needs[0].hours is None else f", at a rate of {self.rate}"
            aim = f"{printable(quantity)}{of_graph} within {self.precision}"
            heading = f"For {aim} in {self.level} of crawls{timed}:"
            sections.append("\n".join([heading, *(_advice(each, units) for each in needs)]))
        return sections

    def _shown(self, score: Score, paged: bool) -> dict[str, str]:
        def share(value: float) -> str:
            return "–" if math.isnan(value) else f"{value:.0%}"

        costs = ["queries", *["requests"] * paged, "steps"]
        return {
            "method": score.cell.label,
            "limit": score.cell.limits,
            "bias": f"{score.bias:+z.1%}",
            "RMSE": f"{score.rmse:.1%}",
            f"{self.level} within": f"{score.error_bound:.1%}",
            "coverage": share(score.coverage),
            "bounded": share(score.bounded),
            "bounded miss": share(score.bounded_misses),
        } | {cost: f"{getattr(score, f'mean_{cost}'):,.0f}" for cost in costs}

    def _label(self, cell: Cell) -> str:
        return f"{printable(cell.graph)}: {cell.label}" if len(self.by_graph) > 1 else cell.label

    def _quantity(self, quantity: str | None) -> str:
        quantity = quantity or next(iter(self.lines), "any quantity")
        if quantity not in self.lines:
            raise InputError(f"this study has no estimates of {quantity}")
        return quantity

    @cached_property
    def _param_is_number(self) -> dict[str, bool]:
        """For each parameter of the users' walks, whether all of its values are numbers."""
        found: dict[str, bool] = {}
        for cell in self.outcomes:
            for name, value in json.loads(cell.params).items():
                found[name] = found.get(name, True) and type(value) in (int, float)
        return found

    def _columns(self, cell: Cell) -> dict[str, Any]:
        columns = {k: v for k, v in vars(cell).items() if k not in ("params", "varied")}
        columns["start"] = "+".join(map(str, cell.start)) or None
        columns["epsilon"] = str(cell.epsilon or "") or None
        params = json.loads(cell.params)
        for name, is_number in self._param_is_number.items():
            value = params.get(name)
            columns[f"param_{name}"] = value if is_number or name not in params else str(value)
        return columns

    def _row(self, cell: Cell, record: Score | Need) -> dict[str, Any]:
        return self._columns(cell) | dict(list(record._asdict().items())[1:])


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _advice(need: Need, units: list[str]) -> str:
    def amount(cost: float) -> str:
        return number(float(f"{cost:.2g}") if need.relation == "about" else round(cost))

    costs = ", ".join(f"{amount(getattr(need, unit))} {unit}" for unit in units)
    time = "" if need.hours is None else f" ({duration(3600 * need.hours, 2)})"
    return f"  {need.series.label} needs {need.relation} {costs}{time}"
