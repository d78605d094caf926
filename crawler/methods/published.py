"""The published long walks."""

from crawler.methods.base import Turns, Walk
from crawler.walking.path import Path
from crawler.walking.walkers import long_walk


class LongWalk(Walk):
    """One walk from the start for each walker. `name` is its rule."""

    step_cap = 10**7

    def run(self) -> Turns:
        path = Path(self.known)
        self.trace.trails.append(path)
        walkers = self.settings.walkers
        yield from long_walk(self.known, path, self.name, walkers, self.seed, self.step_limit)


class SimpleWalk(LongWalk):
    """A walk that goes to a neighbour drawn evenly."""

    name = "simple"


class NonBacktrackingWalk(LongWalk):
    """A walk that turns back only at a dead end (Lee, Xu and Eun, 2012)."""

    name = "non-backtracking"


class MetropolisWalk(LongWalk):
    """A walk that accepts a move from u to v with chance d(u) ÷ d(v), and so visits all alike."""

    name = "metropolis"
