"""GitHub's GraphQL API: many lists in one request, and errors with status 200."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most
from oracles.mock.dialects.github import GitHub, global_id
from oracles.mock.graphql_queries import FieldError, FieldResolver, QueryRun, Typed
from oracles.mock.served import ListPart, NotRecorded, Position
from oracles.protocol import Direction

_NODES_BATCH = 100
_HOURLY_POINTS = 5000


class GitHubGraphql(GitHub):
    """Users and their follows, through `user`, `node` and `nodes`.

    Any other field of a user gives the node's attribute of that name.
    """

    id_pattern = re.compile(r"(?:U_|MDQ6)([\w=-]+)", re.ASCII)

    def verbs(self, request: MockRequest) -> tuple[str, ...]:
        return ("POST",)

    def answer(self, request: MockRequest) -> MockReply:
        if request.raw_path != "/graphql":
            return MockReply({"message": "Not Found"}, 404)
        schema = FollowsSchema(self, request)
        return MockReply(QueryRun(request.body, schema.resolver_for).reply(Typed("Query", None)))

    def id_from(self, number: int) -> str:
        return global_id(number)

    def number_from(self, text: str) -> int:
        if not re.fullmatch(r"kgDO[\w-]{6}", text):
            return 0
        return int.from_bytes(base64.urlsafe_b64decode(text[4:] + "=="))

    def bad_request(self, why: str) -> MockReply:
        return MockReply({"errors": [{"message": why}]})

    def throttled(self, wait: float) -> MockReply:
        return MockReply(
            {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
        )


@dataclass
class FollowConnection:
    """A Relay connection. Its page is read only if the query asks for more than the count."""

    dialect: Dialect
    request: MockRequest
    node: int
    direction: Direction
    arguments: dict[str, Any]

    @cached_property
    def at(self) -> Position:
        return Position.parse(self.arguments.get("after"))

    @cached_property
    def part(self) -> ListPart:
        first, dialect = self.arguments.get("first"), self.dialect
        if not (isinstance(first, int) and 1 <= first <= dialect.largest_page):
            raise ValueError(
                f"A connection needs a `first` value from 1 to {dialect.largest_page}."
            )
        size = dialect.size(first, first)
        return dialect.page(self.request, self.node, self.direction, self.at, size)

    def end_cursor(self) -> str | None:
        """The last page has one too, unless it is empty."""
        listed, following, _ = self.part
        end = following or (listed and Position(self.at.offset + len(listed)))
        return str(end) if end else None

    def edges(self) -> list[Typed]:
        return [Typed("UserEdge", edge) for edge in enumerate(self.part.nodes, self.at.offset + 1)]


class FollowsSchema:
    """The resolvers for one request."""

    def __init__(self, dialect: Dialect, request: MockRequest) -> None:
        self._dialect, self._request, self._connections = dialect, request, 0
        self._types: dict[str, dict[str, FieldResolver]] = {
            "Query": {
                "user": lambda _, given: self._user(dialect.by_handle, given.get("login")),
                "node": lambda _, given: self._user(dialect.by_id, given.get("id")),
                "nodes": lambda _, given: [
                    self._user(dialect.by_id, text)
                    for text in at_most(_NODES_BATCH, given.get("ids"))
                ],
                "rateLimit": lambda *_: Typed("RateLimit", None),
            },
            "User": {
                "id": lambda node, _: dialect.node_id(node),
                "databaseId": lambda node, _: node + 1,
                "login": lambda node, _: dialect.handle(node),
                "following": lambda node, given: self._connection(node, "out", given),
                "followers": lambda node, given: self._connection(node, "in", given),
            },
            "Connection": {
                "totalCount": lambda it, _: dialect.network.count(it.node, it.direction),
                "nodes": lambda it, _: [Typed("User", node) for node in it.part.nodes],
                "edges": lambda it, _: it.edges(),
                "pageInfo": lambda it, _: Typed("PageInfo", it),
            },
            "UserEdge": {
                "cursor": lambda edge, _: str(edge[0]),
                "node": lambda edge, _: Typed("User", edge[1]),
            },
            "PageInfo": {
                "hasNextPage": lambda it, _: it.part.following is not None,
                "endCursor": lambda it, _: it.end_cursor(),
                "hasPreviousPage": lambda it, _: it.at.offset > 0,
                "startCursor": lambda it, _: str(it.at.offset + 1),
            },
            "RateLimit": {
                "cost": lambda *_: max(1, round(self._connections / 100)),
                "limit": lambda *_: _HOURLY_POINTS,
                "remaining": lambda *_: _HOURLY_POINTS,
                "resetAt": lambda *_: f"{datetime.now(UTC):%Y-%m-%dT%H}:59:59Z",
            },
        }

    def resolver_for(self, kind: str, field: str) -> FieldResolver | None:
        resolver = self._types[kind].get(field)
        if resolver is None and kind == "User":
            return lambda node, _: self._dialect.network.attributes(node).get(field)
        return resolver

    def _user(self, find: Callable[[str], int | None], name: object) -> Typed | Exception:
        try:
            node = self._dialect.readable(find(str(name)))
        except NotRecorded as error:
            return error
        if node is None:
            return FieldError("NOT_FOUND", f"Could not resolve to a User with '{name}'.")
        return Typed("User", node)

    def _connection(self, node: int, direction: Direction, given: dict[str, Any]) -> Typed:
        self._connections += "first" in given
        connection = FollowConnection(self._dialect, self._request, node, direction, given)
        return Typed("Connection", connection)
