"""An estimate with its interval, and the small tables of them that a result holds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.formatting import number
from oracles.protocol import NodeId


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. `high` is infinite when the evidence gives only a lower bound."""

    value: float
    low: float
    high: float
    standard_error: float = field(default=math.nan, compare=False, repr=False)

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(float(value), float(value), float(value), 0.0)

    @classmethod
    def at_least(cls, value: float) -> "Estimate":
        return cls(float(value), float(value), math.inf)

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def written(self, digits: int = 4) -> list[str]:
        """The value and the two ends, with more figures where those would not tell them apart."""
        if 0 < (width := self.high - self.low) < abs(self.value):
            digits = max(digits, min(int(math.log10(abs(self.value) / width)) + 2, 8))
        return [number(x, digits) for x in (self.value, self.low, self.high)]

    def interval(self, exact: bool = False) -> str:
        """The interval in words. `exact` says that the whole network was read."""
        if exact and self.low == self.high:
            return "exact"
        if self.bounded:
            return " to ".join(self.written()[1:])
        if math.isfinite(self.high):
            return f"at most {number(self.high)}"
        return f"at least {number(self.low)}" if math.isfinite(self.low) else "unbounded"

    def brief(self) -> str:
        """The value with its interval in brackets, to three figures, for a cell of a table."""
        value, low, high = self.written(3)
        if math.isnan(self.value):
            return value
        return f"{value} ({f'{low} to {high}' if self.bounded else self.interval()})"

    def to_dict(self) -> dict[str, float | None]:
        """An open end is None, and so is the standard error of an open interval."""
        numbers = vars(self) | ({} if self.bounded else {"standard_error": math.nan})
        return {name: float(x) if math.isfinite(x) else None for name, x in numbers.items()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Estimate":
        blank = {"value": math.nan, "low": -math.inf, "high": math.inf, "standard_error": math.nan}
        return cls(**{k: end if data.get(k) is None else data[k] for k, end in blank.items()})


def estimates_table(
    estimates: Mapping[str, Estimate], truth: Mapping[str, float] | None = None, exact: bool = False
) -> list[list[str]]:
    """A header, and a row of text for each estimate."""
    rows = [["quantity", "estimate", "interval", *(["truth"] if truth else [])]]
    for name, found in estimates.items():
        true = [number(truth[name]) if name in truth else ""] if truth else []
        rows.append([name, found.written()[0], found.interval(exact), *true])
    return rows


class Bin(NamedTuple):
    """The share of nodes whose degree is from `least` to `most`."""

    least: int
    most: int
    share: Estimate


class GroupTable(NamedTuple):
    """A table with a row for each value of the attribute `by`.

    `cells` maps a value, and then a column's title, to the name of an estimate.
    """

    by: str
    cells: Mapping[str, Mapping[str, str]]


class TopNodes(NamedTuple):
    """The nodes of highest degree that a run found, as (id, degree), the highest first."""

    nodes: Sequence[tuple[NodeId, int]]
    by: str
    """The kind of degree: such as `degree` or `in_degree`."""
    missing: float
    """The chance that some other node belongs among them."""
    expected_missing: float
    """About how many do."""
