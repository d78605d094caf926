"""Holding estimates to what the answers prove, and to no more than that."""

import math

from crawler.result import Estimate
from crawler.walking.known import KnownGraph

_DOUBT = 0.01  # the chance allowed that a floor which counts listed nodes is too high
_GIANT_SHARE = 0.05  # at 1% a quarter of the runs on ordinary graphs, read by the page, were opened
_UNSEEN_DRAWS = 3  # what n draws all missed has a share under 3/n, at 95%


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
    least = seen if value >= seen + doubtful and 5 * doubtful < seen else seen - doubtful
    if quantity == "edges" and known.partial:  # such lists have no arcs, but each node has a link
        return max(least, floor(known, "nodes", 0) - len(known.starts))
    return least


def unseen_links(crossings: float, confidence: float) -> float | None:
    """The number of links, N, such that a part joined by fewer could have been missed.

    `crossings` is how many times the run is expected to have followed any one link, in a given
    direction, and gone on from its far end. It then misses all of k links with a chance of about
    exp(−k · crossings), so N = −ln(1 − confidence) ÷ crossings: the rule of three, at 95%.
    The figure is rounded up to two digits. It is None if the run has crossed nothing.

    >>> unseen_links(0.01, 0.95)
    300
    """
    return rounded_up(-math.log(1 - confidence) / crossings) if crossings > 0 else None


def rounded_up(amount: float) -> int:
    """The next whole number with at most two significant digits."""
    unit: int = 10 ** max(len(str(int(amount))) - 2, 0)
    return math.ceil(amount / unit) * unit


def unread_giant(known: KnownGraph) -> bool:
    """Whether a list that is only partly read is long enough to change the size of the network.

    A run that ends at a limit on requests is likeliest to end in its longest list. What came
    before that list is then no fair sample.
    """
    return any(
        max(sum(map(len, partial.pages.values())), known.totals[node].max())
        > _GIANT_SHARE * known.node_count
        for (node, _), partial in known.partial.items()
        if not known.nodes[node]["asked"]
    )


def unless_unanimous(estimate: Estimate, draws: int) -> Estimate:
    """Draws that all agree give an interval of no width, but some nodes may still differ."""
    value = estimate.value
    if estimate.high - estimate.low > 1e-9 * abs(value):
        return estimate
    reach = abs(value) * _UNSEEN_DRAWS / draws
    return Estimate(value, value - reach, value + reach) if value else Estimate.at_least(0)
