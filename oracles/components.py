"""Connected components, and the seeded start in the largest."""

import hashlib

import numpy as np

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.graph import Graph


def component_labels(
    graph: Graph, *, mutual: bool = False, without: frozenset[int] = frozenset()
) -> Indices:
    """For each node, the first node of its weak (or mutual) component once `without` is gone.

    Roots are hooked to smaller roots a block of links at a time, which needs neither a copy of
    the graph nor the import of SciPy.
    """
    roots = np.arange(graph.node_count, dtype=np.int32)
    gone = np.zeros(graph.node_count, bool)
    gone[list(without)] = True
    for a, b in graph.mutual_pairs() if mutual and graph.directed else graph.pairs():
        if without:
            kept = ~(gone[a] | gone[b])
            a, b = a[kept], b[kept]
        while (apart := (a := roots[a]) != (b := roots[b])).any():
            a, b = a[apart], b[apart]
            np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
            while not np.array_equal(jumped := roots[roots], roots):
                roots = jumped
    return roots


def largest_component(
    graph: Graph, *, mutual: bool = False, without: frozenset[int] = frozenset()
) -> Indices:
    """The sorted indices of the largest component. The last few answers are kept with the graph."""
    key = (mutual and graph.directed, without)
    if key not in graph.memo:
        if len(graph.memo) >= 8:
            graph.memo.clear()
        labels = component_labels(graph, mutual=mutual, without=without)
        graph.memo[key] = np.flatnonzero(labels == np.bincount(labels).argmax())
    return graph.memo[key]


def start_rank(seed: int, size: int, mutual: bool) -> int:
    """Which of the `size` nodes of the largest component a seed starts from."""
    if size < 2:
        kind = "each other" if mutual else "one another"
        raise InputError(f"there is nowhere to start: no two readable nodes link to {kind}")
    return int.from_bytes(hashlib.sha256(f"start {seed}".encode()).digest()[:8]) % size
