"""Bluesky: a cursor in the body, and status 400 for gone accounts and bad tokens alike."""

from typing import Any

from oracles.mock.allowance import Window
from oracles.mock.dialects.base import Answer, Dialect, Question, limit_headers, retry_after
from oracles.mock.network import Position
from oracles.protocol import Direction

_DID = "did:plc:"
_LISTS: dict[str, tuple[str, Direction]] = {
    "/xrpc/app.bsky.graph.getFollows": ("follows", "out"),
    "/xrpc/app.bsky.graph.getFollowers": ("followers", "in"),
}


class Bluesky(Dialect):
    def answer(self, question: Question) -> Answer:
        network, query = self.network, question.query
        if question.raw_path not in _LISTS:
            return _error(501, "MethodNotImplemented", "Method Not Implemented")
        if "actor" not in query or int(query.get("limit", 50)) > self.largest_page:
            return self.bad_request()
        actor = query["actor"]
        if actor.startswith(_DID):
            node = network.numbered(actor.removeprefix(_DID))
        else:
            node = network.graph.find(actor)
        if node is None or node in network.private:
            return _error(400, "InvalidRequest", f"Actor not found: {actor}")
        key, direction = _LISTS[question.raw_path]
        at, size = Position.parse(query.get("cursor")), self.size(query.get("limit"), 50)
        listed, following = network.page(node, direction, at, size, question.stall)
        # Gone accounts are taken out after the page is cut, which leaves short and empty pages.
        shown = [self._profile(other) for other in listed if other not in network.private]
        cursor = {"cursor": str(following)} if following else {}
        return Answer({"subject": self._profile(node), key: shown, **cursor})

    def _profile(self, node: int) -> dict[str, Any]:
        attributes = self.network.graph.attributes_of(node)
        return {**attributes, "did": self.node_id(node), "handle": self.handle(node)}

    def node_id(self, node: int) -> str:
        return f"{_DID}{node + 1:024}"

    def bad_request(self) -> Answer:
        return _error(400, "InvalidRequest", "Invalid parameters")

    def bad_token(self, given: bool) -> Answer:
        if given:
            return _error(400, "InvalidToken", "Token could not be verified")
        return _error(401, "AuthMissing", "Authentication Required")

    def throttled(self, wait: float) -> Answer:
        return Answer({"error": "RateLimitExceeded"}, 429, retry_after(wait))

    def quota_headers(self, window: Window) -> dict[str, str]:
        policy = {"RateLimit-Policy": f"{window.limit};w={window.seconds:g}"}
        return limit_headers("", window, int(window.ends)) | policy


def _error(status: int, error: str, message: str) -> Answer:
    return Answer({"error": error, "message": message}, status)
