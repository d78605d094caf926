"""The poster's methods (Maitra, 2024): the mean length of a tour gives the size of the graph."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

from crawler.estimators.bounds import exact_sizes
from crawler.estimators.return_times import from_tours
from crawler.methods.base import SIZES, Method
from crawler.methods.supernode import best_known, scout
from crawler.result import Estimate
from crawler.settings import Precision, Settings
from crawler.walking.path import Path
from crawler.walking.tour_kernel import EXPONENTIAL_CLOCK, MEAN_CLOCK, NO_CLOCK
from crawler.walking.tours import Home, Tours
from oracles.errors import InputError

_TOURS_BEFORE_STOPPING = 100


class MeanTimeTours(Method):
    """Each holding time is replaced by its mean, so one walk gives nodes and edges."""

    walks = ("tours",)
    stops_when_exhausted = True
    cost_unit = "steps"
    clock: ClassVar[int] = MEAN_CLOCK
    quantities: ClassVar[tuple[str, ...]] = SIZES
    _tours: Tours | None = None

    @classmethod
    def check(cls, settings: Settings) -> None:
        if settings.needs_sample:
            raise InputError(f"{settings.method} estimates only size: use the method auto for more")

    def run(self) -> Iterator[Sequence[int]]:
        settings = self.settings
        if settings.supernode:
            path = Path(self.known)
            self.trails.append(path)
            for wanted in scout(self.known, path, settings, self.step_limit):
                self.steps = path.steps
                yield wanted
            self.home = best_known(self.known, settings.supernode)
        scouted = self.steps
        home = Home(self.known, self.home)
        tours = Tours(self.known, home, self.seed, self.clock, settings.walkers, self.recording)
        self._tours = tours
        self.trails.append(tours)
        if not len(home.exits):
            return
        pauses = bool(self.recording or settings.precision or self.ends_at_exhaustion)
        for wanted in tours.run(self.step_limit - scouted, settings.tours or 2**62, pauses):
            self.steps = scouted + tours.steps
            yield wanted

    def size(self) -> dict[str, Estimate]:
        if self._tours is None:
            return dict.fromkeys(self.quantities, Estimate.at_least(0))
        if len(self._tours.home.exits):
            return from_tours(self._tours, self.quantities, self.settings.confidence)
        return {name: exact_sizes(self.known)[name] for name in self.quantities}

    def counts(self) -> dict[str, int]:
        if self._tours is None:
            return {}
        return {"tours": self._tours.count, "steps_ahead": self._tours.steps_ahead}

    def shortfall(self, found: Estimate, precision: Precision) -> float:
        """A few short tours in a row look precise, so a least number is needed as well."""
        tours = self._tours.count if self._tours else 0
        too_few = (_TOURS_BEFORE_STOPPING / tours) ** self.convergence if tours else math.inf
        return max(super().shortfall(found, precision), too_few)


class DiscreteTours(MeanTimeTours):
    """m = d × (mean steps of a tour) ÷ 2."""

    clock, quantities, target = NO_CLOCK, ("edges",), "edges"
    stops_when_exhausted, literal = False, True


class ContinuousTours(MeanTimeTours):
    """n = d × (mean time of a tour), with a node held for an exponential time of rate d."""

    clock, quantities = EXPONENTIAL_CLOCK, ("nodes",)
    stops_when_exhausted, literal = False, True
