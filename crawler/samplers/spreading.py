"""Snowball sampling (Goodman, 1961) and forest fire (Leskovec and Faloutsos, 2006).

Both are searches in which each node passes on to only some of its new neighbours.
"""

from collections import deque
from collections.abc import Callable

from crawler.methods.walker import Walker
from oracles.errors import InputError
from oracles.protocol import NodeId


async def snowball(walker: Walker, names: int = 5) -> None:
    """Each node names up to `names` neighbours that are not yet in the sample."""
    if names < 1:
        raise InputError(f"names must be at least 1, not {names}")
    await _spread(walker, lambda: int(names))


async def forest_fire(walker: Walker, burning: float = 0.7) -> None:
    """Each node sets fire to a geometric number of neighbours, `burning` ÷ (1 - `burning`) on
    average."""
    if not 0 < burning < 1:
        raise InputError(f"burning must lie between 0 and 1, not {burning}")
    await _spread(walker, lambda: int(walker.random.geometric(1 - burning)) - 1)


async def _spread(walker: Walker, how_many: Callable[[], int]) -> None:
    """A search that dies out goes on from a sampled node, since no random node can be asked for."""
    queue, chosen = deque(walker.starts), set(walker.starts)
    sampled: set[NodeId] = set()
    unspent: list[NodeId] = []
    while queue or unspent:
        node = queue.popleft() if queue else unspent.pop(walker.random.integers(len(unspent)))
        around = await walker.neighbours(node)
        if around and node not in sampled:
            sampled.add(node)
            walker.step(node)
        new = [other for other in dict.fromkeys(around) if other not in chosen]
        picked = [new[place] for place in walker.random.permutation(len(new))[: how_many()]]
        queue += picked
        chosen.update(picked)
        if len(picked) < len(new):
            unspent.append(node)
