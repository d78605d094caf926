"""A random walk with restarts (Leskovec and Faloutsos, 2006)."""

from crawler.methods.walker import Walker
from oracles.errors import InputError


async def restarts(walker: Walker, restart: float = 0.15) -> None:
    """A simple walk that goes back to a start with the chance `restart` at each step."""
    if not 0 <= restart < 1:
        raise InputError(f"restart must be at least 0 and less than 1, not {restart}")
    random, node = walker.random, walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        walker.step(node)
        choices = walker.starts if random.random() < restart else around
        drawn = choices[int(random.integers(len(choices)))]
        if await walker.neighbours(drawn):
            node = drawn
