"""GitHub's REST API and Gitea's imitation of it: numbered pages, and the length of a list."""

import base64
import math
from typing import Any
from urllib.parse import quote

from oracles.mock.access import RateWindow, TokenProblem
from oracles.mock.dialects.dialect import (
    Dialect,
    MockReply,
    MockRequest,
    limit_headers,
    link_header,
    retry_after,
)
from oracles.mock.served import ListPart, ListPlace
from oracles.protocol import Direction

_NOT_FOUND = MockReply({"message": "Not Found"}, 404)


def global_id(number: int) -> str:
    """The id by which GitHub's GraphQL API knows the user with this number."""
    return "U_kgDO" + base64.urlsafe_b64encode(number.to_bytes(4)).decode().rstrip("=")


class GitHub(Dialect):
    """GitHub's REST API, whose links change path, and where a 403 means "slow down"."""

    handle_attribute = "login"

    def answer(self, request: MockRequest) -> MockReply:
        match request.path:
            case ["users", login, *rest]:
                return self._about(request, self.by_handle(login), rest)
            case ["user", number, *rest]:
                return self._about(request, self.by_id(number), rest)
        return _NOT_FOUND

    def _about(self, request: MockRequest, node: int | None, rest: list[str]) -> MockReply:
        if (node := self.readable(node)) is None:
            return _NOT_FOUND
        if rest in (["following"], ["followers"]):
            return self._list(request, node, rest[0])
        return _NOT_FOUND if rest else MockReply(self._full_user(request, node))

    def _list(self, request: MockRequest, node: int, kind: str) -> MockReply:
        path = f"/user/{self.node_id(node)}/{kind}"
        part, links = self._numbered_page(request, node, kind, "per_page", path)
        return MockReply([self._user(request, other) for other in part.nodes], 200, links)

    def _numbered_page(
        self, request: MockRequest, node: int, kind: str, size_param: str, path: str
    ) -> tuple[ListPart, dict[str, str]]:
        """A page and its `Link` header. The last page has no link to itself."""
        size = self.size(request.query.get(size_param), 30)
        number = max(1, int(request.query.get("page", 1)))
        direction: Direction = "out" if kind == "following" else "in"
        at = ListPlace((number - 1) * size)
        part = self.page(request, node, direction, at, size, by_cursor=False)
        pages = {"prev": number - 1, "first": 1} if number > 1 else {}
        if part.following:
            pages |= {"next": number + 1, "last": part.page_count(size) or 0}
        links = {
            relation: request.link(path, page=page) for relation, page in pages.items() if page
        }
        return part, link_header(**links)

    def _user(self, request: MockRequest, node: int) -> dict[str, Any]:
        login = self.handle(node)
        return {
            "type": "User",
            **self.network.attributes(node),
            "id": int(self.node_id(node)),
            "node_id": global_id(node + 1),
            "login": login,
            "url": f"{request.origin}/users/{quote(login, safe='')}",
        }

    def _full_user(self, request: MockRequest, node: int) -> dict[str, Any]:
        following, followers = self.network.count(node, "out"), self.network.count(node, "in")
        return self._user(request, node) | {"following": following, "followers": followers}

    def bad_token(self, problem: TokenProblem) -> MockReply:
        message = "Requires authentication" if problem == "missing" else "Bad credentials"
        return MockReply({"message": message}, 401)

    def throttled(self, wait: float) -> MockReply:
        return MockReply({"message": "API rate limit exceeded"}, 403)

    def overloaded(self) -> MockReply:
        body = {"message": "You have exceeded a secondary rate limit"}
        return MockReply(body, 403, retry_after(1))

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        used = {"X-RateLimit-Used": str(window.used)}
        return limit_headers("X-", window, math.ceil(window.ends)) | used


class Gitea(GitHub):
    """Gitea, which gives a list's length in `X-Total-Count` and counts in every listed user.

    It has no rate limit of its own, so the mock refuses as a proxy in front of it would.
    """

    largest_page = 50

    def answer(self, request: MockRequest) -> MockReply:
        match request.path:
            case ["api", "v1", "users", "search"]:
                node = self.readable(self.by_id(request.query.get("uid")))
                users = [] if node is None else [self._full_user(request, node)]
                return MockReply({"ok": True, "data": users})
            case ["api", "v1", "users", login, *rest]:
                return self._about(request, self.by_handle(login), rest)
        return _NOT_FOUND

    def _list(self, request: MockRequest, node: int, kind: str) -> MockReply:
        part, headers = self._numbered_page(request, node, kind, "limit", request.raw_path)
        if part.total is not None:
            headers["X-Total-Count"] = str(part.total)
        return MockReply([self._full_user(request, other) for other in part.nodes], 200, headers)

    def _full_user(self, request: MockRequest, node: int) -> dict[str, Any]:
        return {
            **self.network.attributes(node),
            "id": int(super().node_id(node)),
            "login": self.handle(node),
            "following_count": self.network.count(node, "out"),
            "followers_count": self.network.count(node, "in"),
        }

    def node_id(self, node: int) -> str:
        """Lists can be asked for only by login."""
        return self.handle(node)

    throttled = Dialect.throttled
    overloaded = Dialect.overloaded
    quota_headers = Dialect.quota_headers
