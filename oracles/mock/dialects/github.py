"""GitHub: numbered pages whose links change path, and a 403 that means "slow down"."""

import math
from typing import Any

from oracles.mock.allowance import Window
from oracles.mock.dialects.base import Answer, Dialect, Question, limit_headers, retry_after
from oracles.mock.network import Position
from oracles.protocol import Direction

_NOT_FOUND = Answer({"message": "Not Found"}, 404)


class GitHub(Dialect):
    def answer(self, question: Question) -> Answer:
        network = self.network
        match question.path:
            case ["users", login, *rest]:
                node = network.graph.find(login)
            case ["user", number, *rest]:
                node = network.numbered(number)
            case _:
                return _NOT_FOUND
        if node is None or node in network.private:
            return _NOT_FOUND
        if not rest:
            following, followers = network.degree(node, "out"), network.degree(node, "in")
            return Answer(self._user(node) | {"following": following, "followers": followers})
        if rest in (["following"], ["followers"]):
            return self._list(question, node, rest[0])
        return _NOT_FOUND

    def _list(self, question: Question, node: int, kind: str) -> Answer:
        query = question.query
        size, page = self.size(query.get("per_page"), 30), max(1, int(query.get("page", 1)))
        at = Position((page - 1) * size, int(query.get("stalls", 0)))
        direction: Direction = "out" if kind == "following" else "in"
        listed, following = self.network.page(node, direction, at, size, question.stall)
        path = f"/user/{node + 1}/{kind}"
        links = [f'<{question.link(path, page=page - 1)}>; rel="prev"'] if page > 1 else []
        if following:
            stalls = {"stalls": following.stalls} if following.stalls else {}
            url = question.link(path, page=following.offset // size + 1, **stalls)
            links.append(f'<{url}>; rel="next"')
        users = [self._user(other) for other in listed]
        return Answer(users, 200, {"Link": ", ".join(links)} if links else {})

    def _user(self, node: int) -> dict[str, Any]:
        attributes = self.network.graph.attributes_of(node)
        return {"type": "User", **attributes, "id": node + 1, "login": self.handle(node)}

    def bad_token(self, given: bool) -> Answer:
        return Answer({"message": "Bad credentials" if given else "Requires authentication"}, 401)

    def throttled(self, wait: float) -> Answer:
        return Answer({"message": "API rate limit exceeded"}, 403)

    def overloaded(self) -> Answer:
        return Answer({"message": "You have exceeded a secondary rate limit"}, 403, retry_after(1))

    def quota_headers(self, window: Window) -> dict[str, str]:
        used = {"X-RateLimit-Used": str(window.used)}
        return limit_headers("X-", window, math.ceil(window.ends)) | used
