"""The part of the network that tours can reach, from their visits.

A visit to v stands for H/w(v) nodes, where w(v) is the weight of v's links and H that of home's.
Those sums are then scaled so as to agree with what is known (ratio estimation; Särndal, Swensson
and Wretman, 1992, "Model Assisted Survey Sampling"):

- each kind of rim has a known total of `size`;
- as many links lead from the unseen to the rim as from the rim to the unseen;
- the promises of the unseen nodes visited add up as do those of all the links that led to them.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np

from crawler.estimators.paged import rows
from crawler.estimators.paged.rows import COUNTED_RIM, RIM, UNSEEN
from crawler.estimators.paged.scored import ScoredVisits, quotient
from crawler.walking.arrays import Array

_PRIOR_TOURS = 0.1
"""Both sides of a ratio get this share of one tour, so that it is defined on little evidence."""
_PRIOR_TRIES = 100
_TO_ZONE = {UNSEEN: "to_unseen", RIM: "to_rim", COUNTED_RIM: "to_counted_rim"}
_PRESUMED = {UNSEEN: "presumed_unseen_giants", RIM: "presumed_rim_giants"}


class Reach:
    """The counts of the part that tours can reach.

    Every array is a sum as `ScoredVisits` gives them. An *end* is one end of a link.
    """

    def __init__(self, scored: ScoredVisits) -> None:
        self.scored, visits = scored, scored.visits
        self.visits, self._zones = visits, [visits["zone"] == zone for zone in _TO_ZONE]
        self._moved = visits["outcome"] == rows.MOVED
        self._blocked = visits["outcome"] == rows.FOUND_GIANT
        self._arrivals = scored.home / visits["link_weight"]
        """How many nodes a draw stands for, or how many links a step does."""
        self._prior = _PRIOR_TOURS * scored.known("home") / scored.draws.sum()
        self.joined = visits["to_home"] > 0
        self.scales = {zone: self._rim_scale(zone) for zone in (RIM, COUNTED_RIM)}
        self.tried = {(a, b): self._tried(a, b) for a in _TO_ZONE for b in _TO_ZONE}
        self._exit_scales = self.scales | {COUNTED_RIM: self._counted_exit_scale()}
        self._outward = [s * self._live_ends(z, UNSEEN) for z, s in self._exit_scales.items()]
        self._inward = [self._live_ends(UNSEEN, zone) for zone in (RIM, COUNTED_RIM)]
        self.scales[UNSEEN] = self._balance(sum(self._outward), sum(self._inward))
        self.unseen_node_scale = self._unseen_node_scale()

    def _balance(self, known: Array | int, found: Array | int) -> Array:
        scale: Array = (known + self._prior) / (found + self._prior)
        return scale

    def _of_draws(self, zone: int, parts: Array, wholes: Array | int) -> Array:
        drawn = self.scored.draws * self._zones[zone] * self._arrivals
        return self.scored.ratio(drawn * parts, drawn * wholes)

    def _rim_scale(self, zone: int) -> Array:
        scored, size = self.scored, self.visits["size"]
        if zone == RIM:
            total = scored.sum(scored.draws * scored.tours["rim_size"])
        else:
            total = scored.known("counted_rim_size")
        live = total * self._of_draws(zone, self._moved * size, size)
        return self._balance(live, self._in_zone(zone, self.joined * size))

    def _counted_exit_scale(self) -> Array:
        """A node's weight to home tells more of its links to the unseen than its count does."""
        weights = self.visits["link_weight"]
        live = self._of_draws(COUNTED_RIM, self._moved * weights, weights)
        found = self._in_zone(COUNTED_RIM, self.visits["to_home"])
        return self._balance(self.scored.known("counted_home") * live, found)

    def _in_zone(self, zone: int, values: Array) -> Array:
        return self.scored.sum(self.scored.on_path * self._zones[zone] * values)

    def _tried(self, source: int, target: int) -> tuple[Array, Array]:
        """Of the links between two zones that lead to no giant, the share that prove alive; and of
        those that were not looked up, the share that lead to a giant.

        Where few were tried, those into the same zone from elsewhere have a say.
        """
        visits, scored = self.visits, self.scored
        steps = (visits["came"] == rows.STEP) & (visits["target_zone"] == target)
        blind = ~visits["probed"]
        if (self._moved | (self._blocked & ~blind))[steps].all():
            return np.ones(len(self._prior)), 0 * self._prior
        own = steps & ((visits["source_zone"] == UNSEEN) == (source == UNSEEN))
        weights = (own + steps * _PRIOR_TRIES / steps.sum()) * scored.home
        alive = scored.ratio(weights * self._moved, weights * ~self._blocked)
        return alive, scored.ratio(weights * blind * self._blocked, weights * blind, 0)

    def _giant_ends(self, source: int, target: int) -> Array:
        """Ends that seemed to lead to the `target` zone, and lead to giants."""
        visits, blocked = self.visits, self.tried[source, target][1]
        presumed = self._in_zone(source, visits[_PRESUMED[target]]) if target in _PRESUMED else 0
        ends = self._in_zone(source, visits[_TO_ZONE[target]] * ~visits["probed"])
        giants: Array = presumed + blocked * ends
        return giants

    def _live_ends(self, source: int, target: int) -> Array:
        ends = self._in_zone(source, self.visits[_TO_ZONE[target]])
        live: Array = (ends - self._giant_ends(source, target)) * self.tried[source, target][0]
        return live

    def over_links(self, values: Array) -> Array:
        """The total over the rim and the unseen of a value that grows with a node's links."""
        total: Array = np.sum([s * self._in_zone(z, values) for z, s in self.scales.items()], 0)
        return total

    def node_weights(self, chosen: Array) -> Array:
        """How many nodes the `chosen` visits stand for, with a row for each entry of a sum."""
        scales = np.stack([self.unseen_node_scale, self.scales[RIM], self.scales[COUNTED_RIM]], 1)
        weights: Array = self.scored.rows(self.scored.with_sides, chosen)
        weights *= scales[:, self.visits["zone"][chosen]]
        return weights

    def _unseen_node_scale(self) -> Array:
        scored, visits = self.scored, self.visits
        flows = np.where(scored.unseen, scored.stage("within_unseen"), 1) * visits["promised"]
        came = (visits["came"] == rows.STEP) & (visits["target_zone"] == UNSEEN)
        came |= visits["came"] == rows.SIDE_VISIT
        # A try that fails has the branching of the node that it left, so those are left out.
        came &= self._moved
        arrived = scored.sum(came * scored.home * visits["promise"] / (1 + visits["branching"]))
        alive = [
            scale * self._in_zone(zone, flows) * self._promise_kept(zone)
            for zone, scale in (self.scales | self._exit_scales).items()
        ]
        return self._balance(sum(alive), arrived)

    def _promise_kept(self, source: int) -> Array:
        """The share of the promise of links to the unseen that is on links that can be walked.
        Where counts are used, a giant has none."""
        alive, blocked = self.tried[source, UNSEEN]
        kept: Array = alive * (1 - blocked * self.scored.ratio(~self.visits["probed"], 1))
        return kept

    @cached_property
    def rim_nodes(self) -> dict[int, Array]:
        """The nodes of each kind of rim, with the giants that are not yet known for such."""
        readable, found = self._moved | self._blocked, {}
        for zone, name in ((RIM, "rim"), (COUNTED_RIM, "counted_rim")):
            joined = self.scored.known(name) * self._of_draws(zone, readable, 1)
            found[zone] = joined + self.scales[zone] * self._in_zone(zone, ~self.joined)
        return found

    @cached_property
    def unseen_nodes(self) -> Array:
        scored = self.scored
        return self.unseen_node_scale * scored.sum(scored.with_sides * scored.unseen)

    def _ends(self, between: Callable[[int, int], Array], *targets: int) -> Array:
        """The total of some ends, over the rim and the unseen."""
        ends = [s * between(zone, other) for zone, s in self.scales.items() for other in targets]
        total: Array = np.sum(ends, axis=0)
        return total

    @cached_property
    def outer_links(self) -> Array:
        """Links that have both ends on the rim or among the unseen."""
        links: Array = self.outer_links_by_unseen_ends.sum(axis=0)
        return links

    @cached_property
    def outer_links_by_unseen_ends(self) -> Array:
        """A row for those of them with no unseen end, with one, and with two."""
        links = np.zeros((3, len(self._prior)))
        for source, target in product(_TO_ZONE, repeat=2):
            ends = self.scales[source] * self._live_ends(source, target)
            links[(source == UNSEEN) + (target == UNSEEN)] += ends / 2
        return links

    @cached_property
    def rim_listings(self) -> tuple[Array, Array]:
        """Links from the core to the rim, and the part of them that leads to giants."""
        visits, scored = self.visits, self.scored
        listings = visits["listings"]
        live = np.where(visits["whole"], visits["to_core"], listings) * self._moved
        alive, to_giants = 0 * self._prior, 0 * self._prior
        for zone, name in ((RIM, "rim_listings"), (COUNTED_RIM, "counted_rim_listings")):
            known = scored.known(name)
            alive += known * self._of_draws(zone, live + listings * self._blocked, listings)
            to_giants += known * (1 - self._of_draws(zone, listings * ~self._blocked, listings))
        return alive, to_giants

    @cached_property
    def to_counted_giants(self) -> Array:
        return self.over_links(self.visits["to_counted_giants"])

    @cached_property
    def to_other_giants(self) -> Array:
        return self.over_links(self.visits["to_other_giants"]) + self._ends(
            self._giant_ends, *_TO_ZONE
        )

    @cached_property
    def unseen_giants(self) -> Array:
        """One of unknown degree is taken to have twice the cap, as under a power law."""
        visits = self.visits
        counts, blocked = visits["target_count"], self._blocked & ~visits["probed"]
        inverse = np.where(counts > 0, 1 / counts.clip(1), 0.5 / self.scored.stage("cap"))
        each = self.scored.ratio(blocked * inverse, blocked, 0)
        ends = self._ends(self._giant_ends, UNSEEN) - self.over_links(visits[_PRESUMED[UNSEEN]])
        giants: Array = self.over_links(visits["unseen_giants"]) + ends * each
        return giants

    def giant_share_of_tries(self, chosen: Array) -> float:
        """How often a link that seemed to lead to an ordinary node led to a giant, over the
        visits that are `chosen`."""
        steps = chosen & (self.visits["came"] == rows.STEP) & (self.visits["target_zone"] <= RIM)
        return float(self.scored.ratio(steps & self._blocked, steps, 0)[0])

    @cached_property
    def alive(self) -> Array:
        """The share of listed links that are not dead."""
        steps = self.visits["came"] == rows.STEP
        return self.scored.ratio(steps & (self._moved | self._blocked), steps)

    def imbalance(self) -> Array | None:
        """The log of the ratio of the unseen's scales by the two kinds of rim. It should be 0."""
        if min(ends[0] for ends in (*self._outward, *self._inward)) <= 0:
            return None
        uncounted, counted = map(self._balance, self._outward, self._inward)
        logs: Array = np.log(quotient(uncounted, counted))
        return logs
