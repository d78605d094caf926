"""The poster's walk (Maitra, 2024): tours that leave a home and come back to it."""

from crawler.estimators.catalogue import estimator_for
from crawler.methods.base import Turns, Walk
from crawler.methods.supernode import best_known, scout
from crawler.walking.path import Path
from crawler.walking.tours import Home, Tours


class HomeTours(Walk):
    """Tours of a simple walk from the starts, or from a SuperNode that it first finds."""

    name = "tours"

    def run(self) -> Turns:
        known, settings, trace = self.known, self.settings, self.trace
        members, steps = known.starts, self.step_limit
        if settings.supernode:
            path = Path(known)
            trace.trails.append(path)
            yield from scout(known, path, settings, steps)
            members, steps = best_known(known, settings.supernode), steps - path.steps
        scoring = estimator_for(settings.method, self.name)
        home = Home(known, members)
        tours = Tours(known, home, self.seed, scoring.clock, settings.walkers, self.logged)
        trace.trails.append(tours)
        trace.state["home"] = members.tolist()
        if len(home.exits):
            pauses = bool(self.logged or settings.precision or scoring.ends_at_exhaustion(settings))
            yield from tours.run(steps, settings.tours or 2**62, pauses)
