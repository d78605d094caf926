"""The methods by name. A new one is a `Method` in a file of its own, and a line here."""

from pkgutil import resolve_name

from crawler.methods.base import Method
from oracles.errors import InputError

_METHODS = {
    "auto": "auto.method:RimTours",
    "tours": "poster:MeanTimeTours",
    "dtrw": "poster:DiscreteTours",
    "ctrw": "poster:ContinuousTours",
    "rw": "published:SimpleWalk",
    "nbrw": "published:NonBacktrackingWalk",
    "mh": "published:MetropolisWalk",
    "node-collisions": "published:NonBacktrackingWalk",
    "neighbour-collisions": "published:NeighbourCollisions",
    "induced-edges": "published:InducedEdges",
}
NAMES = tuple(_METHODS)


def method_named(name: str) -> type[Method]:
    if name not in _METHODS:
        raise InputError(f"unknown method {name!r}: choose from {', '.join(NAMES)}")
    method: type[Method] = resolve_name(f"{__name__}.{_METHODS[name]}")
    return method
