"""What the driver expects of a walk."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Generator, Sequence
from typing import ClassVar

from crawler.settings import Settings
from crawler.walking.asks import Ask
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace
from oracles.protocol import Traits

Turns = Generator[Sequence[Ask] | Awaitable[None], None, None]


class Walk(ABC):
    """A rule for what to ask next. It writes its steps and visits into a trace.

    Where it goes must depend only on the answers, the seed, what the source offers and the
    settings other than `Limits`. A resumed run then needs no saved state: it walks again over the
    logged answers. The known graph may already hold many answers when a walk begins.
    """

    name: str
    """What the log calls it. An `Estimator` lists the walks whose traces it can score."""

    step_cap: ClassVar[int] = 10**8

    whole_starts: ClassVar[bool] = True
    """Whether the starts' lists are read whole before it begins. If not, their first pages are."""

    spends_requests: ClassVar[bool] = False
    """Whether its default limit, forecast and progress are in requests, and not in queries."""

    extends_trace: ClassVar[bool] = False
    """Whether it can add to the tables that an earlier version of itself began. If not, it is
    always given empty ones."""

    def __init__(
        self, known: KnownGraph, trace: Trace, settings: Settings, traits: Traits, logged: bool
    ) -> None:
        self.known, self.trace, self.settings, self.traits = known, trace, settings, traits
        self.logged = logged
        """If not, steps that the estimator does not need may be left unrecorded."""
        self.seed = settings.seed or 0
        self.step_limit = (settings.steps or self.step_cap) - trace.steps
        """The most steps that it may make."""

    @abstractmethod
    def run(self) -> Turns:
        """Yield the asks that it waits for, the most urgent first; or none, as a pause.

        The driver keeps up to `walkers` of them in flight, and comes back after adding one reply
        to the known graph, always the one asked for earliest. So an ask may have to be yielded
        again, and a reply may arrive when it is no longer wanted. An awaitable is awaited.

        The driver may stop at any yield, so the trace must be up to date at each. The generator
        ends at a limit on steps or tours, or when the walk has nothing left to do.
        """
