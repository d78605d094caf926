"""The methods by name, and the estimators that each one scores a walk with."""

from collections.abc import Iterator
from pkgutil import resolve_name

from crawler.estimators.base import Estimator
from oracles.errors import InputError

_ESTIMATORS = {
    "auto": ["rim_tours.estimator:RimTours", "paged.paged_estimator:PagedTours"],
    "rim-tours": ["rim_tours.estimator:RimTours"],
    "tours": ["return_times:MeanTimeTours"],
    "dtrw": ["return_times:DiscreteTours"],
    "ctrw": ["return_times:ContinuousTours"],
    "rw": ["long_walks:NodeCollisions"],
    "nbrw": ["long_walks:NodeCollisions"],
    "mh": ["long_walks:UniformCollisions"],
    "node-collisions": ["long_walks:NodeCollisions"],
    "neighbour-collisions": ["long_walks:NeighbourCollisions"],
    "induced-edges": ["long_walks:InducedEdges"],
}
NAMES = tuple(_ESTIMATORS)
USER_WALK = "user"


def require_known(method: str) -> None:
    if method not in _ESTIMATORS:
        raise InputError(
            f"unknown method {method!r}: choose from {', '.join(NAMES)},"
            " or name a walk of your own as file.py:function"
        )


def estimators_of(method: str) -> Iterator[type[Estimator]]:
    require_known(method)
    return (resolve_name(f"{__package__}.{name}") for name in _ESTIMATORS[method])


def estimator_for(method: str, walk: str) -> type[Estimator]:
    if walk == USER_WALK:
        found: type[Estimator] = resolve_name(f"{__package__}.user_walks:WeightedVisits")
        return found
    for estimator in estimators_of(method):
        if walk in estimator.walks:
            return estimator
    raise InputError(f"{method} cannot score the walk that was made ({walk})")
