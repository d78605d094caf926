"""From what a user types as SOURCE to an oracle."""

from dataclasses import fields
from typing import Any

from oracles.errors import InputError
from oracles.files.options import SourceOptions
from oracles.http import is_api
from oracles.http.options import ApiOptions
from oracles.protocol import PagedOracle


def open_source(source: Any, **options: Any) -> PagedOracle:
    """The oracle for a graph, a store, an edge table, an API profile or a URL with `{node}`.

    `options` are the fields of `SourceOptions` or `ApiOptions`, and `private` for a graph held in
    memory. One left at its default is ignored; any other must apply to the kind of source.
    """
    local = {"private": ()} | {field.name: field.default for field in fields(SourceOptions)}
    remote = vars(ApiOptions())
    defaults = local | remote
    given = {
        name: value
        for name, value in options.items()
        if value is not None and not _is_default(value, defaults.get(name))
    }
    if _is_named(source) and is_api(str(source)):
        from oracles.http import open_api

        _refuse(given.keys() & local.keys() - remote.keys(), "an API")
        return open_api(str(source), **given)
    _refuse(given.keys() - local.keys(), "a graph or a store")
    directions = ("out",) if given.pop("out_only", False) else None

    from oracles.memory import MemoryOracle

    return MemoryOracle(source, directions=directions, **given)  # type: ignore[arg-type]


def _is_named(source: Any) -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _refuse(names: set[str], kind: str) -> None:
    if names:
        raise InputError(f"--{min(names).replace('_', '-')} does not apply to {kind}")
