"""The walks, and which of them each method makes."""

from collections.abc import Callable
from pkgutil import resolve_name

from crawler.methods.base import Walk
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from oracles.protocol import Traits

VERSION = 2
"""Raised when a seed gives other results, so that a study does not reuse its saved ones."""

_WALKS = {
    "auto": "auto:choose",
    "rim-tours": "rim.walk:RimWalk",
    "tours": "poster:HomeTours",
    "dtrw": "poster:HomeTours",
    "ctrw": "poster:HomeTours",
    "rw": "published:SimpleWalk",
    "nbrw": "published:NonBacktrackingWalk",
    "mh": "published:MetropolisWalk",
    "node-collisions": "published:NonBacktrackingWalk",
    "neighbour-collisions": "published:NonBacktrackingWalk",
    "induced-edges": "published:NonBacktrackingWalk",
}


def walk_for(settings: Settings, traits: Traits, known: KnownGraph) -> type[Walk]:
    """The walk that the method makes on this source, given what its answers have shown."""
    name = "user_walk:UserWalk" if settings.function else _WALKS[settings.method]
    found: Callable[..., type[Walk]] = resolve_name(f"{__name__}.{name}")
    return found if isinstance(found, type) else found(settings, traits, known)
