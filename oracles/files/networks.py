"""networkx graphs, and the formats that networkx parses: GraphML, GEXF and GML."""

import re
import warnings
from collections.abc import Callable
from itertools import chain
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from oracles.errors import InputError
from oracles.files.attributes import json_value
from oracles.files.links import Links, ordered_names
from oracles.files.opening import Opened
from oracles.files.read_options import ReadOptions


def from_networkx(graph: Any, labels: list[Any] | None = None) -> Links:
    """The graph's links and plain node attributes. `labels` name its nodes, in their order."""
    names, places = ordered_names(graph if labels is None else labels)
    place = dict(zip(graph, places.tolist(), strict=True))
    lists = dict(graph.adjacency())
    sources = np.repeat(
        np.fromiter(map(place.__getitem__, lists), np.int32), list(map(len, lists.values()))
    )
    targets = np.fromiter(map(place.__getitem__, chain.from_iterable(lists.values())), np.int32)
    if graph.is_multigraph():
        copies = [len(keys) for listed in lists.values() for keys in listed.values()]
        sources, targets = np.repeat(sources, copies), np.repeat(targets, copies)
    if not graph.is_directed():
        once = sources <= targets
        sources, targets = sources[once], targets[once]
    attributes: dict[str, list[Any]] = {}
    for node, data in graph.nodes(data=True):
        for key, value in data.items():
            if (value := json_value(value)) is not None:
                if (key := str(key)) not in attributes:
                    attributes[key] = [None] * len(names)
                attributes[key][place[node]] = value
    return Links(
        names,
        [(sources, targets)],
        directed=graph.is_directed(),
        multigraph=graph.is_multigraph(),
        attributes=attributes,
    )


def read_graphml(file: Opened, options: ReadOptions) -> Links:
    graph = _parsed("GraphML", lambda: nx.read_graphml(file.stream, force_multigraph=True))
    for key, default in graph.graph.get("node_default", {}).items():
        for _, data in graph.nodes(data=True):
            data.setdefault(key, default)
    return _simple(from_networkx(graph))


def read_gexf(file: Opened, options: ReadOptions) -> Links:
    return _simple(from_networkx(_parsed("GEXF", lambda: nx.read_gexf(file.stream))))


def read_gml(file: Opened, options: ReadOptions) -> Links:
    """Nodes go by their labels if each has its own, and otherwise by their ids."""
    # networkx refuses a repeated link unless the file calls itself a multigraph.
    text = file.text(options.encoding).read()
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    graph = _parsed("GML", lambda: nx.parse_gml(text, label=None))
    labels = [label for _, label in graph.nodes(data="label")]
    if None in labels or len(set(map(str, labels))) < len(labels):
        return _simple(from_networkx(graph))
    links = _simple(from_networkx(graph, labels))
    links.attributes = {key: column for key, column in links.attributes.items() if key != "label"}
    return links


def _parsed(kind: str, parse: Callable[[], Any]) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return parse()
    except (
        nx.NetworkXError,
        ParseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"cannot be read as {kind}: {cause}") from error


def _simple(links: Links) -> Links:
    """A file's repeated links are parallel only if the user says so."""
    links.multigraph = False
    return links
