"""What the oracles over a graph on this machine have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from oracles.errors import InputError
from oracles.protocol import Direction, NodeId, Page, Traits


class LocalOracle(ABC):
    """An oracle over a graph on this machine.

    For one graph, all of these give the same lists, in one order, and the same start.
    """

    traits: Traits

    @abstractmethod
    async def page(
        self, node: Any, direction: Direction = "any", cursor: str | None = None
    ) -> Page:
        """A whole list, as one page, with the node's attributes."""

    async def neighbours(self, node: Any) -> Sequence[NodeId]:
        """The node's neighbours, or its out-links in a directed graph."""
        return (await self.page(node)).ids

    def default_start(self, seed: int, links: str | None = None) -> NodeId:
        """A seeded node in the largest component of the links that a crawl can follow."""
        offered = self.traits.directions
        return self._start(seed, offered == ("out",) or (links == "mutual" and "in" in offered))

    @abstractmethod
    def _start(self, seed: int, mutual: bool) -> NodeId: ...


def offered_directions(directed: bool, wanted: Sequence[Direction] | None) -> tuple[Direction, ...]:
    """The lists that a graph offers, checked against those wanted."""
    choices: list[tuple[Direction, ...]] = [("out", "in"), ("out",)] if directed else [("any",)]
    if wanted is None:
        return choices[0]
    if tuple(wanted) in choices:
        return tuple(wanted)
    if directed:
        raise InputError(f"a directed graph offers the directions {choices[0]} or {choices[1]}")
    raise InputError(
        "an undirected graph has no out- or in-links; `directed=True` reads links as arcs"
    )
