"""Mastodon: counts in every list, empty lists for hidden accounts, and no Retry-After."""

from datetime import UTC, datetime
from typing import Any

from oracles.mock.access import RateWindow, TokenProblem
from oracles.mock.dialects.dialect import (
    Dialect,
    MockReply,
    MockRequest,
    at_most,
    limit_headers,
    link_header,
)
from oracles.mock.served import ListPlace
from oracles.protocol import Direction

_NOT_FOUND = MockReply({"error": "Record not found"}, 404)
_ACCOUNTS_BATCH = 40
_ELSEWHERE = "@remote.example"
_INSTANCE = {"title": "Mock", "version": "4.3.0", "api_versions": {"mastodon": 2}}


class Mastodon(Dialect):
    """One Mastodon server. A node whose counts are nonsense is an account of another server."""

    largest_page = 80
    windows_on_the_clock = True
    token_param = "access_token"
    handle_attribute = "acct"

    def answer(self, request: MockRequest) -> MockReply:
        node = None
        match request.path:
            case ["api", "v1" | "v2", "instance"] | ["api", "v1" | "v2", "instance", ""]:
                return MockReply(_INSTANCE)
            case ["api", "v1", "accounts"]:
                nodes = map(self.by_id, at_most(_ACCOUNTS_BATCH, request.repeated("id[]")))
                return MockReply([self._account(node) for node in nodes if node is not None])
            case ["api", "v1", "accounts", "lookup"]:
                node = self.by_handle(request.query.get("acct", "").removesuffix(_ELSEWHERE))
            case ["api", "v1", "accounts", number]:
                node = self.by_id(number)
            case ["api", "v1", "accounts", number, "following" | "followers" as kind]:
                if (node := self.by_id(number)) is not None:
                    return self._list(request, node, "out" if kind == "following" else "in")
        return _NOT_FOUND if node is None else MockReply(self._account(node))

    def _list(self, request: MockRequest, node: int, direction: Direction) -> MockReply:
        if self.network.is_private(node):
            return MockReply([])
        at = ListPlace.parse(request.query.get("max_id"))
        size = self.size(request.query.get("limit"), 40)
        listed, following, *_ = self.page(request, node, direction, at, size)
        if "since_id" in request.query:
            listed, following = listed[: max(0, int(request.query["since_id"]) - at.offset)], None
        if len(listed) == size:  # even if nothing follows
            following = ListPlace(at.offset + size)
        links = link_header(
            next=request.link(max_id=following) if following else None,
            prev=request.link(max_id=None, since_id=at.offset) if listed else None,
        )
        return MockReply([self._account(other) for other in listed], 200, links)

    def _account(self, node: int) -> dict[str, Any]:
        network, handle = self.network, self.handle(node)
        return {
            "bot": False,
            **network.attributes(node),
            "id": str(self.node_id(node)),
            "username": handle.partition("@")[0],
            "acct": handle + _ELSEWHERE if network.has_nonsense_counts(node) else handle,
            "hide_collections": network.is_private(node),
            "following_count": network.count(node, "out"),
            "followers_count": network.count(node, "in"),
        }

    def id_from(self, number: int) -> str:
        return str(number)

    def typed(self, node: int) -> str:
        return "@" + self.handle(node)

    def is_later_page(self, request: MockRequest) -> bool:
        return any(name in request.query for name in ("max_id", "min_id", "since_id", "page"))

    def bad_token(self, problem: TokenProblem) -> MockReply:
        state = "expired" if problem == "expired" else "is invalid"
        return MockReply({"error": f"The access token {state}"}, 401)

    def throttled(self, wait: float) -> MockReply:
        return MockReply({"error": "Too many requests"}, 429)

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        reset = datetime.fromtimestamp(window.ends, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return limit_headers("X-", window, reset)
