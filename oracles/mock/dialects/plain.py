"""The API that a bare URL expects."""

from typing import Any

from oracles.mock.access import RateWindow
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, limit_headers
from oracles.mock.served import ListPlace
from oracles.protocol import Direction, NodeId


class Plain(Dialect):
    """`/neighbours/ID`, with `?direction=in` for in-links. Ids are the nodes' own names."""

    largest_page = 1000
    order = "id"

    def answer(self, request: MockRequest) -> MockReply:
        network, graph = self.network, self.network.graph
        if len(request.path) != 2 or request.path[0] != "neighbours":
            return MockReply({"error": "ask for /neighbours/ID"}, 400)
        if (node := self.readable(network.find(request.path[1]))) is None:
            return MockReply({"error": "no such node"}, 404)
        direction: Direction = "in" if request.query.get("direction") == "in" else "out"
        if direction == "in" and network.directions == ("out",):
            return MockReply({"error": "in-links are not offered"}, 400)
        at, size = ListPlace.parse(request.query.get("cursor")), self.page_size
        listed, following, *_ = self.page(request, node, direction, at, size)
        body: dict[str, Any] = {
            "neighbours": [*map(network.name, listed)],
            "next": following and request.link(cursor=following),
        }
        if graph.attributes:
            body["attributes"] = network.attributes(node)
        if graph.directed:
            body["directed"] = True
        if graph.multigraph:
            body["multigraph"] = True
        return MockReply(body)

    def node_id(self, node: int) -> NodeId:
        return self.network.name(node)

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        return limit_headers("", window, f"{window.wait + 0.0005:.3f}")
