"""JMESPath expressions from a profile."""

import re
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from oracles.errors import OracleError

KeyPath = tuple[str, ...]

_KEY = r'[A-Za-z_]\w*|"[^"\\]*"'
_PATH = rf"(?:{_KEY})(?:\.(?:{_KEY}))*"
_PAIR = rf"\s*({_KEY})\s*:\s*({_PATH})\s*"
_OBJECT = re.compile(rf"(?:({_PATH})\.)?\{{((?:{_PAIR},)*{_PAIR})\}}")


class Expression:
    """A JMESPath expression. Raises `ValueError` for text that is not one.

    `path` holds the keys of a plain path such as `a.b`, and `fields` the path behind each name of
    an object such as `{x: a.b, y: c}`. They are None for any other expression.

    >>> Expression("user.{town: address.city}").fields
    {'town': ('user', 'address', 'city')}
    """

    def __init__(self, text: str) -> None:
        self.text = text = text.strip()
        try:
            self._compiled = jmespath.compile(text)
        except (JMESPathError, RecursionError):
            raise ValueError(f"{text!r} is not a JMESPath expression") from None
        self.path = _keys(text) if text == "@" or re.fullmatch(_PATH, text) else None
        self.fields: dict[str, KeyPath] | None = None
        if found := _OBJECT.fullmatch(text):
            self.fields = {
                name.strip('"'): _keys(found[1] or "") + _keys(path)
                for name, path in re.findall(_PAIR, found[2])
            }

    def find(self, data: Any) -> Any:
        if self.path is not None:
            return value_at(data, self.path)
        if self.fields is not None:
            return {name: value_at(data, path) for name, path in self.fields.items()}
        try:
            return self._compiled.search(data)
        except (JMESPathError, TypeError, RecursionError):  # its message would quote the reply
            raise wrong_shape(f"'{self.text}' cannot be applied to it") from None


def value_at(data: Any, path: KeyPath) -> Any:
    """The value at the end of the keys, or None if one of them is missing."""
    for key in path:
        if type(data) is not dict:
            return None
        data = data.get(key)
    return data


def with_value(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy of `data` that has `value` at the end of the keys."""
    if not path:
        return value
    data = data if type(data) is dict else {}
    return data | {path[0]: with_value(data.get(path[0]), path[1:], value)}


def wrong_shape(cause: str) -> OracleError:
    return OracleError(f"the reply's shape is not the profile's: {cause}")


def _keys(path: str) -> KeyPath:
    return tuple(key.strip('"') for key in re.findall(_KEY, path))
