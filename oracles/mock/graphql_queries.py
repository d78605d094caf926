"""A GraphQL query as a tree of fields, and its execution over plain Python values.

graphql-core parses the query. Its executor is not used, because it needs a schema, which a profile
does not have.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import graphql

from oracles.mock.served import NotRecorded


class Selected(NamedTuple):
    """A field that a query asks for. `key` is its alias, or else its name."""

    key: str
    name: str
    arguments: dict[str, Any]
    inner: list["Selected"]


class FieldError(Exception):
    """A failure that makes one field null."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def selected_fields(request: Any, types: Collection[str] | None = None) -> list[Selected]:
    """The top-level fields of a request's query, with its variables and fragments filled in.

    If `types` are given, fragments on any other type are left out. A malformed query is a
    `ValueError`.

    >>> selected_fields({"query": "query($n: Int = 3) { a: top(first: $n) }"})
    [Selected(key='a', name='top', arguments={'first': 3}, inner=[])]
    """
    if not (isinstance(request, dict) and isinstance(request.get("query"), str)):
        raise ValueError("A query attribute must be specified and must be a string.")
    operation, fragments = _parsed(request["query"], str(request.get("operationName") or ""))
    variables = {
        defined.variable.name.value: graphql.value_from_ast_untyped(defined.default_value)
        for defined in operation.variable_definitions or ()
        if defined.default_value
    }
    if isinstance(request.get("variables"), dict):
        variables |= request["variables"]

    def arguments(node: Any) -> dict[str, Any]:
        values = {
            argument.name.value: graphql.value_from_ast_untyped(argument.value, variables)
            for argument in node.arguments or ()
        }
        return {name: v for name, v in values.items() if v not in (None, graphql.Undefined)}

    def expanded(parent: Any, within: tuple[str, ...]) -> Iterator[Selected]:
        for part in parent.selection_set.selections if parent.selection_set else ():
            conditions = {d.name.value: arguments(d).get("if") for d in part.directives or ()}
            if conditions.get("skip") or not conditions.get("include", True):
                continue
            if isinstance(part, graphql.FieldNode):
                key, inner = (part.alias or part.name).value, [*expanded(part, within)]
                yield Selected(key, part.name.value, arguments(part), inner)
                continue
            name = part.name.value if isinstance(part, graphql.FragmentSpreadNode) else ""
            if name and (name not in fragments or name in within):
                raise ValueError(f"Fragment {name} is not defined, or contains itself")
            fragment = fragments.get(name, part)
            on = fragment.type_condition
            if types is None or on is None or on.name.value in types:
                yield from expanded(fragment, (*within, name))

    return _joined([*expanded(operation, ())])


def execute(fields: list[Selected], root: Any) -> dict[str, Any]:
    """The body of the reply: `data`, and `errors` if any field failed.

    An object is either a dict by the fields' keys, or a function from a `Selected` to its value.
    Such a function may raise, or put in a list, a `FieldError` or `NotRecorded`.
    """
    errors: list[dict[str, Any]] = []

    def complete(value: Any, inner: list[Selected], path: tuple[str | int, ...]) -> Any:
        if isinstance(value, Exception):
            kind = value.kind if isinstance(value, FieldError) else "NOT_RECORDED"
            errors.append({"type": kind, "path": path, "message": str(value)})
            return None
        if value is None or not (inner or callable(value)):
            return value
        if isinstance(value, list):
            return [complete(item, inner, (*path, at)) for at, item in enumerate(value)]
        if not (inner and (callable(value) or isinstance(value, dict))):
            raise ValueError(f"Objects need a selection, and scalars take none (field {path[-1]})")
        found = {}
        for field in inner:
            try:
                part = value(field) if callable(value) else value.get(field.key)
            except (FieldError, NotRecorded) as error:
                part = error
            found[field.key] = complete(part, field.inner, (*path, field.key))
        return found

    data = complete(root, fields, ()) if fields else {}
    return {"data": data} | ({"errors": errors} if errors else {})


def _joined(fields: list[Selected]) -> list[Selected]:
    """The fields, with those that share a key made into one."""
    first: dict[str, Selected] = {}
    for field in fields:
        if first.setdefault(field.key, field) is not field:
            first[field.key].inner.extend(field.inner)
    return [field._replace(inner=_joined(field.inner)) for field in first.values()]


@lru_cache(maxsize=256)
def _parsed(text: str, name: str) -> tuple[Any, dict[str, Any]]:
    """The syntax trees of a document's query, and of its fragments by name."""
    try:
        document = graphql.parse(text, no_location=True)
    except graphql.GraphQLError as error:
        raise ValueError(error.message) from None
    operation = graphql.get_operation_ast(document, name or None)
    if operation is None or operation.operation != graphql.OperationType.QUERY:
        raise ValueError("The document must hold one query.")
    fragments = [d for d in document.definitions if isinstance(d, graphql.FragmentDefinitionNode)]
    return operation, {fragment.name.value: fragment for fragment in fragments}
