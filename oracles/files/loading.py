"""Any graph, from a path, a name or a Python object."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from oracles import generators
from oracles.graph import Graph
from oracles.ids import as_id, id_order


def load_graph(source: Any, **options: Any) -> Graph:
    """Read a graph."""
    options = {key: value for key, value in options.items() if value is not None}
    if isinstance(source, Graph):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_networkx(source)
    source = os.fspath(source)
    if generators.is_spec(source):
        return replace(generators.from_spec(source), label=source, recipe={"source": source})
    if source == "lesmis":
        import networkx as nx

        graph = _from_networkx(nx.les_miserables_graph())
        return replace(graph, label=source, recipe={"source": source})
    names, ends = np.unique(np.loadtxt(source, np.int64, usecols=(0, 1)), return_inverse=True)
    graph = Graph.from_pairs(names, [(ends[:, 0], ends[:, 1])], **options)
    path = Path(source).resolve()
    return replace(graph, label=path.name, recipe={"source": str(path), **options})


def _from_networkx(graph: Any) -> Graph:
    nodes = sorted(graph, key=lambda node: id_order(as_id(node)))
    index = {node: i for i, node in enumerate(nodes)}
    ends = np.array([(index[a], index[b]) for a, b in graph.edges()]).reshape(-1, 2)
    return Graph.from_pairs(
        np.array([as_id(node) for node in nodes], object),
        [(ends[:, 0], ends[:, 1])],
        directed=graph.is_directed(),
        multigraph=graph.is_multigraph(),
    )
