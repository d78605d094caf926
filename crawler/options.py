"""Declaring and checking the fields of settings, which are also command-line options."""

import dataclasses
import json
import operator
from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Any

from oracles.errors import InputError


def option(
    text: str,
    metavar: str | None = None,
    default: Any = None,
    cli: Any = None,
    flag: str | None = None,
) -> Any:
    return field(
        default=default, metadata={"help": text, "metavar": metavar, "cli": cli, "flag": flag}
    )


def store_whole(owner: object, name: str, least: int, most: int = 2**62) -> None:
    """Check a count, and store it as an int, since 1e6 is a natural way to type one."""
    value = getattr(owner, name)
    if value is None:
        return
    try:
        number = (
            int(value) if isinstance(value, float) and value % 1 == 0 else operator.index(value)
        )
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most:,}"
        raise InputError(f"{name} must be {bound}, not {number}")
    object.__setattr__(owner, name, number)


def listed(values: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if many else [values]


def store_distinct(owner: object, name: str) -> None:
    """Store one name, or several, as a tuple of text without repeats."""
    object.__setattr__(owner, name, tuple(dict.fromkeys(map(str, listed(getattr(owner, name))))))


def parameters(values: Any) -> dict[str, Any]:
    """A mapping, or texts like `alpha=0.5`, as the JSON data that a log would give back.

    >>> parameters(["alpha=0.5", "lang=de"])
    {'alpha': 0.5, 'lang': 'de'}
    """
    if not isinstance(values, Mapping):
        pairs = [str(text).partition("=") for text in listed(values)]
        if not all(name and equals for name, equals, _ in pairs):
            raise InputError("give each parameter as NAME=VALUE")
        values = {name: _typed(text) for name, _, text in pairs}
    try:
        data = json.dumps(dict(values), allow_nan=False, default=lambda value: value.tolist())
    except (AttributeError, TypeError, ValueError):
        raise InputError("`params` are logged, so they must be numbers, text or lists") from None
    return dict(json.loads(data))


def _typed(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def given(group: Any) -> dict[str, Any]:
    """The fields of `group` that were set, as keyword arguments."""
    blank = type(group)()
    names = (f.name for f in dataclasses.fields(group))
    return {n: getattr(group, n) for n in names if getattr(group, n) != getattr(blank, n)}
