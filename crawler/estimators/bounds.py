"""Holding estimates to what the answers prove, and to no more than that."""

import math

from crawler.result import Estimate
from crawler.walking.known import KnownGraph

_DOUBT = 0.01
_UNSEEN_DRAWS = 3


def exact_sizes(known: KnownGraph) -> dict[str, Estimate]:
    """Of a graph with nothing left to ask."""
    nodes, edges = known.proved()
    sizes = {"nodes": nodes, "edges": edges, "mean_degree": 2 * edges / nodes}
    return {name: Estimate.exact(value) for name, value in sizes.items()}


def floor(known: KnownGraph, quantity: str, value: float) -> int:
    """The least that the count of nodes or edges can be, given an estimate of it.

    Listed nodes may yet prove private. While none has, all count but the share that so many clean
    answers could have missed; and that share too, if the estimate has as many again to spare.
    """
    place = ("nodes", "edges").index(quantity)
    proved, seen = known.proved()[place], known.seen()[place]
    checks = len(known.answered) - len(known.starts)
    if known.dead_arcs or not checks:
        return proved
    doubtful = math.ceil((seen - proved) * (1 - _DOUBT ** (1 / checks)))
    return seen if value >= seen + doubtful and 5 * doubtful < seen else seen - doubtful


def unless_unanimous(estimate: Estimate, draws: int) -> Estimate:
    """Draws that all agree give an interval of no width, but some nodes may still differ."""
    value = estimate.value
    if estimate.high - estimate.low > 1e-9 * abs(value):
        return estimate
    reach = abs(value) * _UNSEEN_DRAWS / draws
    return Estimate(value, value - reach, value + reach) if value else Estimate.at_least(0)
