"""GitHub's GraphQL API: many lists in one request, and errors with status 200."""

import base64
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most
from oracles.mock.dialects.github import GitHub, global_id
from oracles.mock.graphql_queries import FieldError, Selected, execute, selected_fields
from oracles.mock.served import ListPlace, NotRecorded
from oracles.protocol import Direction

_NODES_BATCH = 100
_HOURLY_POINTS = 5000
_CONNECTIONS: dict[str, Direction] = {"following": "out", "followers": "in"}
_TYPES = ("Query", "User", "Node", "Actor", "FollowerConnection", "FollowingConnection", "PageInfo")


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
        return MockReply(
            execute(selected_fields(request.body, _TYPES), Follows(self, request).root)
        )

    def id_from(self, number: int) -> str:
        return global_id(number)

    def number_from(self, text: str) -> int:
        if not re.fullmatch(r"kgDO[\w-]{6}", text):
            return 0
        return int.from_bytes(base64.urlsafe_b64decode(text[4:] + "=="))

    def bad_request(self, why: str) -> MockReply:
        return MockReply({"errors": [{"message": why}]})

    def throttled(self, wait: float) -> MockReply:
        error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded"}
        return MockReply({"errors": [error]})


class Follows:
    """The GraphQL objects of one request, each as a function from a field to its value."""

    def __init__(self, dialect: Dialect, request: MockRequest) -> None:
        self._dialect, self._request, self._pages = dialect, request, 0

    def root(self, field: Selected) -> Any:
        dialect, given = self._dialect, field.arguments
        match field.name:
            case "user":
                return self._found(dialect.by_handle, given.get("login"))
            case "node":
                return self._found(dialect.by_id, given.get("id"))
            case "nodes":
                ids = at_most(_NODES_BATCH, given.get("ids"))
                return [self._found(dialect.by_id, text) for text in ids]
            case "rateLimit":
                cost = max(1, round(self._pages / 100))
                hour = datetime.fromtimestamp(time.time() // 3600 * 3600 + 3600, UTC)
                points = {"limit": _HOURLY_POINTS, "remaining": _HOURLY_POINTS - cost}
                return _object("RateLimit", cost=cost, resetAt=f"{hour:%FT%TZ}", **points)
        return _object("Query")(field)

    def _found(self, find: Callable[[str], int | None], name: object) -> Any:
        try:
            node = self._dialect.readable(find(str(name)))
        except NotRecorded as error:
            return error
        if node is None:
            return FieldError("NOT_FOUND", f"Could not resolve to a User with '{name}'.")
        return partial(self._user, node)

    def _user(self, node: int, field: Selected) -> Any:
        match field.name:
            case "id":
                return self._dialect.node_id(node)
            case "following" | "followers":
                return self._connection(node, _CONNECTIONS[field.name], field)
            case "login":
                return self._dialect.handle(node)
            case "databaseId":
                return node + 1
            case "__typename":
                return "User"
        return self._dialect.network.attributes(node).get(field.name)

    def _connection(self, node: int, direction: Direction, field: Selected) -> Any:
        dialect, first = self._dialect, field.arguments.get("first")
        total = dialect.network.count(node, direction)
        if all(inner.name == "totalCount" for inner in field.inner):
            return lambda _: total
        if not (isinstance(first, int) and 1 <= first <= dialect.largest_page):
            raise ValueError(f"A connection needs a `first` from 1 to {dialect.largest_page}.")
        self._pages += 1
        at = ListPlace.parse(field.arguments.get("after"))
        part = dialect.page(self._request, node, direction, at, dialect.size(first, first))
        users = {str(n): partial(self._user, v) for n, v in enumerate(part.nodes, at.offset + 1)}
        info = _object(
            "PageInfo",
            hasNextPage=part.following is not None,
            hasPreviousPage=at.offset > 0,
            startCursor=next(iter(users), None),
            endCursor=str(part.following) if part.following else next(reversed(users), None),
        )
        edges = [_object("UserEdge", cursor=cursor, node=user) for cursor, user in users.items()]
        kind = "FollowerConnection" if direction == "in" else "FollowingConnection"
        return _object(kind, totalCount=total, nodes=[*users.values()], edges=edges, pageInfo=info)


def _object(kind: str, **values: Any) -> Callable[[Selected], Any]:
    def value(field: Selected) -> Any:
        if field.name not in values and field.name != "__typename":
            raise ValueError(f"Field '{field.name}' doesn't exist on type '{kind}'")
        return values.get(field.name, kind)

    return value
