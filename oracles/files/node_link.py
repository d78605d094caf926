"""Text that lists nodes and then links: GML, Pajek, node-link JSON and Neo4j's exports."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oracles.errors import InputError
from oracles.files.opening import Opened
from oracles.files.raw_graph import Links, NodeLinks, check_announced
from oracles.files.read_options import ReadOptions
from oracles.files.text_rows import SPACE, Row, RowReader, is_number, typed
from oracles.protocol import as_id

_GML = re.compile(r'([^\W\d][^\s\[\]"]*+)\s*+(\[|"[^"]*"|[^\s\[\]"]+)|([\[\]])|#.*|"[^"]*"')
"""A key and its value, or a bracket. Comments and stray text match as neither."""

_PAJEK_LINKS = ("*arcs", "*arcslist", "*matrix", "*edges", "*edgeslist")


def read_gml(file: Opened, options: ReadOptions) -> Links:
    listing, graphs = NodeLinks(), []
    lists: list[tuple[str, dict[str, Any]]] = [("", {})]
    for token in _GML.finditer(file.text().read()):
        key, value, bracket = token.groups()
        if "[" in (value, bracket):
            lists.append((key, {}))
        elif key:
            lists[-1][1][key] = None if key in lists[-1][1] else _gml_value(value)
        elif bracket and len(lists) > 1:
            key, held = lists.pop()
            if key == "graph" and len(lists) == 1:
                graphs.append(held)
            elif key == "edge" and lists[-1][0] == "graph":
                listing.link(_key(held.get("source")), _key(held.get("target")), True)
            elif key == "node" and lists[-1][0] == "graph":
                listing.nodes[held.pop("id", f"node {len(listing.nodes) + 1}")] = held
    if len(lists) > 1 or len(graphs) != 1:
        cause = "a bracket is not closed" if len(lists) > 1 else f"it holds {len(graphs)} graphs"
        raise InputError(f"cannot be read as GML: {cause}")
    return replace(listing.links(by_label=True), directed=graphs[0].get("directed") == 1)


def _gml_value(text: str) -> Any:
    if text[0] == '"':
        return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text[1:-1])
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def read_pajek(file: Opened, options: ReadOptions) -> Links:
    listing, labels = NodeLinks(), {}
    section, size, first_mode, line, matrix = "", 0, 0, 0, False
    for row in RowReader(SPACE).rows(file.text()):
        keyword = row.cells[0].lower()
        if keyword in ("*vertices", "*network") and size:
            if keyword == "*network" or section in ("*vertices", *_PAJEK_LINKS):
                raise InputError(f"{row} begins a second Pajek network; save one to a file")
        elif keyword == "*vertices":
            section, size = keyword, _vertex(row, row.cell(1), 2**62)
            first_mode = _vertex(row, row.cell(2), size) if re.match(r"[^\W0]", row.cell(2)) else 0
        elif keyword.startswith("*"):
            section, line, matrix = keyword, 0, matrix or keyword == "*matrix"
        elif keyword.startswith(("%", "#", "/*")):
            continue
        elif section == "*vertices":
            labels[_vertex(row, keyword, size)] = {"label": row.cell(1) or None}
        elif section == "*matrix":
            height, width, line = first_mode or size, size - first_mode, line + 1
            cells = row.cells[:width]  # some programs add the row's total
            fits = line <= height and len(row.cells) - width in (0, 1)
            if not (fits and all(map(is_number, cells))):
                raise InputError(f"{row} does not fit a Pajek matrix of {height} by {width}")
            targets = (at for at, cell in enumerate(cells, first_mode + 1) if cell.strip("-0.,"))
            listing.extend(((line, target) for target in targets), not first_mode)
        elif section in _PAJEK_LINKS:
            source = _vertex(row, keyword, size)
            for cell in row.cells[1:] if section.endswith("list") else [row.cell(1)]:
                listing.link(source, _vertex(row, cell, size), section.startswith("*arcs"))
    check_announced(size - len(labels), len(listing.arcs))
    listing.nodes = {vertex: labels.get(vertex, {}) for vertex in range(1, size + 1)}
    return replace(listing.links(by_label=True), unless_symmetric=matrix)


def _vertex(row: Row, cell: str, size: int) -> int:
    if not (cell.isdecimal() and 1 <= int(cell[:30]) <= size):
        raise InputError(f"cannot be read as Pajek: in {row}, {cell!r} is not a vertex's number")
    return int(cell)


def read_json(file: Opened, options: ReadOptions) -> Links:
    """As networkx, D3, Cytoscape, Graphology and vis.js write it."""
    text = file.text().read()
    try:
        graph = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(
            f"cannot be read as one JSON document: {str(cause).partition(';')[0]}"
        ) from error
    try:
        graph = {"links": graph} if isinstance(graph, list) else graph
        graph |= {} if "nodes" in graph else graph.get("elements") or graph.get("graph") or {}
        nodes = list(_flat(graph.get("nodes", [])))
        links = list(_flat(graph["links" if "links" in graph else "edges"]))
        names = ("from", "to") if links and "from" in links[0] else ("source", "target")
        ends = [_key(link[name]) for link in links for name in names]
        directed = graph.get("directed", graph.get("options", {}).get("type") == "directed" or None)
    except (AttributeError, LookupError, TypeError):
        raise InputError('this JSON has no "links" or "edges" with source and target') from None
    fields = [name for name in ("id", "key", "name", "label") if all(name in n for n in nodes)]
    texts = set(map(str, ends)) - {""}
    field = next((f for f in fields if texts <= {str(_key(node[f])) for node in nodes}), None)
    if field is None and all(type(end) is int and 0 <= end < len(nodes) for end in ends):
        field = next((f for f in fields if len({str(n[f]) for n in nodes}) == len(nodes)), None)
        ends = [_key(nodes[end][field]) for end in ends] if field else ends
    elif not fields:
        raise InputError('not every one of its "nodes" has an "id"')
    else:
        field = field or fields[0]
    listing = NodeLinks()
    listing.nodes = {_key(node.pop(field) if field else at): node for at, node in enumerate(nodes)}
    own = {str(key): key for key in listing.nodes}
    ends = [own.get(str(end), end) for end in ends]
    listing.extend(zip(ends[::2], ends[1::2], strict=True), True)
    return replace(listing.links(), directed=None if directed is None else directed is True)


def _flat(items: Any) -> Iterator[dict[str, Any]]:
    """Each node or link as one object, wherever its writer keeps the attributes."""
    if isinstance(items, dict):
        items = [{**item, "id": key} for key, item in items.items()]
    for item in items:
        item = {"id": item} if isinstance(item, str | int) else item
        inner = (item.get(name) for name in ("data", "attributes", "metadata", "properties"))
        yield next((held for held in inner if isinstance(held, dict)), {}) | item


def _key(node: Any) -> Any:
    """JSON writes a tuple as a list, and D3 replaces the id at a link's end with its node."""
    if isinstance(node, list):
        return str(node).replace("[", "(").replace("]", ")")
    return _key(node.get("id")) if isinstance(node, dict) else "" if node is None else as_id(node)


def read_neo4j(file: Opened, options: ReadOptions) -> Links:
    """The CSV of APOC's export, which has a row for each node and for each relationship."""
    listing = NodeLinks()
    header, *rows = RowReader(",").rows(file.text())
    if not {"_start", "_end"} <= set(header.cells):
        raise InputError("this Neo4j export has no relationships, in columns _start and _end")
    start, end = header.cells.index("_start"), header.cells.index("_end")
    listing.extend(((row.cell(start), row.cell(end)) for row in rows if not row.cell(0)), True)
    nodes = [row for row in rows if row.cell(0)]
    columns = [typed([row.cell(at) for row in nodes]) for at in range(1, start)]
    for row, *values in zip(nodes, *columns, strict=True):
        listing.nodes[row.cell(0)] = dict(zip(header.cells[1:], values, strict=False))
    return listing.links()
