"""Runs a GraphQL query over plain functions.

graphql-core parses the query. Its executor is not used, because it needs a schema, which a profile
does not have.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import graphql

from oracles.mock.served import NotRecorded

FieldResolver = Callable[[Any, dict[str, Any]], Any]
"""Takes an object's value and the field's arguments."""


class Typed(NamedTuple):
    """A GraphQL object: the name of its type, and the value that its resolvers are given."""

    type: str
    value: Any


class FieldError(Exception):
    """A failure that makes one field null. A resolver raises it, or puts it in a list."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class PlannedField(NamedTuple):
    """One key of a reply's object, and how to fill it."""

    key: str
    resolver: FieldResolver
    arguments: dict[str, Any]
    selections: list[Any]
    plans: dict[str, list["PlannedField"]]
    """The plan of `selections` for each type of object that has been met here."""


class QueryRun:
    """One execution of a request's query.

    `resolver_for(type, field)` gives the resolver of a field, or None if there is no such field.
    A type's fragments are those on its own name and on `Node`. A malformed query is a `ValueError`.
    """

    def __init__(
        self, request: Any, resolver_for: Callable[[str, str], FieldResolver | None]
    ) -> None:
        if not (isinstance(request, dict) and isinstance(request.get("query"), str)):
            raise ValueError("A query attribute must be specified and must be a string.")
        self._resolver_for = resolver_for
        self._errors: list[dict[str, Any]] = []
        self._operation, self._fragments = parsed(request["query"], request.get("operationName"))
        self._variables = {
            defined.variable.name.value: graphql.value_from_ast_untyped(defined.default_value)
            for defined in self._operation.variable_definitions or ()
            if defined.default_value
        }
        if isinstance(request.get("variables"), dict):
            self._variables |= request["variables"]

    def reply(self, root: Typed) -> dict[str, Any]:
        """The reply's body: `data`, and `errors` if any field failed."""
        whole = PlannedField(
            "", lambda *_: None, {}, [*self._operation.selection_set.selections], {}
        )
        data = self._complete(root, whole, ())
        return {"data": data} | ({"errors": self._errors} if self._errors else {})

    def _complete(self, value: Any, field: PlannedField, path: tuple[str | int, ...]) -> Any:
        if value is None:
            return None
        if isinstance(value, list):
            return [self._complete(item, field, (*path, at)) for at, item in enumerate(value)]
        if isinstance(value, Exception):
            kind = value.kind if isinstance(value, FieldError) else "NOT_RECORDED"
            self._errors.append({"type": kind, "path": path, "message": str(value)})
            return None
        if not isinstance(value, Typed):
            raise ValueError(f"Selections can't be made on scalars (field '{field.key}')")
        if value.type not in field.plans:
            field.plans[value.type] = self._plan(value.type, field.selections)
        found = {}
        for inner in field.plans[value.type]:
            try:
                part = inner.resolver(value.value, inner.arguments)
            except (FieldError, NotRecorded) as error:
                part = error
            if inner.selections or isinstance(part, Exception):
                part = self._complete(part, inner, (*path, inner.key))
            found[inner.key] = part
        return found

    def _plan(self, kind: str, selections: list[Any]) -> list[PlannedField]:
        plan: dict[str, PlannedField] = {}
        for field in self._fields(kind, selections, ()):
            name, key = field.name.value, (field.alias or field.name).value
            resolver = (lambda *_: kind) if name == "__typename" else self._resolver_for(kind, name)
            if resolver is None:
                raise ValueError(f"Field '{name}' doesn't exist on type '{kind}'")
            planned = plan.setdefault(key, PlannedField(key, resolver, self._given(field), [], {}))
            planned.selections.extend(field.selection_set.selections if field.selection_set else ())
        return [*plan.values()]

    def _fields(self, kind: str, selections: list[Any], within: tuple[str, ...]) -> Iterator[Any]:
        for selection in selections:
            conditions = {
                d.name.value: self._given(d).get("if") for d in selection.directives or ()
            }
            if conditions.get("skip") or not conditions.get("include", True):
                continue
            if isinstance(selection, graphql.FieldNode):
                yield selection
                continue
            fragment, name = selection, ""
            if isinstance(selection, graphql.FragmentSpreadNode):
                name = selection.name.value
                if name not in self._fragments or name in within:
                    raise ValueError(f"Fragment {name} is not defined, or contains itself")
                fragment = self._fragments[name]
            if not fragment.type_condition or fragment.type_condition.name.value in (kind, "Node"):
                yield from self._fields(kind, fragment.selection_set.selections, (*within, name))

    def _given(self, node: Any) -> dict[str, Any]:
        """The arguments of a field or directive, without those that are null."""
        values = {
            argument.name.value: graphql.value_from_ast_untyped(argument.value, self._variables)
            for argument in node.arguments or ()
        }
        return {name: v for name, v in values.items() if v not in (None, graphql.Undefined)}


@lru_cache(maxsize=256)
def parsed(text: str, name: str | None = None) -> tuple[Any, dict[str, Any]]:
    """The syntax trees of a document's query, and of its fragments by name."""
    try:
        document = graphql.parse(text, no_location=True)
    except graphql.GraphQLError as error:
        raise ValueError(error.message) from None
    operation = graphql.get_operation_ast(document, name)
    if operation is None or operation.operation != graphql.OperationType.QUERY:
        raise ValueError("The document must hold one query.")
    fragments = [d for d in document.definitions if isinstance(d, graphql.FragmentDefinitionNode)]
    return operation, {fragment.name.value: fragment for fragment in fragments}
