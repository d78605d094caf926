"""Replies built so that a profile's expressions find in them what the network holds."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from oracles.http.expressions import Expression, KeyPath
from oracles.http.profile import Profile
from oracles.http.replies import Rule
from oracles.mock.dialects.dialect import MockReply

_CONDITION = re.compile(r"\s*([\w.]+)\s*(?:==\s*(?:'([^']*)'|`([^`]*)`)\s*)?")
_NOT_BUILT = ("rules", "gone")
"""Expressions that recognise a refusal. A refusal can also be given in HTTP's usual way."""


def put(tree: Any, path: KeyPath | None, value: Any) -> Any:
    """`tree` with `value` at the end of the keys. Two objects at one place become one.

    >>> put({"a": {"b": 1}}, ("a",), {"c": 2})
    {'a': {'b': 1, 'c': 2}}
    """
    if path is None:
        return tree
    if not path:
        if not (isinstance(tree, dict) and isinstance(value, dict)):
            return tree if value is None else value
        for key, part in value.items():
            put(tree, (key,), part)
        return tree
    tree = {} if tree is None else tree
    if isinstance(tree, dict):
        tree[path[0]] = put(tree.get(path[0]), path[1:], value)
    return tree


def path_of(where: Expression | None) -> KeyPath | None:
    return where.path if where else None


def keys_not_plain(part: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """The key and text of each expression in a profile that no reply can be built for."""
    if isinstance(part, Expression):
        if part.path is None and not (part.fields and key.endswith("attributes")):
            yield key, part.text
    elif isinstance(part, msgspec.Struct):
        for field in msgspec.structs.fields(part):
            if field.name not in _NOT_BUILT:
                inner = f"{key}.{field.encode_name}" if key else field.encode_name
                yield from keys_not_plain(getattr(part, field.name), inner)
    elif isinstance(part, dict):
        for name, inner in part.items():
            yield from keys_not_plain(inner, f"{key}.{name}")
    elif isinstance(part, tuple):
        for at, inner in enumerate(part):
            yield from keys_not_plain(inner, f"{key}[{at}]")


def rules_not_plain(profile: Profile) -> list[str]:
    """The keys of the rules that the mock would answer by, if it could build their replies."""
    places = {"": profile.rules} | {
        f"{'kinds' if profile.kinds else 'lists'}.{name}.": listing.rules
        for name, listing in profile.listings.items()
    }
    return [
        f"{place}rules[{at}].when"
        for place, rules in places.items()
        for at, rule in enumerate(rules)
        if rule.means in ("gone", "throttled", "bad token") and _fitting(rule) is None
    ]


def reply_that_means(meaning: str, rules: tuple[Rule, ...]) -> MockReply | None:
    """A reply that fits the first rule with this meaning for which one can be built."""
    replies = (_fitting(rule) for rule in rules if rule.means == meaning)
    return next(filter(None, replies), None)


def _fitting(rule: Rule) -> MockReply | None:
    """`when` must start with a condition such as `a.b == 'x' && c`, alone or before `||`."""
    body: dict[str, Any] = {"message": rule.contains} if rule.contains else {}
    for text in rule.when.text.split("||")[0].split("&&") if rule.when else ():
        if not (found := _CONDITION.fullmatch(text)):
            return None
        try:
            value = json.loads(found[3] or "true") if found[2] is None else found[2]
        except ValueError:
            return None
        put(body, tuple(found[1].split(".")), value)
    return MockReply(
        body, rule.status if isinstance(rule.status, int) else (rule.status or [200])[0]
    )
