"""Bluesky: cursors, counts by lookup, and status 400 for gone accounts and bad tokens alike."""

import re
from typing import Any

from oracles.mock.access import RateWindow, TokenIssuer, TokenProblem
from oracles.mock.dialects.dialect import (
    Dialect,
    MockReply,
    MockRequest,
    at_most,
    limit_headers,
    retry_after,
)
from oracles.mock.served import ListPlace
from oracles.protocol import Direction

_CREATE_SESSION = "/xrpc/com.atproto.server.createSession"
_REFRESH_SESSION = "/xrpc/com.atproto.server.refreshSession"
_PROFILES_BATCH = 25


class Bluesky(Dialect):
    """Bluesky's AppView, with the session routes of an account's own server."""

    id_pattern = re.compile(r"did:(?:plc|web):(.+)")
    handle_attribute = "handle"

    def answer(self, request: MockRequest) -> MockReply:
        query = request.query
        match request.path:
            case ["xrpc", "app.bsky.graph.getFollows"]:
                return self._list(request, "follows", "out")
            case ["xrpc", "app.bsky.graph.getFollowers"]:
                return self._list(request, "followers", "in")
            case ["xrpc", "app.bsky.actor.getProfiles"]:
                actors = map(self._actor, at_most(_PROFILES_BATCH, request.repeated("actors")))
                return MockReply({"profiles": [self._detailed(n) for n in actors if n is not None]})
            case ["xrpc", "app.bsky.actor.getProfile"]:
                if (node := self._actor(query.get("actor"))) is None:
                    return _error(400, "InvalidRequest", "Profile not found")
                return MockReply(self._detailed(node))
            case ["xrpc", "com.atproto.identity.resolveHandle"]:
                if (node := self._actor(query.get("handle"))) is None:
                    return _error(400, "InvalidRequest", "Unable to resolve handle")
                return MockReply({"did": self.node_id(node)})
        return _error(501, "MethodNotImplemented", "Method Not Implemented")

    def _list(self, request: MockRequest, key: str, direction: Direction) -> MockReply:
        query = request.query
        if int(query.get("limit", 50)) > self.largest_page:
            raise ValueError(f"limit can not be greater than {self.largest_page}")
        if (node := self._actor(query.get("actor"))) is None:
            return _error(400, "InvalidRequest", f"Actor not found: {query['actor']}")
        at, size = ListPlace.parse(query.get("cursor")), self.size(query.get("limit"), 50)
        listed, following, *_ = self.page(request, node, direction, at, size)
        # Gone accounts are taken out after the page is cut, which leaves short and empty pages.
        shown = [self._profile(other) for other in listed if not self.network.is_private(other)]
        cursor = {"cursor": str(following)} if following else {}
        return MockReply({"subject": self._profile(node), key: shown, **cursor})

    def _actor(self, actor: str | None) -> int | None:
        if actor is None:
            raise ValueError("the account is not named")
        return self.readable(self.by_id(actor) if actor[:4] == "did:" else self.by_handle(actor))

    def _profile(self, node: int) -> dict[str, Any]:
        attributes = self.network.attributes(node)
        return {**attributes, "did": self.node_id(node), "handle": self.handle(node)}

    def _detailed(self, node: int) -> dict[str, Any]:
        """The counts include gone accounts, which the lists leave out."""
        follows, followers = self.network.count(node, "out"), self.network.count(node, "in")
        return self._profile(node) | {"followsCount": follows, "followersCount": followers}

    def id_from(self, number: int) -> str:
        return f"did:plc:{number:024}"

    def issues_tokens(self, request: MockRequest) -> bool:
        session = request.raw_path in (_CREATE_SESSION, _REFRESH_SESSION)
        return session or super().issues_tokens(request)

    def issue_token(self, request: MockRequest, issuer: TokenIssuer) -> MockReply:
        """A session belongs to the account that logs in, if the network has it."""
        if request.raw_path == _CREATE_SESSION:
            issued = issuer.issue(request.params.get("password"))
            refusal = _error(401, "AuthenticationRequired", "Invalid identifier or password")
        elif request.raw_path == _REFRESH_SESSION:
            issued, refusal = issuer.issue(self.token_of(request)), self.bad_token("invalid")
        else:
            return super().issue_token(request, issuer)
        if not issued:
            return refusal
        node = self.network.graph.find(str(request.params.get("identifier")))
        account = self._profile(self.network.starts()[0] if node is None else node)
        return MockReply(account | {"accessJwt": issued[0], "refreshJwt": issued[1]})

    def bad_request(self, why: str) -> MockReply:
        return _error(400, "InvalidRequest", f"Invalid parameters: {why}")

    def bad_token(self, problem: TokenProblem) -> MockReply:
        if problem == "expired":
            return _error(400, "ExpiredToken", "Token has expired")
        if problem == "invalid":
            return _error(400, "InvalidToken", "Token could not be verified")
        return _error(401, "AuthMissing", "Authentication Required")

    def throttled(self, wait: float) -> MockReply:
        return MockReply({"error": "RateLimitExceeded"}, 429, retry_after(wait))

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        policy = {"RateLimit-Policy": f"{window.limit};w={window.seconds:g}"}
        return limit_headers("", window, int(window.ends)) | policy


def _error(status: int, error: str, message: str) -> MockReply:
    return MockReply({"error": error, "message": message}, status)
