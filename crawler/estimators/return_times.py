"""The poster's estimators: from a home of degree d, a mean tour is 2m/d steps and n/d time."""

import math
from collections.abc import Sequence

import numpy as np

from crawler.estimators.intervals import on_log_scale
from crawler.result import Estimate
from crawler.walking.tours import Tours

LEAST_TOURS = 30
_MOST_WEIGHT = 0.25


def from_tours(tours: Tours, quantities: Sequence[str], confidence: float) -> dict[str, Estimate]:
    """Nodes, edges and mean degree of the whole graph, with the contraction undone.

    Only whole tours are scored. The open one can only raise the upper ends, which stay infinite
    while tours are few, or while one group of them holds much of the walk.
    """
    home, groups = tours.home, tours.groups
    total = groups.sum(axis=0)
    kept = np.vstack([total + np.array([1, *tours.open_tour]), total, total - groups])
    with np.errstate(all="ignore"):
        means = len(home.exits) * kept[:, 1:] / kept[:, :1]
        edges = home.inner_links + means[:, 0] / 2
        nodes = len(home.nodes) - 1 + means[:, 1]
        columns = {"nodes": nodes, "edges": edges, "mean_degree": 2 * edges / nodes}
    longest = max(groups[:, 1].max(initial=0), tours.open_tour[0])
    bounded = total[0] >= LEAST_TOURS and longest <= _MOST_WEIGHT * total[1]
    estimates = {}
    for name in quantities:
        values = columns[name]
        found = on_log_scale(values[1:], confidence)
        if bounded and found.value > 0:
            unseen = 1 + 1 / total[0]  # equal tours do not prove that all are equal
            low = min(found.low, found.value / unseen)
            high = max(found.high * max(values[0] / found.value, 1), found.value * unseen)
            estimates[name] = Estimate(found.value, float(low), float(high), found.standard_error)
        else:
            estimates[name] = Estimate(found.value, 0.0, math.inf, found.standard_error)
    return estimates
