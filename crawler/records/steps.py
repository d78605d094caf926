"""Packed steps as rows, and the tours in them. Decoding needs the answers but no random numbers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from crawler.log.database import LogError
from crawler.walking import node_path, path, tours
from crawler.walking.arrays import Array
from crawler.walking.chunks import Chunk
from crawler.walking.known import KnownGraph
from crawler.walking.tour_kernel import holding_times

_CODECS = {path.CODEC: path.unpack, tours.CODEC: tours.unpack}
TOURING = ("tours", "rim-tours", "paged-tours")
OUTCOMES = ("moved", "stayed", "refused")


class Stretch(NamedTuple):
    """Consecutive steps, with nodes as numbers. `home` is set if they belong to tours."""

    first: int
    walkers: Array
    sources: Array
    drawn: Array
    outcomes: Array
    home: tours.Home | None

    @property
    def arrivals(self) -> Array:
        return np.where(self.outcomes == 0, self.drawn, self.sources)


def unpacked(known: KnownGraph, chunks: Iterable[tuple[Chunk, int]]) -> Iterator[Stretch]:
    """Each chunk comes with the count of its steps to read."""
    first = 0
    for chunk, count in chunks:
        if chunk.codec == node_path.CODEC:
            pairs = node_path.unpack(chunk._replace(steps=count))
            stayed = (pairs["source"] == pairs["target"]).view(np.int8)
            walkers = pairs["walker"].astype(np.int64)
            yield Stretch(first, walkers, pairs["source"], pairs["target"], stayed, None)
            first += count
            continue
        steps = None
        with suppress(IndexError):
            steps = chunk.intact and _CODECS[chunk.codec](known, chunk._replace(steps=count))
        if not steps:
            raise LogError(f"the logged steps from number {first:,} on are damaged")
        arcs = known.arcs.view(np.int32).reshape(len(known.arcs), -1).take(steps.arcs, axis=0)
        sources, targets, twins, _ = arcs.T
        outcomes = (twins == steps.arcs) + 2 * steps.refused.view(np.int8)
        home = tours.home_of(known, chunk) if chunk.codec == tours.CODEC else None
        yield Stretch(first, steps.streams, sources, targets, outcomes, home)
        first += count


def tour_columns(
    walk: str, known: KnownGraph, stretches: Iterable[Stretch], clock_seed: int | None = None
) -> Iterator[dict[str, Array]]:
    """Batches of a run's tours, if its walk makes any. With a seed, their exponential times too."""
    if walk == "tours":
        yield from _from_home(known, stretches, clock_seed)
    elif walk in TOURING:
        yield _from_rim(stretches)


def _from_rim(stretches: Iterable[Stretch]) -> dict[str, Array]:
    """Each tour is a walker of its own. One that was cut short counts as far as it went."""
    totals = np.zeros((2, 0), np.int64)
    for stretch in stretches:
        size = max(totals.shape[1], stretch.walkers.max() + 1)
        totals = np.pad(totals, [(0, 0), (0, size - totals.shape[1])])
        totals[0] += np.bincount(stretch.walkers, minlength=size)
        totals[1] += np.bincount(stretch.walkers[stretch.outcomes == 0], minlength=size)
    begun = np.flatnonzero(totals[0])
    return {"tour": begun, "steps": totals[0, begun], "moves": totals[1, begun]}


def _from_home(
    known: KnownGraph, stretches: Iterable[Stretch], clock_seed: int | None
) -> Iterator[dict[str, Array]]:
    """The whole tours that end in each stretch."""
    count, made, carried = 0, 0, np.zeros(4)
    for stretch in stretches:
        if stretch.home is None:
            continue
        inside = np.zeros(known.node_count, np.bool_)
        inside[stretch.home.nodes] = True
        degrees = np.where(inside, len(stretch.home.exits), known.nodes["degree"][: len(inside)])
        held = degrees[stretch.sources]
        parts = {"steps": np.ones(len(held)), "moves": stretch.outcomes == 0, "mean_time": 1 / held}
        if clock_seed is not None:
            parts["time"] = holding_times(np.uint64(clock_seed), made, held)
        ends = np.flatnonzero(inside[stretch.arrivals])
        columns = {"tour": count + np.arange(len(ends))}
        for place, (name, values) in enumerate(parts.items()):
            running = carried[place] + np.cumsum(values)
            sums = np.diff(running[ends], prepend=0)
            carried[place] = running[-1] - (running[ends[-1]] if len(ends) else 0)
            columns[name] = sums if name.endswith("time") else sums.astype(np.int64)
        count, made = count + len(ends), made + len(held)
        yield columns
