"""What the driver expects of an estimator."""

from abc import ABC, abstractmethod
from typing import ClassVar

from crawler.estimators.sample import Sample
from crawler.result import Estimate
from crawler.settings import Precision, Settings
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace
from oracles.errors import InputError
from oracles.protocol import Traits

SIZES = ("nodes", "edges", "mean_degree")


class Estimator(ABC):
    """The estimates that follow from a known graph and a walk's trace, as they stand when asked.

    It uses nothing else, so a log can be scored without the code that walked it. It changes
    neither of them.
    """

    walks: ClassVar[tuple[str, ...]]
    """The walks whose traces it can score."""

    target: ClassVar[str] = "nodes"
    """The quantity that ε applies to."""

    stops_when_exhausted: ClassVar[bool] = False
    """If not, the run goes on over a fully read graph toward any ε, steps or tours asked for."""

    literal: ClassVar[bool] = False
    """Whether its values stand as they are, even below what is proved or on a fully read graph."""

    caution: ClassVar[float] = 1.1
    """A run that stops at its first narrow interval picks a lucky one, so ε is cut by this."""

    convergence: ClassVar[float] = 0.5
    """Error falls as cost to this power, for forecasts."""

    cost_unit: ClassVar[str] = "queries"
    """The field of `Cost` that a forecast is in."""

    clock: ClassVar[int] = 0
    """How tours from a home are timed: one of the clocks of `crawler.walking.tour_kernel`."""

    def __init__(
        self, known: KnownGraph, trace: Trace, settings: Settings, traits: Traits, walk: str
    ) -> None:
        self.known, self.trace, self.settings, self.traits = known, trace, settings, traits
        self.walk = walk

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse settings that mean nothing to this method, before anything is paid for."""
        for name in ("tours", "supernode"):
            if getattr(settings, name):
                raise InputError(f"{name} applies only to the methods tours, dtrw and ctrw")

    @classmethod
    def ends_at_exhaustion(cls, settings: Settings) -> bool:
        precision = settings.precision if cls.literal else settings.epsilon
        return cls.stops_when_exhausted or not (settings.steps or settings.tours or precision)

    @property
    def home(self) -> Array:
        """The nodes that the result names as its start."""
        return self.known.starts

    @property
    def samples_arcs(self) -> bool:
        """Whether `sample` must give arcs as well as nodes."""
        return self.settings.needs_links or bool(self.known.directed and self.known.dead_arcs)

    @abstractmethod
    def size(self) -> dict[str, Estimate]:
        """Nodes, edges and mean degree, and anything else that it estimates without `sample`."""

    def sample(self) -> Sample | None:
        """The weighted sample behind `size`, if there is one."""
        return None

    def reported(self) -> dict[str, Estimate]:
        """Estimates that the walk made itself, which stand as they are."""
        return {}

    def counts(self) -> dict[str, int]:
        """Fields of `Cost` that only the trace can tell."""
        return {}

    def notes(self) -> list[str]:
        """Sentences for the result, such as what part of an estimate rests on an assumption."""
        return []

    def unseen_links(self) -> float | None:
        """A part of the network joined by fewer links than this could have been missed."""
        return None

    def shortfall(self, found: Estimate, precision: Precision) -> float:
        """How many times too wide the interval is for the value to be within ε of all of it."""
        below = (found.value - found.low) / precision.around(max(found.low, 1))
        above = found.high - found.value
        if found.high < float("inf"):
            above /= precision.around(max(found.high, 1))
        return self.caution * max(below, above)
