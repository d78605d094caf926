"""Paged tours as the driver sees their estimates."""

import math
from dataclasses import replace

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.base import SIZES, Estimator
from crawler.estimators.bottlenecks import notes_on_doubt, sign_of_bottleneck
from crawler.estimators.bounds import unseen_links
from crawler.estimators.intervals import jackknife, of_share
from crawler.estimators.paged import rows
from crawler.estimators.paged.giants import Assumed
from crawler.estimators.paged.link_sample import weighted_arcs
from crawler.estimators.paged.scored import ScoredVisits
from crawler.estimators.paged.trimmed_counts import TrimmedCounts
from crawler.estimators.paged.weighting import weighted_nodes
from crawler.estimators.sample import Sample
from crawler.walking.arrays import Array

# Set so that 95% intervals cover about 95% of the time on the tuning graphs of docs/paging.md.
_LEAST_BLOCKS = 4
_DROPPED = (0, 0.5, 0.75)
"""The shares of the visits that are dropped in turn, while the rest still drift."""
_LARGEST_BLOCK = 1.5
_STRETCH, _RECIPROCITY_STRETCH = 1.1, 1.5
"""How many times the jackknife's the errors of means, and of reciprocity, proved to be."""
_LINK_WEIGHT = 0.4  # as for rim tours
_WORTH_A_NOTE = 0.001


class PagedTours(Estimator):
    """The estimator that counts the core exactly, what tours can reach from their visits, and what
    lies behind giants from a model and from counts."""

    walks = ("paged-tours",)
    stops_when_exhausted = True
    caution = 1.2
    convergence = 0.7
    cost_unit = "requests"
    _latest: tuple[tuple[int, int], TrimmedCounts | None] | None = None

    def _counts(self) -> TrimmedCounts | None:
        """None while there is too little to score."""
        stages, tours = self.trace.table("stages", rows.STAGE), self.trace.table("tours", rows.TOUR)
        visits = self.trace.table("visits", rows.VISIT)
        if self._latest is None or self._latest[0] != (stages.count, visits.count):
            found = None
            for dropped in _DROPPED:
                scored = ScoredVisits(stages.filled, tours.filled, visits.filled, dropped)
                if len(set(scored.blocks[scored.visits["share"] > 0].tolist())) < _LEAST_BLOCKS:
                    break
                found = TrimmedCounts(scored, found)
                if not found.drifts():
                    break
            self._latest = (stages.count, visits.count), found
        return self._latest[1]

    def _doubt(self, found: TrimmedCounts) -> str | None:
        """Why the tours' own spread gives no upper bound, if there is a reason."""
        if count := found.open_giants():
            return (
                f"a long list is unfinished ({count:,} now), and the source gives no length for it"
                " that whole lists have borne out"
            )
        if found.is_cut_up():
            return "too much of this network has lists that are too long for so few requests"
        known, nodes = self.known, found.counts.nodes.amounts[0]
        top = known.degrees(np.arange(known.node_count)).max() / max(known.node_count, nodes)
        tours, visits = self.trace.table("tours", rows.TOUR), self.trace.table("visits", rows.VISIT)
        history = found.history(tours.filled, visits.filled)
        return sign_of_bottleneck(history, nodes, top)

    def size(self) -> dict[str, Estimate]:
        found = self._counts()
        if found is None:
            return dict.fromkeys(SIZES, Estimate.at_least(0)) | {"nodes": Estimate.at_least(1)}
        counts, raw, directed = found.counts, found.raw, {}
        edges, raw_edges = counts.links, raw.links
        if len(self.traits.directions) > 1:
            returned = counts.reciprocity()
            directed = {
                "arcs": self._interval(found, edges, raw_edges),
                "reciprocity": self._reciprocity(found, returned),
            }
            edges = edges._replace(amounts=edges.amounts * (1 - returned / 2))
            raw_edges = raw_edges._replace(amounts=raw_edges.amounts * (1 - returned / 2))
        sizes = {
            "nodes": self._interval(found, found.nodes, raw.nodes),
            "edges": self._interval(found, edges, raw_edges),
            "mean_degree": self._mean_degree(found, edges),
        } | directed
        if self._doubt(found):
            for name in sizes.keys() & {"nodes", "edges", "arcs"}:
                sizes[name] = replace(sizes[name], high=math.inf)
        return sizes

    def _interval(self, found: TrimmedCounts, counted: Assumed, raw: Assumed) -> Estimate:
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
        return Estimate(float(value), float(value * math.exp(-down)), float(high), value * error)

    def _reciprocity(self, found: TrimmedCounts, returned: Array) -> Estimate:
        """None or all of the links between hubs may be returned."""
        draws = len(found.scored.visits)
        judged = of_share(returned, self.settings.confidence, draws, _RECIPROCITY_STRETCH)
        rest = found.counts.unjudged_share()
        return replace(judged, low=judged.low * (1 - rest), high=judged.high * (1 - rest) + rest)

    def _mean_degree(self, found: TrimmedCounts, edges: Assumed) -> Estimate:
        nodes = found.nodes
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

    def _stretch(self, found: TrimmedCounts) -> float:
        """A run that knows its giants poorly is as unsure of means as one whose tours were cut."""
        return _STRETCH * math.sqrt(2 if found.open_giants() else min(found.widening(), 2))

    def sample(self) -> Sample | None:
        found = self._counts()
        if found is None:
            return None
        counts = found.counts
        sample = weighted_nodes(
            self.known, found.for_means, found.nodes.amounts, self._stretch(found)
        )
        if self.settings.needs_links:
            edges = counts.links.amounts * (1 - counts.reciprocity() / 2)
            if links := weighted_arcs(self.known, counts.reach, edges):
                return replace(sample, arcs=links[0], arc_weights=links[1])
        return sample

    def counts(self) -> dict[str, int]:
        return {"tours": self.trace.table("tours", rows.TOUR).count}

    def notes(self) -> list[str]:
        found = self._counts()
        if found is None or self.known.exhausted:
            return []
        counts, latest, notes = found.counts, found.scored.stages[-1], []
        stranded, links = counts.behind.stranded.amounts[0], counts.behind.links.amounts[0]
        shares = stranded / counts.nodes.amounts[0], max(links, stranded) / counts.links.amounts[0]
        if max(shares) > _WORTH_A_NOTE:
            unread = f" ({latest['giants']:,} known)" if latest["giants"] else " until late"
            notes.append(
                f"Some lists were too long to read{unread}. What lies behind them rests on an"
                f" assumption: {shares[0]:.1%} of the nodes, and {shares[1]:.1%} of the links."
            )
        if doubt := self._doubt(found):
            notes += notes_on_doubt(doubt, self.settings.needs_sample)
        return notes

    def unseen_links(self) -> float | None:
        """A tour takes a link of weight w on average w/H times, H being the weight of home."""
        found = self._counts()
        crossings = float((1 / found.scored.home[found.scored.draws]).sum()) if found else 0
        return unseen_links(_LINK_WEIGHT * crossings, self.settings.confidence)
