"""Reading a store: a list at a time for a crawl, or whole."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa

from oracles.components import start_rank
from oracles.errors import InputError, NodeUnavailable, OracleError, WalkcensusError
from oracles.graph import Graph
from oracles.local import LocalOracle, offered_directions
from oracles.protocol import Direction, NodeId, Page, Traits, as_id
from oracles.sql import store_format
from oracles.sql.read_only import ReadOnlyDatabase

_DAMAGED = "{} is damaged; import the graph again"


class StoreOracle(LocalOracle):
    """An oracle over a store that `import_graph` built. It reads only the lists asked for."""

    def __init__(
        self, path: str | os.PathLike[str], *, directions: Sequence[Direction] | None = None
    ) -> None:
        self._database = database = ReadOnlyDatabase(Path(path))
        self._facts = facts = _read_facts(database)
        # A store never changes, so one lock serves for all reads. That halves their time.
        database.fetch("PRAGMA locking_mode = EXCLUSIVE", ())
        offered = offered_directions(facts["directed"], directions)
        recipe: dict[str, Any] = {"source": str(database.path.resolve())}
        self.traits = Traits(
            name=f"{facts['label']}#{facts['fingerprint']}",
            directions=offered,
            multigraph=facts["multigraph"],
            local=True,
            notes=tuple(facts["notes"]),
            recipe=recipe | ({"out_only": True} if offered == ("out",) else {}),
        )
        nodes = store_format.nodes.c
        self._out_query, self._in_query = (
            database.compiled(sa.select(column, nodes.attributes).where(nodes.id == ""))
            for column in (nodes.links, nodes.in_links if facts["directed"] else nodes.links)
        )

    async def page(
        self, node: Any, direction: Direction = "any", cursor: str | None = None
    ) -> Page:
        query = self._in_query if direction == "in" else self._out_query
        for ids, attributes in self._database.fetch(query, [str(as_id(node))]):
            try:
                decode = msgspec.json.decode
                return Page(decode(ids), None, attributes and decode(attributes))
            except (ValueError, TypeError) as error:
                raise OracleError(_DAMAGED.format(self._database.path)) from error
        raise NodeUnavailable(f"node {node!r} is unknown")

    def _start(self, seed: int, mutual: bool) -> NodeId:
        rank = start_rank(seed, self._facts["starts"][mutual], mutual)
        block, place = divmod(rank, store_format.STARTS_PER_ROW)
        query = sa.select(store_format.starts.c.ids).filter_by(mutual=mutual, block=block)
        with self._database.reading(), _decoding(self._database):
            node: NodeId = self._database.connection.execute(query).scalar_one()[place]
        return node

    def close(self) -> None:
        """Let go of the file now, and not when the oracle is collected."""
        self._database.close()


def is_store(path: Path) -> bool:
    try:
        with ReadOnlyDatabase(path) as database:
            return _pragma(database, "application_id") == store_format.APPLICATION_ID
    except InputError:
        return False


def read_store(path: Path) -> Graph:
    """The whole graph that was imported."""
    nodes = store_format.nodes.c
    with ReadOnlyDatabase(path) as database, database.reading(), _decoding(database):
        facts = _read_facts(database)
        texts = database.connection.scalars(sa.select(nodes.id).order_by(nodes.position)).all()
        names = np.array(texts, np.int64 if facts["numbered"] else object)
        graph = Graph(np.zeros(1, np.int64), np.empty(0, np.int32), names)
        degrees, blocks = [0], []
        attributes: dict[str, list[Any]] = {key: [] for key in facts["attributes"]}
        query = sa.select(nodes.links, nodes.attributes).order_by(nodes.position)
        for rows in database.connection.execute(query).partitions(10_000):
            lists = [msgspec.json.decode(row.links) for row in rows]
            degrees += map(len, lists)
            blocks.append(graph.indices([node for ids in lists for node in ids]))
            for row in rows if attributes else ():
                values = msgspec.json.decode(row.attributes)
                for key, column in attributes.items():
                    column.append(values.get(key))
    kept = {name: facts[name] for name in store_format.GRAPH_FACTS}
    kept["notes"] = tuple(kept["notes"])
    offsets, targets = np.cumsum(degrees, dtype=np.int64), np.concatenate(blocks)
    return replace(graph, offsets=offsets, targets=targets, attributes=attributes, **kept)


@contextmanager
def _decoding(database: ReadOnlyDatabase) -> Iterator[None]:
    """SQLite does not notice damage inside a cell."""
    try:
        yield
    except WalkcensusError:
        raise
    except (ValueError, LookupError, TypeError, sa.exc.NoResultFound) as error:
        raise InputError(_DAMAGED.format(database.path)) from error


def _pragma(database: ReadOnlyDatabase, name: str) -> int:
    with database.reading():
        return int(database.connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())


def _read_facts(database: ReadOnlyDatabase) -> dict[str, Any]:
    with database.reading(), _decoding(database):
        if _pragma(database, "application_id") != store_format.APPLICATION_ID:
            tables = ", ".join(database.tables()[:12]) or "none"
            raise InputError(
                f"{database.path} is not a store that walkcensus import built; if one of its "
                f"tables holds links, name it with `table` (it has: {tables})"
            )
        if (version := _pragma(database, "user_version")) > store_format.VERSION:
            raise InputError(
                f"{database.path} is a store of format {version}, and this walkcensus reads up to "
                f"{store_format.VERSION}; upgrade walkcensus"
            )
        rows = database.connection.execute(store_format.facts.select())
        facts = {name: msgspec.json.decode(value) for name, value in rows}
        return {name: facts[name] for name in store_format.GRAPH_FACTS + store_format.DERIVED_FACTS}
