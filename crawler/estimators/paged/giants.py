"""What no tour can reach: the *stranded*, whose only links are to giants, and links between giants.

Both rest on assumptions, so each comes with a range.

If each link of a node of low degree leads to a giant with one chance p, a node of degree d is
stranded with chance pᵈ, and each reachable one stands for pᵈ/(1 − pᵈ) stranded ones. The value of p
is the maximum-likelihood one for a binomial that is cut off at d (Fisher, 1934, "The effect of
methods of ascertainment upon the estimation of frequencies").

Counts give a second view: the giants' counts, less the links that reach them from the rest, leave
the links of the stranded and those between giants.
"""

from typing import NamedTuple

import numpy as np

from crawler.estimators.paged import rows
from crawler.estimators.paged.reach import Reach
from crawler.estimators.paged.scored import quotient
from crawler.walking.arrays import Array

# Chosen on the five tuning graphs of docs/paging.md.
_LOW_DEGREE = 16
_LEAN = 1.0
_MOST_CHANCE = 0.8
_MODEL_BELOW, _MODEL_ABOVE, _MODEL_ERROR = 0.5, 0.8, 0.5
_NAMED_BELOW, _NAMED_ABOVE = 0.15, 0.3
"""The range of the stranded is these shares of those that the model adds, and of those named."""
_LEAF_EXCESS = 0.5
"""Nodes of degree 1 favour giants a little more than the others, from which p is learnt."""
_BETWEEN_GIANTS, _BETWEEN_RANGE = 0.5, (0.3, 2.5)
"""Giants link to giants about half as often as the largest nodes under the cap do."""
_PRIOR_HUBS, _MOST_BETWEEN = 2, 0.7
_POCKETS = 2.0
_UNLIKE, _MOST_UNLIKE = 0.15, 0.045
"""A kind of node that follows only giants leaves no trace among the others. The range allows for
this many of them, as a share of the nodes, for each share of the links that leads to giants."""
_CONFLICT = 2.5
"""Counts overrule the model when the two differ by this many standard errors."""
_BETWEEN_EXCESS = 4
"""They must also differ by this multiple of the links expected between giants. In a network of
tight communities those were four times as many as expected."""
_DEGREE_RANGE = 1.3
_COUNT_ERROR = 0.3
"""This share of any correction to the counts is taken as its error."""


class Assumed(NamedTuple):
    """An amount as a sum with its replicates, and how much less or more it could be."""

    amounts: Array
    below: float = 0.0
    above: float = 0.0

    @classmethod
    def within(cls, amounts: Array, factors: tuple[float, float]) -> "Assumed":
        return cls(amounts, amounts[0] * (1 - factors[0]), amounts[0] * (factors[1] - 1))


def variance(sums: Array) -> float:
    return float(((sums[1:] - sums[0]) ** 2).sum())


class BehindGiants:
    """The estimates of what lies behind giants.

    `stranded` are the nodes that were out of reach, and `links` all links that the tours do not
    count: those of the stranded, and those `between` giants.
    """

    def __init__(self, reach: Reach) -> None:
        self._reach, self._scored, visits = reach, reach.scored, reach.visits
        scored = reach.scored
        self._to_giants = visits["to_counted_giants"] + visits["to_other_giants"]
        self._unchecked = visits["to_unseen"] + visits["to_rim"]
        self._degrees = rows.degrees(visits)
        self._readable = visits["whole"] & (visits["share"] > 0)
        self.likes = np.zeros(len(visits))
        """For each visit, how many stranded nodes there are like each node that it stands for."""

        nodes, degree, named = self._by_model()
        counted = scored.known("counted_giant_listings")
        to_counted = counted + reach.to_counted_giants
        to_others = (
            scored.known("giant_listings") - counted + reach.rim_listings[1] + reach.to_other_giants
        )
        among = self._share_between_giants()
        between = Assumed.within((to_counted + to_others) * among / (1 - among) / 2, _BETWEEN_RANGE)
        self.between = between.amounts
        self.stranded = Assumed(
            nodes,
            _MODEL_BELOW * nodes[0] + _NAMED_BELOW * named,
            _MODEL_ABOVE * nodes[0] + _NAMED_ABOVE * named,
        )
        own = Assumed(
            nodes * degree, self.stranded.below * degree[0], self.stranded.above * degree[0]
        )
        self.links = Assumed(
            own.amounts + between.amounts, own.below + between.below, own.above + between.above
        )
        if counted[0] or scored.known("counted_giant_links")[0]:
            self._use_counts(to_counted, to_others, among, degree)
        self._add_revealed(degree)
        self._allow_for_pockets(float(to_counted[0] + to_others[0]))

    def _allow_for_pockets(self, to_giants: float) -> None:
        """Where giants hold the network together, whole groups of small nodes lie behind them."""
        reach, known = self._reach, self._scored.known
        links = reach.outer_links[0] + known("core_links")[0] + to_giants
        nodes = reach.unseen_nodes[0] + sum(n[0] for n in reach.rim_nodes.values())
        pockets = _POCKETS * reach.unseen_nodes[0] * self.between[0] / max(links, 0.5)
        unlike = min(_UNLIKE * to_giants / max(links, 1), _MOST_UNLIKE) * (nodes + known("core")[0])
        unlike = max(unlike - self.stranded.above - pockets, 0)
        their_links = unlike + pockets * links / max(nodes + known("core")[0], 1)
        self.stranded = self.stranded._replace(above=self.stranded.above + pockets + unlike)
        self.links = self.links._replace(above=self.links.above + their_links)

    def _by_model(self) -> tuple[Array, Array, float]:
        """The stranded that no list has named, their mean degree, and how many have been named."""
        reach, degrees = self._reach, self._degrees
        low = np.flatnonzero(self._readable & (degrees > 0) & (degrees <= _LOW_DEGREE))
        weights, degrees, to_giants = reach.node_weights(low), degrees[low], self._to_giants[low]
        # Without counts some giants are not yet known. The link just tried is known for what it is.
        visits, sources = reach.visits[low], reach.visits["source_degree"]
        missed = reach.giant_share_of_tries((sources > 1) & (sources <= _LOW_DEGREE))
        blind, tried = ~visits["probed"], visits["came"] != rows.DRAW
        unchecked = blind * (self._unchecked[low] - tried).clip(0)
        to_giants = np.minimum(to_giants + blind * (visits["outcome"] == rows.FOUND_GIANT), degrees)
        named = (to_giants + unchecked == degrees) * missed**unchecked * ~self._scored.unseen[low]
        to_giants += visits["presumed_unseen_giants"] + visits["presumed_rim_giants"]
        named_nodes, named_links = weights @ named, weights @ (named * degrees)
        each = np.arange(1, _LOW_DEGREE + 1)
        classes, lean = degrees[:, None] == each, (each > 1) / each**_LEAN
        reachable = weights @ (classes * (1 - named[:, None]))
        hits = weights @ ((to_giants + missed * unchecked - named * degrees) * (classes @ lean))
        trials = reachable @ (lean * each)
        chance, odds = quotient(hits, trials, 0), np.zeros_like(reachable)
        for _ in range(30):  # expectation and maximisation, the stranded being the missing data
            stranding = np.minimum(chance, _MOST_CHANCE)[:, None] ** each
            odds = stranding / (1 - stranding)
            missing = (reachable * odds) @ (lean * each)
            chance = quotient(hits + missing, trials + missing, 0)
        stranded = (1 + _LEAF_EXCESS * (1 - chance[:, None])) * reachable * odds
        nodes = stranded.sum(axis=1)
        self.likes[low] = named + (1 - named) * (classes @ odds[0])
        degree = quotient(stranded @ each + named_links, nodes + named_nodes)
        return np.maximum(nodes - named_nodes, 0), degree, float(named_nodes[0])

    def _share_between_giants(self) -> Array:
        least = self._scored.stage("cap") / 3
        large = self._readable & (self._degrees > least)
        visits, to_giants = self._reach.visits, self._to_giants.copy()
        for zone, links in ((rows.UNSEEN, "to_unseen"), (rows.RIM, "to_rim")):
            # A large node has many links to the rim, which hides far more giants than the unseen.
            tries = (visits["source_degree"] > least) & (visits["target_zone"] == zone)
            to_giants += self._reach.giant_share_of_tries(tries) * visits[links]
        share = self._scored.ratio(large * to_giants, large * self._degrees, 0)
        latest, factor = self._scored.stages[-1], _BETWEEN_GIANTS
        if latest["hubs_read"] and latest["large_to_hubs"]:
            of_hubs, of_large = (
                latest[f"{x}_to_hubs"] / latest[f"{x}_links"] for x in ("hub", "large")
            )
            factor += (
                (of_hubs / of_large - factor)
                * latest["hubs_read"]
                / (latest["hubs_read"] + _PRIOR_HUBS)
            )
        return np.minimum(factor * share, _MOST_BETWEEN)

    def _use_counts(self, to_counted: Array, to_others: Array, among: Array, degree: Array) -> None:
        scored, latest = self._scored, self._scored.stages[-1]
        reported = scored.known("counted_giant_links")
        volume = reported * latest["count_scale"] * self._reach.alive
        count_error = _COUNT_ERROR * abs(reported[0] - volume[0])
        left, between = volume - to_counted, among * volume
        modelled = self.stranded.amounts * degree
        gap = left - between - modelled
        by_counts = variance(left) + between[0] ** 2 + count_error**2
        by_model = variance(modelled) + (_MODEL_ERROR * modelled[0]) ** 2
        surplus = gap[0] - _CONFLICT * np.sqrt(by_counts + by_model)
        if not latest["sound_counts"]:
            excess = float(gap[0] + _CONFLICT * np.sqrt(by_counts)) if surplus > 0 else 0.0
            self.stranded = self.stranded._replace(above=self.stranded.above + excess)
            self.links = self.links._replace(above=self.links.above + excess)
            return
        conflict = surplus > _BETWEEN_EXCESS * between[0]
        pull = 1.0 if conflict else by_model / (by_model + by_counts + 1e-12)
        links = np.maximum(modelled + pull * gap, 0)
        doubt = 2 * pull * np.hypot(between[0], count_error)
        below = np.hypot((1 - pull) * self.stranded.below * degree[0], doubt)
        above = np.hypot((1 - pull) * self.stranded.above * degree[0], doubt)
        above += 0 if conflict else max(surplus, 0)
        nodes = links / degree
        # Counts tell links and not nodes, and the stranded that were met are no fair sample.
        fewer = pull * nodes[0] * (1 - 1 / _DEGREE_RANGE)
        more = pull * nodes[0] * (min(degree[0], _DEGREE_RANGE) - 1)
        self.stranded = Assumed(
            nodes, np.hypot(below / degree[0], fewer), np.hypot(above / degree[0], more)
        )
        among = quotient(left - links, volume, 0).clip(0, _MOST_BETWEEN)
        self.between = (left - links).clip(0) / 2
        others = Assumed.within(to_others * among / (1 - among) / 2, _BETWEEN_RANGE)
        self.between += others.amounts
        self.links = Assumed(
            (left + links) / 2 + others.amounts,
            np.hypot(below / 2, others.below) + count_error,
            np.hypot(above / 2, others.above) + count_error,
        )

    def _add_revealed(self, degree: Array) -> None:
        """Stranded nodes that later pages named were out of the reach of earlier tours."""
        scored, visits = self._scored, self._scored.visits
        met = scored.with_sides * visits["from_giant"] * self._readable
        share = scored.ratio(met * (visits["to_hubs"] == self._degrees), met, 0)
        revealed = share * (scored.stages[-1]["from_giants"] - scored.known("from_giants"))
        if revealed[0] > self.stranded.amounts[0]:
            more = revealed - self.stranded.amounts
            self.stranded = self.stranded._replace(amounts=revealed)
            self.links = self.links._replace(amounts=self.links.amounts + more * degree)
