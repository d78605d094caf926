"""Which visits are scored, how much each counts, and sums over them with their replicates."""

from copy import copy

import numpy as np

from crawler.estimators.paged.rows import DRAW, SIDE_VISIT, UNSEEN
from crawler.estimators.rim_tours.pooling import leaving_out
from crawler.walking.arrays import Array

# Chosen on the five tuning graphs of docs/paging.md.
_BURN_IN, _LEAST_BURN_IN, _MOST_BURN_IN = 0.04, 30, 0.3
_LATENESS = 0.7
"""A tour that began after q answers counts as q to this power, since it had less to estimate."""
_BLOCKS = 40


class ScoredVisits:
    """The visits of the tours after the burn-in. Each array has an entry for each of them.

    A *sum* has a first entry for the whole run, and then one without each block of tours.
    """

    def __init__(self, stages: Array, tours: Array, visits: Array, dropped: float = 0) -> None:
        """At least the share `dropped` of the visits is burn-in."""
        lengths = np.bincount(visits["tour"], minlength=len(tours))
        before = np.cumsum(lengths) - lengths
        burn_in = min(max(_BURN_IN * len(visits), _LEAST_BURN_IN), _MOST_BURN_IN * len(visits))
        burn_in = max(burn_in, dropped * len(visits))
        self.is_scored = before >= burn_in
        """An entry for each tour."""
        self.visits = visits = visits[self.is_scored[visits["tour"]]]
        self.stages, self.tours = stages, tours[visits["tour"]]
        places = (before[visits["tour"]] - burn_in) * _BLOCKS // max(len(visits), 1)
        self.blocks = np.unique(places, return_inverse=True)[1]
        self.block_count = int(self.blocks.max(initial=-1)) + 1
        self.draws = visits["came"] == DRAW
        self.unseen = visits["zone"] == UNSEEN
        self.home = self.stage("home")
        stands_for = self.home * visits["share"]
        self.on_path = stands_for * (visits["came"] != SIDE_VISIT)
        """How many nodes a visit stands for, if side visits are left out."""
        self.with_sides = np.where(self.unseen, stands_for / (1 + visits["branching"]), stands_for)
        """The same, if they are not."""
        self.planned: Array = self.stage("answers").clip(1) ** _LATENESS
        self.weights = np.zeros(len(visits))
        if self.block_count:
            self.trim(np.ones(self.block_count))

    def stage(self, name: str) -> Array:
        """A column of each visit's stage."""
        column: Array = self.stages[name][self.tours["stage"]].astype(float)
        return column

    def trim(self, factors: Array) -> None:
        """Weigh each block by its factor times its planned weight."""
        self._weigh(self.planned * factors[self.blocks])

    def flatter(self, power: float) -> "ScoredVisits":
        """A copy whose weights are divided by the weight of home, to this power."""
        other = copy(self)
        other._weigh(self.weights * (self.home.mean() / self.home) ** power)
        return other

    def _weigh(self, weights: Array) -> None:
        self.weights = weights
        self.tour_weight = self._added(self.draws).clip(1e-12)

    def _added(self, values: Array | int) -> Array:
        blocks = np.bincount(self.blocks, self.weights * values, self.block_count)
        return leaving_out(blocks[:, None])[:, 0]

    def sum(self, values: Array) -> Array:
        """The sum of `values` over the visits of an average tour."""
        sums: Array = self._added(values) / self.tour_weight
        return sums

    def known(self, name: str) -> Array:
        """The average tour's value in a column of the stages."""
        return self.sum(self.draws * self.stage(name))

    def ratio(self, parts: Array, wholes: Array | int, default: float = 1.0) -> Array:
        """`default` where there is no evidence."""
        return quotient(self._added(parts), self._added(wholes), default)

    def rows(self, values: Array, chosen: Array) -> Array:
        """The terms of `sum(values)` for the `chosen` visits, with a row for each entry of it."""
        kept = self.blocks[chosen] != np.arange(-1, self.block_count)[:, None]
        terms: Array = kept * (self.weights * values)[chosen] / self.tour_weight[:, None]
        return terms


def quotient(parts: Array, wholes: Array, default: float = 1.0) -> Array:
    quotients: Array = np.divide(
        parts, wholes, out=np.full(parts.shape, default, float), where=wholes > 1e-9
    )
    return quotients
