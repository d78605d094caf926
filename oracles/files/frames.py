"""Edge lists whose columns have types: Parquet files, DataFrames, arrays and lists of pairs."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oracles.errors import InputError
from oracles.files.interning import Interner
from oracles.files.link_columns import SAMPLE_ROWS, link_columns
from oracles.files.opening import Opened, check_unpacking
from oracles.files.raw_graph import Links
from oracles.files.read_options import ReadOptions
from oracles.protocol import as_id

BATCH_ROWS = 1 << 19


@contextmanager
def parquet_file(file: Opened) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        stream = file.stream if file.stream.seekable() else io.BytesIO(file.stream.read())
        parquet = pyarrow.parquet.ParquetFile(stream)
        check_unpacking(8 * parquet.metadata.num_rows, stream.seek(0, io.SEEK_END))
        yield parquet
    except pa.ArrowException as error:
        raise InputError(f"cannot be read as Parquet: {error}") from error


def read_parquet(file: Opened, options: ReadOptions) -> Links:
    with parquet_file(file) as parquet:
        header = parquet.schema_arrow.names
        sample = first.columns if (first := next(parquet.iter_batches(SAMPLE_ROWS), None)) else []
        wanted = [header[at] for at in _wanted(header, sample, options)]
        batches = parquet.iter_batches(BATCH_ROWS, columns=wanted)
        return from_batches([batch[name] for name in wanted] for batch in batches)


def from_rows(source: Any, options: ReadOptions) -> Links:
    """From a Python object with a row for each link."""
    source = source.to_arrow() if hasattr(source, "to_arrow") else source
    if isinstance(source, pa.Table):
        header, columns = source.column_names, source.columns
    elif hasattr(source, "iloc"):
        header, columns = list(map(str, source.columns)), [c.array for _, c in source.items()]
    else:
        header, columns = None, list(_as_array(source, options).T)
    if header == [str(at) for at in range(len(columns))] and options.columns is None:
        header = None
    wanted = _wanted(header, [column[:SAMPLE_ROWS] for column in columns], options)
    return from_batches([[columns[at] for at in wanted]])


def _as_array(links: Any, options: ReadOptions) -> Any:
    if isinstance(links, list | tuple | set | Iterator):
        try:
            rows = (() if isinstance(link, str | bytes) else link for link in links)
            return np.fromiter((row[end] for row in rows for end in (0, 1)), object).reshape(-1, 2)
        except (TypeError, LookupError):
            raise InputError("a list of links must hold pairs of ids") from None
    if not isinstance(links, np.ndarray):
        raise InputError(f"cannot make a graph of a {type(links).__name__}")
    if links.ndim != 2 or links.shape[1] < 2 or (links.shape[1] > 4 and not options.columns):
        raise InputError(
            f"an array of links has a row for each, so the shape (links, 2), not {links.shape}; "
            "pass an adjacency matrix as a SciPy sparse array"
        )
    return np.asarray(links)


def from_batches(batches: Iterable[Sequence[Any]]) -> Links:
    """Each batch is a column of sources, one of targets, and perhaps one of Gephi's link types."""
    interner, row = Interner(), 0
    for sources, targets, *directions in batches:
        kinds = [pc.fill_null(_arrow(column).cast(pa.string()), "") for column in directions]
        interner.add(_ids(sources, row), _ids(targets, row), *kinds)
        row += len(sources)
    return interner.links()


def _wanted(header: list[str] | None, columns: list[Any], options: ReadOptions) -> list[int]:
    rows = zip(*(_arrow(column).to_pylist() for column in columns), strict=True)
    sample = [["" if value is None else str(as_id(value)) for value in row] for row in rows]
    return link_columns(header, sample, options.columns)


def _arrow(column: Any) -> Any:
    try:
        arrow = isinstance(column, pa.Array | pa.ChunkedArray)
        array = column if arrow else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array([None if v is None or v != v else str(as_id(v)) for v in column])
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _ids(column: Any, rows_before: int) -> Any:
    """A column as Arrow integers or strings."""
    ids = _arrow(column)
    ids = ids.dictionary_decode() if pa.types.is_dictionary(ids.type) else ids
    if (missing := pc.is_null(ids, nan_is_null=True)).true_count:
        row = rows_before + pc.indices_nonzero(missing)[0].as_py() + 1
        raise InputError(f"row {row:,} of the links does not name two nodes")
    if pa.types.is_integer(ids.type):
        return ids
    if pa.types.is_floating(ids.type):
        exact = 2 ** (np.finfo(f"float{ids.type.bit_width}").nmant + 1)
        if len(ids) and pc.max(pc.abs(ids)).as_py() > exact:
            raise InputError("ids this long lose digits as floats; keep them as integers or text")
    try:
        return ids.cast(pa.int64() if pa.types.is_floating(ids.type) else pa.string())
    except pa.ArrowException:
        return pa.array([str(as_id(value)) for value in ids.to_pylist()])
