"""Files that hold an adjacency matrix or its rows: Matrix Market, METIS and adjacency lists."""

import re
import warnings
from array import array
from dataclasses import replace
from itertools import dropwhile

import numpy as np
import pyarrow as pa

from oracles.errors import InputError
from oracles.files.interning import Interner
from oracles.files.opening import Opened
from oracles.files.raw_graph import Links, from_matrix
from oracles.files.read_options import ReadOptions
from oracles.files.text_rows import SPACE, RowReader, splits
from oracles.protocol import as_number


def read_matrix_market(file: Opened, options: ReadOptions) -> Links:
    """Each entry listed is a link. SciPy refuses the one-% banner that collections write."""
    lines = filter(str.strip, file.text())
    banner = next(lines, "").lower().split()
    size = next((line for line in lines if not line.lstrip().startswith("%")), "").split()
    dense, general = "array" in banner, "general" in banner
    if len(size) != 3 - dense or None in map(as_number, size):
        raise InputError("cannot be read as Matrix Market: it lacks the size line, as in 9 9 20")
    shape, kind = (int(size[0]), int(size[1])), "d" if dense else "i"
    try:
        with warnings.catch_warnings(action="ignore"):
            table = np.loadtxt(lines, kind, comments="%", usecols=range(2 - dense), ndmin=2)
    except ValueError as error:
        raise InputError(f"cannot be read as Matrix Market: {str(error)[:200]}") from error
    skew = "skew-symmetric" in banner
    cells = shape[0] * shape[1] if general else shape[0] * (shape[0] + 1 - 2 * skew) // 2
    if len(table) != (expected := cells if dense else int(size[2])):
        raise InputError(f"its size line announces {expected:,} entries, and it has {len(table):,}")
    if dense:  # listed column by column, and only the lower triangle if it is symmetric
        places = np.indices(shape).reshape(2, -1) if general else np.triu_indices(shape[0], skew)
        table = np.transpose(places)[table[:, 0] != 0, ::-1] + 1
    links = from_matrix(shape, table[:, 0] - 1, table[:, 1] - 1, first=1)
    return replace(links, directed=general, unless_symmetric=general)


def read_metis(file: Opened, options: ReadOptions) -> Links:
    """A header `nodes edges [flags [weights]]`, and then line i lists the neighbours of node i."""
    lines = (line.split() for line in file.text() if not line.lstrip().startswith("%"))
    header = next(filter(None, lines), [])
    targets, degrees = array("i"), array("i")
    try:
        nodes, edges, flags, weights = [*map(int, header), *[0, 1][len(header) - 2 :]]
        skipped = flags // 100 + flags // 10 % 10 * weights
        for cells in lines:
            targets.extend(map(int, listed := cells[skipped :: 1 + flags % 10]))
            if listed or len(degrees) < nodes:
                degrees.append(len(listed))
    except (ValueError, OverflowError) as error:
        place = f"the list of node {len(degrees) + 1}" if 2 <= len(header) <= 4 else "its header"
        raise InputError(f"cannot be read as METIS: {place} is not whole numbers") from error
    sources = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    ends = np.frombuffer(targets, np.int32) - 1
    if len(degrees) > nodes or 2 * edges not in (len(ends), len(ends) + (sources == ends).sum()):
        raise InputError(
            f"its METIS header gives {nodes:,} nodes and {edges:,} edges, not {len(degrees):,} "
            f'lists with {len(ends):,} ends; give `file_format="edges"` if it is an edge list'
        )
    return from_matrix((nodes, nodes), sources, ends, first=1)


def read_adjacency_list(file: Opened, options: ReadOptions) -> Links:
    """Each line is a node, perhaps with a colon, and then its neighbours."""
    lines = list(dropwhile(lambda line: line.startswith("#"), file.text()))
    choices = splits(lines[:100], options.delimiter)
    mark = next((m for m in choices if any(row.cells[1:] for row in choices[m])), SPACE)
    lines = [re.sub(r"^([^\t,;:]++):(?=\s|$)", lambda m: m[1] + mark, line) for line in lines]
    rows = [list(filter(None, row.cells)) for row in RowReader(mark).rows(iter(lines))]
    interner = Interner(typed=True)
    interner.add(*[pa.array([row[0] for row in rows])] * 2)  # so that a node alone on a line counts
    sources = [row[0] for row in rows for _ in row[1:]]
    interner.add(pa.array(sources), pa.array([cell for row in rows for cell in row[1:]]))
    links = interner.links()
    return replace(links, blocks=links.blocks[1:])
