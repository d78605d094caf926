"""Paged tours as the driver sees their estimates."""

import math
from dataclasses import replace

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bounds import rounded_up, unseen_links
from crawler.estimators.intervals import jackknife, of_share
from crawler.estimators.paged import rows
from crawler.estimators.paged.giants import Assumed
from crawler.estimators.paged.link_sample import weighted_arcs
from crawler.estimators.paged.network import NetworkCounts
from crawler.estimators.paged.scored import ScoredVisits
from crawler.estimators.paged.weighting import weighted_nodes
from crawler.estimators.sample import Sample

# Set so that 95% intervals cover about 95% of the time on the tuning graphs of docs/paging.md.
_LEAST_BLOCKS, _LEAST_TOURS = 4, 12
_TRIM = 0.7
_DRIFT, _DROPPED = 2.6, (0, 0.5, 0.75)
_LARGEST_BLOCK = 1.5
_OPEN_AT_ALLOWANCE, _WIDENING = 1 / 3, 0.4
_OPEN_AT_LOST = 0.5
_STRETCH = 1.1
_MOST_GIANTS, _MOST_BETWEEN_GIANTS = 0.15, 0.45
"""Shares of the nodes and of the links. Past them, bounded intervals missed on dense networks."""
_LINK_WEIGHT = 0.4  # as for rim tours
_WORTH_A_NOTE = 0.001


class Findings:
    """The counts from a trace as it stood, before and after the heaviest blocks were trimmed."""

    def __init__(self, scored: ScoredVisits, with_earlier: "Findings | None") -> None:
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


class PagedTours(Estimator):
    """The estimator that counts the core exactly, what tours can reach from their visits, and what
    lies behind giants from a model and from counts."""

    walks = ("paged-tours",)
    stops_when_exhausted = True
    caution = 1.2
    convergence = 0.7
    cost_unit = "requests"
    _latest: tuple[tuple[int, int], Findings | None] | None = None

    def _findings(self) -> Findings | None:
        """None while there is too little to score."""
        stages, tours = self.trace.table("stages", rows.STAGE), self.trace.table("tours", rows.TOUR)
        visits = self.trace.table("visits", rows.VISIT)
        if self._latest is None or self._latest[0] != (stages.count, visits.count):
            found = None
            for dropped in _DROPPED:
                scored = ScoredVisits(stages.filled, tours.filled, visits.filled, dropped)
                if len(set(scored.blocks[scored.visits["share"] > 0].tolist())) < _LEAST_BLOCKS:
                    break
                found = Findings(scored, found)
                if not found.drifts():
                    break
            self._latest = (stages.count, visits.count), found
        return self._latest[1]

    def size(self) -> dict[str, Estimate]:
        found = self._findings()
        if found is None:
            return dict.fromkeys(SIZES, Estimate.at_least(0)) | {"nodes": Estimate.at_least(1)}
        counts, raw, directed = found.counts, found.raw, {}
        edges, raw_edges = counts.links, raw.links
        if len(self.traits.directions) > 1:
            returned = counts.reciprocity()
            draws = len(found.scored.visits)
            directed = {
                "arcs": self._interval(found, edges, raw_edges),
                "reciprocity": of_share(returned, self.settings.confidence, draws, _STRETCH),
            }
            edges = edges._replace(amounts=edges.amounts * (1 - returned / 2))
            raw_edges = raw_edges._replace(amounts=raw_edges.amounts * (1 - returned / 2))
        return {
            "nodes": self._interval(found, counts.nodes, raw.nodes),
            "edges": self._interval(found, edges, raw_edges),
            "mean_degree": self._mean_degree(found, edges),
        } | directed

    def _interval(self, found: Findings, counted: Assumed, raw: Assumed) -> Estimate:
        """A jackknife on the log scale, with the range of the assumed part added in quadrature.

        What a run misses is a rare, large tour. So the upper end is worked out without trimming,
        and allows for one more block that is larger than any met.
        """
        scored, confidence = found.scored, self.settings.confidence
        logs, raw_logs, value = np.log(counted.amounts), np.log(raw.amounts), counted.amounts[0]
        error, multiple = jackknife(logs[1:], confidence)
        raw_error, _ = jackknife(raw_logs[1:], confidence)
        upward = math.hypot(raw_error, _LARGEST_BLOCK * (raw_logs[0] - raw_logs[1:].min()))
        # Draws that all agree prove little: a few rim nodes may yet be private, or lead on.
        rim = scored.known("rim")[0] + scored.known("counted_rim")[0]
        slack = -math.log(1 - confidence) * rim / scored.draws.sum() / found.counts.nodes.amounts[0]
        less = -math.log(max(1 - counted.below / value, 1e-3))
        down = max(math.hypot(multiple * error, less), slack)
        up = max(math.hypot(multiple * upward, math.log1p(counted.above / value)), slack)
        high = max(raw.amounts[0], value) * math.exp(min(up + found.rise, 100)) * found.widening()
        high = math.inf if found.open_giants() or found.is_cut_up() else high
        return Estimate(float(value), float(value * math.exp(-down)), float(high), value * error)

    def _mean_degree(self, found: Findings, edges: Assumed) -> Estimate:
        nodes = found.counts.nodes
        logs = np.log(2 * edges.amounts / nodes.amounts)
        error, multiple = jackknife(logs[1:], self.settings.confidence, self._stretch(found))
        down, up = (
            math.hypot(multiple * error, math.log1p(a / nodes.amounts[0]), b / edges.amounts[0])
            for a, b in ((nodes.above, edges.below), (nodes.below, edges.above))
        )
        value = math.exp(logs[0])
        if found.is_cut_up():
            return Estimate(value, min(value, 2), math.inf, value * error)
        estimate = Estimate(value, value / math.exp(down), value * math.exp(up), value * error)
        # Any number of nodes with one link each may lie behind a list of unknown length.
        return replace(estimate, low=min(estimate.low, 2)) if found.open_giants() else estimate

    def _stretch(self, found: Findings) -> float:
        return _STRETCH * math.sqrt(min(found.widening(), 2))

    def sample(self) -> Sample | None:
        found = self._findings()
        if found is None:
            return None
        counts = found.counts
        sample = weighted_nodes(self.known, counts, self._stretch(found))
        if self.settings.needs_links:
            edges = counts.links.amounts * (1 - counts.reciprocity() / 2)
            if links := weighted_arcs(self.known, counts.reach, edges):
                return replace(sample, arcs=links[0], arc_weights=links[1])
        return sample

    def counts(self) -> dict[str, int]:
        return {"tours": self.trace.table("tours", rows.TOUR).count}

    def notes(self) -> list[str]:
        found = self._findings()
        if found is None or self.known.exhausted:
            return []
        counts, latest, notes = found.counts, found.scored.stages[-1], []
        stranded, links = counts.behind.stranded.amounts[0], counts.behind.links.amounts[0]
        shares = stranded / counts.nodes.amounts[0], max(links, 0) / counts.links.amounts[0]
        if max(shares) > _WORTH_A_NOTE:
            notes.append(
                f"Some lists are too long to read ({latest['giants']:,} known). What lies behind"
                f" them rests on an assumption: about {rounded_up(stranded):,} nodes that have no"
                f" other links ({shares[0]:.1%} of all), and {shares[1]:.1%} of the links."
            )
        if count := found.open_giants():
            notes.append(
                f"There is no upper bound while a long list is unfinished ({count:,} now) and the"
                " source gives no length for it that whole lists have borne out."
            )
        elif found.is_cut_up():
            notes.append(
                "There is no upper bound, because too much of this network has lists that are too"
                " long for so few requests."
            )
        return notes

    def unseen_links(self) -> float | None:
        """A tour takes a link of weight w on average w/H times, H being the weight of home."""
        found = self._findings()
        crossings = float((1 / found.scored.home[found.scored.draws]).sum()) if found else 0
        return unseen_links(_LINK_WEIGHT * crossings, self.settings.confidence)
