"""What a report reads of a run. Each part is bounded, however long the run, and is read once."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from crawler.records.record import Record
from crawler.records.steps import TOURING, tour_columns, unpacked
from crawler.result import Estimate, Result
from crawler.walking.known import KnownGraph
from oracles.errors import InputError

MOST_ANSWERS = 250_000
FIRST_ANSWERS = 100_000
MOST_ARCS = 5_000_000
MOST_QUERIES_REPLAYED = 50_000
MOST_STEPS_REPLAYED = 10_000_000
MOST_STEPS = 10**8
MOST_STEPS_UNCACHED = 10**7
CACHED_ARCS = 200_000
_RETRIES = 1.25
"""More requests for each list than this are taken to be pages, and not retries."""

T = TypeVar("T")


def per_record(read: Callable[[Record], T]) -> Callable[[Record], T]:
    """Keep what `read` gives for as long as the record lives."""
    kept: WeakKeyDictionary[Record, T] = WeakKeyDictionary()

    @wraps(read)
    def once(record: Record) -> T:
        if record not in kept:
            kept[record] = read(record)
        return kept[record]

    return once


@per_record
def result_of(record: Record) -> Result | None:
    """The record's result, unless that needs a replay of a run that is long or still going."""
    if "result" in vars(record):  # it has been worked out already, perhaps with more measures
        return record.result
    cost = record.cost
    short = cost.queries <= MOST_QUERIES_REPLAYED and cost.steps <= MOST_STEPS_REPLAYED
    if record.run.result or record.status == "running" or not short:
        return record.run.result
    try:
        return record.replayed
    except InputError:  # it never read its start, or its method has changed since
        return None


def estimates_of(record: Record) -> Mapping[str, Estimate]:
    """Those of the result, or else the latest that the run logged on its way."""
    if result := result_of(record):
        return result.estimates
    return record.history[-1].estimates if record.history else {}


def pages_lists(record: Record) -> bool:
    """Whether the source gives lists by the page, so that its cost is in requests."""
    return (
        bool(record.run.traits.page_size) or record.cost.requests > _RETRIES * record.cost.queries
    )


class Opening(NamedTuple):
    """A run's first answers, and how many of its steps rest on no others."""

    known: KnownGraph
    steps: int
    whole: bool


@per_record
def opening(record: Record) -> Opening:
    run = record.run
    price = len(run.traits.directions)
    most = MOST_ANSWERS if record.cost.queries <= MOST_ANSWERS * price else FIRST_ANSWERS
    known, whole = record.read_known(
        lambda known: len(known.answered) >= most or known.arc_count >= MOST_ARCS
    )
    if whole:
        return Opening(known, run.checkpoint.steps, True)
    queries = len(known.answered) * price
    steps = max((m.steps for m in record.history if m.queries <= queries), default=0)
    return Opening(known, steps, False)


def steps_read(record: Record) -> int:
    """Fewer over a graph that outgrows the processor's cache, where a step is five times dearer."""
    known, steps, _ = opening(record)
    return min(steps, MOST_STEPS if known.arc_count <= CACHED_ARCS else MOST_STEPS_UNCACHED)


@per_record
def tour_counts(record: Record) -> Counter[int]:
    """How many tours took each number of steps. Of a very long run, only the first are read."""
    counts: Counter[int] = Counter()
    if (walk := record.run.checkpoint.walk) in TOURING:
        known = opening(record).known
        for batch in tour_columns(walk, known, unpacked(known, record.chunks(steps_read(record)))):
            lengths, tours = np.unique(batch["steps"], return_counts=True)
            counts.update(dict(zip(lengths.tolist(), tours.tolist(), strict=True)))
    return counts
