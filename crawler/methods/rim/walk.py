"""The state of the tours between one answer and the next."""

import numpy as np

from crawler.estimators.rim_tours.visits import TOUR, VISIT
from crawler.methods.base import Turns, Walk
from crawler.methods.rim.frontier import Frontier
from crawler.methods.rim.kernel import CLOCK, WALKER, advance
from crawler.methods.rim.tuning import Tuning, first_averages
from crawler.walking.path import Path


class RimWalk(Walk):
    """Rim tours. Each of `walkers` makes one tour after another."""

    name = "rim-tours"
    extends_trace = True
    tuning = Tuning()

    def run(self) -> Turns:
        """Pauses each time the path has grown by an eighth."""
        known, frontier, path = self.known, Frontier(self.known), Path(self.known)
        self.trace.trails.append(path)
        tours, visits = self.trace.table("tours", TOUR), self.trace.table("visits", VISIT)
        tuning, averages = self.tuning.as_record(), first_averages()
        clock = np.array([(self.seed, tours.count, 0)], CLOCK)
        walkers = np.zeros(self.settings.walkers, WALKER)
        wanted, earlier = walkers["wanted"], visits.count
        while path.steps < self.step_limit:
            until = min(self.step_limit, path.steps + max(1024, path.steps // 8))
            path.reserve(until - path.steps)
            visits.reserve(until - path.steps)
            tours.reserve(until - path.steps + len(walkers))
            own_visits = visits.rows[earlier:]
            while path.steps < until:
                if known.exhausted:
                    yield ()
                    return
                frontier.catch_up()
                path.steps, tours.count = advance(
                    known.nodes,
                    known.arcs,
                    frontier.marks,
                    frontier.rim,
                    frontier.totals,
                    tuning,
                    averages,
                    clock,
                    walkers,
                    tours.rows,
                    own_visits,
                    path.entries,
                    path.steps,
                    until,
                )
                visits.count = earlier + path.steps
                yield wanted.tolist() if path.steps < until else ()
