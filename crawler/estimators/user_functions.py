"""Calling a user's functions of a node or of an edge."""

import inspect
import math
from collections.abc import Callable
from typing import Any

from crawler.measures import Measures
from crawler.walking.known import KnownGraph
from oracles.errors import InputError
from oracles.protocol import Attributes, NodeId


class Node:
    """A node as a user's function is given it. `node["x"]` reads the attribute `x`."""

    def __init__(self, known: KnownGraph, number: int, degree: int = 0) -> None:
        self._known, self._number = known, number
        self.id: NodeId = known.names.ids[number]
        self.attributes: Attributes = known.attributes.get(number, {})
        self.degree = len(known.arcs_of(number)) or degree
        """The length of its list, or if that was not read whole, what is known of it."""

    @property
    def neighbours(self) -> list[NodeId]:
        if not self._known.nodes["asked"][self._number]:
            raise InputError("this list was too long to read whole: crawl by the method rim-tours")
        arcs = self._known.arcs_of(self._number)
        targets = self._known.arcs["target"][arcs.start : arcs.stop]
        return [self._known.names.ids[target] for target in targets]

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]


def try_functions(known: KnownGraph, measures: Measures) -> None:
    """Try the user's functions on the start, so that a faulty one fails before a crawl is paid."""
    start = Node(known, 0)
    for name, function in measures.node_functions.items():
        call(name, function, start)
    for name, function in measures.edge_functions.items():
        try:
            inspect.signature(function).bind(start, start)
        except TypeError:
            raise InputError(f"the edge function {name!r} must take two nodes") from None


def call(name: str, function: Callable[..., float], *nodes: Node) -> float:
    try:
        value = function(*nodes)
        return math.nan if value is None else float(value)
    except Exception as error:
        where = " and ".join(repr(node.id) for node in nodes)
        raise InputError(f"the function {name!r} failed on {where} with {error!r}") from error
