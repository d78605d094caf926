"""Estimates from the weighted steps of a user's own walk.

With weights w in proportion to 1 ÷ the chance of a visit, the mean of any f over the nodes is
Σ w f ÷ Σ w (Hansen and Hurwitz, 1943; Volz and Heckathorn, 2008). The count of nodes comes from
the visits that coincide, as for the published walks.
"""

from functools import cached_property

import numpy as np

from crawler.estimates import Estimate
from crawler.estimators.blocks import BLOCKS, Blocks, block_table
from crawler.estimators.long_walks import NodeCollisions
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

WEIGHTED_VISIT = np.dtype([("node", np.int32), ("weight", np.float64)])


class WeightedBlocks(Blocks):
    """Blocks of visits that come with their own weights, and with no arc drawn."""

    def __init__(self, known: KnownGraph, visits: Array) -> None:
        self.known = known
        nodes, count = visits["node"], known.node_count
        self.degrees = known.degrees(np.arange(count)).astype(float)
        weights = np.bincount(nodes, visits["weight"], count)
        met = np.bincount(nodes, minlength=count)
        self.chances = np.divide(met, weights, out=np.ones(count), where=met > 0)
        block = np.arange(len(nodes)) * BLOCKS // len(nodes)
        self.visits = block_table(block, nodes, np.ones(len(nodes)), count)

    @cached_property
    def link_ends(self) -> Array:
        return self.sums(self.degrees.clip(0) / self.chances)


class WeightedVisits(NodeCollisions):
    """The estimator for a user's walk. What the walk reports itself takes the place of its own."""

    walks = ("user",)

    @property
    def samples_arcs(self) -> bool:
        return False

    def size(self) -> dict[str, Estimate]:
        """A list's length is the degree only while no link has proved dead."""
        found, nodes = super().size(), self._visits()["node"]
        if self.known.dead_arcs or (self.known.degrees(np.unique(nodes)) < 0).any():
            found |= dict.fromkeys(("edges", "mean_degree"), Estimate.at_least(0))
        return found | self.reported()

    def reported(self) -> dict[str, Estimate]:
        reports = self.trace.state.get("reports", {})
        return {name: Estimate.from_dict(ends) for name, ends in reports.items()}

    def notes(self) -> list[str]:
        names = ", ".join(self.reported())
        return [f"The walk itself reported {names}."] if names else []

    def _visits(self) -> Array:
        """Those that count: an unavailable node is not in the network, and a walk that is stopped
        may not have read the node that it last stepped to."""
        visits, nodes = self.trace.table("visits", WEIGHTED_VISIT).filled, self.known.nodes
        read = np.flatnonzero(nodes["asked"][visits["node"]])
        if len(read) and len(visits) - read[-1] <= self.settings.walkers + 1:
            visits = visits[: read[-1] + 1]
        unavailable = nodes["asked"] & (nodes["degree"] == 0)
        kept: Array = visits[(visits["weight"] > 0) & ~unavailable[visits["node"]]]
        return kept

    def _blocks(self) -> Blocks | None:
        visits = self._visits()
        return WeightedBlocks(self.known, visits) if len(visits) >= BLOCKS else None
