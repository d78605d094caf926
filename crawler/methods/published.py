"""The published methods: a walk, and a way to count its coincidences."""

from crawler.estimators import collisions
from crawler.methods.long_walk import LongWalk


class SimpleWalk(LongWalk):
    walks = ("simple", "non-backtracking")
    count_nodes = staticmethod(collisions.node_collisions)


class NonBacktrackingWalk(LongWalk):
    walks = ("non-backtracking", "simple")
    count_nodes = staticmethod(collisions.node_collisions)


class MetropolisWalk(LongWalk):
    walks = ("metropolis",)
    count_nodes = staticmethod(collisions.node_collisions)


class NeighbourCollisions(LongWalk):
    walks = ("non-backtracking", "simple")
    count_nodes = staticmethod(collisions.neighbour_collisions)


class InducedEdges(LongWalk):
    walks = ("non-backtracking", "simple")
    count_nodes = staticmethod(collisions.induced_edges)
