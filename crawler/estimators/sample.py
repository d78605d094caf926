"""The weighted sample that a method hands over, behind every quantity but size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph

NO_LINKS = (
    "this run has no sample of links, which needs the whole lists at both ends of them; the default"
    " method reads lists whole if a measure of links is asked for when the crawl begins"
)


@dataclass(frozen=True)
class Sample:
    """Sampled nodes and arcs with their weights.

    Weights have a column for each node or arc. Row 0 is the estimate's; every further row is a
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


def merged(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Each of the parts' nodes or arcs once, with the sum of its columns of weights."""
    items, columns = np.unique(np.concatenate([part[0] for part in parts]), return_inverse=True)
    weights = np.empty((len(parts[0][1]), len(items)))
    for row in range(len(weights)):
        weights[row] = np.bincount(columns, np.hstack([part[1][row] for part in parts]))
    return items, weights
