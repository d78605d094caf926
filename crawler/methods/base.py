"""What the driver expects of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

from crawler.estimators.sample import Sample
from crawler.result import Estimate
from crawler.settings import Precision, Settings
from crawler.walking.chunks import Trail
from crawler.walking.known import KnownGraph
from oracles.errors import InputError

SIZES = ("nodes", "edges", "mean_degree")


class Method(ABC):
    """A way of walking, and the estimates that go with it. It starts once the starts are known.

    Where it walks must depend only on the lists, the seed and the settings other than `Limits`.
    Resuming and replaying then need no saved state: they walk again over the logged answers.
    """

    walks: ClassVar[tuple[str, ...]]
    """The logged walks that it can score. It makes the first."""

    version: ClassVar[int] = 1
    """Raised by any change that sends a seed along other steps."""

    target: ClassVar[str] = "nodes"
    """The quantity that ε applies to."""

    step_cap: ClassVar[int] = 10**8

    stops_when_exhausted: ClassVar[bool] = False
    """If not, it goes on over a fully read graph toward any ε, steps or tours asked for."""

    literal: ClassVar[bool] = False
    """Whether its values stand as they are, even below what is proved or on a fully read graph."""

    caution: ClassVar[float] = 1.1
    """A run that stops at its first narrow interval picks a lucky one, so ε is cut by this."""

    convergence: ClassVar[float] = 0.5
    """Error falls as cost to this power, for forecasts."""

    cost_unit: ClassVar[str] = "queries"

    def __init__(self, known: KnownGraph, settings: Settings, walk: str, recording: bool) -> None:
        self.known, self.settings, self.walk, self.recording = known, settings, walk, recording
        self.seed = settings.seed or 0
        self.step_limit = settings.steps or self.step_cap
        self.home = known.starts
        self.trails: list[Trail] = []
        self.steps = 0
        """Up to date at every yield, and never past `step_limit`."""

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse settings that mean nothing to this method, before anything is paid for."""
        for name in ("tours", "supernode"):
            if getattr(settings, name):
                raise InputError(f"{name} applies only to the methods tours, dtrw and ctrw")

    @property
    def ends_at_exhaustion(self) -> bool:
        settings = self.settings
        precision = settings.precision if self.literal else settings.epsilon
        return self.stops_when_exhausted or not (settings.steps or settings.tours or precision)

    @property
    def samples_arcs(self) -> bool:
        """Whether `sample` must give arcs as well as nodes."""
        return self.settings.needs_links or bool(self.known.directed and self.known.dead_arcs)

    @abstractmethod
    def run(self) -> Iterator[Sequence[int]]:
        """Yield the unasked nodes it waits for, the most urgent first; or none, as a pause.

        The driver keeps up to `walkers` of them in flight, and comes back after adding one answer
        to the known graph, always the one asked for earliest. So a node may have to be yielded
        again, and one that was yielded may arrive when it is no longer wanted. The driver may stop
        at any yield. The generator ends only at a limit on steps or tours.
        """

    @abstractmethod
    def size(self) -> dict[str, Estimate]:
        """Nodes, edges and mean degree as things stand. Reading them must not change the walk."""

    def sample(self) -> Sample | None:
        """The weighted sample behind `size`, if there is one."""
        return None

    def counts(self) -> dict[str, int]:
        """Fields of `Cost` that only the method knows."""
        return {}

    def shortfall(self, found: Estimate, precision: Precision) -> float:
        """How many times too wide the interval is for the value to be within ε of all of it."""
        below = (found.value - found.low) / precision.around(max(found.low, 1))
        above = found.high - found.value
        if found.high < float("inf"):
            above /= precision.around(max(found.high, 1))
        return self.caution * max(below, above)
