"""Edge lists whose columns have types: Parquet files, DataFrames, arrays and lists of pairs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oracles.errors import InputError
from oracles.files.arrays import texts
from oracles.files.columns import choose_ends, direction_column
from oracles.files.interning import Interner
from oracles.files.links import Links
from oracles.files.opening import Opened
from oracles.files.read_options import ReadOptions
from oracles.ids import as_id

SAMPLE_ROWS = 300
BATCH_ROWS = 1 << 19


@contextmanager
def parquet_file(file: Opened) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        yield pyarrow.parquet.ParquetFile(file.stream)
    except pa.ArrowException as error:
        raise InputError(f"cannot be read as Parquet: {error}") from error


def read_parquet(file: Opened, options: ReadOptions) -> Links:
    with parquet_file(file) as parquet:
        header = parquet.schema_arrow.names
        first = next(parquet.iter_batches(SAMPLE_ROWS), None)
        sample = [column.to_pylist() for column in first.columns] if first else []
        wanted = [header[at] for at in _wanted(header, sample, options)]
        batches = parquet.iter_batches(BATCH_ROWS, columns=wanted)
        return from_batches(([batch[name] for name in wanted] for batch in batches), options)


def from_rows(source: Any, options: ReadOptions) -> Links:
    """From a Python object with a row for each link."""
    if isinstance(source, pa.Table) or hasattr(source, "iloc"):
        return _from_frame(source, options)
    if hasattr(source, "to_arrow"):
        return _from_frame(source.to_arrow(), options)
    if isinstance(source, np.ndarray | list | tuple | set | Iterator):
        return _from_array(source, options)
    raise InputError(f"cannot make a graph of a {type(source).__name__}")


def _from_frame(frame: Any, options: ReadOptions) -> Links:
    """From a pandas DataFrame or an Arrow table."""
    if isinstance(frame, pa.Table):
        header, columns = frame.column_names, [c.combine_chunks() for c in frame.columns]
        sample = [column[:SAMPLE_ROWS].to_pylist() for column in columns]
    else:
        header = [str(name) for name in frame.columns]
        columns = [frame.iloc[:, at].array for at in range(len(header))]
        sample = [list(column[:SAMPLE_ROWS]) for column in columns]
    unnamed = header == [str(at) for at in range(len(header))] and options.columns is None
    wanted = _wanted(None if unnamed else header, sample, options)
    return from_batches([[columns[at] for at in wanted]], options)


def _from_array(links: Any, options: ReadOptions) -> Links:
    """From an array or a list with a row for each link."""
    if not isinstance(links, np.ndarray):
        try:
            links = np.array([(link[0], link[1]) for link in map(_as_row, links)], object)
            links = links.reshape(-1, 2)
        except (TypeError, LookupError):
            raise InputError("a list of links must hold pairs of ids") from None
    if links.ndim != 2 or links.shape[1] < 2 or (links.shape[1] > 4 and not options.columns):
        raise InputError(
            f"an array of links has a row for each, so the shape (links, 2), not {links.shape}; "
            "pass an adjacency matrix as a SciPy sparse array"
        )
    columns = list(np.asarray(links).T)
    wanted = _wanted(None, [column[:SAMPLE_ROWS].tolist() for column in columns], options)
    return from_batches([[columns[at] for at in wanted]], options)


def from_batches(batches: Iterable[Sequence[Any]], options: ReadOptions) -> Links:
    """Each batch is a column of sources, one of targets, and perhaps one of Gephi's link types."""
    interner = Interner()
    row = 0
    for sources, targets, *directions in batches:
        kinds = [pc.fill_null(_arrow(column).cast(pa.string()), "") for column in directions]
        interner.add(_ids(sources, row), _ids(targets, row), *kinds)
        row += len(sources)
    return interner.links(options)


def _as_row(link: Any) -> Any:
    return () if isinstance(link, str | bytes) else link


def _wanted(header: list[str] | None, columns: list[list[Any]], options: ReadOptions) -> list[int]:
    sample = [
        ["" if value is None else str(as_id(value)) for value in row]
        for row in zip(*columns, strict=True)
    ]
    direction = direction_column(header, sample)
    ends = choose_ends(header, sample, options.columns)
    return list(chain(ends, [] if direction is None else [direction]))


def _arrow(column: Any) -> Any:
    if isinstance(column, pa.Array):
        return column
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(
            [None if v is None or v != v else str(as_id(v)) for v in column], pa.string()
        )
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _ids(column: Any, rows_before: int) -> Any:
    """A column as Arrow integers or strings."""
    ids = _arrow(column)
    if pa.types.is_dictionary(ids.type):
        ids = ids.dictionary_decode()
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
        return texts([str(as_id(value)) for value in ids.to_pylist()])
