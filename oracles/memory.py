"""The oracle over a graph in memory."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from oracles.components import largest_component, start_rank
from oracles.errors import InputError, NodeUnavailable
from oracles.files.loading import load_graph
from oracles.protocol import Direction, NodeId, Page, Traits


class MemoryOracle:
    """Hides anything that `load_graph` takes, with its options.

    Nodes in `private` stay in their neighbours' lists, but asking for theirs fails. A directed
    graph offers out- and in-lists, or only the first with `directions=("out",)`.
    """

    def __init__(
        self,
        source: Any,
        *,
        private: Iterable[Any] = (),
        directions: Sequence[Direction] | None = None,
        **options: Any,
    ) -> None:
        self.graph = graph = load_graph(source, **options)
        self._private = frozenset(map(graph.index, [private] if type(private) is str else private))
        offered = offered_directions(graph.directed, directions)
        hidden = sorted(self._private)
        name, recipe = f"{graph.label}#{graph.fingerprint}", graph.recipe
        if hidden:
            name += "-" + hashlib.sha256(str(hidden).encode()).hexdigest()[:8]
            recipe = recipe and {**recipe, "private": graph.names[hidden].tolist()}
        if offered == ("out",):
            recipe = recipe and {**recipe, "out_only": True}
        self.traits = Traits(
            name=name,
            directions=offered,
            multigraph=graph.multigraph,
            local=True,
            notes=graph.notes,
            recipe=recipe,
        )

    async def page(
        self, node: Any, direction: Direction = "any", cursor: str | None = None
    ) -> Page:
        """A whole list, as one page."""
        graph = self.graph
        index = graph.find(node)
        if index is None or index in self._private:
            raise NodeUnavailable(f"node {node!r} is {'unknown' if index is None else 'private'}")
        if direction == "in":
            graph = graph.reversed
        offsets = graph.offsets
        ids = graph.names.take(graph.targets[offsets[index] : offsets[index + 1]]).tolist()
        return Page(ids, None, graph.attributes_of(index) if graph.attributes else None)

    async def neighbours(self, node: Any) -> Sequence[NodeId]:
        """The node's neighbours, or its out-links in a directed graph."""
        return (await self.page(node)).ids

    def default_start(self, seed: int, links: str | None = None) -> NodeId:
        """A seeded node in the largest component of the readable nodes."""
        mutual = walks_mutual_links(self.traits, links)
        members = largest_component(self.graph, mutual=mutual, without=self._private)
        return self.graph.name(members[start_rank(seed, len(members), mutual)])


def offered_directions(directed: bool, wanted: Sequence[Direction] | None) -> tuple[Direction, ...]:
    """The lists that a graph offers, checked against those wanted."""
    choices: list[tuple[Direction, ...]] = [("out", "in"), ("out",)] if directed else [("any",)]
    if wanted is None:
        return choices[0]
    if tuple(wanted) in choices:
        return tuple(wanted)
    if directed:
        raise InputError(f"a directed graph offers the directions {choices[0]} or {choices[1]}")
    raise InputError("an undirected graph has no out- or in-links; --directed reads links as arcs")


def walks_mutual_links(traits: Traits, links: str | None) -> bool:
    """Whether a crawl of a directed source can follow only the links that are returned."""
    return traits.directions == ("out",) or (links == "mutual" and "in" in traits.directions)
