"""The zones and link weights that the tours of one stage keep to.

They are fixed before a tour begins, so any positive weights would leave it unbiased. Good ones only
lower its variance. The constants were chosen on the five tuning graphs of docs/paging.md.
"""

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from crawler.estimators.paged.rows import (
    CORE,
    COUNTED_GIANT,
    COUNTED_RIM,
    DEAD,
    GIANT,
    RIM,
    STAGE,
    UNSEEN,
)
from crawler.methods.paged.lists import PagedLists, Policy
from crawler.methods.rim.frontier import TIERS, tier
from crawler.walking.arrays import Array, grown
from oracles.compiled import compiled

_LEAST_HOME_WEIGHT, _LEAST_COUNTED_WEIGHT, _HOME_WEIGHT_PER_EXIT = 0.4, 0.15, 1.1
_PRIOR_DRAWS = 5.0
_DEPTH_DAMPING = 1 / 3
_ALONG_RIM, _ALONG_RIM_PER_UNJOINED = 0.1, 2.0
_LEAST_STEPS, _STEPS_PER_ANSWER = 5, 0.4
BANDS = 8
"""A list is cut into this many bands, to learn where in it the nodes of low degree are."""

_CORE_SUMS = (
    *("core_links", "core_ends", "core_mutual_ends"),
    *("large_links", "large_to_hubs", "hub_links", "hub_to_hubs", "hubs_read"),
)
NOTE = np.dtype(
    [
        ("listings", np.int32),  # links from the core
        ("belongs", np.bool_),  # it is a start, has a confirmed link to such a node, or is long
        ("hub", np.bool_),  # it is or has been a giant, or is sampled
        ("from_giant", np.bool_),
    ],
    align=True,
)


@dataclass
class Stage:
    """The zones and weights of one stage.

    Arrays have an entry for each id met before the stage. Any later one is unseen.
    """

    number: int
    policy: Policy
    row: Any
    """Its row of the logged table."""
    zones: Array
    to_home: Array
    sizes: Array
    """What the exits of a rim node are taken to grow with."""
    listings: Array
    belongs: Array
    ladder: Array
    """The running sum of `to_home`."""
    uncounted_home: float
    within_unseen: float
    along_rim: float
    promise_of_count: float
    """A node's promise is this ÷ its count, or else that of its band."""
    promise_of_band: Array

    def zone(self, node: int) -> int:
        return int(self.zones[node]) if node < len(self.zones) else UNSEEN

    def draw(self, point: Any) -> Any:
        """The rim node a share `point` of the way along home's links."""
        return self.ladder.searchsorted(point * self.ladder[-1], "right")


class VisitStatistics:
    """Sums over earlier visits, in which the later count for more."""

    def __init__(self) -> None:
        self.exits = np.zeros((2, TIERS + 1))
        """Links to the unseen of the nodes drawn, by kind of rim and by tier of size."""
        self.sizes = np.zeros((2, TIERS + 1))
        self.rim = self.rim_links = self.unseen_links = self.returns = self.draws = 1.0
        self.unjoined = self.stranded = 0.0
        self.from_giants = 1.0
        self.inverse_counts, self.counted_links = 0.1, 1.0
        self.band_squares, self.band_visits = np.full(BANDS, 0.01), np.ones(BANDS)

    def exit_rates(self, time: float) -> Array:
        """Exits for each unit of size, drawn toward the rate over all tiers."""
        exits, sizes = (sums.sum(axis=1, keepdims=True) for sums in (self.exits, self.sizes))
        overall = (exits + 20 * time * np.array([[5], [0.5]])) / (sizes + 20 * time)
        prior = _PRIOR_DRAWS * time * (2.0 ** np.arange(TIERS + 1) / 2 + 2)
        rates: Array = (self.exits + prior * overall) / (self.sizes + prior)
        return rates

    def promise_of_band(self) -> Array:
        """In proportion to the root mean square of 1/degree, as importance sampling wants."""
        usual = self.band_squares.sum() / self.band_visits.sum()
        roots: Array = np.sqrt((self.band_squares + 10 * usual) / (self.band_visits + 10))
        return roots / float(roots.mean())


class Planner:
    """The maker of stages, which keeps up with the known graph."""

    def __init__(self, lists: PagedLists) -> None:
        self.lists, self.known = lists, lists.known
        self.learnt = VisitStatistics()
        self._notes = np.zeros(0, NOTE)
        self._lengths = np.zeros(0, np.int32)
        self._answered = np.zeros(0, np.int32)
        self._in_core = np.zeros(0, np.bool_)
        self._core = np.zeros(len(_CORE_SUMS), np.int64)
        self._parts = 0
        self.begun: dict[int, None] = {}
        """The nodes that have been asked about, and are not whole."""

    @property
    def notes(self) -> Array:
        """A row for each id met."""
        if len(self._notes) < len(self.known.nodes):
            self._notes = grown(self._notes, len(self.known.nodes))
        return self._notes

    def policy(self, cap: int, can_sample: bool) -> Policy:
        """Take in the latest answers, and judge the source's reports by them."""
        known, lists, notes = self.known, self.lists, self.notes
        self.begun |= dict.fromkeys(node for node, _ in islice(known.partial, self._parts, None))
        self._parts = len(known.partial)
        self.begun = {node: None for node in self.begun if not lists.is_whole(node)}
        notes["belongs"][[*self.begun, *known.starts]] = True
        fresh = np.array(known.answered[len(self._answered) :], np.int32)
        self._lengths = np.concatenate([self._lengths, lists.lengths(fresh)])
        self._answered = np.concatenate([self._answered, fresh])
        counts, totals = (
            lists.trust(reports[self._answered], self._lengths)
            for reports in (known.counts, known.totals)
        )
        # A source that numbers its pages and gives no totals has nothing to be judged by.
        untold = not totals.checks and len(self._answered) > 0
        return Policy(cap, counts, totals, can_sample and (totals.usable or untold))

    def stage(self, number: int, policy: Policy) -> Stage:
        known, learnt, count = self.known, self.learnt, self.known.node_count
        notes, time = self.notes[:count], len(known.answered) + 1.0
        degrees = self.lists.reported(slice(count), policy).astype(np.int64)
        zones = self._zones(degrees, policy)
        notes["hub"] |= (zones == GIANT) | (zones == COUNTED_GIANT)

        to_home, sizes = np.zeros((2, count), np.float32)
        listings = notes["listings"].copy()
        sums = _weigh(zones, listings, degrees, learnt.exit_rates(time), to_home, sizes)
        nodes, listed, weights, size = sums.T
        home, rim = weights.sum(), max(nodes[RIM] + nodes[COUNTED_RIM], 1)
        within_unseen = min(learnt.returns / learnt.unseen_links, 1) ** _DEPTH_DAMPING
        odds = _ALONG_RIM + _ALONG_RIM_PER_UNJOINED * learnt.unjoined / learnt.draws
        along_rim = min(1, odds * home / rim / max(1, learnt.rim_links / learnt.rim))
        trusted = [trust for trust in (policy.counts, policy.totals) if trust.usable]
        row = np.zeros(1, STAGE)[0]
        for name, value in {
            "answers": len(known.answered),
            "cap": policy.cap,
            "allowance": _LEAST_STEPS + _STEPS_PER_ANSWER * time,
            "uses_counts": policy.counts.usable,
            "sound_counts": bool(trusted) and all(trust.sound for trust in trusted),
            "count_scale": trusted[0].scale if trusted else 1,
            "within_unseen": within_unseen,
            "home": home,
            "core": nodes[CORE],
            **dict(zip(_CORE_SUMS, self._core, strict=True)),
            "rim": nodes[RIM],
            "rim_listings": listed[RIM],
            "counted_rim": nodes[COUNTED_RIM],
            "counted_rim_listings": listed[COUNTED_RIM],
            "counted_rim_size": size[COUNTED_RIM],
            "counted_home": weights[COUNTED_RIM],
            "giants": nodes[GIANT] + nodes[COUNTED_GIANT],
            "giant_listings": listed[GIANT] + listed[COUNTED_GIANT],
            "open_giants": nodes[GIANT],
            "counted_giant_listings": listed[COUNTED_GIANT],
            "counted_giant_links": size[COUNTED_GIANT],
            "from_giants": np.count_nonzero(notes["from_giant"]),
        }.items():
            row[name] = value
        return Stage(
            number,
            policy,
            row,
            zones,
            to_home,
            sizes,
            listings,
            notes["belongs"].copy(),
            np.cumsum(to_home, dtype=np.float64),
            float(weights[RIM]),
            float(within_unseen),
            float(along_rim),
            learnt.counted_links / learnt.inverse_counts,
            learnt.promise_of_band(),
        )

    def _zones(self, degrees: Array, policy: Policy) -> Array:
        """Also fills in the `degrees` that only a list's pages tell."""
        known, lists, notes = self.known, self.lists, self.notes
        zones = np.where(degrees < 0, np.int8(RIM), np.int8(COUNTED_RIM))
        if not policy.samples:
            zones[degrees > policy.cap] = COUNTED_GIANT
        for node in self.begun:
            if lists.is_sampled(node, policy):
                zones[node], degrees[node] = COUNTED_RIM, lists.places(node, policy)
                notes["hub"][node] = True
            elif (read := lists.entries_read(node)) >= policy.cap or not lists.next_page(node):
                zones[node] = COUNTED_GIANT if degrees[node] >= read else GIANT
        zones[list(known.hidden)] = DEAD
        self._grow_core(policy.cap)
        whole = self._answered
        outside = np.where(self._lengths > 0, UNSEEN, DEAD)
        zones[whole] = np.where(self._in_core[whole], CORE, outside)
        return zones

    def _grow_core(self, cap: int) -> None:
        known = self.known
        self._in_core = grown(self._in_core, len(known.nodes))
        waiting = self._answered[~self._in_core[self._answered] & (self._lengths > 0)]
        mutual = self.lists.lengths(waiting) - known.nodes["degree"][waiting]
        self._core += _join(
            known.nodes, known.arcs, self.notes, self._in_core, waiting, mutual, cap
        )


def tier_of(size: float) -> int:
    """Tier k holds the sizes from 2**(k - 1) to 2**k - 1."""
    return math.frexp(size)[1]


@compiled
def _join(
    nodes: Array, arcs: Array, notes: Array, in_core: Array, waiting: Array, mutual: Array, cap: int
) -> Array:
    """Move into the core the whole nodes that prove to belong. Returns its gain in `_CORE_SUMS`."""
    gained = np.zeros(len(_CORE_SUMS), np.int64)
    for place, node in enumerate(waiting):
        first, end = nodes[node].first, nodes[node].first + nodes[node].degree
        belongs = notes[node].belongs or nodes[node].joined != 0
        for arc in range(first, end):
            belongs |= arcs[arc].twin != arc and notes[arcs[arc].target].belongs
        if belongs:
            in_core[node] = notes[node].belongs = True
            for arc in range(first, end):
                links = (arcs[arc].twin != arc) * (1 + (arc - first < mutual[place]))
                notes[arcs[arc].target].listings += links
                gained[0] += links * in_core[arcs[arc].target]
                ends = links * (1 + (notes[arcs[arc].target].hub and not in_core[arcs[arc].target]))
                gained[1] += ends
                gained[2] += ends * (links == 2)
                if notes[node].hub or 3 * (end - first) > cap:
                    gained[3 + 2 * notes[node].hub] += links
                    gained[4 + 2 * notes[node].hub] += links * notes[arcs[arc].target].hub
            gained[7] += notes[node].hub
    return gained


@compiled
def _weigh(
    zones: Array, listings: Array, degrees: Array, rates: Array, to_home: Array, sizes: Array
) -> Array:
    """Fill in the last two. Returns each zone's nodes, listings, weight to home and size.

    A rim node's link to home weighs a little more than its exits are expected to, so that tours
    start where the unseen is and seldom go out twice.
    """
    sums = np.zeros((DEAD + 1, 4))
    for node, zone in enumerate(zones):
        if zone == RIM:
            sizes[node] = listings[node] + 2
            exits = rates[0, tier(listings[node]) + 1] * sizes[node]
            to_home[node] = _LEAST_HOME_WEIGHT + _HOME_WEIGHT_PER_EXIT * exits
        elif zone == COUNTED_RIM:
            sizes[node] = size = max(degrees[node] - listings[node], 0)
            exits = rates[1, tier(size) + 1] * size
            to_home[node] = _LEAST_COUNTED_WEIGHT + _HOME_WEIGHT_PER_EXIT * exits
        sums[zone, 0] += 1
        sums[zone, 1] += listings[node]
        sums[zone, 2] += to_home[node]
        sums[zone, 3] += degrees[node] if zone == COUNTED_GIANT else sizes[node]
    return sums
