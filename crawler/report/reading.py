"""What a report reads of a run. Each part is bounded, however long the run, and is read once."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from crawler.records.record import Record
from crawler.result import Estimate, Result
from crawler.walking.known import KnownGraph
from oracles.errors import InputError

MOST_ANSWERS = 250_000
FIRST_ANSWERS = 100_000
MOST_ARCS = 5_000_000
MOST_QUERIES_REPLAYED = 50_000
MOST_STEPS_REPLAYED = 10_000_000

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
    """The logged result, or that of a replay if the run stands still and is short."""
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
