"""A SQLite file, opened so that it cannot be changed."""

import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from oracles.errors import InputError, OracleError
from oracles.sql import is_sqlite


class ReadOnlyDatabase:
    """One connection, which any one thread at a time may use. It closes with the object."""

    def __init__(self, path: str | Path) -> None:
        self.path = path = Path(path).expanduser()
        if not is_sqlite(path):
            cause = "not a SQLite database" if path.exists() else "No such file or directory"
            raise InputError(f"{path}: {cause}")
        address = f"{path.resolve().as_uri()}?mode=ro"
        engine = sa.create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(address, uri=True, check_same_thread=False),
            poolclass=sa.StaticPool,
        )
        with self.reading():
            self.connection = engine.connect()
        self._driver: Any = self.connection.connection.driver_connection
        self.close = weakref.finalize(self, _close, self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error, UnicodeDecodeError) as error:
            cause = getattr(error, "orig", error)
            raise InputError(f"{self.path} cannot be read: {cause}") from error

    def tables(self) -> list[str]:
        inspector = sa.inspect(self.connection)
        return inspector.get_table_names() + inspector.get_view_names()

    def compiled(self, query: sa.Select[Any]) -> str:
        return str(query.compile(self.connection))

    def fetch(self, compiled: str, parameters: Sequence[Any]) -> list[Any]:
        """Run a compiled query on the driver, which takes a fraction of SQLAlchemy's time."""
        try:
            rows: list[Any] = self._driver.execute(compiled, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise OracleError(f"{self.path} cannot be read: {error}") from error
        return rows


def _close(connection: sa.Connection) -> None:
    connection.close()
    connection.engine.dispose()
