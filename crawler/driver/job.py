"""What a crawl is made from, and what it tells a caller while it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.log.runs import Run
from crawler.result import Cost, Estimate
from crawler.settings import Settings
from oracles.errors import InputError
from oracles.protocol import NodeId, Traits


class Progress(NamedTuple):
    """What a `progress` callback is given, several times a second."""

    run: int | None
    settings: Settings
    cost: Cost
    estimates: Mapping[str, Estimate]
    waiting: float = 0.0
    """The seconds for which a throttle still holds the run up."""
    done: float | None = None
    """The share that is spent of whichever limit is nearest."""
    requests_left: float | None = None
    """How many more requests may be sent, if that is limited."""
    hours_left: float | None = None
    """How long those would take at the source's rate."""


ProgressCallback = Callable[[Progress], None]


@dataclass(frozen=True)
class Job:
    """Everything that a crawl is made from. `oracle` is None offline."""

    oracle: Any
    traits: Traits
    settings: Settings
    starts: Sequence[NodeId] | None = None
    """The ids behind `settings.start`, if they are known already."""
    reuses: Sequence[Run] = ()
    """Earlier runs whose answers need not be paid for again."""
    progress: ProgressCallback | None = None


class BadStart(InputError):
    """A start that no walk can leave."""
