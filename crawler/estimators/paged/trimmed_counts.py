"""The counts from paged tours with their heaviest blocks trimmed, and the checks on them."""

import math
from functools import cached_property

import numpy as np

from crawler.estimators.bottlenecks import TourHistory, last_times
from crawler.estimators.paged import rows
from crawler.estimators.paged.giants import Assumed
from crawler.estimators.paged.network import NetworkCounts
from crawler.estimators.paged.scored import ScoredVisits
from crawler.walking.arrays import Array

# Set so that 95% intervals cover about 95% of the time on the tuning graphs of docs/paging.md.
_LEAST_TOURS = 12
_TRIM = 0.7
"""The most that one block may add, in standard errors of the others."""
_DRIFT = 2.6
_FLATTENING = 1.2  # takes 3% to 8% off the error of nodes on a follower network
_OPEN_AT_ALLOWANCE, _WIDENING = 1 / 3, 0.4
_OPEN_AT_LOST = 0.5
_MOST_GIANTS, _MOST_BETWEEN_GIANTS = 0.15, 0.45
"""Shares of the nodes and of the links. Past them, bounded intervals missed on dense networks."""
_MANY_STRANDED = 0.2
_LONG_TOUR, _MOST_BY_LONG_TOURS = 20, 0.12
"""Tours of this many times the mean length count as lost, if they found this share of the nodes.
On a web crawl, where intervals missed, they found more; on social networks, far less."""


class TrimmedCounts:
    """The counts from a trace as it stood, before and after the heaviest blocks were trimmed."""

    def __init__(self, scored: ScoredVisits, with_earlier: "TrimmedCounts | None") -> None:
        self.scored, self.raw = scored, NetworkCounts(scored)
        nodes = self.raw.nodes.amounts
        self.rise = (
            max(math.log(nodes[0] / with_earlier.raw.nodes.amounts[0]), 0) if with_earlier else 0
        )
        gains = nodes[0] - nodes[1:]
        limit = _TRIM * np.linalg.norm(np.sort(gains)[:-1])
        self.counts = self.raw
        if 0 < limit < gains.max():
            scored.trim(limit / np.maximum(gains, limit))
            self.counts = NetworkCounts(scored)

    @cached_property
    def for_means(self) -> NetworkCounts:
        """Counts whose proportions are to be used. While most nodes are unseen, an early visit says
        as much about a mean as a late one, which stands for more nodes."""
        unseen = self.counts.reach.unseen_nodes[0] / self.counts.nodes.amounts[0]
        return NetworkCounts(self.scored.flatter(_FLATTENING * min(unseen, 1)))

    @cached_property
    def nodes(self) -> Assumed:
        """The links, divided by the links for each node."""
        shape = self.for_means
        scale = self.counts.links.amounts / shape.links.amounts
        return self.counts.nodes._replace(amounts=scale * shape.nodes.amounts)

    def drifts(self) -> bool:
        """Whether the earlier half of the blocks disagrees with the later."""
        scored = self.scored
        early = np.arange(scored.block_count) < scored.block_count // 2
        weights = np.bincount(scored.blocks, scored.planned * scored.draws)
        contrast = early - weights[early].sum() / weights.sum()
        gains = np.array(
            [sums[0] - sums[1:] for sums in (self.raw.nodes.amounts, self.raw.links.amounts)]
        )
        return bool(
            (abs(gains @ contrast) > _DRIFT * np.linalg.norm(gains * contrast, axis=1)).any()
        )

    def widening(self) -> float:
        """If the tours that found the unseen used much of their allowance, longer ones were cut
        short, and the counts run low by an amount that cannot be seen."""
        scored, visits = self.scored, self.scored.visits
        if np.count_nonzero(scored.draws & (visits["share"] > 0)) < _LEAST_TOURS:
            return math.inf
        steps = np.bincount(visits["tour"], visits["came"] != rows.SIDE_VISIT)[visits["tour"]]
        found = scored.on_path * scored.unseen * scored.planned
        used = found @ (steps / scored.stage("allowance")) / found.sum() if found.any() else 0.0
        lost = (
            found
            @ (np.bincount(visits["tour"], visits["last"]) == 0)[visits["tour"]]
            / max(found.sum(), 1e-12)
        )
        load = float(max(used / _OPEN_AT_ALLOWANCE, lost / _OPEN_AT_LOST)) ** 2
        return 1 + _WIDENING * load / (1 - load) if load < 1 else math.inf

    def is_cut_up(self) -> bool:
        """Whether there are so many giants that the nodes between them may not hang together."""
        counts = self.counts
        giants = counts.giants[0] / counts.nodes.amounts[0]
        between = counts.behind.between[0] / counts.links.amounts[0]
        return bool(giants > _MOST_GIANTS or between > _MOST_BETWEEN_GIANTS)

    def open_giants(self) -> int:
        """The lists that are unfinished, with nothing to say how long they are."""
        stages, visits = self.scored.stages, self.scored.visits
        late = self.scored.tours["stage"] == len(stages) - 1
        late &= (visits["outcome"] == rows.FOUND_GIANT) & (visits["target_count"] < 0)
        return int(stages[-1]["open_giants"]) or int(late.any())

    def history(self, tours: Array, visits: Array) -> TourHistory:
        """Of all tours, scored or not. Time is in visits, as one may bring no whole answer."""
        stages, draws = self.scored.stages, np.flatnonzero(visits["came"] == rows.DRAW)

        def by_tour(values: Array) -> Array:
            return np.bincount(visits["tour"], values, len(tours))

        met = stages["core"] + stages["rim"] + stages["counted_rim"] + stages["giants"]
        met -= stages["from_giants"]
        if self.counts.behind.stranded.amounts[0] > _MANY_STRANDED * self.counts.nodes.amounts[0]:
            met[:] = 0  # new ids then come as the cap rises, which says nothing of bottlenecks
        lengths = by_tour(visits["came"] != rows.SIDE_VISIT)
        long = lengths > _LONG_TOUR * lengths.mean()
        long &= self._share_found_by(long) > _MOST_BY_LONG_TOURS
        return TourHistory(
            began=draws + 1,
            ended=last_times(visits["tour"], np.arange(len(visits)), len(tours)),
            met=np.maximum.accumulate(met[tours["stage"][visits["tour"][draws]]]),
            lengths=lengths,
            lost=(by_tour(visits["last"]) == 0) | long,
            scored=self.scored.is_scored,
            went_beyond=by_tour(visits["zone"] == rows.UNSEEN) > 0,
        )

    def _share_found_by(self, tours: Array) -> float:
        """The share of the estimated nodes that the marked tours found among the unseen."""
        scored = self.scored
        found = scored.sum(scored.with_sides * scored.unseen * tours[scored.visits["tour"]])
        return float((found * self.counts.reach.unseen_node_scale / self.counts.nodes.amounts)[0])
