"""One crawl of a study, made as a user would make it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crawler.api import estimate_async


class Outcome(NamedTuple):
    """What a study keeps of one crawl."""

    seed: int
    steps: int
    queries: int
    requests: int
    stop_reason: str
    estimates: dict[str, Sequence[float]]
    """Each quantity's value, low and high."""


async def crawl_once(
    oracle: Any, seed: int, quantities: Sequence[str], settings: Mapping[str, Any]
) -> Outcome:
    result = await estimate_async(oracle, seed=seed, **settings)
    kept: dict[str, Sequence[float]] = {
        name: [float(found.value), float(found.low), float(found.high)]
        for name in quantities
        if (found := result.estimates.get(name))
    }
    cost = result.cost
    return Outcome(seed, cost.steps, cost.queries, cost.requests, result.stop_reason, kept)
