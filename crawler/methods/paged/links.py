"""Sorting one node's links by where they lead, and choosing among them."""

import numpy as np

from crawler.estimators.paged.rows import COUNTED_RIM, DEAD, GIANT, RIM, UNSEEN
from crawler.walking.arrays import Array
from crawler.walking.known import UNREPORTED
from oracles.compiled import compiled

HUBS, MUTUAL, MUTUAL_TO_HUBS, UNSEEN_GIANTS = range(DEAD + 1, DEAD + 5)
PRESUMED_GIANTS = UNSEEN_GIANTS + 1
"""Among the links to the unseen that were not looked up; and next, among those to the rim."""
WITNESS = PRESUMED_GIANTS + 2
"""What `tally` gives after the count of links to each zone."""


@compiled
def whole_list(nodes: Array, arcs: Array, node: int, mutual: int) -> tuple[Array, int]:
    """The node's links that are not known to be dead, and how many of them, the first, belong to
    mutual pairs. Each such pair is there twice."""
    first, degree = nodes[node].first, nodes[node].degree
    targets, count, paired = np.empty(degree + mutual, np.int32), 0, 0
    for arc in range(first, first + degree):
        if arcs[arc].twin != arc:
            for _ in range(1 + (arc - first < mutual)):
                targets[count] = arcs[arc].target
                count += 1
                paired += arc - first < mutual
    return targets[:count], paired


@compiled
def lists(nodes: Array, arcs: Array, node: int, other: int) -> bool:
    """Whether a whole node lists `other`."""
    first = nodes[node].first
    return bool((arcs["target"][first : first + nodes[node].degree] == other).any())


@compiled
def count_of(counts: Array, node: int, sides: int) -> int:
    """The sum of the node's reported degrees, or -1."""
    total = 0
    for side in range(sides):
        if counts[node, side] < 0:
            return -1
        total += counts[node, side]
    return total


@compiled
def tally(
    node: int,
    targets: Array,
    stands_for: Array,
    paired: int,
    zones: Array,
    belongs: Array,
    notes: Array,
    counts: Array,
    sides: int,
    cap: int,
) -> tuple[Array, Array]:
    """The zone that each link leads to, and the sums named above.

    A node whose count is now known to exceed `cap` is a giant, whatever the stage took it for. The
    witness is a neighbour that the stage knew to belong, or -1.
    """
    ends, sums = np.empty(len(targets), np.int8), np.zeros(WITNESS + 1)
    sums[WITNESS] = -1
    for place, other in enumerate(targets):
        zone = zones[other] if other < len(zones) else UNSEEN
        hub = notes[other].hub
        if other == node:
            zone = DEAD
        elif other < len(zones) and belongs[other]:
            sums[WITNESS] = other
        count = count_of(counts, other, sides)
        if zone <= RIM and count > cap:
            sums[UNSEEN_GIANTS] += stands_for[place] / count if zone == UNSEEN else 0
            sums[PRESUMED_GIANTS + zone] += max(stands_for[place] - 1, 0)
            zone, hub = GIANT, True
        ends[place] = zone
        sums[zone] += 1
        sums[HUBS] += hub
        sums[MUTUAL] += place < paired
        sums[MUTUAL_TO_HUBS] += hub and place < paired
    return ends, sums


@compiled
def probes(targets: Array, zones: Array, counts: Array, most: int, point: float) -> Array:
    """How many links each stands for, if only some of those without a count are looked up.

    Up to `most` are spread evenly over the links to the unseen, and as many over those to the rim.
    """
    stands_for = np.ones(len(targets))
    for zone in (UNSEEN, RIM):
        places = [
            place
            for place, other in enumerate(targets)
            if counts[other, 0] == UNREPORTED
            and zone == (zones[other] if other < len(zones) else UNSEEN)
        ]
        if len(places) > most:
            stride = len(places) / most
            for place in places:
                stands_for[place] = 0
            for turn in range(most):
                stands_for[places[int((turn + point) * stride)]] = stride
    return stands_for


@compiled
def promise(
    counts: Array, node: int, sides: int, of_count: float, of_band: Array, position: float
) -> float:
    """A guess at 1/degree, by the node's count or else by its `position` in a list, from 0 to 1.
    Counts are not used if `of_count` is 0."""
    count = count_of(counts, node, sides)
    band = min(int(position * len(of_band)), len(of_band) - 1)
    return float(of_count / count if count > 0 and of_count else of_band[band])


@compiled
def branches(
    targets: Array,
    ends: Array,
    stands_for: Array,
    counts: Array,
    sides: int,
    of_count: float,
    of_band: Array,
    first: int,
    length: float,
    rate: float,
    point: float,
) -> tuple[float, Array]:
    """The sum of the promises of the links to the unseen, and the places of those chosen for side
    visits: each `rate` times its promise, on average."""
    promised, chosen = 0.0, [0][:0]
    for place, other in enumerate(targets):
        if ends[place] == UNSEEN and stands_for[place]:
            hope = promise(counts, other, sides, of_count, of_band, (first + place) / length)
            promised += hope * stands_for[place]
            point += rate * hope * stands_for[place]
            while point >= 1:
                point -= 1
                chosen.append(place)
    return promised, np.array(chosen)


@compiled
def pick(targets: Array, ends: Array, to_unseen: bool, back: int, point: float) -> int:
    """The place of a uniform link to the unseen, or else to the rim. It is not the one link by
    which the tour came from `back`, unless there is no other."""
    places, count, passed = np.empty(len(targets), np.int64), 0, -1
    for place, zone in enumerate(ends):
        if zone == UNSEEN if to_unseen else RIM <= zone <= COUNTED_RIM:
            if targets[place] == back and passed < 0:
                passed = place
            else:
                places[count] = place
                count += 1
    return int(places[int(point * count)]) if count else passed
