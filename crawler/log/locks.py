"""Locks that die with their process, so that a killed run can be taken up at once."""

import hashlib
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select

_ADVISORY_CLASS = 0x77616C6B
_POLL = 0.05


@contextmanager
def lock(connection: Connection, number: int, wait: float) -> Iterator[bool]:
    """Try for `wait` seconds to hold lock `number` of this database. Yields whether it is held."""
    if connection.dialect.name == "postgresql":
        yield from _advisory(connection, number, wait)
        return
    url = connection.engine.url
    if connection.dialect.name == "sqlite":
        stem = Path(url.database or "").resolve()
    else:
        digest = hashlib.sha256(url.render_as_string().encode()).hexdigest()[:16]
        stem = Path(tempfile.gettempdir(), f"walkcensus-{digest}")
    path = Path(f"{stem}-lock{number}")
    try:
        held = FileLock(path).acquire(timeout=wait, poll_interval=_POLL)
    except Timeout:
        yield False
        return
    with held:
        try:
            yield True
        finally:
            with suppress(OSError):  # safe while held: filelock retries on an unlinked file
                path.unlink()


def _advisory(connection: Connection, number: int, wait: float) -> Iterator[bool]:
    deadline = time.monotonic() + wait
    while True:
        with connection.begin():
            held = connection.scalar(select(func.pg_try_advisory_lock(_ADVISORY_CLASS, number)))
        if held or time.monotonic() > deadline:
            break
        time.sleep(_POLL)
    try:
        yield bool(held)
    finally:
        if held and not connection.invalidated:
            with connection.begin():
                connection.scalar(select(func.pg_advisory_unlock(_ADVISORY_CLASS, number)))
