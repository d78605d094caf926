"""Frontier sampling (Ribeiro and Towsley, 2010)."""

import numpy as np

from crawler.methods.walker import Walker
from oracles.errors import InputError


async def frontier(walker: Walker, dimension: int = 10) -> None:
    """Of `dimension` walkers, one moves at a time, chosen in proportion to its node's degree.

    In the long run every link is crossed as often as any other, so the steps carry weights.
    """
    if dimension < 1:
        raise InputError(f"dimension must be at least 1, not {dimension}")
    places = [walker.starts[stream % len(walker.starts)] for stream in range(int(dimension))]
    lists = await walker.neighbours_of(places)
    degrees = np.array([len(around) for around in lists])
    for stream, node in enumerate(places):
        walker.step(node, stream=stream)
    while True:
        ends = degrees.cumsum()
        link = walker.random.integers(ends[-1])
        stream = int(ends.searchsorted(link, "right"))
        drawn = lists[stream][link - ends[stream]]
        if around := await walker.neighbours(drawn):
            places[stream], lists[stream], degrees[stream] = drawn, around, len(around)
        walker.step(places[stream], 1 / degrees[stream], stream)
