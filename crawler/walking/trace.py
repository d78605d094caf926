"""What a walk records. With the known graph, it is all that the estimates are made from."""

from typing import Any

import numpy as np

from crawler.walking.arrays import Array, grown
from crawler.walking.chunks import Trail


class GrowingTable:
    """A table of records that only ever gains rows. The first `count` of `rows` are filled.

    A kernel writes into the room that `reserve` made, and its caller then raises `count`. A filled
    row is never changed, since it may be in the log already.
    """

    def __init__(self, rows: Array) -> None:
        self.rows, self.count = rows, len(rows)

    @property
    def filled(self) -> Array:
        return self.rows[: self.count]

    def reserve(self, more: int) -> None:
        self.rows = grown(self.rows, self.count + more)

    def append(self, *values: Any) -> None:
        """Add a row, given its fields in order."""
        if self.count == len(self.rows):
            self.reserve(256)
        self.rows[self.count] = values
        self.count += 1

    def extend(self, rows: Array | list[tuple[Any, ...]]) -> None:
        self.reserve(len(rows))
        self.rows[self.count : self.count + len(rows)] = rows
        self.count += len(rows)


class Trace:
    """The record of a walk, which the log keeps whole.

    `trails` hold its steps, one trail for each stage, and `tables` its visits. `state` is a little
    JSON data that the walk may overwrite as it goes.
    """

    def __init__(self) -> None:
        self.trails: list[Trail] = []
        self.tables: dict[str, GrowingTable] = {}
        self.state: dict[str, Any] = {}

    @property
    def steps(self) -> int:
        steps = 0
        for trail in self.trails:
            steps += trail.steps
        return steps

    def table(self, name: str, dtype: np.dtype[Any]) -> GrowingTable:
        """The table of that name, which is begun if there is none.

        A logged table is matched to `dtype` by the names of its fields. One that it lacks is 0.
        """
        if name not in self.tables:
            self.tables[name] = GrowingTable(np.zeros(0, dtype))
        table = self.tables[name]
        if table.rows.dtype != dtype:
            logged, table.rows = table.filled, np.zeros(table.count, dtype)
            for field in set(dtype.names or ()) & set(logged.dtype.names or ()):
                table.rows[field] = logged[field]
        return table
