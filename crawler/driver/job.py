"""What a crawl is made from, and what it tells a caller while it runs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crawler.fetching.sender import Sender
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


def progress_of(
    job: Job,
    run: int | None,
    cost: Cost,
    budget: float,
    sender: Sender,
    estimates: Mapping[str, Estimate],
    waiting: float,
) -> Progress:
    settings = job.settings
    shares = [
        (cost.queries, budget),
        (cost.steps, settings.steps),
        (cost.tours, settings.tours),
        (cost.requests, sender.most_requests),
        (cost.credits, settings.max_credits),
    ]
    done = max((spent / most for spent, most in shares if most and most < math.inf), default=None)
    left = sender.requests_left if sender.most_requests < math.inf else None
    # A rate that allows all that is left within one of its periods never makes the run wait.
    paces = [seconds / count for count, seconds in job.traits.rates if count < (left or 0)]
    hours = (left or 0) * max(paces) / 3600 if paces else None
    return Progress(run, settings, cost, estimates, waiting, done, left, hours)


class BadStart(InputError):
    """A start that no walk can leave."""
