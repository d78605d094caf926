"""OpenAlex: ids that are URLs, unpaged references, and headers that count to midnight."""

import time
from typing import Any

from oracles.mock.allowance import Window
from oracles.mock.dialects.base import Answer, Dialect, Question, limit_headers
from oracles.mock.network import Position

_HOME = "https://openalex.org/"
_DAY = 86400
_DAILY_CREDITS = 10**7


class OpenAlex(Dialect):
    def answer(self, question: Question) -> Answer:
        match question.path:
            case ["works", *key] if key:
                node = self._find("/".join(key))
                if node is not None:
                    return Answer(self._work(node, question))
            case ["works"]:
                return self._citations(question)
        return Answer({"error": "Not found"}, 404)

    def _citations(self, question: Question) -> Answer:
        query = question.query
        kind, _, key = query.get("filter", "").partition(":")
        if kind != "cites":
            return self.bad_request()
        node, cursor = self._find(key), query.get("cursor")
        if node is None:
            return Answer({"meta": {"count": 0, "next_cursor": None}, "results": []})
        at = Position.parse(None if cursor == "*" else cursor)
        size = self.size(query.get("per_page"), 25)
        listed, following = self.network.page(node, "in", at, size, question.stall)
        if len(listed) == size:  # even if nothing follows
            following = Position(at.offset + size)
        meta = {
            "count": self.network.degree(node, "in"),
            "next_cursor": str(following) if following and cursor else None,
        }
        return Answer({"meta": meta, "results": [self._work(other, question) for other in listed]})

    def _find(self, key: str) -> int | None:
        key = key.removeprefix(_HOME)
        node = self.network.numbered(key[1:]) if key[:1] in "Ww" else None
        return None if node in self.network.private else node

    def _work(self, node: int, question: Question) -> dict[str, Any]:
        network = self.network
        work = network.graph.attributes_of(node)
        work |= {"id": _HOME + self.node_id(node), "display_name": network.label(node)}
        wanted = question.query.get("select", ",".join([*work, "referenced_works"])).split(",")
        if "referenced_works" in wanted:
            cited, _ = network.page(node, "out", Position(), network.degree(node, "out"))
            work["referenced_works"] = [_HOME + self.node_id(other) for other in cited]
        return {name: work.get(name) for name in wanted}

    def node_id(self, node: int) -> str:
        return f"W{node + 1}"

    def handle(self, node: int) -> str:
        return self.node_id(node)

    def quota_headers(self, window: Window) -> dict[str, str]:
        """The daily budget, whichever limit was hit."""
        daily = Window(_DAILY_CREDITS, _DAY, window.used)
        midnight = int(_DAY - time.time() % _DAY)
        return limit_headers("X-", daily, midnight) | {"X-RateLimit-Credits-Used": "1"}
