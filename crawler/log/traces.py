"""A walk's steps and tables as the log holds them, and reading them back."""

import io
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.recfunctions import repack_fields
from sqlalchemy import select

from crawler.log.database import Database, LogError
from crawler.log.schema import chunks, trace
from crawler.walking.arrays import Array
from crawler.walking.chunks import CHUNK_STEPS, Chunk

ASKS = "asks"
"""The table that gives the order in which answers entered the known graph."""


def packed(rows: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, repack_fields(rows), allow_pickle=False)
    return zlib.compress(file.getbuffer(), 1)


def read_table(database: Database, run: int, name: str, count: int) -> Array:
    """The first `count` rows, of which there must be at least one."""
    own = trace.c.run == run, trace.c.name == name, trace.c.first < count
    pieces = database.rows(select(trace.c.data).where(*own).order_by(trace.c.first))
    try:
        files = (io.BytesIO(zlib.decompress(data)) for (data,) in pieces)
        rows: Array = np.concatenate([np.load(file, allow_pickle=False) for file in files])
        if len(rows) >= count:
            return rows[:count]
    except (ValueError, TypeError, EOFError, zlib.error):
        pass
    raise LogError(f"run {run}'s table of {name} cannot be read: the log is damaged")


def chunk_places(stages: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The stage, number and steps of each chunk, given the steps of each stage."""
    for stage, steps in enumerate(stages):
        for first in range(0, steps, CHUNK_STEPS):
            yield stage, first // CHUNK_STEPS, min(steps - first, CHUNK_STEPS)


def read_chunk(database: Database, run: int, stage: int, number: int) -> Chunk:
    query = select(*(chunks.c[name] for name in Chunk._fields))
    query = query.where(chunks.c.run == run, chunks.c.stage == stage, chunks.c.number == number)
    for row in database.rows(query):
        if (chunk := Chunk(*row)).intact:
            return chunk
    raise LogError(
        f"run {run}'s steps from number {number * CHUNK_STEPS:,} of stage {stage} cannot be read:"
        " the log is damaged"
    )
