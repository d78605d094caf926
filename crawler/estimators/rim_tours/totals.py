"""From visits to counts of nodes and edges.

Let w(v) be the weight of v's links, and H that of home's. A tour visits v on average w(v)/H times,
so for any function f of a node,

    Σ f over the network = Σ f over the core + H · E[Σ f(v)/w(v) over a tour's visits].

This is the tour estimator of Avrachenkov, Ribeiro and Sreedharan (2016), "Inference in OSNs via
lightweight partial crawls", on a weighted graph. Each tour so gives an unbiased estimate of some
totals, in a row of `SUMS`. The rows are added up with weights. The counts are then corrected by two
ratios whose true value is 1, which cancels most of the luck:

    rim nodes    × (tours started ÷ tours expected to stop at the nodes visited)
    unseen nodes × that × (links from the rim to the unseen ÷ links from the unseen to the rim)
"""

from typing import NamedTuple

import numpy as np

from crawler.estimators.rim_tours.visits import (
    BEYOND_RIM,
    CONFIRMED_RIM,
    DRAW,
    RIM,
    RIM_UNSEEN,
    UNCONFIRMED_RIM,
    UNSEEN,
    UNSEEN_RIM,
    UNSEEN_UNSEEN,
)
from crawler.walking.arrays import Array
from oracles.compiled import compiled

SUMS = np.dtype(
    [
        ("tours", np.float64),
        ("core", np.float64),  # these four are known exactly
        ("core_links", np.float64),
        ("rim", np.float64),
        ("listings", np.float64),
        ("drawn", np.float64),  # the rim, and its part that is confirmed, as drawn
        ("drawn_confirmed", np.float64),
        ("drawn_listings", np.float64),
        ("drawn_anchors", np.float64),
        ("starts", np.float64),
        ("stops", np.float64),  # each visit's chance of going home
        ("prior", np.float64),  # one made-up link each way between rim and unseen
        ("nodes", np.float64, 3),  # for each stratum
        ("arcs", np.float64, 4),  # for each kind: as listed, as tried, and as found to be alive
        ("tried", np.float64, 4),
        ("alive", np.float64, 4),
    ]
)
_WIDTH = SUMS.itemsize // 8
_TINY = 1e-12


class PartSizes(NamedTuple):
    """What a pool of tours says. Every field has a row for each pool."""

    core: Array
    core_links: Array
    anchors: Array
    """Links between the core and the rim."""
    strata: Array
    """Nodes outside the core, with a column for each stratum."""
    arcs: Array
    """Confirmed arcs outside the core, with a column for each kind."""

    @property
    def nodes(self) -> Array:
        nodes: Array = self.core + self.strata.sum(axis=1)
        return nodes

    @property
    def edges(self) -> Array:
        edges: Array = self.core_links + self.anchors + self.arcs.sum(axis=1) / 2
        return edges


def tour_sums(tours: Array, visits: Array) -> Array:
    """A plain matrix with a row for each tour, and the columns of `SUMS`."""
    sums = np.zeros((len(tours), _WIDTH))
    _add_visits(fields(sums), tours, visits)
    return sums


def fields(sums: Array) -> Array:
    """The rows of a plain matrix, as records."""
    return sums.view(SUMS).reshape(-1)


def counts(pooled: Array) -> PartSizes:
    """The estimates from each row of a matrix of added-up tours."""
    sums = fields(pooled)
    tours = sums["tours"]
    arcs = sums["arcs"] * _ratio(sums["alive"], sums["tried"])
    # A tour that starts stops once, and as many links enter the unseen as leave it.
    on_rim = _ratio(sums["starts"], sums["stops"]) / tours
    beyond = on_rim * (arcs[:, RIM_UNSEEN] + sums["prior"]) / (arcs[:, UNSEEN_RIM] + sums["prior"])
    strata = np.empty((len(sums), 3))
    strata[:, CONFIRMED_RIM] = sums["rim"] / tours * sums["drawn_confirmed"] / sums["drawn"]
    strata[:, UNCONFIRMED_RIM] = on_rim * sums["nodes"][:, UNCONFIRMED_RIM]
    strata[:, BEYOND_RIM] = beyond * sums["nodes"][:, BEYOND_RIM]
    arcs[:, :UNSEEN_UNSEEN] *= on_rim[:, None]
    arcs[:, UNSEEN_UNSEEN:] *= beyond[:, None]
    anchors = sums["listings"] / tours * sums["drawn_anchors"] / sums["drawn_listings"]
    return PartSizes(sums["core"] / tours, sums["core_links"] / tours, anchors, strata, arcs)


def _ratio(part: Array, whole: Array) -> Array:
    """1 where there is no evidence."""
    ratio: Array = (part + _TINY) / (whole + _TINY)
    return ratio


@compiled
def _add_visits(sums: Array, tours: Array, visits: Array) -> None:
    for visit in visits:
        row, tour = sums[visit.tour], tours[visit.tour]
        came, stands_for = tour.home / visit.came_weight, tour.home * visit.share
        if visit.came_by == DRAW:
            row.tours, row.core, row.core_links = 1, tour.core, tour.core_links
            row.rim, row.listings, row.prior = tour.rim, tour.listings, tour.home / len(tours)
            row.drawn, row.drawn_confirmed = came, came * (visit.anchors > 0)
            row.drawn_listings, row.drawn_anchors = came * visit.listings, came * visit.anchors
            row.starts = tour.home * (visit.anchors > 0)
        else:
            row.tried[visit.came_by] += came
            row.alive[visit.came_by] += came * visit.moved
        row.stops += stands_for * visit.to_home
        row.nodes[visit.stratum] += stands_for
        outward = UNSEEN_UNSEEN if visit.stratum == BEYOND_RIM else RIM_UNSEEN
        row.arcs[outward + UNSEEN] += stands_for * visit.to_unseen
        row.arcs[outward + RIM] += stands_for * visit.to_rim
