"""The oracle over a graph in memory."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from oracles.components import largest_component, start_rank
from oracles.errors import NodeUnavailable
from oracles.files.loading import load_graph
from oracles.local import LocalOracle, offered_directions
from oracles.protocol import Direction, NodeId, Page, Traits


class MemoryOracle(LocalOracle):
    """An oracle over anything that `load_graph` takes, with its options.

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
        self.private = frozenset(map(graph.index, [private] if type(private) is str else private))
        """The indices of the private nodes."""
        offered = offered_directions(graph.directed, directions)
        hidden = sorted(self.private)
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
        graph = self.graph
        index = graph.find(node)
        if index is None or index in self.private:
            raise self._unavailable(node)
        ids = (graph.reversed if direction == "in" else graph).listed(index)
        return Page(ids, None, graph.attributes_of(index) if graph.attributes else None)

    def _unavailable(self, node: Any) -> NodeUnavailable:
        state = "private" if self.graph.find(node) in self.private else "unknown"
        return NodeUnavailable(f"node {node!r} is {state}")

    def _start(self, seed: int, mutual: bool) -> NodeId:
        members = largest_component(self.graph, mutual=mutual, without=self.private)
        return self.graph.name(members[start_rank(seed, len(members), mutual)])
