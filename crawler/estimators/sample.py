"""The weighted sample that a method hands over, behind every quantity but size."""

from dataclasses import dataclass

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph


@dataclass(frozen=True)
class Sample:
    """Weights have a column for each node or arc. Row 0 is the estimate's; every further row is a
    jackknife replicate, and a census has none.

    A row of `weights` sums to that row's estimate of the nodes. `arcs` are confirmed arcs, and a
    row of `arc_weights` sums to twice that row's estimate of the edges. A method need only give
    arcs when its `samples_arcs` says so.
    """

    nodes: Array
    weights: Array
    arcs: Array | None = None
    arc_weights: Array | None = None
    stretch: float = 1.0
    """How many times wider than the replicates say an interval should be."""

    @property
    def exact(self) -> bool:
        return len(self.weights) == 1


def census(known: KnownGraph) -> Sample:
    """Every joined node and every link between them: the whole network, once it is exhausted."""
    nodes = known.joined()
    arcs = known.confirmed_arcs()
    arcs = arcs[known.nodes["joined"][known.arcs["source"][arcs]] != 0]
    return Sample(nodes, np.ones((1, len(nodes))), arcs, np.ones((1, len(arcs))))
