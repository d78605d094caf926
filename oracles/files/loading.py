"""Any graph, from a path, a name or a Python object. Each reader is imported only when needed."""

import os
import re
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from oracles import generators
from oracles.components import largest_component
from oracles.errors import InputError
from oracles.files.links import Links
from oracles.files.opening import Opened, opened
from oracles.files.read_options import ReadOptions
from oracles.graph import Graph
from oracles.sql import is_sqlite

DISCONNECTED = "The graph is not connected: an estimate covers only the component of its start."

READERS = {
    "edges": "edge_list.read_edge_list",
    "mtx": "matrices.read_matrix_market",
    "graphml": "networks.read_graphml",
    "gexf": "networks.read_gexf",
    "gml": "networks.read_gml",
    "pajek": "pajek.read_pajek",
    "parquet": "tables.read_parquet",
}

_SIGNS = {
    "parquet": rb"PAR1\x15",
    "mtx": rb"\s*%+MatrixMarket",
    "graphml": rb"\s*<.*<graphml|\s*<graphml",
    "gexf": rb"\s*<.*<gexf|\s*<gexf",
    "gml": rb"(\s*(#|Creator|Version)[^\r\n]*[\r\n])*\s*graph\s*\[",
    "pajek": rb"(\s*%[^\r\n]*[\r\n])*\s*\*(vertices|network)\b",
}
_UNREAD = {
    "a tar archive; unpack it and name the graph inside": rb".{257}ustar",
    "a web page or XML, not a graph": rb"\s*<(!doctype|html|\?xml)",
    "JSON; save the links as CSV": rb"\s*(\{\s*[\"}]|\[\s*[\[{])",
    "Graphviz DOT; save the links as CSV": rb"\s*(strict\s+)?(di)?graph\b[^\r\n]*\{",
    "a Git LFS pointer; fetch the file with git lfs pull": rb"version https://git-lfs",
}
_SUFFIXES = {".graphml": "graphml", ".gexf": "gexf", ".gml": "gml", ".parquet": "parquet"}

_ALWAYS = ("directed", "multigraph", "attributes")
_TEXT = ("encoding", "file_format")
_EDGE_LIST = ("columns", "header_row", "skip_rows", "delimiter")


def load_graph(source: Any, **options: Any) -> Graph:
    """Read a whole graph. `options` are the fields of `ReadOptions`.

    `source` is the path of a graph file, a store or a SQLite database; "lesmis"; a generator's
    spec; a networkx graph; a SciPy sparse matrix; a DataFrame, array or list with a row for each
    link; or a `Graph`. Weights are ignored.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, Graph) and not options:
        return source
    if unknown := options.keys() - {field.name for field in fields(ReadOptions)}:
        raise InputError(f"{min(unknown)} is not an option for reading a graph")
    read = ReadOptions(**options)
    if isinstance(source, str | os.PathLike):
        graph = _from_name(source, read)
    else:
        graph = _from_object(source, read)
    if read.attributes is not None:
        from oracles.files.attributes import with_attributes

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
    if source == "lesmis":
        import networkx as nx

        graph = _from_object(nx.les_miserables_graph(), read)
        return replace(graph, label="lesmis", recipe={"source": source})
    if isinstance(source, str) and generators.is_spec(source):
        graph = _from_object(generators.from_spec(source), read)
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
        with opened(path) as file:
            graph = _from_file(file, read).graph(read)
    return replace(graph, label=path.name, recipe=recipe)


def _from_file(file: Opened, read: ReadOptions) -> Links:
    kind = read.file_format or _format_of(file)
    if kind not in READERS:
        raise InputError(f"--file-format takes one of {', '.join(READERS)}, not {kind!r}")
    own = {"edges": _EDGE_LIST, "parquet": ("columns",)}.get(kind, ())
    read.allow_only(f"the {kind} format", *_ALWAYS, *_TEXT, *own)
    module, function = READERS[kind].split(".")
    links: Links = getattr(import_module(f"oracles.files.{module}"), function)(file, read)
    return links


def _format_of(file: Opened) -> str:
    head = file.head.removeprefix(b"\xef\xbb\xbf")
    for kind, sign in _SIGNS.items():
        if re.match(sign, head, re.IGNORECASE | re.DOTALL):
            return kind
    if file.suffix in _SUFFIXES:
        return _SUFFIXES[file.suffix]
    for what, sign in _UNREAD.items():
        if re.match(sign, head, re.IGNORECASE | re.DOTALL):
            raise InputError(f"this is {what}")
    return "edges"


def _from_object(source: Any, read: ReadOptions) -> Graph:
    encoding = () if read.attributes is None else ("encoding",)
    if isinstance(source, Graph):
        read.allow_only("a graph that is already built", *_ALWAYS, *encoding)
        return _reread(source, read)
    if hasattr(source, "adjacency") or hasattr(source, "tocoo"):
        read.allow_only("a graph that is already built", *_ALWAYS, *encoding)
        if hasattr(source, "tocoo"):
            from oracles.files.matrices import from_sparse

            return from_sparse(source).graph(read)
        from oracles.files.networks import from_networkx

        return from_networkx(source).graph(read)
    from oracles.files import tables

    read.allow_only("a table", *_ALWAYS, *encoding, "columns")
    return tables.from_rows(source, read).graph(read)


def _reread(graph: Graph, read: ReadOptions) -> Graph:
    """A built graph, with its direction or its parallel links given up if the options say so."""
    if read.directed in (None, graph.directed) and read.multigraph in (None, graph.multigraph):
        return graph
    blocks = [(a, b) if graph.directed else (a[a < b], b[a < b]) for a, b in graph.pairs()]
    links = Links(
        graph.names,
        blocks,
        graph.directed,
        multigraph=graph.multigraph,
        attributes=graph.attributes,
    )
    return replace(links.graph(read), label=graph.label, recipe=graph.recipe)
