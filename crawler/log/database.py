"""Opening a log: making sure that it is ours, creating or migrating it, and its transactions."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from sqlalchemy import (
    URL,
    Connection,
    Dialect,
    Table,
    column,
    create_engine,
    inspect,
    make_url,
    select,
    table,
)
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.pool import NullPool

from crawler.log.locks import lock
from crawler.log.schema import REVISION, VERSION_TABLE, metadata
from oracles.errors import InputError, WalkcensusError

Location = str | os.PathLike[str]

LOCK_WAIT = 10.0
_SCHEMA_LOCK = 0


class LogError(WalkcensusError):
    """The log cannot be read or written. All that was committed before is safe."""


class Database:
    """An open log. A path means SQLite, and nothing is created unless `create` is set.

    Unless it is opened to `write`, a file that cannot be changed is read through a copy, since
    SQLite writes even to read, and an earlier format has to be migrated.
    """

    def __init__(self, location: Location, create: bool = False, write: bool = False) -> None:
        url = _url(location)
        self._sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self._sqlite else url.set(query={}).render_as_string()
        if self._sqlite and not create and not Path(self.name).is_file():
            raise InputError(f"there is no log at {self.name}")
        if self._sqlite and not Path(self.name).parent.is_dir():
            raise InputError(f"cannot use the log {self.name}: its folder does not exist")
        if self._sqlite and not _is_writable(path := Path(self.name).resolve()):
            if create or write:
                raise InputError(f"the log {self.name} is read-only: copy it to another folder")
            folder = _writable_copy(path, path.stat().st_mtime_ns)
            url = url.set(database=os.path.join(folder.name, path.name))
        options = {"timeout": LOCK_WAIT} if self._sqlite else {}
        try:
            style = "qmark" if self._sqlite else "format"
            engine = create_engine(url, poolclass=NullPool, connect_args=options, paramstyle=style)
        except (ImportError, ArgumentError) as error:
            raise InputError(
                f"no driver for {self.name} ({error}); for PostgreSQL, install the postgres extra"
            ) from None
        except (ValueError, TypeError):
            raise InputError("db is not a valid database URL: an option has a bad value") from None
        with self._translated():
            self.connection = engine.connect()
        self._insert_sql = cache(partial(_insert_sql, engine.dialect))
        try:
            self._prepare(create)
        except BaseException:
            self.connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._translated(), self.connection.begin():
            yield self.connection

    def rows(self, statement: Any) -> Sequence[Any]:
        with self.transaction() as connection:
            return connection.execute(statement).all()

    def insert(self, into: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Within a transaction, add rows of plain values that are in the order of the columns.

        Binding them by name would make a logged crawl of a file a third slower.
        """
        if rows:
            self.connection.exec_driver_sql(self._insert_sql(into), rows)

    def sync(self) -> None:
        """Make what is committed survive a power cut, as it already would a kill."""
        if self._sqlite:
            with self.transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self._failure(error.orig) from error.orig

    def _failure(self, error: BaseException | None) -> WalkcensusError:
        cause = str(error).strip().splitlines()[0]
        if cause == "file is not a database":
            return InputError(f"{self.name} is not a walkcensus log")
        return LogError(f"cannot use the log {self.name}: {cause}")

    def _prepare(self, create: bool) -> None:
        if self._revision(create) != REVISION:
            with lock(self.connection, _SCHEMA_LOCK, 3 * LOCK_WAIT):
                self._migrate()
        if self._sqlite:
            with self.transaction() as connection:
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
                connection.exec_driver_sql("PRAGMA wal_autocheckpoint = 4096")

    def _revision(self, create: bool) -> str | None:
        with self.transaction() as connection:
            names = set(inspect(connection).get_table_names())
            if VERSION_TABLE in names:
                return connection.scalar(select(table(VERSION_TABLE, column("version_num"))))
        if not create or (names if self._sqlite else names & metadata.tables.keys()):
            raise InputError(f"{self.name} is not a walkcensus log")
        return None

    def _migrate(self) -> None:
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "crawler.log:migrations")
        with self.transaction() as connection:
            if self._sqlite:
                connection.exec_driver_sql("PRAGMA page_size = 16384")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # else each table commits alone
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise InputError(f"{self.name} was written by a later walkcensus") from None


def _insert_sql(dialect: Dialect, into: Table) -> str:
    return str(into.insert().compile(dialect=dialect))


def _is_writable(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


@cache
def _writable_copy(path: Path, modified: int) -> "tempfile.TemporaryDirectory[str]":
    """The folder that holds it, which lasts as long as the process."""
    folder = tempfile.TemporaryDirectory()
    for file in filter(Path.exists, (path, Path(f"{path}-wal"))):
        shutil.copyfile(file, Path(folder.name, file.name))
    return folder


def _url(location: Location) -> URL:
    text = os.fspath(location)
    try:
        url = make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (ArgumentError, ValueError):
        raise InputError("db is not a valid database URL") from None
    if "@" in (url.host or ""):
        raise InputError("in a database URL's password, write @ as %40")
    if url.get_backend_name() == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError("db must name a file")
        return url.set(database=os.path.expanduser(url.database or ""))
    return (
        url.set(drivername="postgresql+psycopg")
        if url.drivername in ("postgres", "postgresql")
        else url
    )
