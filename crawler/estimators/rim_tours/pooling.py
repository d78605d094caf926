"""Which tours are scored, and how much each one counts."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from crawler.estimators.rim_tours.totals import PartSizes, counts, fields, tour_sums
from crawler.walking.arrays import Array

# These trade a little bias for less error. They were tuned for the error of nodes at 1,000 and
# 3,000 queries on the six tuning graphs of docs/auto.md.
_BURN_IN, _MOST_BURN_IN, _ROUNDS = 0.08, 0.4, 12  # shares of the steps; steps for each walker
_MOST_CENSORING_WEIGHT = 1.5
_TRIM = 1.0  # the most that one tour may add, in standard errors

_BLOCKS = 30  # the customary number of batches for a batch-means variance


class Jackknife(NamedTuple):
    """The counts with their replicates: row 0 is the estimate, and row k leaves out part k."""

    edges: Array
    shape: PartSizes
    """The counts by the weights for means. Only their proportions are used."""

    @classmethod
    def of(cls, for_size: Array, for_means: Array) -> "Jackknife":
        """From two matrices of sums, with a row for each part."""
        return cls(counts(leaving_out(for_size)).edges, counts(leaving_out(for_means)))

    @property
    def scale(self) -> Array:
        """What brings `shape` to the estimated size."""
        edges = self.shape.edges
        scale: Array = np.divide(self.edges, edges, out=np.ones(len(edges)), where=edges > 0)
        return scale

    @property
    def nodes(self) -> Array:
        nodes: Array = self.scale * self.shape.nodes
        return nodes


class Pool:
    """The scored tours, numbered afresh, and their visits, tour by tour."""

    def __init__(self, tours: Array, visits: Array, walkers: int) -> None:
        lengths = np.bincount(visits["tour"], minlength=len(tours))
        burn_in = np.clip(_ROUNDS * walkers, _BURN_IN * len(visits), _MOST_BURN_IN * len(visits))
        scored = (lengths > 0) & (np.cumsum(lengths) - lengths >= burn_in)
        steps = np.flatnonzero(scored[visits["tour"]])
        steps = steps[np.argsort(visits["tour"][steps], kind="stable")]
        self.tours, self.visits = tours.take(np.flatnonzero(scored)), visits.take(steps)
        self.scored, self.lengths = scored, lengths[scored]
        self.visits["tour"] = np.repeat(np.arange(len(self.tours)), self.lengths)
        draws = np.cumsum(self.lengths) - self.lengths
        if len(draws):
            self.visits["share"] *= _censoring_weights(self.tours, self.visits, draws)
        ended = self.visits["last"][draws + self.lengths - 1]
        used = np.minimum(self.lengths / self.tours["allowed"], 1)
        self.allowance_used = np.where(ended, used, 1)
        """For each tour, the share of its allowed steps that it took; 1 while it lasts."""
        self.sums = tour_sums(self.tours, self.visits)
        self.blocks = np.unique(draws * _BLOCKS // max(len(steps), 1), return_inverse=True)[1]
        """For each tour. A block is a run of whole tours, and all take about as many steps."""

    @property
    def usable(self) -> bool:
        """Whether any one block can be left out, and something still be estimated."""
        return len(np.unique(self.blocks[fields(self.sums)["starts"] > 0])) > 2

    @cached_property
    def planned(self) -> Array:
        """Weights that a tour's own luck has no say in.

        Later tours have less left to estimate, and far less as the graph runs out. So a tour that
        began after q answers, with c of about n nodes in the core, weighs √q ÷ (1 − c/n)².
        """
        tours = self.tours
        weights = np.sqrt(tours["began"])
        pilot = counts(weights[None] @ self.sums).nodes[0]
        pilot = max(pilot, tours["core"][-1] + tours["rim"][-1])
        planned: Array = weights / (1 - tours["core"] / pilot) ** 2
        return planned

    @cached_property
    def untrimmed(self) -> Jackknife:
        return self._by_tour(self.planned)

    @cached_property
    def weights(self) -> Array:
        """Trimmed, so that no tour adds more nodes than the standard error of the others."""
        nodes = self.untrimmed.nodes
        gains = nodes[0] - nodes[1:]
        limit = _TRIM * np.linalg.norm(np.sort(gains)[:-1])
        heavy = (gains > limit) & (limit > 0)
        weights: Array = self.planned * np.divide(limit, gains, np.ones(len(gains)), where=heavy)
        return weights

    @cached_property
    def trimmed(self) -> Jackknife:
        return self._by_tour(self.weights)

    def for_means(self, weights: Array) -> Array:
        """An early visit says as much about a mean as a late one, which stands for more nodes."""
        flatter: Array = weights / self.tours["home"]
        return flatter

    def _by_tour(self, weights: Array) -> Jackknife:
        return Jackknife.of(*(self.sums * w[:, None] for w in (weights, self.for_means(weights))))

    @cached_property
    def by_block(self) -> Jackknife:
        both = self.weights, self.for_means(self.weights)
        firsts = np.flatnonzero(np.diff(self.blocks, prepend=-1))
        return Jackknife.of(*(np.add.reduceat(self.sums * w[:, None], firsts) for w in both))


def _censoring_weights(tours: Array, visits: Array, draws: Array) -> Array:
    """Inverse-probability weights for the visits, since tours that are still out are censored.

    A visit made some time after its tour's draw counts for 1 ÷ (the share of tours that have had
    so much time).
    """
    drawn_at = visits["time"][draws]
    order = np.argsort(drawn_at)
    reached = np.cumsum(np.sqrt(tours["began"][order]))
    latest = visits["time"].max() - (visits["time"] - drawn_at[visits["tour"]])
    had_time = reached[np.searchsorted(drawn_at[order], latest, "right") - 1]
    factors: Array = np.minimum(reached[-1] / had_time, _MOST_CENSORING_WEIGHT)
    return factors


def leaving_out(parts: Array) -> Array:
    """The sum of the rows, and then that sum less each row."""
    whole = parts.sum(axis=0)
    return np.vstack([whole, np.maximum(whole - parts, 0)])
