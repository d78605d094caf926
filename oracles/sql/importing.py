"""Building a store."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from oracles.components import largest_component
from oracles.csr import node_blocks
from oracles.errors import InputError, WalkcensusError
from oracles.files.loading import load_graph
from oracles.graph import Graph
from oracles.sql import store_format
from oracles.sql.store import is_store


def import_graph(
    source: Any, store: str | os.PathLike[str], *, overwrite: bool = False, **options: Any
) -> Graph:
    """Write anything that `load_graph` takes to a new store, and return the graph.

    The store appears whole or not at all. `overwrite` replaces an earlier store, and nothing else.
    """
    path = Path(store).expanduser()
    _check_place(path, overwrite)
    try:
        with tempfile.TemporaryDirectory(
            prefix=f"{path.name}.importing-", dir=path.parent
        ) as folder:
            graph = load_graph(source, **options)
            draft = Path(folder, "store")
            _write(graph, draft)
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            _check_place(path, overwrite)
            draft.replace(path)
    except (OSError, sa.exc.DBAPIError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.orig
        raise WalkcensusError(f"{path} could not be written: {cause}") from error
    return graph


def _check_place(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if os.path.lexists(path):
        if not is_store(path):
            raise InputError(f"{path} exists and is not a store; choose another name")
        if not overwrite:
            raise InputError(f"{path} is already a store; `overwrite` replaces it")


def _write(graph: Graph, path: Path) -> None:
    engine = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(path), poolclass=sa.NullPool
    )
    with engine.begin() as connection:
        for pragma in (
            "journal_mode = OFF",
            "synchronous = OFF",
            f"application_id = {store_format.APPLICATION_ID}",
            f"user_version = {store_format.VERSION}",
        ):
            connection.exec_driver_sql(f"PRAGMA {pragma}")
        for table in store_format.metadata.sorted_tables:
            connection.execute(sa.schema.CreateTable(table))
        insert = str(store_format.nodes.insert().compile(connection))
        for first, last in node_blocks(graph.offsets):
            connection.exec_driver_sql(insert, _node_rows(graph, first, last))
        store_format.nodes_by_id.create(connection)
        sizes = [
            _write_starts(connection, graph, mutual)
            for mutual in (False, True)[: 1 + graph.directed]
        ]
        facts = {name: getattr(graph, name) for name in store_format.GRAPH_FACTS}
        facts |= {"fingerprint": graph.fingerprint, "starts": sizes}
        facts |= {"numbered": graph.names.dtype != object, "attributes": list(graph.attributes)}
        connection.execute(
            store_format.facts.insert(),
            [{"name": name, "value": _json(value)} for name, value in facts.items()],
        )


def _node_rows(graph: Graph, first: int, last: int) -> list[tuple[Any, ...]]:
    positions = range(first, last)
    return list(
        zip(
            positions,
            map(str, graph.names[first:last].tolist()),
            map(_json, map(graph.attributes_of, positions)) if graph.attributes else repeat(None),
            _lists(graph, first, last),
            _lists(graph.reversed, first, last) if graph.directed else repeat(None),
            strict=False,
        )
    )


def _lists(graph: Graph, first: int, last: int) -> Iterator[str]:
    offsets = graph.offsets[first : last + 1]
    ids = graph.names.take(graph.targets[offsets[0] : offsets[-1]])
    return (_json(ids[a:b].tolist()) for a, b in pairwise((offsets - offsets[0]).tolist()))


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _write_starts(connection: sa.Connection, graph: Graph, mutual: bool) -> int:
    members = largest_component(graph, mutual=mutual)
    for block, first in enumerate(range(0, len(members), store_format.STARTS_PER_ROW)):
        ids = graph.names[members[first : first + store_format.STARTS_PER_ROW]].tolist()
        connection.execute(
            store_format.starts.insert(), {"mutual": mutual, "block": block, "ids": ids}
        )
    return len(members)
