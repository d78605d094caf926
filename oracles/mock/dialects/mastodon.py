"""Mastodon: `Link` headers, empty lists for hidden accounts, and a 429 without Retry-After."""

from datetime import UTC, datetime
from typing import Any

from oracles.mock.allowance import Window
from oracles.mock.dialects.base import Answer, Dialect, Question, limit_headers
from oracles.mock.network import Position
from oracles.protocol import Direction

_NOT_FOUND = Answer({"error": "Record not found"}, 404)


class Mastodon(Dialect):
    largest_page = 80
    windows_on_the_clock = True

    def answer(self, question: Question) -> Answer:
        match question.path:
            case ["api", "v1", "accounts", "lookup"]:
                node = self.network.graph.find(question.query.get("acct", ""))
            case ["api", "v1", "accounts", number]:
                node = self.network.numbered(number)
            case ["api", "v1", "accounts", number, "following" | "followers" as kind]:
                node = self.network.numbered(number)
                if node is not None:
                    return self._list(question, node, "out" if kind == "following" else "in")
            case _:
                node = None
        return _NOT_FOUND if node is None else Answer(self._account(node))

    def _list(self, question: Question, node: int, direction: Direction) -> Answer:
        if node in self.network.private:
            return Answer([])
        at = Position.parse(question.query.get("max_id"))
        size = self.size(question.query.get("limit"), 40)
        listed, following = self.network.page(node, direction, at, size, question.stall)
        if len(listed) == size:  # even if nothing follows
            following = Position(at.offset + size)
        links = [f'<{question.link(max_id=following)}>; rel="next"'] if following else []
        if listed:
            links.append(f'<{question.link(since_id=at.offset)}>; rel="prev"')
        accounts = [self._account(other) for other in listed]
        return Answer(accounts, 200, {"Link": ", ".join(links)} if links else {})

    def _account(self, node: int) -> dict[str, Any]:
        network = self.network
        return {
            "bot": False,
            **network.graph.attributes_of(node),
            "id": self.node_id(node),
            "acct": network.label(node),
            "hide_collections": node in network.private,
            # Counts include follows on other servers, which the lists lack.
            "following_count": network.degree(node, "out") + node % 3,
            "followers_count": network.degree(node, "in") + node % 5,
        }

    def node_id(self, node: int) -> str:
        return str(node + 1)

    def handle(self, node: int) -> str:
        return "@" + self.network.label(node)

    def bad_token(self, given: bool) -> Answer:
        return Answer({"error": "The access token is invalid"}, 401)

    def throttled(self, wait: float) -> Answer:
        return Answer({"error": "Too many requests"}, 429)

    def quota_headers(self, window: Window) -> dict[str, str]:
        reset = datetime.fromtimestamp(window.ends, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return limit_headers("X-", window, reset)
