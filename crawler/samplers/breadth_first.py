"""Breadth-first search (Kurant, Markopoulou and Thiran, 2010, measure its bias)."""

from collections import deque

from crawler.methods.walker import Walker


async def breadth_first(walker: Walker) -> None:
    """The starts, then their neighbours, then theirs, taking each list in random order."""
    queue, met = deque(walker.starts), set(walker.starts)
    while queue:
        node = queue.popleft()
        if around := await walker.neighbours(node):
            walker.step(node)
            new = [other for other in dict.fromkeys(around) if other not in met]
            queue += (new[place] for place in walker.random.permutation(len(new)))
            met.update(new)
