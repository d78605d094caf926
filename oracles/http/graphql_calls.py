"""What is particular to GraphQL: errors under status 200, and one query repeated under aliases."""

import functools
import re
from collections.abc import Collection
from typing import Any

from oracles.http.expressions import value_at
from oracles.http.replies import Meaning, Reply, Rule, usual_rule

# The codes of GitHub, Apollo, Shopify, Hasura and the GraphQL cost libraries.
_CODES: dict[str, Meaning] = {
    **dict.fromkeys(("NOT_FOUND", "FORBIDDEN"), "gone"),
    **dict.fromkeys(("RATE_LIMITED", "RATE_LIMIT", "THROTTLED", "TOO_MANY_REQUESTS"), "throttled"),
    **dict.fromkeys(("UNAUTHENTICATED", "INSUFFICIENT_SCOPES", "INVALID_JWT"), "bad token"),
    **dict.fromkeys(
        ("MAX_NODE_LIMIT_EXCEEDED", "RESOURCE_LIMITS_EXCEEDED", "MAX_COST_EXCEEDED"), "too large"
    ),
    **dict.fromkeys(("INTERNAL", "INTERNAL_SERVER_ERROR", "SERVICE_UNAVAILABLE"), "failed"),
}
_VARIABLE = re.compile(r'"(?:\\.|[^"\\])*"|\$(\w+)')


def errors_in(body: Any) -> list[dict[str, Any]]:
    errors = value_at(body, ("errors",)) or []
    errors = errors if isinstance(errors, list) else [errors]
    return [error if isinstance(error, dict) else {"message": error} for error in errors]


def path_of(error: dict[str, Any]) -> tuple[Any, ...]:
    """The keys and positions that lead from `data` to the field that failed."""
    path = error.get("path")
    return tuple(path) if isinstance(path, list) else ()


def rule_for_call(reply: Reply) -> Rule | None:
    """What the errors that concern the whole call mean, whatever its status."""
    for error in errors_in(reply.body):
        means, whole = _meaning(error), not path_of(error)
        if means in ("throttled", "bad token") or (whole and means in ("too large", "failed")):
            return _rule(means, reply, error)
        if whole and reply.status < 300:
            if _code(error) == "FORBIDDEN":
                return _rule("bad token", reply, error)
            # A query that the server rejects has no `data` at all. GitHub's time-outs have null.
            return _rule(means or ("failed" if "data" in reply.body else "fatal"), reply, error)
    return None


def was_run(reply: Reply) -> bool:
    """Whether fields failed as the query ran. Some servers then send 400, 404 or 500."""
    errors = errors_in(reply.body)
    ran = bool(errors) and all(map(path_of, errors))
    return ran and reply.status in (200, 400, 404, 500)


def rule_for_status(reply: Reply) -> Rule | None:
    return None if was_run(reply) else usual_rule(reply)


def rule_for_node(reply: Reply, needed: Collection[str]) -> Rule | None:
    """What the errors in single fields mean for a reply about one node.

    A failed field spoils the reply only if it is the node, an item or one of the `needed` fields.
    An item that is private or deleted is merely left out.
    """
    data = value_at(reply.body, ("data",))
    for error in errors_in(reply.body):
        path = path_of(error)
        lost = _first_null(data, path)
        if len(lost) > 1 and isinstance(lost[-1], str) and lost[-1] not in needed:
            continue
        in_item, kept_to_item = (any(type(step) is int for step in p) for p in (path, lost))
        if _meaning(error) != "gone" or in_item != kept_to_item:
            return _rule("failed", reply, error)
        if not in_item:
            return _rule("gone", reply, error)
    if not isinstance(data, dict):
        return Rule("failed", reply.status, say="the GraphQL reply has no 'data'")
    return None


@functools.cache
def top_fields(query: str) -> list[str]:
    """The keys that `data` will have. Raises `ValueError` for text that is not one query."""
    operation = _parsed(query)[0]
    fields = [part for part in operation.selection_set.selections if part.kind == "field"]
    return [(field.alias or field.name).value for field in fields]


@functools.lru_cache(maxsize=256)
def repeated(query: str, own: tuple[str, ...], times: int) -> str:
    """The query with its one top-level field repeated as `n0`, `n1`, and so on.

    Each copy has its own copy of the variables in `own`.

    >>> repeated("query($id: ID!) { user(id: $id) { name } }", ("id",), 2)
    'query ($id_0: ID!, $id_1: ID!) { n0: user(id: $id_0) { name } n1: user(id: $id_1) { name } }'
    """
    operation, fragments = _parsed(query)
    field, *others = operation.selection_set.selections
    if others or field.kind != "field":
        raise ValueError("to be batched under aliases, a query must have one top-level field")

    def renamed(text: str, copy: int) -> str:
        return _VARIABLE.sub(lambda v: f"${v[1]}_{copy}" if v[1] in own else v[0], text)

    shared = [query[part.loc.start : part.loc.end] for part in fragments]
    if any(renamed(text, 0) != text for text in shared):
        raise ValueError("to be batched under aliases, a query cannot use the node in a fragment")
    declared = [query[part.loc.start : part.loc.end] for part in operation.variable_definitions]
    variables = dict.fromkeys(renamed(text, copy) for text in declared for copy in range(times))
    selection = query[field.name.loc.start : field.loc.end]
    fields = " ".join(f"n{copy}: {renamed(selection, copy)}" for copy in range(times))
    return " ".join([f"query ({', '.join(variables)}) {{ {fields} }}", *shared])


@functools.cache
def _parsed(query: str) -> tuple[Any, list[Any]]:
    """The one operation in a GraphQL document, and its fragments."""
    from graphql import GraphQLSyntaxError, parse

    try:
        parts: Any = parse(query).definitions
    except GraphQLSyntaxError as error:
        line = error.locations[0].line if error.locations else 1
        raise ValueError(f"line {line} of the GraphQL query: {error.message}") from None
    operations = [part for part in parts if part.kind == "operation_definition"]
    if [part.operation.value for part in operations] != ["query"]:
        raise ValueError("'graphql' must hold one query, and no mutation or subscription")
    return operations[0], [part for part in parts if part.kind == "fragment_definition"]


def _code(error: dict[str, Any]) -> str:
    code = error.get("type") or value_at(error, ("extensions", "code"))
    return code.upper().replace("-", "_") if isinstance(code, str) else ""


def _meaning(error: dict[str, Any]) -> Meaning | None:
    return _CODES.get(_code(error))


def _rule(means: Meaning, reply: Reply, error: dict[str, Any]) -> Rule:
    message = error.get("message")
    said = " ".join(filter(None, (_code(error), message if isinstance(message, str) else "")))
    return Rule(means, reply.status, say=f"GraphQL error: {said}")


def _first_null(data: Any, path: tuple[Any, ...]) -> tuple[Any, ...]:
    """The start of `path` that leads to a null, which may have spread up from the failed field."""
    for depth, step in enumerate(path):
        if data is None:
            return path[:depth]
        try:
            data = data[step]
        except (LookupError, TypeError):
            return path[: depth + 1]
    return path
