"""From what a user types as SOURCE to an oracle."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from oracles.files.read_options import SourceOptions, refuse
from oracles.http import ApiOptions, is_api, open_api
from oracles.protocol import PagedOracle
from oracles.sql import is_sqlite


def open_source(source: Any, **options: Any) -> PagedOracle:
    """The oracle for a graph, a store, an edge table, an API profile or a URL with `{node}`.

    `options` are the fields of `SourceOptions` or `ApiOptions`, and `private` for a graph held in
    memory. One left at its default is ignored; any other must apply to the kind of source.
    """
    local = {"private": ()} | {field.name: field.default for field in fields(SourceOptions)}
    defaults = local | vars(ApiOptions())
    given = {
        name: value
        for name, value in options.items()
        if value is not None and not _is_default(value, defaults.get(name))
    }
    if is_api(source):
        refuse(given.keys() & local.keys() - {"directed", "multigraph"}, "an API")
        return open_api(source, **given)
    refuse(given.keys() - local.keys(), "a graph or a store")
    given["directions"] = ("out",) if given.pop("out_only", False) else None
    if isinstance(source, str | os.PathLike) and is_sqlite(Path(source).expanduser()):
        return _open_database(source, given)

    from oracles.memory import MemoryOracle

    return MemoryOracle(source, **given)


def _open_database(path: str | os.PathLike[str], given: dict[str, Any]) -> PagedOracle:
    from oracles.sql.edge_table import EdgeTableOracle
    from oracles.sql.store import StoreOracle

    if "table" in given:
        taken = {"table", "columns", "directed", "multigraph", "directions"}
        refuse(given.keys() - taken, "a table that is crawled in place; import it first")
        return EdgeTableOracle(path, **given)
    oracle = StoreOracle(path, directions=given.pop("directions"))
    held = {
        "directed": "any" not in oracle.traits.directions,
        "multigraph": oracle.traits.multigraph,
    }
    changed = {name for name, value in given.items() if held.get(name) is not value}
    refuse(changed, "a store, which keeps the graph as it was imported")
    return oracle


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)
