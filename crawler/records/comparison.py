"""Two runs side by side: the difference and the ratio of each quantity, with intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.api import replay
from crawler.estimates import Estimate
from crawler.formatting import format_table, percent, printable
from crawler.log.database import Location
from crawler.records.record import Record
from crawler.result import JSON_VERSION, Result
from crawler.spreadsheet import as_csv, as_dataframe
from oracles.errors import InputError

if TYPE_CHECKING:
    import pandas

_SIZES = ("nodes", "edges")
_UNDEFINED = Estimate(math.nan, -math.inf, math.inf)


class Change(NamedTuple):
    """One quantity in two runs. `difference` is after − before, and `ratio` is after ÷ before."""

    before: Estimate
    after: Estimate
    difference: Estimate
    ratio: Estimate


@dataclass(frozen=True)
class Comparison:
    """What changed between two runs. Index it by a quantity's name."""

    changes: Mapping[str, Change]
    changed: Sequence[str]
    """The quantities that differ by more than chance, given how many were compared."""
    confidence: float
    notes: Sequence[str]

    def __getitem__(self, name: str) -> Change:
        if name not in self.changes:
            raise KeyError(f"{name!r} was not compared; there are: {', '.join(self.changes)}")
        return self.changes[name]

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON data. An open end is None."""
        changes = {
            name: {part: found.to_dict() for part, found in change._asdict().items()}
            for name, change in self.changes.items()
        }
        lists = {"changed": list(self.changed), "notes": list(self.notes)}
        return {"changes": changes, **lists, "confidence": self.confidence, "version": JSON_VERSION}

    def records(self) -> list[dict[str, Any]]:
        """A flat row for each quantity, with columns such as `ratio` and `ratio_low`."""
        return [
            {"quantity": name}
            | {
                part if end == "value" else f"{part}_{end}": value
                for part, found in change._asdict().items()
                for end, value in found.to_dict().items()
            }
            | {"changed": name in self.changed}
            for name, change in self.changes.items()
        ]

    def to_dataframe(self) -> "pandas.DataFrame":
        return as_dataframe(self.records()).set_index("quantity")

    def to_table(self, style: str = "markdown") -> str:
        """As `markdown`, `latex`, `html`, `plain` or `csv`."""
        if style == "csv":
            return as_csv(self.records())
        rows = [["quantity", "before", "after", "difference", "ratio", "changed"]]
        for name, (before, after, difference, ratio) in self.changes.items():
            values = before.written()[0], after.written()[0]
            flag = "yes" if name in self.changed else ""
            rows.append([name, *values, difference.brief(), ratio.brief(), flag])
        return format_table(rows, style)

    def headline(self) -> str:
        found = "No change shows beyond chance."
        if "nodes" in self.changed:
            ratio = self["nodes"].ratio
            verb = "grew" if ratio.value > 1 else "shrank"
            found = f"The network {verb}: nodes changed by a factor of {ratio.brief()}."
        elif self.changed:
            found = "No change in the count of nodes shows, but other quantities changed."
        return f"{found} Intervals are at {percent(self.confidence)}."

    def cautions(self) -> list[str]:
        return list(self.notes)

    def __repr__(self) -> str:
        notes = ["\n".join(map(printable, self.notes))] if self.notes else []
        return "\n\n".join([self.headline(), self.to_table("plain"), *notes])

    def _repr_html_(self) -> str:
        notes = "<br>".join(escape(printable(note)) for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self.headline()}</b></p>'
            f"{self.to_table('html')}<p>{notes}</p></div>"
        )


def compare(
    before: Result | Record | Location, after: Result | Record | Location, **measures: Any
) -> Comparison:
    """Compare every quantity that two independent runs both estimate.

    Each is a result, a run from `open_run`, or a log, which stands for its latest run. `measures`,
    and `confidence`, are as for `replay`, and need logged runs.
    """
    runs = [run if isinstance(run, Result | Record) else Record(run) for run in (before, after)]
    first, second = (_result(run, measures) for run in runs)
    if first.confidence != second.confidence:
        raise InputError("the runs' intervals are at different levels: give one `confidence`")
    pairs = {name: (first[name], second[name]) for name in first.estimates if name in second}
    if not pairs:
        raise InputError("the two runs estimate no quantity in common")
    changes = {
        name: Change(a, b, _difference(a, b), _ratio(a, b)) for name, (a, b) in pairs.items()
    }
    notes = [*_differences_in_design(*runs), *_doubts(first, "first"), *_doubts(second, "second")]
    if alone := [name for name in {**first.estimates, **second.estimates} if name not in pairs]:
        notes.append(f"Only one run has {', '.join(alone[:5])}{' and more' * (len(alone) > 5)}.")
    return Comparison(changes, _beyond_chance(changes, first.confidence), first.confidence, notes)


def _result(run: Result | Record, measures: Mapping[str, Any]) -> Result:
    asked = any(value is not None for value in measures.values())
    if isinstance(run, Record):
        return replay(run.db, run.run.id, **measures) if asked else run.result
    if asked:
        raise InputError("measures can be added only to logged runs: give logs, not results")
    return run


def _difference(before: Estimate, after: Estimate) -> Estimate:
    """The distances to the intervals' ends add in quadrature, which keeps their skew (Zou and
    Donner, 2008, "Construction of confidence limits about effect measures")."""
    value = after.value - before.value
    return Estimate(
        value,
        value - math.hypot(after.value - after.low, before.high - before.value),
        value + math.hypot(after.high - after.value, before.value - before.low),
        math.hypot(before.standard_error, after.standard_error),
    )


def _ratio(before: Estimate, after: Estimate) -> Estimate:
    """The difference of the logarithms, for a quantity that cannot be negative."""
    if not (before.value > 0 and after.value > 0 and min(before.low, after.low) >= 0):
        return _UNDEFINED

    def logged(found: Estimate) -> Estimate:
        low = math.log(found.low) if found.low else -math.inf
        error = found.standard_error / found.value
        return Estimate(math.log(found.value), low, math.log(found.high), error)

    gap, value = _difference(logged(before), logged(after)), after.value / before.value
    low, high = (value * math.exp(end - gap.value) for end in (gap.low, gap.high))
    return Estimate(value, low, high, gap.standard_error * value)


def _beyond_chance(changes: Mapping[str, Change], confidence: float) -> list[str]:
    """Bonferroni's rule. The sizes get half the chance of a false alarm, and the rest half."""
    normal, changed = NormalDist(), []
    sizes = sum(name in changes for name in _SIZES)
    for name, (before, _, difference, _) in changes.items():
        tests = 2 * (sizes if name in _SIZES else len(changes) - sizes)
        wider = normal.inv_cdf((1 - confidence) / 2 / tests) / normal.inv_cdf((1 - confidence) / 2)
        toward_zero = difference.low if difference.value > 0 else difference.high
        rounding = 1e-9 * abs(before.value)
        if abs(difference.value) > wider * abs(difference.value - toward_zero) + rounding:
            changed.append(name)
    return changed


def _differences_in_design(first: Result | Record, second: Result | Record) -> list[str]:
    if not (isinstance(first, Record) and isinstance(second, Record)):
        return []
    notes = [
        f"Warning: the runs differ in `{name}`, so they estimate different networks."
        for name in ("links", "max_degree")
        if len({getattr(r.run.settings, name) or "both" for r in (first, second)}) > 1
    ]
    if first.cost.reused or second.cost.reused:
        notes.append("Warning: a run reused earlier answers, which hides any change in them.")
    return notes


def _doubts(result: Result, which: str) -> list[str]:
    notes = [f"Warning, in the {which} run: {warning}" for warning in result.warnings]
    if result.verdict == "lower bound":
        notes.append(f"The {which} run gives only a lower bound, so a change in size may not show.")
    return notes + [note for note in result.notes if note.startswith("Not estimated")]
