"""A finished study, as text, rows, a DataFrame and plots."""

import html
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.formatting import number, text_table
from crawler.lab.crawls import Outcome
from crawler.lab.scores import Need, Score, estimates_of, need, score
from crawler.lab.world import Cell
from crawler.settings import Precision
from crawler.spreadsheet import write_csv
from oracles.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Study:
    """The outcomes of every run, beside the truth."""

    notes: tuple[str, ...]
    """What was hidden, and how."""
    outcomes: Mapping[Cell, list[Outcome]]
    truths: Mapping[tuple[Any, ...], Mapping[str, float]]
    """The exact values that crawls from each start aim at."""
    precision: Precision
    confidence: float

    @cached_property
    def scores(self) -> list[Score]:
        return [
            score(cell, outcomes, quantity, truth, self.confidence)
            for cell, outcomes in self.outcomes.items()
            for quantity, truth in self.truths[cell.start].items()
            if any(quantity in outcome.estimates for outcome in outcomes)
        ]

    @cached_property
    def lines(self) -> dict[str, dict[Cell, list[Score]]]:
        """The scores by quantity, then by series."""
        lines: dict[str, dict[Cell, list[Score]]] = defaultdict(dict)
        for each in self.scores:
            lines[each.quantity].setdefault(each.cell.series, []).append(each)
        return dict(lines)

    def wanted(self, truth: float) -> float:
        """The precision wanted, as a share of `truth`."""
        scale = abs(truth) or 1
        return self.precision.around(scale) / scale

    def needs(self, quantity: str | None = None) -> list[Need]:
        """The queries that each series needs for the precision wanted, cheapest first."""
        lines = self.lines[self._quantity(quantity)].values()
        needs = [need(scores, self.wanted(scores[0].truth)) for scores in lines]
        return sorted(needs, key=lambda each: (each.relation == "over", each.queries))

    def summary(self) -> list[dict[str, Any]]:
        """A row for each cell and quantity."""
        return [_row(each.cell, each) for each in self.scores]

    def runs(self) -> list[dict[str, Any]]:
        """A row for each run and quantity."""
        return [
            _columns(cell)
            | {"run": run, "seed": outcome.seed, "quantity": quantity, "truth": truth}
            | dict(zip(("value", "low", "high"), outcome.estimates[quantity], strict=True))
            | {"queries": outcome.queries, "requests": outcome.requests}
            | {"steps_taken": outcome.steps, "stop_reason": outcome.stop_reason}
            for cell, outcomes in self.outcomes.items()
            for run, outcome in enumerate(outcomes)
            for quantity, truth in self.truths[cell.start].items()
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
        """What `simulate --json` prints, with None for what is not finite."""
        needs = [_row(each.series, each) for name in self.lines for each in self.needs(name)]
        return {
            "notes": list(self.notes),
            "precision": str(self.precision),
            "confidence": self.confidence,
            "summary": [{k: _finite(v) for k, v in row.items()} for row in self.summary()],
            "needs": needs,
        }

    def plot(self, quantity: str | None = None, y: str = "rmse", ax: Any = None) -> "Axes":
        """`rmse`, `error_bound`, `bias` or `coverage` against the mean cost."""
        from crawler.lab import plots

        return plots.against_cost(self, self._quantity(quantity), y, ax)

    def plot_spread(self, quantity: str | None = None, ax: Any = None) -> "Axes":
        """The estimates beside the truth, at the highest limit that all series ran."""
        from crawler.lab import plots

        quantity = self._quantity(quantity)
        lines = self.lines[quantity].values()
        rung = min(map(len, lines)) - 1
        last = [sorted(line, key=lambda each: each.mean_steps)[rung] for line in lines]
        samples = {
            f"{s.cell.label}, {s.cell.limits}": estimates_of(self.outcomes[s.cell], quantity)[:, 0]
            for s in last
        }
        return plots.spread(samples, {each.truth for each in last}, quantity, ax)

    def __str__(self) -> str:
        parts = ["\n".join(self.notes)]
        paged = any(each.mean_requests != each.mean_queries for each in self.scores)
        for quantity, lines in self.lines.items():
            scores = [each for line in lines.values() for each in line]
            truths = " or ".join(map(number, dict.fromkeys(each.truth for each in scores)))
            table = text_table([self._shown(each, paged) for each in scores], left=2)
            parts.append(f"{quantity}: truly {truths}\n{table}")
        if unscored := [
            name for name in next(iter(self.truths.values())) if name not in self.lines
        ]:
            parts.append(f"No run gave an estimate of {', '.join(unscored)}.")
        stepped = any(cell.steps or cell.epsilon for cell in self.outcomes)
        units = ["queries", *["requests"] * paged, *["steps"] * stepped]
        for quantity in self.lines:
            heading = f"For {quantity} within {self.precision} in {self.level} of crawls:"
            advice = [_advice(each, units) for each in self.needs(quantity)]
            parts.append("\n".join([heading, *advice]))
        return "\n\n".join(parts)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    @property
    def level(self) -> str:
        return f"{100 * self.confidence:g}%"

    def _shown(self, score: Score, paged: bool) -> dict[str, str]:
        costs = ["queries", *["requests"] * paged, "steps"]
        return {
            "method": score.cell.label,
            "limit": score.cell.limits,
            "bias": f"{score.bias:+z.1%}",
            "RMSE": f"{score.rmse:.1%}",
            f"{self.level} within": f"{score.error_bound:.1%}",
            "coverage": f"{score.coverage:.0%}",
            "bounded": f"{score.bounded:.0%}",
        } | {cost: f"{getattr(score, f'mean_{cost}'):,.0f}" for cost in costs}

    def _quantity(self, quantity: str | None) -> str:
        quantity = quantity or next(iter(self.lines), "any quantity")
        if quantity not in self.lines:
            raise InputError(f"this study has no estimates of {quantity}")
        return quantity


def _columns(cell: Cell) -> dict[str, Any]:
    texts = {"start": "+".join(map(str, cell.start)), "epsilon": str(cell.epsilon or "")}
    return vars(cell) | {name: text or None for name, text in texts.items()}


def _row(cell: Cell, record: Score | Need) -> dict[str, Any]:
    return _columns(cell) | dict(list(record._asdict().items())[1:])


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _advice(need: Need, units: list[str]) -> str:
    def amount(cost: float) -> str:
        return number(float(f"{cost:.2g}") if need.relation == "about" else round(cost))

    costs = ", ".join(f"{amount(getattr(need, unit))} {unit}" for unit in units)
    return f"  {need.series.label} needs {need.relation} {costs}"
