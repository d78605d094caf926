"""What a run gives back: estimates with intervals, a verdict, and the cost."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from oracles.protocol import Attributes, NodeId

JSON_VERSION = 1

Verdict = Literal["exact", "estimated", "lower bound"]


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

    def to_dict(self) -> dict[str, float | None]:
        ends = {"value": self.value, "low": self.low, "high": self.high}
        return {name: number if math.isfinite(number) else None for name, number in ends.items()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Estimate":
        unbounded = {"value": math.nan, "low": -math.inf, "high": math.inf}
        return cls(**{k: end if data[k] is None else data[k] for k, end in unbounded.items()})


class Bin(NamedTuple):
    """The share of nodes whose degree is from `least` to `most`."""

    least: int
    most: int
    share: Estimate


@dataclass(frozen=True)
class Cost:
    """docs/log.md defines each count."""

    steps: int = 0
    queries: int = 0
    requests: int = 0
    cache_hits: int = 0
    steps_ahead: int = 0
    tours: int = 0
    reused: int = 0


class Forecast(NamedTuple):
    """About how many queries in all, or steps if `unit` says so, would give `precision`."""

    precision: str
    amount: int
    unit: str


class WeightedSample(NamedTuple):
    """Columns, with a row for each sampled node. Weights sum to the estimate of nodes."""

    nodes: Sequence[NodeId]
    weights: Sequence[float]
    degrees: Sequence[int]
    attributes: Sequence[Attributes]


@dataclass(frozen=True, kw_only=True)
class Result:
    """Index it by a quantity's name, as in `result["nodes"]`."""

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
    forecast: Forecast | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[str] = field(default_factory=list)
    """Signs that the source is not what the run assumes, each with its likely cause."""
    unseen_links: float | None = None
    """A part of the network joined by fewer links than about this could have been missed."""
    run: int | None = None
    sample: WeightedSample | None = field(default=None, compare=False)

    def __getitem__(self, name: str) -> Estimate:
        if name not in self.estimates:
            raise KeyError(f"{name!r} was not estimated; there are: {', '.join(self.estimates)}")
        return self.estimates[name]

    def __contains__(self, name: str) -> bool:
        return name in self.estimates

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. An unbounded end is None."""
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
            "forecast": self.forecast._asdict() if self.forecast else None,
            "notes": list(self.notes),
            "warnings": list(self.warnings),
            "unseen_links": self.unseen_links,
            "version": JSON_VERSION,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Result":
        parsed: dict[str, Any] = {
            "estimates": {name: Estimate.from_dict(e) for name, e in data["estimates"].items()},
            "cost": Cost(**data["cost"]),
            "distributions": {
                name: [Bin(b["least"], b["most"], Estimate.from_dict(b)) for b in bins]
                for name, bins in data["distributions"].items()
            },
            "forecast": data["forecast"] and Forecast(**data["forecast"]),
        }
        return cls(**{name: value for name, value in data.items() if name != "version"} | parsed)

    def __repr__(self) -> str:
        from crawler.wording import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from crawler.wording import as_html

        return as_html(self)
