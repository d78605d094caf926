"""The API that a bare URL expects, and the further abilities that it can be given."""

from typing import Any

from oracles.mock.access import RateWindow
from oracles.mock.behaviour import MockOptions
from oracles.mock.dialects.dialect import (
    Dialect,
    MockReply,
    MockRequest,
    at_most,
    limit_headers,
    path_segment,
)
from oracles.mock.served import Position, ServedNetwork
from oracles.paged import Offer
from oracles.protocol import Direction, NodeId


class Plain(Dialect):
    """`/neighbours/ID`, with `?direction=in` for in-links. Ids are the nodes' own names.

    With a kind of API it gives what that `Offer` allows, and no more.
    """

    largest_page = 1000

    def __init__(self, network: ServedNetwork, options: MockOptions) -> None:
        super().__init__(network, options)
        self.offer = Offer(options.api or "cursor")
        if options.api:
            self.page_size = options.page_size or self.offer.page_size or self.largest_page

    def answer(self, request: MockRequest) -> MockReply:
        offer, ids = self.offer, request.repeated("id")
        match request.path:
            case ["neighbours", name]:
                if (node := self._find(name)) is None:
                    return MockReply({"error": "no such node"}, 404)
                return MockReply(self._list(request, node, name))
            case ["neighbours"] if "batch" in offer.abilities:
                found = [(self._find(name), name) for name in at_most(offer.pages_batch, ids)]
                lists = [n is not None and self._list(request, n, name) for n, name in found]
                return MockReply({"nodes": [one or None for one in lists]})
            case ["counts"] if "lookup" in offer.abilities:
                nodes = map(self._find, at_most(offer.counts_batch, ids))
                return MockReply({"nodes": [None if n is None else self._item(n) for n in nodes]})
        return MockReply({"error": "ask for /neighbours/ID"}, 400)

    def _list(self, request: MockRequest, node: int, name: str) -> dict[str, Any]:
        network, query, abilities = self.network, request.query, self.offer.abilities
        direction: Direction = "in" if query.get("direction") == "in" else "out"
        if direction == "in" and network.directions == ("out",) and not network.recorded:
            raise ValueError("in-links are not offered")
        at = Position.parse(query.get("cursor"))
        if "page" in query:
            if "seek" not in abilities or int(query["page"]) < 0:
                raise ValueError("there is no page with that number")
            at = at if "cursor" in query else Position(int(query["page"]) * self.page_size)
        listed, following, total = self.page(
            request, node, direction, at, self.page_size, by_cursor="seek" not in abilities
        )
        path = "/neighbours/" + path_segment(name)
        body: dict[str, Any] = {
            "neighbours": [*map(self._item if "inline" in abilities else network.name, listed)],
            "next": following and request.link(path, cursor=following, id=None, page=None),
        }
        if "seek" in abilities:
            body["total"] = total
        if network.graph.attributes:
            body["attributes"] = network.attributes(node)
        if network.graph.directed:
            body["directed"] = True
        if network.graph.multigraph:
            body["multigraph"] = True
        return body

    def _item(self, node: int) -> dict[str, Any]:
        counts = {str(way): self.network.count(node, way) for way in self.network.directions}
        return {"id": self.network.name(node), **counts}

    def _find(self, name: str) -> int | None:
        return self.readable(self.network.find(name))

    def node_id(self, node: int) -> NodeId:
        return self.network.name(node)

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        return limit_headers("", window, f"{window.wait + 0.0005:.3f}")
