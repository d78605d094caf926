"""Which cells a study runs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from crawler.estimators.catalogue import require_known
from crawler.lab.world import Cell
from crawler.options import listed
from crawler.settings import Settings
from oracles.graph import Graph
from oracles.protocol import NodeId

TOUR_METHODS = ("tours", "dtrw", "ctrw")
DEFAULT_METHODS = ("auto", "induced-edges")
"""The default method, and the best of the published ones."""


def make_cells(graph: Graph, axes: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Cell]:
    """Every combination of the values on `axes`, each checked as `estimate` would check it."""
    values = {name: listed(given) for name, given in axes.items()}
    values["method"] = values["method"] or list(
        ["tours"] if values["supernode"] else DEFAULT_METHODS
    )
    values["start"] = [_members(graph, start) for start in values["start"]]
    values = {name: given for name, given in values.items() if given}
    for name in values["method"]:
        require_known(name)
    touring = [name for name in values["method"] if name in TOUR_METHODS]
    cells = []
    for point in itertools.product(*values.values()):
        chosen = dict(zip(values, point, strict=True))
        if chosen.get("supernode") == 0 or (touring and chosen["method"] not in touring):
            chosen.pop("supernode", None)
        checked = Settings(**{k: v for k, v in chosen.items() if v is not None}, **settings)
        fields = {name: getattr(checked, name) for name in axes}
        if not checked.supernode:
            fields["supernode_strategy"] = None
        cells.append(Cell(**fields))
    return list(dict.fromkeys(cells))


def _members(graph: Graph, start: Any) -> tuple[NodeId, ...]:
    """A node, several, or their names joined by `+` where that is no node's own name."""
    if isinstance(start, str) and graph.find(start) is None:
        start = start.split("+")
    return tuple(graph.name(graph.index(name)) for name in listed(start))


def budget_ladder(lists: int) -> Iterator[int]:
    """10, 20, 50, 100 and so on, from about √`lists`, where sizing begins, up to all `lists`."""
    for power, digit in itertools.product(range(1, 19), (1, 2, 5)):
        if math.sqrt(lists) <= digit * 10**power < lists:
            yield digit * 10**power
    yield lists
