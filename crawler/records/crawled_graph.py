"""The crawled graph: every id met, and every listed link that is not known to be dead."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from crawler.estimators.mentions import unfinished_pages
from crawler.log.json_text import encode
from crawler.records.logged_run import LoggedRun
from crawler.walking.arrays import Array
from crawler.walking.known import UNCHECKED

if TYPE_CHECKING:
    import networkx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GRAPHML_TYPES: list[tuple[set[type], str]] = [
    ({bool}, "boolean"),
    ({int}, "long"),
    ({int, float}, "double"),
]
_BATCH = 100_000


def is_directed(record: LoggedRun) -> bool:
    directions = record.run.traits.directions
    return directions == ("out",) or (
        len(directions) == 2 and record.run.settings.links != "mutual"
    )


def links(record: LoggedRun) -> tuple[Array, Array]:
    """Sources and targets, as node numbers. Each undirected link stands once."""
    known = record.known
    sources, targets, twins = (
        known.arcs[f][: known.arc_count] for f in ("source", "target", "twin")
    )
    numbers = np.arange(known.arc_count)
    once = (twins == UNCHECKED) | (twins > numbers)
    if known.directed:
        outward, inward = (once & side for side in known.arc_directions(numbers))
        whole = np.r_[sources[outward], targets[inward]], np.r_[targets[outward], sources[inward]]
    else:
        kept = slice(None) if is_directed(record) else once
        whole = sources[kept], targets[kept]
    more = _links_on_pages(record)
    return np.r_[whole[0], more[0]], np.r_[whole[1], more[1]]


def _links_on_pages(record: LoggedRun) -> Array:
    """Two rows: the links that only lists read in part have shown, unless mutual ones count."""
    known, directed = record.known, is_directed(record)
    pairs = [np.empty((2, 0), np.int64)]
    if record.run.settings.links != "mutual" and record.run.traits.directions != ("out",):
        for node, direction, listed in unfinished_pages(known):
            others = listed[~known.nodes["asked"][listed] & (listed != node)]
            pair = np.stack([np.full(len(others), node), others])
            pairs.append(pair[::-1] if direction == "in" else pair)
    ends = np.concatenate(pairs, axis=1)
    ends = ends if directed else np.sort(ends, axis=0)
    return np.array(np.divmod(np.unique(ends[0] * known.node_count + ends[1]), known.node_count))


def _node_data(record: LoggedRun) -> Iterator[dict[str, Any]]:
    known = record.known
    for node, (asked, joined) in enumerate(
        known.nodes[["asked", "joined"]][: known.node_count].tolist()
    ):
        yield {**known.attributes.get(node, {}), "queried": asked, "confirmed": joined != 0}


def as_networkx(record: LoggedRun) -> "networkx.Graph":
    import networkx

    ids = record.known.names.ids
    undirected = networkx.MultiGraph if record.run.traits.multigraph else networkx.Graph
    graph = networkx.DiGraph() if is_directed(record) else undirected()
    graph.add_nodes_from(zip(ids, _node_data(record), strict=True))
    graph.add_edges_from((ids[u], ids[v]) for u, v in np.transpose(links(record)).tolist())
    return graph


def graphml(record: LoggedRun) -> Iterator[str]:
    """GraphML in pieces, since a crawl can outgrow a document tree held in memory."""
    kinds: dict[str, set[type]] = {"queried": {bool}, "confirmed": {bool}}
    for attributes in record.known.attributes.values():
        for name, value in attributes.items():
            if value is not None:
                fits = type(value) is not int or abs(value) < 2**63
                kinds.setdefault(name, set()).add(type(value) if fits else str)
    keys = {name: f"k{number}" for number, name in enumerate(kinds)}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name, types in kinds.items():
        kind = next((kind for allowed, kind in _GRAPHML_TYPES if types <= allowed), "string")
        label = quoteattr(_text(name))
        yield f'<key id="{keys[name]}" for="node" attr.name={label} attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{"directed" if is_directed(record) else "undirected"}">\n'
    ids = [f'"{n}"' if isinstance(n, int) else quoteattr(_text(n)) for n in record.known.names.ids]

    def element(name: str, value: Any) -> str:
        return "" if value is None else f'<data key="{keys[name]}">{escape(_text(value))}</data>'

    flag = cache(element)
    for name, data in zip(ids, _node_data(record), strict=True):
        body = "".join([(flag if type(v) is bool else element)(k, v) for k, v in data.items()])
        yield f"<node id={name}>{body}</node>\n"
    sources, targets = links(record)
    for at in range(0, len(sources), _BATCH):
        pairs = zip(
            sources[at : at + _BATCH].tolist(), targets[at : at + _BATCH].tolist(), strict=True
        )
        yield "".join([f"<edge source={ids[u]} target={ids[v]}/>\n" for u, v in pairs])
    yield "</graph>\n</graphml>\n"


def _text(value: Any) -> str:
    """Characters that XML cannot hold are spelled out, so that distinct names stay distinct."""
    text = value if isinstance(value, str) else encode(value)
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
