"""A table of links in the user's own SQLite database, which is only ever read."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from oracles.components import largest_component, start_rank
from oracles.errors import InputError, NodeUnavailable
from oracles.files.link_columns import SAMPLE_ROWS, link_columns
from oracles.files.raw_graph import BARE_LIST_NOTES, Links
from oracles.files.read_options import ReadOptions
from oracles.graph import Graph
from oracles.local import LocalOracle, offered_directions
from oracles.protocol import Direction, NodeId, Page, Traits, as_id, id_order
from oracles.sql.read_only import ReadOnlyDatabase

BATCH_ROWS = 200_000


class EdgeTableOracle(LocalOracle):
    """An oracle over a table or view with a row for each link. Rows with a NULL are skipped.

    The whole table is read, once, only to find a default start, or if a column has no index.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        table: str,
        *,
        columns: Any = None,
        directed: bool | None = None,
        multigraph: bool | None = None,
        directions: Sequence[Direction] | None = None,
    ) -> None:
        self._database = database = ReadOnlyDatabase(Path(path))
        self._options = ReadOptions(directed, multigraph, table=table, columns=columns)
        source, target = _end_columns(database, self._options)
        self._out_query, self._in_query = (
            database.compiled(sa.select(own, other).where(sa.or_(own == 0, own == "")))
            for own, other in [(source, target), (target, source)]
        )
        self._indexed = not any(map(self._scans, [self._out_query, self._in_query]))
        offered = offered_directions(bool(directed), directions)
        notes = [_columns_note(source, target)]
        if directed is None:
            notes.append(BARE_LIST_NOTES[bool(multigraph)])
        if not self._indexed:
            notes.append("Read the whole table, because one of those columns has no index.")
        recipe = {name: value for name, value in vars(self._options).items() if value is not None}
        recipe |= {"out_only": True} if offered == ("out",) else {}
        state = [
            _file_state(database.path),
            source.name,
            target.name,
            bool(directed),
            bool(multigraph),
        ]
        self.traits = Traits(
            name=f"{database.path.name}:{table}#{hashlib.sha256(str(state).encode()).hexdigest()[:12]}",
            directions=offered,
            multigraph=bool(multigraph),
            local=True,
            notes=tuple(notes),
            recipe={"source": str(database.path.resolve()), **recipe},
        )

    async def page(
        self, node: Any, direction: Direction = "any", cursor: str | None = None
    ) -> Page:
        if not self._indexed:
            graph = self._graph.reversed if direction == "in" else self._graph
            if (index := graph.find(node)) is None:
                raise NodeUnavailable(f"node {node!r} is unknown")
            return Page(graph.listed(index))
        text = str(as_id(node))
        queries = [self._out_query, self._in_query][:: -1 if direction == "in" else 1]
        ids = self._linked(queries[0], text)
        if not (ids and self._options.directed):
            others = self._linked(queries[1], text)
            if not ids and not others:
                raise NodeUnavailable(f"node {node!r} is unknown")
            ids += [] if self._options.directed else others
        ids = [other for other in ids if str(other) != text]
        if not self._options.multigraph:
            ids = list({str(other): other for other in ids}.values())
        return Page(sorted(ids, key=id_order))

    def close(self) -> None:
        """Let go of the file now, and not when the oracle is collected."""
        self._database.close()

    def _linked(self, query: str, text: str) -> list[NodeId]:
        # A column may hold 7 or '7'. SQLite's loose matches ('007', another case) are left out.
        digits = text.removeprefix("-")
        whole = digits.isascii() and digits.isdigit() and len(digits) < 20 and int(digits) < 2**63
        rows = self._database.fetch(query, [int(text) if whole else text, text])
        return [as_id(b) for a, b in rows if b is not None and str(as_id(a)) == text]

    def _scans(self, query: str) -> bool:
        plan = self._database.fetch(f"EXPLAIN QUERY PLAN {query}", [0, ""])
        return any(step[-1].startswith("SCAN") for step in plan)

    def _start(self, seed: int, mutual: bool) -> NodeId:
        members = largest_component(self._graph, mutual=mutual)
        return self._graph.name(members[start_rank(seed, len(members), mutual)])

    @cached_property
    def _graph(self) -> Graph:
        return read_edge_table(self._database.path, self._options).graph(self._options)


def read_edge_table(path: Path, options: ReadOptions) -> Links:
    from oracles.files.frames import from_batches

    with ReadOnlyDatabase(path) as database, database.reading():
        source, target = _end_columns(database, options)
        query = sa.select(source, target).where(source.is_not(None), target.is_not(None))
        batches = database.connection.execute(query).partitions(BATCH_ROWS)
        links = from_batches(list(zip(*rows, strict=True)) for rows in batches)
    links.notes.append(_columns_note(source, target))
    return links


def _end_columns(database: ReadOnlyDatabase, options: ReadOptions) -> list[sa.ColumnClause[Any]]:
    with database.reading():
        tables = database.tables()
        name = next((name for name in tables if name.lower() == str(options.table).lower()), None)
        if name is None:
            known = ", ".join(tables[:12]) or "none"
            raise InputError(f"{database.path} has no table {options.table!r} (it has: {known})")
        everything = sa.select(sa.text("*")).select_from(sa.table(name)).limit(SAMPLE_ROWS)
        result = database.connection.execute(everything)
        header = list(result.keys())
        sample = [["" if value is None else str(as_id(value)) for value in row] for row in result]
    try:
        if not sample:
            raise InputError("it holds no links")
        ends = link_columns(header, sample, options.columns)[:2]
    except InputError as error:
        raise InputError(f"{database.path}, table {name}: {error}") from None
    return list(sa.table(name, *(sa.column(header[end]) for end in ends)).c)


def _columns_note(source: sa.ColumnClause[Any], target: sa.ColumnClause[Any]) -> str:
    return f"Took the links from the columns {source.name!r} and {target.name!r}."


def _file_state(path: Path) -> list[tuple[int, int]]:
    """What changes when the database does, found without reading it."""
    files = [path.resolve(), Path(f"{path.resolve()}-wal")]
    states = [file.stat() for file in files if file.exists()]
    return [(state.st_size, state.st_mtime_ns) for state in states if state.st_size]
