"""The whole network's counts, put together from its parts."""

import numpy as np

from crawler.estimators.paged.giants import BehindGiants
from crawler.estimators.paged.reach import Reach
from crawler.estimators.paged.rows import degrees
from crawler.estimators.paged.scored import ScoredVisits, quotient
from crawler.walking.arrays import Array

_LEAST_BLOCKS_TO_REGRESS = 10


class NetworkCounts:
    """The whole network's counts.

    `nodes` and `links` are sums as `ScoredVisits` gives them, with the ranges of the parts of them
    that are assumed. On a directed source the links are arcs.
    """

    def __init__(self, scored: ScoredVisits) -> None:
        self.reach = reach = Reach(scored)
        self.behind = behind = BehindGiants(reach)
        self.giants = scored.known("giants") + reach.unseen_giants
        nodes = scored.known("core") + self.giants + reach.unseen_nodes
        nodes += sum(reach.rim_nodes.values()) + behind.stranded.amounts
        self.to_giants = scored.known("giant_listings") + reach.to_counted_giants
        self.to_giants += reach.to_other_giants
        links = scored.known("core_links") + reach.rim_listings[0] + reach.outer_links
        links += self.to_giants + behind.links.amounts
        self.nodes = behind.stranded._replace(amounts=self._regressed(nodes))
        self.links = behind.links._replace(amounts=self._regressed(links))

    def _regressed(self, sums: Array) -> Array:
        """Take out the part of the error that goes with the rims' imbalance (a control variate)."""
        sums, control = sums.clip(1), self.reach.imbalance()
        if control is None or len(control) <= _LEAST_BLOCKS_TO_REGRESS:
            return sums
        logs, spread = np.log(sums), control[1:] - control[1:].mean()
        slope = (logs[1:] - logs[1:].mean()) @ spread / (spread @ spread + 1e-18)
        adjusted: Array = np.exp(logs - slope * control)
        return adjusted

    def reciprocity(self) -> Array:
        """The share of arcs that are returned.

        Each link is judged from an end whose lists are whole. A link to a hub has only one such
        end, so it counts twice. Links between hubs are taken to be like the others.
        """
        reach, visits = self.reach, self.reach.visits
        mutual = reach.over_links(visits["whole"] * (visits["mutual"] + visits["mutual_to_hubs"]))
        return quotient(mutual + reach.scored.known("core_mutual_ends"), self._judged_ends(), 0)

    def unjudged_share(self) -> float:
        """The share of the links that have a whole list at neither end."""
        return float(np.clip(1 - self._judged_ends()[0] / (2 * self.links.amounts[0]), 0, 1))

    def _judged_ends(self) -> Array:
        reach, visits = self.reach, self.reach.visits
        ends = reach.over_links(visits["whole"] * (degrees(visits) + visits["to_hubs"]))
        total: Array = ends + reach.scored.known("core_ends")
        return total
