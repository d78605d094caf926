"""Any graph, from a path, a name or a Python object. Each reader is imported only when needed."""

import os
from dataclasses import fields, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from oracles import generators
from oracles.components import largest_component
from oracles.errors import InputError
from oracles.files.formats import READERS, format_of
from oracles.files.opening import opened
from oracles.files.raw_graph import Links, from_matrix, from_networkx
from oracles.files.read_options import ReadOptions
from oracles.graph import Graph
from oracles.sql import is_sqlite

DISCONNECTED = "The graph is not connected: an estimate covers only the component of its start."

_ALWAYS = ("directed", "multigraph", "attributes", "encoding")


def load_graph(source: Any, **options: Any) -> Graph:
    """Read a whole graph. `options` are the fields of `ReadOptions`.

    `source` is the path of a graph file, a store or a SQLite database; "lesmis"; a generator's
    spec; a networkx graph; a SciPy sparse matrix; a DataFrame, array or list with a row for each
    link; or a `Graph`. Weights are ignored.

    >>> load_graph([("ann", "bob"), ("bob", "ann"), ("bob", "cy")], directed=True)
    <Graph graph: 3 nodes, 3 arcs>
    """
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, Graph) and not options:
        return source
    if unknown := options.keys() - {field.name for field in fields(ReadOptions)}:
        raise InputError(f"{min(unknown)} is not an option for reading a graph")
    try:
        return _load(source, options)
    except MemoryError:
        raise InputError("the graph does not fit in the memory that this process may use") from None


def _load(source: Any, options: dict[str, Any]) -> Graph:
    read = ReadOptions(**options)
    graph = (_from_name if isinstance(source, str | os.PathLike) else _from_object)(source, read)
    if read.attributes is not None:
        from oracles.files.node_table import with_attributes

        graph = with_attributes(graph, read.attributes, read.encoding)
        if isinstance(read.attributes, str | os.PathLike):
            options["attributes"] = str(Path(read.attributes).expanduser().resolve())
        else:
            graph = replace(graph, recipe=None)
    notes = graph.notes
    if len(largest_component(graph)) < graph.node_count and DISCONNECTED not in notes:
        notes += (DISCONNECTED,)
    finished = replace(graph, notes=notes, recipe=graph.recipe and {**graph.recipe, **options})
    finished.memo.update(graph.memo)
    return finished


def _from_name(source: str | os.PathLike[str], read: ReadOptions) -> Graph:
    if isinstance(source, str) and (source == "lesmis" or generators.is_spec(source)):
        lesmis = source == "lesmis" and resolve_name("networkx.les_miserables_graph")()
        graph = _from_object(lesmis or generators.from_spec(source), read)
        return replace(graph, label=source, recipe={"source": source})
    if isinstance(source, str) and "://" in source:
        raise InputError("a whole graph is needed here: give a file on this machine, not a URL")
    path = Path(source).expanduser()
    recipe = {"source": str(path.resolve())} if path.is_file() else None
    if is_sqlite(path):
        from oracles.sql import edge_table, store

        if read.table is None:
            return replace(_from_object(store.read_store(path), read), recipe=recipe)
        read.allow_only("a table", *_ALWAYS, "table", "columns")
        graph = edge_table.read_edge_table(path, read).graph(read)
    else:
        with opened(path, read.encoding) as file:
            if (kind := read.file_format or format_of(file, read)) not in READERS:
                raise InputError(f"`file_format` takes one of {', '.join(READERS)}, not {kind!r}")
            reader, *own = READERS[kind]
            read.allow_only(f"the {kind} format", *_ALWAYS, "file_format", *own)
            graph = resolve_name(f"oracles.files.{reader}")(file, read).graph(read)
    return replace(graph, label=path.name, recipe=recipe)


def _from_object(source: Any, read: ReadOptions) -> Graph:
    if not (isinstance(source, Graph) or hasattr(source, "adjacency") or hasattr(source, "tocoo")):
        from oracles.files.frames import from_rows

        read.allow_only("a table", *_ALWAYS, "columns")
        return from_rows(source, read).graph(read)
    read.allow_only("a graph that is already built", *_ALWAYS)
    if isinstance(source, Graph):
        return _reread(source, read)
    if hasattr(source, "tocoo"):
        rows, columns = source.nonzero()
        return from_matrix(source.shape, rows, columns, first=0).graph(read)
    return from_networkx(source).graph(read)


def _reread(graph: Graph, read: ReadOptions) -> Graph:
    """A built graph, with its direction or its parallel links given up if the options say so."""
    if read.directed in (None, graph.directed) and read.multigraph in (None, graph.multigraph):
        return graph
    blocks = [(a, b) if graph.directed else (a[a < b], b[a < b]) for a, b in graph.pairs()]
    links = Links(graph.names, blocks, graph.directed, multigraph=graph.multigraph)
    links.attributes = graph.attributes
    return replace(links.graph(read), label=graph.label, recipe=graph.recipe)
