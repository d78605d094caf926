"""The state of the tours between one answer and the next."""

from collections.abc import Iterator, Sequence

import numpy as np

from crawler.methods.auto.frontier import Frontier
from crawler.methods.auto.kernel import CLOCK, WALKER, advance
from crawler.methods.auto.records import TOUR, VISIT
from crawler.methods.auto.tuning import first_lessons
from crawler.walking.arrays import Array, grown
from crawler.walking.known import KnownGraph
from crawler.walking.path import Path


class RimWalk:
    """Each of `walkers` makes one tour after another."""

    def __init__(self, known: KnownGraph, seed: int, walkers: int) -> None:
        self.known = known
        self.frontier = Frontier(known)
        self.path = Path(known)
        self._lessons = first_lessons()
        self._clock = np.array([(seed, 0, 0)], CLOCK)
        self._walkers = np.zeros(walkers, WALKER)
        self._tours = np.zeros(0, TOUR)
        self._visits = np.zeros(0, VISIT)

    @property
    def tours(self) -> Array:
        return self._tours[: self._clock[0]["tours"]]

    @property
    def visits(self) -> Array:
        return self._visits[: self.path.steps]

    def run(self, limit: int) -> Iterator[Sequence[int]]:
        """Yield the nodes that the walkers wait for, until `limit` steps or the end of the graph.

        Yields nothing, as a pause, each time the path has grown by an eighth.
        """
        known, frontier, path = self.known, self.frontier, self.path
        wanted = self._walkers["wanted"]
        while path.steps < limit:
            until = min(limit, path.steps + max(1024, path.steps // 8))
            path.reserve(until - path.steps)
            self._visits = grown(self._visits, until)
            self._tours = grown(self._tours, until + len(wanted))
            while path.steps < until:
                if known.exhausted:
                    yield ()
                    return
                frontier.catch_up()
                path.steps = advance(
                    known.nodes,
                    known.arcs,
                    frontier.marks,
                    frontier.rim,
                    frontier.totals,
                    self._lessons,
                    self._clock,
                    self._walkers,
                    self._tours,
                    self._visits,
                    path.entries,
                    path.steps,
                    until,
                )
                yield wanted.tolist() if path.steps < until else ()
