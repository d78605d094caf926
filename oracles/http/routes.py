"""The requests that a profile describes, and how node ids are put into them."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

import msgspec

from oracles.errors import NodeUnavailable
from oracles.http.expressions import Expression
from oracles.http.graphql_calls import repeated, top_fields

_FIELD = re.compile(r"(?<!\$)\{(node|nodes|seed)(:int|:path)?\}")
_ANY_FIELD = re.compile(r"(?<!\$)\{[^{}]*\}")


class Call(NamedTuple):
    """One request, ready to be sent. `target` is its path and query, and `payload` its JSON."""

    verb: str
    target: str
    payload: Any = None


class Route(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A request about one node, with `{node}` in its URL, body or GraphQL variables."""

    url: str
    method: Literal["GET", "POST"] | None = None
    body: Any = None
    graphql: str | None = None
    variables: dict[str, Any] = {}
    price: float = 1.0
    """What it costs, in the profile's `unit`."""

    def __post_init__(self) -> None:
        self._check_request()
        if "node" not in self.fields or "nodes" in self.fields:
            raise ValueError("put {node} where the node goes: in 'url', 'body' or 'variables'")

    def _check_request(self) -> None:
        if not all(map(_FIELD.fullmatch, _ANY_FIELD.findall(self.url))):
            raise ValueError("a URL takes {node} where the node goes, and no other field")
        if self.graphql is None and self.variables:
            raise ValueError("'variables' go with 'graphql'; a plain JSON request has a 'body'")
        if self.graphql is not None and self.body is not None:
            raise ValueError("give 'graphql' or 'body', not both")
        if self.body is not None and not isinstance(self.body, dict | list):
            raise ValueError("'body' must be a table or an array, which is sent as JSON")
        if self.method == "GET" and self.payload is not None:
            raise ValueError("'body' and 'graphql' are sent by POST")
        if not self.price >= 0:
            raise ValueError("'price' cannot be negative")
        if self.graphql is not None:
            top_fields(self.graphql)

    @property
    def verb(self) -> str:
        return self.method or ("GET" if self.payload is None else "POST")

    @property
    def payload(self) -> Any:
        """The JSON to send, with its fields still to be filled, or None."""
        if self.graphql is None:
            return self.body
        return {"query": self.graphql, "variables": self.variables}

    @property
    def fields(self) -> set[str]:
        """Which of `node`, `nodes` and `seed` the request takes."""
        return {name for name, _ in _FIELD.findall(repr((self.url, self.body, self.variables)))}

    def call(self, node: str, seed: int = 0) -> Call:
        values = {"node": node, "seed": str(seed)}

        def escaped(found: re.Match[str]) -> str:
            text = values[found[1]]
            return "/".join(map(_escaped, text.split("/") if found[2] == ":path" else [text]))

        return self._call(_FIELD.sub(escaped, self.url), values)

    def _call(self, target: str, values: dict[str, Any]) -> Call:
        if self.graphql is None:
            return Call(self.verb, target, _filled(self.body, values))
        variables = _filled(self.variables, values)
        return Call(self.verb, target, {"query": self.graphql, "variables": variables})

    def node_in(self, target: str) -> str | None:
        """The node that `target` asks about, if it has the form of this route's URL."""
        (path, query), (own_path, own_query) = (
            url.partition("?")[::2] for url in (target, self.url)
        )
        if field := _FIELD.search(own_path):
            found = _pattern(own_path, ".+" if field[2] == ":path" else "[^/]+").fullmatch(path)
            return unquote(found[1]) if found else None
        given = dict(parse_qsl(query))
        for name, value in parse_qsl(own_query):
            if _FIELD.search(value) and path == own_path:
                found = _pattern(value, ".+").fullmatch(given.get(name, ""))
                return found[1] if found else None
        return None


class ManyRoute(Route, kw_only=True):
    """A request about up to `size` nodes, whose reply has an entry for each.

    It takes them as `{nodes}`, unless it is a GraphQL query about one `{node}`. That is repeated
    under aliases.
    """

    size: int
    entries: Expression | None = None
    key: Expression | None = None
    separator: str = ","
    repeat: bool = False
    node_price: float = 0.0

    def __post_init__(self) -> None:
        self._check_request()
        if self.size < 1 or not self.node_price >= 0:
            raise ValueError("'size' must be at least 1, and 'node_price' cannot be negative")
        if self.graphql is not None and self.fields == {"node"}:
            repeated(self.graphql, self._own_variables(), 1)
        elif self.fields != {"nodes"}:
            raise ValueError("put {nodes} where the nodes go: in 'url', 'body' or 'variables'")
        elif self.entries is None:
            raise ValueError(
                "give 'entries', the part of the reply that has an entry for each node"
            )

    @property
    def aliased(self) -> bool:
        return self.fields == {"node"}

    def call_for(self, nodes: Sequence[str]) -> Call:
        if self.graphql is not None and self.aliased:
            own = self._own_variables()
            variables = {name: value for name, value in self.variables.items() if name not in own}
            for copy, node in enumerate(nodes):
                for name in own:
                    variables[f"{name}_{copy}"] = _filled(self.variables[name], {"node": node})
            query = repeated(self.graphql, own, len(nodes))
            return Call(self.verb, self.url, {"query": query, "variables": variables})
        separator = quote(self.separator, safe=",")
        if self.repeat and (param := re.search(r"[?&]([^?&=]+=)\{nodes\}", self.url)):
            separator = f"&{param[1]}"
        target = _FIELD.sub(lambda _: separator.join(map(_escaped, nodes)), self.url)
        return self._call(target, {"nodes": nodes, "separator": self.separator})

    def _own_variables(self) -> tuple[str, ...]:
        return tuple(name for name, value in self.variables.items() if _FIELD.search(repr(value)))


def with_params(url: str, params: dict[str, Any]) -> str:
    """`url` with these query parameters set, and the rest of it untouched."""
    path, _, query = url.partition("?")
    kept = [p for p in query.split("&") if p and unquote_plus(p.partition("=")[0]) not in params]
    added = [f"{_escaped(name)}={quote(str(value), safe='')}" for name, value in params.items()]
    return f"{path}?{'&'.join(kept + added)}"


def map_text(data: Any, change: Callable[[str], Any]) -> Any:
    """A copy of JSON data with `change` applied to each text value."""
    if isinstance(data, dict):
        return {name: map_text(value, change) for name, value in data.items()}
    if isinstance(data, list):
        return [map_text(value, change) for value in data]
    return change(data) if isinstance(data, str) else data


def _filled(template: Any, values: dict[str, Any]) -> Any:
    def joined(found: re.Match[str]) -> str:
        value = values[found[1]]
        return str(value if isinstance(value, str) else values["separator"].join(value))

    def fill(text: str) -> Any:
        whole = _FIELD.fullmatch(text)
        if not whole:
            return _FIELD.sub(joined, text)
        convert = _number if whole[2] == ":int" else str
        value = values[whole[1]]
        return convert(value) if isinstance(value, str) else [*map(convert, value)]

    return map_text(template, fill)


def _number(node: str) -> int:
    if not re.fullmatch(r"0|-?[1-9][0-9]{0,99}", node):
        raise NodeUnavailable("this API's ids are whole numbers")
    return int(node)


def _escaped(text: str) -> str:
    text = quote(text, safe="")
    return text if text.strip(".") else "%2E" * len(text)


def _pattern(template: str, node: str) -> re.Pattern[str]:
    return re.compile(f"({node})".join(map(re.escape, _FIELD.split(template)[::3])), re.DOTALL)
