"""Telling which of a profile's requests has arrived, and which nodes it asks about.

A request and a profile's template of one are both spread into values by their place: a segment of
the path, a parameter of the query, a key of the JSON body or an argument of a GraphQL field.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from oracles.http.expressions import KeyPath
from oracles.http.routes import ManyRoute, Route
from oracles.mock.dialects.dialect import MockRequest
from oracles.mock.graphql_queries import Selected, selected_fields

ValuePlace = tuple[Any, ...]
Spread = dict[ValuePlace, Any]

_FIELD = re.compile(r"\$\{\w+\}|\{(node|nodes|seed)(?::int|:path)?\}")
_SIZE_NAME = re.compile(
    r"limit|first|count|take|top|rows|n|(page_?)?size|per[_-]?page|max_?(results|items)", re.I
)


class Binding(NamedTuple):
    """What a request that fits a template asks for. A higher `score` is a closer fit."""

    names: list[str]
    seed: str | None
    cursor: Any
    size: Any
    score: int


class RequestTemplate:
    """One of a profile's requests, or one top-level field of it if it is a GraphQL query."""

    def __init__(self, route: Route, root: Selected | None = None) -> None:
        self.route, self.root = route, root
        path, _, query = route.url.partition("?")
        segments = [unquote(segment) for segment in path.removeprefix("/").split("/")]
        self._path = _spread_path(segments)
        self._slashed = next((at for at, text in enumerate(segments) if ":path}" in text), None)
        self.values: Spread = {("query", name): value for name, value in parse_qsl(query)}
        self.values |= spread_field(root) if root else _spread(route.body, ("body",))
        self.values = {
            place: value
            for place, value in self.values.items()
            if not isinstance(value, dict | list | None)
        }
        self.cursor_place: ValuePlace = ()
        self._size_place = next(
            (
                place
                for place, value in self.values.items()
                if _SIZE_NAME.fullmatch(str(place[-1])) and str(value).isdecimal()
            ),
            (),
        )
        self.size = int(self.values.get(self._size_place, 0)) or None
        """The page size that it asks for."""
        self._patterns = {
            place: _pattern(value)
            for place, value in (self._path | self.values).items()
            if _FIELD.search(str(value))
        }

    @classmethod
    def all_of(cls, route: Route) -> list["RequestTemplate"]:
        if route.graphql is None:
            return [cls(route)]
        templates = [cls(route, root) for root in selected_fields(route.payload)]
        return [template for template in templates if template._patterns]

    def expect_cursor(self, param: str, in_query: bool) -> bool:
        """Find the place of the parameter that leads to later pages. Returns whether it has one."""
        route = self.route
        if in_query or route.payload is None:
            self.cursor_place = ("query", param)
        elif self.root is None:
            self.cursor_place = ("body", *param.split("."))
        else:
            marked = {"query": route.graphql, "variables": _marked(route.variables, param)}
            for root in selected_fields(marked):
                for place, value in spread_field(root).items() if root.key == self.root.key else ():
                    self.cursor_place = place if value is ... else self.cursor_place
        return bool(self.cursor_place)

    def path_in(self, segments: list[str]) -> Spread | None:
        """The segments by their places, if they fit. An id with slashes takes up several."""
        extra, at = len(segments) - len(self._path), self._slashed
        if at is not None and extra > 0:
            end = at + extra + 1
            segments = [*segments[:at], "/".join(segments[at:end]), *segments[end:]]
        path = _spread_path(segments)
        fits = path.keys() == self._path.keys() and all(
            self._patterns[place][0].fullmatch(text)
            if place in self._patterns
            else text == self._path[place]
            for place, text in path.items()
        )
        return path if fits else None

    def bind(self, given: Spread, request: MockRequest) -> Binding | None:
        """What the request asks for, or None if it is not this one.

        A constant of the template may be left out, and a number may be another.
        """
        bound: dict[str, list[str]] = {}
        score = 0
        for place, (pattern, fields) in self._patterns.items():
            sent = request.repeated(place[1]) if place[0] == "query" else given.get(place)
            for value in sent if isinstance(sent, list) else [] if sent is None else [sent]:
                if not (found := pattern.fullmatch(str(value))):
                    return None
                for field, text in zip(fields, found.groups(), strict=True):
                    joined = field == "nodes" and (place[0] == "query" or value is sent)
                    bound.setdefault(field, []).extend(self._split(text) if joined else [text])
            if any(field not in bound for field in fields):
                return None
            score += len(fields) + (place[0] != "path" and not _FIELD.fullmatch(self.values[place]))
        for place, value in self.values.items():
            if place in self._patterns or place == self.cursor_place:
                continue
            if str(given.get(place)) == str(value):
                score += 1
            elif place in given and not str(value).isdecimal():
                return None
        names = bound.get("nodes") or bound.get("node", [])[:1]
        cursor, size = given.get(self.cursor_place), given.get(self._size_place)
        cursor = None if cursor == self.values.get(self.cursor_place) else cursor
        literal = sum(place not in self._patterns for place in self._path)
        return Binding(names, bound.get("seed", [None])[0], cursor, size, score + 2 * literal)

    def _split(self, text: str) -> list[str]:
        route = self.route
        joined = isinstance(route, ManyRoute) and not route.repeat
        return text.split(route.separator) if joined and isinstance(route, ManyRoute) else [text]


def _spread_path(segments: list[str]) -> Spread:
    return {("path", at): segment for at, segment in enumerate(segments)}


def spread_request(request: MockRequest) -> Spread:
    query: Spread = {("query", name): value for name, value in request.query.items()}
    return query | _spread(request.body, ("body",))


def spread_field(root: Selected) -> Spread:
    """The arguments of a top-level GraphQL field, and of the fields within it."""
    spread: Spread = {}
    for path, field in fields_under(root):
        spread |= _spread(field.arguments, ("graphql", path))
    return spread


def fields_under(root: Selected, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Selected]]:
    """A field and all within it, by their keys. The field itself goes by its name."""
    yield (path := path or (root.name,)), root
    for inner in root.inner:
        yield from fields_under(inner, (*path, inner.key))


def _spread(data: Any, place: ValuePlace) -> Spread:
    spread = {place: data}
    parts = (
        data.items()
        if isinstance(data, dict)
        else enumerate(data)
        if isinstance(data, list)
        else ()
    )
    for key, part in parts:
        spread |= _spread(part, (*place, key))
    return spread


def _marked(variables: dict[str, Any], param: str) -> dict[str, Any]:
    name, _, rest = param.partition(".")
    return variables | {name: _marked(variables.get(name, {}), rest) if rest else ...}


def _pattern(template: str) -> tuple[re.Pattern[str], list[str]]:
    """A pattern with a group for each field, and those fields. A `${SECRET}` may be anything."""
    parts = _FIELD.split(template)
    texts = [("(.+)" if p else ".*") if at % 2 else re.escape(p) for at, p in enumerate(parts)]
    return re.compile("".join(texts), re.DOTALL), [field for field in parts[1::2] if field]
