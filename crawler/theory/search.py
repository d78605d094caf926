"""The SuperNode of a given size from which a precision costs the fewest steps.

One solve per candidate gives the Green's function G of the network among the candidates. The
exact cost of any set of them then takes only a system of the set's own size.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.theory import returns
from crawler.theory.component import Component
from crawler.theory.laplacian import DENSE_NODES, Floats, GroundedLaplacian
from oracles.errors import InputError

MOST_MEMBERS = 50
MOST_SETS = 200_000
"""Up to this many sets of candidates are all tried."""

SPARE_CANDIDATES = 12

Sets = NDArray[np.intp]


class Found(NamedTuple):
    """The best SuperNode that a search found."""

    members: list[int]
    candidates: int
    sets_tried: int
    exhaustive: bool
    """Whether every set of the network's nodes was tried, so that none is better."""


class SetCosts:
    """Exact costs of sets drawn from `candidates`, in a connected network."""

    def __init__(self, network: Component, candidates: Sets, clock: returns.Clock) -> None:
        self.candidates = candidates
        self.tried = 0
        self._clock = clock
        self._degrees = network.degrees
        self._links = network.adjacency[candidates][:, candidates].toarray()
        laplacian = GroundedLaplacian(network.adjacency, network.hubs(1))
        b = returns.loads(network.degrees, clock)
        units = np.zeros((len(b), len(candidates)))
        units[candidates, np.arange(len(candidates))] = 1
        potential = laplacian.solve(b)
        self._green = laplacian.solve(units)[candidates]
        self._potential = potential[candidates]
        self._form, self._total = b @ potential, b.sum()

    def __call__(self, sets: Sets) -> Floats:
        """The estimate's variance per step for each row of positions in `candidates`."""
        self.tried += len(sets)
        parts = np.array_split(sets, 1 + sets.size * sets.shape[1] // 2**21)
        return np.concatenate([self._costs(part) for part in parts])

    def _costs(self, sets: Sets) -> Any:
        # Hitting times are G(b − λ) + c: λ is what each member absorbs, and they vanish on the set.
        count, size = sets.shape
        pairs = sets[:, :, None], sets[:, None, :]
        system = np.zeros((count, size + 1, size + 1))
        system[:, :size, :size] = self._green[pairs]
        system[:, :size, size] = system[:, size, :size] = 1
        known = np.column_stack([self._potential[sets], np.full(count, self._total)])
        solution = np.linalg.solve(system, known[:, :, None])[:, :, 0]
        form = self._form - (known * solution).sum(axis=1)
        members = self.candidates[sets]
        merged = returns.contract(self._degrees, members, self._links[pairs].sum(axis=(1, 2)))
        alpha = returns.alpha(self._degrees, members, merged.degree, form, self._clock)
        return returns.variance_per_step(merged, alpha, self._clock)


def all_sets(count: int, size: int) -> Sets:
    return np.array(list(itertools.combinations(range(count), size)))


def best_supernode(network: Component, size: int, clock: returns.Clock) -> Found:
    """Try every set where they are few. Otherwise grow one greedily, then swap members."""
    nodes = len(network.degrees)
    most = min(MOST_MEMBERS, nodes - 1)
    if not 1 <= size <= most:
        raise InputError(f"supernode must be from 1 to {most} for this network, not {size}")
    if not network.connected:
        raise InputError("the starts lie in different components: give one start to search from")
    costs = SetCosts(network, _candidates(network, size, clock), clock)
    count = len(costs.candidates)
    tries_all = math.comb(count, size) <= MOST_SETS
    if tries_all:
        best = _cheapest(costs, all_sets(count, size))[1]
    else:
        grown: list[int] = []
        for _ in range(size):
            grown = _cheapest(costs, _extensions(grown, count))[1]
        best = min(_swap(costs, first) for first in (grown, list(range(size))))[1]
    members = costs.candidates[sorted(best)].tolist()
    return Found(members, count, costs.tried, tries_all and count == nodes)


def _candidates(network: Component, size: int, clock: returns.Clock) -> Sets:
    """Hubs first. In a large network: the top hubs, and well-linked nodes far from them."""
    if len(network.degrees) <= DENSE_NODES:
        return np.array(network.hubs(len(network.degrees)))
    chosen = network.hubs(size + SPARE_CANDIDATES)
    b = returns.loads(network.degrees, clock)
    hitting = GroundedLaplacian(network.adjacency, chosen[:size]).solve(b)
    # Adding v takes about d(v)·hitting(v)² off bᵀL⁻¹b. A pick stands for its neighbours.
    gain = network.degrees * hitting**2
    gain[chosen] = 0
    for _ in range(size + SPARE_CANDIDATES):
        node = int(gain.argmax())
        if gain[node] > 0:
            chosen.append(node)
            gain[node] = 0
            gain[network.adjacency[[node]].indices] /= 4
    return np.array(chosen)


def _extensions(members: list[int], count: int) -> Sets:
    return np.array([[*members, other] for other in range(count) if other not in members])


def _cheapest(costs: SetCosts, sets: Sets) -> tuple[float, list[int]]:
    values = costs(sets)
    return values.min(), sets[values.argmin()].tolist()


def _swap(costs: SetCosts, members: list[int]) -> tuple[float, list[int]]:
    """Replace each member in turn by the best candidate, until a whole round gains nothing."""
    cost, idle = math.inf, 0
    while idle < len(members):
        lowest, members = _cheapest(costs, _extensions(members[1:], len(costs.candidates)))
        idle = 0 if lowest < cost * (1 - 1e-9) else idle + 1
        cost = lowest
    return cost, members
