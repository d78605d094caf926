"""Changes to a network while it is being crawled."""

from typing import NamedTuple

import numpy as np

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.graph import Graph
from oracles.protocol import Direction

STAGES = 50
"""The changes come in this many equal parts, so a long list is rebuilt at most this often."""

ORDINARY = 0.9
"""Only nodes up to this quantile of degree are replaced, since celebrities rarely leave."""


class LinkChanges(NamedTuple):
    """The changes to lists, as columns sorted by owner. At `stage` the owner's list loses one node
    and gains another.
    """

    owner: Indices
    stage: Indices
    lost: Indices
    gained: Indices


class Churn:
    """A seeded schedule that moves a `share` of the links and replaces that share of the nodes.

    Links move in pairs, from a–b and c–d to a–d and c–b. A node that leaves is replaced by a new
    one with the same links. So the network's size and degrees stay as they were, apart from moves
    onto a link that exists, and a crawl can still be scored against one truth.
    """

    def __init__(self, graph: Graph, share: float, seed: int = 0) -> None:
        if not 0 <= share <= 0.5:
            raise InputError(f"churn must be a share from 0 to 50%, not {share!r}")
        rng = np.random.default_rng([seed % 2**64, 3])
        entries = rng.choice(len(graph.targets), round(share * len(graph.targets)), replace=False)
        tails = np.searchsorted(graph.offsets, entries, side="right") - 1
        links = np.stack([tails, graph.targets[entries]], axis=1)
        if not graph.directed:
            links = links[links[:, 0] < links[:, 1]]
        swaps = links[: len(links) // 2 * 2].reshape(-1, 4)
        a, b, c, d = swaps[(swaps[:, 0] != swaps[:, 3]) & (swaps[:, 2] != swaps[:, 1])].T
        stage = rng.integers(1, STAGES + 1, len(a))
        forward = np.hstack([[a, stage, b, d], [c, stage, d, b]])
        back = np.hstack([[b, stage, a, c], [d, stage, c, a]])
        sides = [forward, back] if graph.directed else [np.hstack([forward, back])]
        changes = [LinkChanges(*side[:, np.argsort(side[0])].copy()) for side in sides]
        self._out, self._in = changes[0], changes[-1]

        ordinary = graph.degrees <= np.quantile(graph.degrees, ORDINARY)
        leaves = ordinary & (rng.random(graph.node_count) < share / ordinary.mean())
        self.replaced_at = np.where(leaves, rng.integers(1, STAGES + 1, len(leaves)), STAGES + 1)
        """The stage at which each node is replaced, which is past the last if it stays."""

    @staticmethod
    def stage(progress: float) -> int:
        """The stage reached when a share `progress` of the period of change has passed."""
        return min(STAGES, round(progress * STAGES))

    def moved(self, node: int, direction: Direction, stage: int) -> tuple[Indices, Indices]:
        """The nodes that a list has lost by `stage`, and those that it has gained."""
        changes = self._in if direction == "in" else self._out
        own = slice(*changes.owner.searchsorted([node, node + 1]))
        made = changes.stage[own] <= stage
        return changes.lost[own][made], changes.gained[own][made]
