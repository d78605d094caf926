"""Graphs in SQLite: our own stores, and tables of links that a user already has."""

from pathlib import Path


def is_sqlite(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False
