"""The API that a bare URL expects: `/neighbours/ID`, with `?direction=in` for in-links."""

from typing import Any

from oracles.mock.allowance import Window
from oracles.mock.dialects.base import Answer, Dialect, Question, limit_headers
from oracles.mock.network import Position
from oracles.protocol import Direction, NodeId


class Plain(Dialect):
    largest_page = 1000

    def answer(self, question: Question) -> Answer:
        network, graph = self.network, self.network.graph
        if len(question.path) != 2 or question.path[0] != "neighbours":
            return Answer({"error": "ask for /neighbours/ID"}, 400)
        node = graph.find(question.path[1])
        if node is None or node in network.private:
            return Answer({"error": "no such node"}, 404)
        direction: Direction = "in" if question.query.get("direction") == "in" else "out"
        if direction == "in" and network.oracle.traits.directions == ("out",):
            return Answer({"error": "in-links are not offered"}, 400)
        at = Position.parse(question.query.get("cursor"))
        listed, following = network.page(node, direction, at, self.page_size, question.stall)
        body: dict[str, Any] = {
            "neighbours": graph.names.take(listed).tolist(),
            "next": following and question.link(cursor=following),
        }
        if graph.attributes:
            body["attributes"] = graph.attributes_of(node)
        if graph.directed:
            body["directed"] = True
        if graph.multigraph:
            body["multigraph"] = True
        return Answer(body)

    def node_id(self, node: int) -> NodeId:
        return self.network.graph.name(node)

    def quota_headers(self, window: Window) -> dict[str, str]:
        return limit_headers("", window, f"{window.wait + 0.0005:.3f}")
