"""The cells of a study: each combination of graph, source, method and limits that it runs."""

import dataclasses
import itertools
import json
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.formatting import printable
from crawler.options import listed
from crawler.settings import Settings
from oracles.errors import InputError
from oracles.graph import Graph
from oracles.paged import Offer
from oracles.protocol import NodeId

TOUR_METHODS = ("tours", "dtrw", "ctrw")

LIMITS = ("budget", "steps", "max_requests", "epsilon")
CRAWL_FIELDS = ("start", "supernode", "supernode_strategy", *LIMITS)
"""The fields of a cell that are keyword arguments of `estimate` as they stand."""

OFFER_FIELDS = ("api", "page_size", "order", "counts_high", "counts_nonsense", "attributes_in")
SOURCE_FIELDS = (*OFFER_FIELDS, "churn")


@dataclass(frozen=True)
class Cell:
    """One combination of a study's settings, with which it makes all its runs."""

    method: str
    start: tuple[NodeId, ...] = ()
    """Empty for a start drawn anew in each run."""
    supernode: int | None = None
    supernode_strategy: str | None = None
    budget: int | None = None
    steps: int | None = None
    max_requests: int | None = None
    epsilon: float | str | None = None

    graph: str = ""
    params: str = "{}"
    """The parameters of a user's walk, as JSON."""
    api: str | None = None
    """None for a source that gives whole lists and nothing else."""
    page_size: int | None = None
    order: str | None = None
    counts_high: float = 0.0
    counts_nonsense: float = 0.0
    attributes_in: str | None = None
    churn: float = 0.0

    varied: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The `SOURCE_FIELDS` in which the cells of the study differ, which its label must show."""

    @property
    def series(self) -> "Cell":
        """The cell without its limits: what one line of a plot has in common."""
        return dataclasses.replace(self, budget=None, steps=None, max_requests=None, epsilon=None)

    @property
    def offer(self) -> Offer | None:
        given = {name: getattr(self, name) for name in OFFER_FIELDS}
        return Offer(**given, wrong_totals=True) if self.api else None

    @property
    def pays_by_request(self) -> bool:
        """Whether a request buys something other than one whole list."""
        return bool(self.page_size) or self.api not in (None, "cursor")

    @property
    def label(self) -> str:
        parts = [self.method]
        if params := json.loads(self.params):
            parts[0] += f"({', '.join(f'{name}={value}' for name, value in params.items())})"
        if self.start:
            parts.append("from " + "+".join(map(str, self.start)))
        if self.supernode:
            parts.append(f"(SuperNode of {self.supernode}, {self.supernode_strategy})")
        return printable(", ".join([" ".join(parts), *self.source_facts(self.varied)]))

    @property
    def limits(self) -> str:
        units = {"budget": "queries", "steps": "steps", "max_requests": "requests"}
        parts = [f"{n:,} {unit}" for name, unit in units.items() if (n := getattr(self, name))]
        return ", ".join(parts + [f"±{self.epsilon}"] * (self.epsilon is not None))

    def source_facts(self, fields: Collection[str]) -> list[str]:
        """Phrases for those of the `SOURCE_FIELDS` that are among `fields` and are in use."""
        orders = {"degree": "most linked first", "shuffled": "shuffled", "id": "in order of id"}
        places = {"lists": "attributes in lists", "lookup": "attributes by lookup"}
        facts = {
            "api": f"{self.api} API" if self.pays_by_request else None,
            "page_size": f"{self.page_size or 0:,} ids to a page",
            "order": orders.get(str(self.order), f"{self.order} first"),
            "counts_high": f"counts up to {100 * self.counts_high:g}% high",
            "counts_nonsense": f"{100 * self.counts_nonsense:g}% of counts nonsense",
            "attributes_in": places.get(str(self.attributes_in)),
            "churn": f"{100 * self.churn:g}% churn",
        }
        return [f for name, f in facts.items() if f and name in fields and getattr(self, name)]


def make_cells(
    graphs: Mapping[str, Graph],
    methods: Mapping[str, list[dict[str, Any]]],
    axes: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> list[Cell]:
    """Every combination of a graph, a method with its parameters, and the values on `axes`.

    Each is checked as `estimate` would check it with the other `settings`.
    """
    sources = [_source(**point) for point in combinations({n: axes[n] for n in SOURCE_FIELDS})]
    varied = frozenset(
        n for n in SOURCE_FIELDS if len({each[n] for each in sources if each[n]}) > 1
    )
    varied |= {n for n in SOURCE_FIELDS if len({bool(each[n]) for each in sources}) > 1}
    walks = [(name, json.dumps(params)) for name, each in methods.items() for params in each]
    touring = any(name in TOUR_METHODS for name in methods)
    cells = []
    for label, graph in graphs.items():
        values = {name: axes[name] for name in CRAWL_FIELDS}
        values["start"] = [_members(graph, start) for start in listed(axes["start"])]
        for (method, params), source, point in itertools.product(
            walks, sources, combinations(values)
        ):
            chosen = {name: value for name, value in point.items() if value is not None}
            if chosen.get("supernode") == 0 or (touring and method not in TOUR_METHODS):
                chosen.pop("supernode", None)
            checked = Settings(**chosen, **settings)
            fields = {name: getattr(checked, name) for name in CRAWL_FIELDS}
            if not checked.supernode:
                fields["supernode_strategy"] = None
            cells.append(
                Cell(method, graph=label, params=params, varied=varied, **fields, **source)
            )
    for cell in cells:
        if cell.churn and cell.limits and not (cell.max_requests or cell.budget):
            raise InputError("churn is spread over a crawl's `max_requests` or `budget`: give one")
    return list(dict.fromkeys(cells))


def combinations(axes: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each way to take one value from every axis. An axis with no values gives None."""
    values = [listed(given) or [None] for given in axes.values()]
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*values)]


def share_of(name: str, given: Any) -> float:
    """A share below 1, from a number or from text such as `20%`."""
    text = str(given or 0)
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        raise InputError(f"{name} must be a share below 1, like 0.2 or 20%, not {given!r}")
    return share


def rising_limits(most: int) -> Iterator[int]:
    """10, 20, 50, 100 and so on, from about √`most`, where sizing begins, up to `most`."""
    for power, digit in itertools.product(range(1, 19), (1, 2, 5)):
        if math.sqrt(most) <= digit * 10**power < most:
            yield digit * 10**power
    yield most


def _source(api: Any, page_size: Any, order: Any, attributes_in: Any, **shares: Any) -> Any:
    """A cell's `SOURCE_FIELDS`, with the defaults filled in."""
    fields: dict[str, Any] = {name: share_of(name, given) for name, given in shares.items()}
    if api is None and (fields["counts_high"] or fields["counts_nonsense"]):
        raise InputError('errors in the counts need an API that has counts, such as `api="inline"`')
    if not (api or page_size or order or attributes_in or fields["churn"]):
        return dict.fromkeys(SOURCE_FIELDS) | fields
    if page_size is None and api:
        page_size = Offer.page_size
    if isinstance(page_size, float) and page_size % 1 == 0:
        page_size = int(page_size)
    fields |= {
        "api": api or "cursor",
        "page_size": page_size or None,
        "order": order or Offer.order,
        "attributes_in": attributes_in or Offer.attributes_in,
    }
    if not Offer(**{name: fields[name] for name in OFFER_FIELDS}).abilities - {"cursor", "batch"}:
        fields |= {"counts_high": 0.0, "counts_nonsense": 0.0}
    return fields


def _members(graph: Graph, start: Any) -> tuple[NodeId, ...]:
    """A node, several, or their names joined by `+` where that is no node's own name."""
    if isinstance(start, str) and graph.find(start) is None:
        start = start.split("+")
    return tuple(graph.name(graph.index(name)) for name in listed(start))
