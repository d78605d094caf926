"""The link weights of a new tour, learnt from earlier tours.

They are fixed before the tour begins, so any positive values would leave it unbiased. Good ones
only lower its variance. They come from running averages, kept as sums in which a visit counts in
proportion to its time.
"""

from typing import Any, NamedTuple

import numpy as np

from crawler.methods.rim.frontier import TIERS
from oracles.compiled import inlined


class Tuning(NamedTuple):
    """The walk's constants. They steer it, and no estimate is computed from them.

    They were tuned for the error of nodes and edges at 1,000 and 3,000 queries, on the six tuning
    graphs of docs/auto.md and on generated ones. Logs of format 0001 are migrated by walking them
    again, which needs these defaults.
    """

    least_steps: float = 5  # with the next, the steps after which a tour is cut short
    steps_per_answer: float = 0.4
    any_exit: float = 0.05  # the share of ways out that ignore the way in
    least_home_weight: float = 0.4
    home_weight_per_exit: float = 1.3
    prior_draws: float = 5.0  # how many draws the first guess at a tier's exits is worth
    depth_damping: float = 1 / 3
    along_rim: float = 0.3  # the weight of all links along the rim, as a share of home's
    along_rim_per_unconfirmed: float = 2.0

    def as_record(self) -> Any:
        return np.array([tuple(self)], [(name, np.float64) for name in self._fields])


AVERAGES = np.dtype(
    [
        ("tier_draws", np.float64, TIERS),
        ("tier_exits", np.float64, TIERS),  # an exit is an arc from the rim to the unseen
        ("rim", np.float64),  # these four are weighted to stand for the whole rim
        ("exits", np.float64),
        ("rim_arcs", np.float64),
        ("unconfirmed", np.float64),
        ("unseen_arcs", np.float64),  # these two stand for the unseen
        ("returns", np.float64),
    ]
)


def first_averages() -> Any:
    averages = np.zeros(1, AVERAGES)
    for name in ("rim", "exits", "rim_arcs", "unseen_arcs", "returns"):
        averages[name] = 1
    return averages


@inlined
def set_weights(walker: Any, tuning: Any, average: Any, total: Any) -> Any:
    """Give `walker` its weights, a link between rim and unseen being 1. Returns that of home.

    A rim node's link to home weighs a little more than its exits are expected to, so that tours
    start where the unseen is and seldom go out twice. Links within the unseen weigh less the
    deeper it is. Links along the rim weigh more where many rim nodes can be reached no other way.
    """
    ends, rim = total.ends, total.ends[0]
    mean_guess = home = 0.0
    for level in range(TIERS):
        mean_guess += (ends[level] - ends[level + 1]) * _guess(level) / rim
    prior = tuning.prior_draws * total.now
    for level in range(TIERS):
        guess = average.exits / average.rim * _guess(level) / mean_guess
        exits = (average.tier_exits[level] + prior * guess) / (average.tier_draws[level] + prior)
        walker.to_home[level] = tuning.least_home_weight + tuning.home_weight_per_exit * exits
        home += walker.to_home[level] * (ends[level] - ends[level + 1])
    walker.within_unseen = (average.returns / average.unseen_arcs) ** tuning.depth_damping
    odds = tuning.along_rim + tuning.along_rim_per_unconfirmed * average.unconfirmed / average.rim
    walker.along_rim = odds * home / rim / max(1.0, average.rim_arcs / average.rim)
    return home


@inlined
def _guess(level: Any) -> Any:
    """Before any draw, exits are taken to grow with listings."""
    return (1 << level) + 2.0


@inlined
def learn_from_draw(average: Any, visit: Any, tour: Any, level: Any) -> None:
    average.tier_draws[level] += visit.time
    average.tier_exits[level] += visit.time * visit.to_unseen
    weight = visit.time * tour.home / (tour.rim * visit.came_weight)
    average.rim += weight
    average.exits += weight * visit.to_unseen
    average.rim_arcs += weight * visit.to_rim
    average.unconfirmed += weight * (visit.anchors == 0)


@inlined
def learn_from_unseen(average: Any, visit: Any) -> None:
    average.unseen_arcs += visit.time * visit.share * (visit.to_unseen + visit.to_rim)
    average.returns += visit.time * visit.share * visit.to_rim
