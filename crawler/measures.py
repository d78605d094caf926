"""What a user can ask to have estimated, besides size and degrees."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crawler.conditions import Condition, parse_conditions
from crawler.options import option, store_distinct, store_whole
from oracles.errors import InputError

ACCUMULATING = ("mean", "share", "median", "quantile", "mixing")
"""The measures that add to a logged run's own. Any other takes the logged one's place."""
FUNCTIONS = ("node_functions", "edge_functions", "statistics")
"""The measures that are code, which a log cannot hold."""
BUILT_IN = ("degree", "in_degree", "out_degree")
"""The attributes that need no source to give them."""
MOST_TOP = 100_000
_ALWAYS = ("nodes", "edges", "mean_degree", "arcs", "reciprocity")
_QUANTITY = re.compile(
    r"(mean|total|share|median|quantile|nodes|mixing|assortativity)\((.+?)(?: ?\| ?(.+))?\)"
)


def _attributes(text: str, metavar: str = "ATTRIBUTE") -> Any:
    return option(text, metavar, (), list[str] | None)


@dataclass(frozen=True, kw_only=True)
class Measures:
    """The quantities to estimate besides size and degrees."""

    triangles: bool = option(
        "Also estimate triangles, transitivity and average clustering.", default=False
    )
    mean: Sequence[str] = _attributes("Estimate the mean and total of this node attribute.")
    share: Sequence[str] = _attributes("Estimate the share of each value of this node attribute.")
    median: Sequence[str] = _attributes("Estimate the median of this node attribute, or of degree.")
    quantile: Sequence[str] = _attributes("Estimate a quantile, as in posts:0.9.", "ATTRIBUTE:P")
    where: Sequence[str] = _attributes(
        "Size and describe only the nodes that meet this, as in 'created>2023'.", "CONDITION"
    )
    by: str | None = option("Size and describe a group for each value of this.", "ATTRIBUTE")
    assortativity: bool = option(
        "Also estimate the correlation of degrees along links.", default=False
    )
    mixing: Sequence[str] = _attributes("Estimate how this attribute's values link to each other.")
    top: int | None = option("List this many nodes of the highest degree.", "K")
    node_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)
    edge_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)
    statistics: Mapping[str, Callable[..., float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in (*ACCUMULATING, "where"):
            store_distinct(self, name)
        store_whole(self, "top", 1, MOST_TOP)
        if not isinstance(self.by, str | None):
            raise InputError(f"`by` takes the name of one attribute, not {self.by!r}")
        self.conditions(), self.quantiles()
        for name in FUNCTIONS:
            given = getattr(self, name)
            if not isinstance(given, Mapping) or not all(map(callable, given.values())):
                raise InputError(f"{name} must map names to functions")

    def conditions(self) -> list[Condition]:
        return [condition for text in self.where for condition in parse_conditions(text)]

    def quantiles(self) -> list[tuple[str, float]]:
        """Each attribute and level asked for, with the medians."""
        asked = [(name, 0.5) for name in self.median]
        for text in self.quantile:
            if not (match := re.fullmatch(r"(.+):(0?\.\d*[1-9]\d*)", text)):
                raise InputError(f"`quantile` looks like posts:0.9, not {text!r}")
            asked.append((match[1], float(match[2])))
        return asked

    def attributes(self) -> list[str]:
        """The node attributes that the measures name."""
        names = [*self.mean, *self.share, *(name for name, _ in self.quantiles()), *self.mixing]
        names += [condition.attribute for condition in self.conditions()]
        return list(dict.fromkeys(names + ([self.by] if self.by else [])))

    def include(self, quantity: str) -> None:
        """While the measures are being made, add what it takes to estimate the named quantity."""
        wanted: dict[str, Any] = {}
        plain, parts = quantity.removeprefix("listed_"), _QUANTITY.fullmatch(quantity)
        if plain in ("triangles", "transitivity", "clustering", "assortativity"):
            wanted["assortativity" if plain == "assortativity" else "triangles"] = True
        elif parts and quantity not in self.statistics:
            wanted = self._measures_for(*parts.groups())
        elif plain not in (*_ALWAYS, *self.statistics):
            raise InputError(
                f"{quantity!r} is not the name of an estimate, as are edges, share(lang=de) and"
                " 'mean(posts | lang=de)'"
            )
        for name, value in wanted.items():
            if name in ACCUMULATING:
                value = tuple(dict.fromkeys([*getattr(self, name), value]))
            object.__setattr__(self, name, value)
        Measures.__post_init__(self)

    def _measures_for(self, kind: str, subject: str, conditions: str | None) -> dict[str, Any]:
        undivided = not (self.where or self.by)
        wanted: dict[str, Any] = {"where": conditions} if conditions and undivided else {}
        if kind in ("assortativity", "mixing"):
            return {"mixing": subject.partition(": ")[0]}
        if kind == "quantile":
            return wanted | {kind: re.sub(r", ?(?=[^,]*$)", ":", subject)}
        if kind == "nodes" or subject in (*self.node_functions, *self.edge_functions):
            return wanted
        if kind == "median" or not re.search("[<>=]", subject):
            return wanted | {"median" if kind == "median" else "mean": subject}
        (first, *others), own = parse_conditions(subject), self.conditions()
        if [first, *others] == own or first.attribute == self.by:
            return wanted
        if first.operator == "=" and not others:
            return wanted | {"share": first.attribute}
        return {"where": subject} if undivided else {}

    @property
    def needs_links(self) -> bool:
        """Whether a measure has to read both ends of sampled links."""
        return self.triangles or self.assortativity or bool(self.edge_functions or self.mixing)

    @property
    def needs_sample(self) -> bool:
        """Whether any measure is asked for."""
        return any(getattr(self, field.name) for field in dataclasses.fields(Measures))
