"""Pajek networks. networkx reads only the first section of links, and files often have two."""

from collections.abc import Iterator

import numpy as np

from oracles.errors import InputError
from oracles.files.links import Links, numbered_nodes, ordered_names
from oracles.files.opening import Opened
from oracles.files.read_options import ReadOptions
from oracles.files.rows import SPACE, Row, RowReader

_ARCS = ("*arcs", "*arcslist", "*matrix")
_EDGES = ("*edges", "*edgeslist")


def read_pajek(file: Opened, options: ReadOptions) -> Links:
    """Nodes go by their labels if each has its own, and otherwise by their numbers."""
    names = numbered_nodes(1, 0)
    labels: dict[int, str] = {}
    triples: list[tuple[int, int, bool]] = []
    section, place, has_matrix = "", 0, False
    for row in RowReader(SPACE).rows(file.text(options.encoding)):
        keyword = row.cells[0].lower()
        try:
            if keyword.startswith("*"):
                if len(names) and keyword not in _ARCS + _EDGES:
                    if keyword in ("*network", "*vertices"):
                        raise InputError(f"{row} begins a second network; save one to a file")
                    break
                if keyword == "*vertices":
                    names = numbered_nodes(1, int(row.cell(1)))
                section, place = keyword, 0
                has_matrix |= keyword == "*matrix"
            elif keyword.startswith(("%", "#")):
                continue
            elif section == "*vertices":
                labels[_vertex(keyword, len(names))] = row.cell(1)
            else:
                pairs = _pairs(section, row, place, len(names))
                triples += [(a, b, section in _ARCS) for a, b in pairs]
                place += 1
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"cannot be read as Pajek: {row}: {error}") from error

    sources, targets, arcs = np.array(triples, np.int32).reshape(-1, 3).T
    attributes = {}
    if len(set(labels.values()) - {""}) == len(names):
        names, places = ordered_names(labels[vertex] for vertex in range(len(names)))
        sources, targets = places[sources], places[targets]
    elif any(labels.values()):
        attributes["label"] = [labels.get(vertex) or None for vertex in range(len(names))]
    links = Links(names, [(sources, targets)], attributes=attributes)
    links.declare_directions([arcs.astype(bool)], options)
    links.unless_symmetric = has_matrix
    return links


def _pairs(section: str, row: Row, place: int, count: int) -> Iterator[tuple[int, int]]:
    if section not in _ARCS + _EDGES:
        raise ValueError("it is in no section of vertices or links")
    if section == "*matrix":
        if len(row.cells) != count or place >= count:
            raise ValueError(f"the matrix is not {count} by {count}")
        return ((place, column) for column, cell in enumerate(row.cells) if float(cell))
    listed = row.cells[1:] if section.endswith("list") else [row.cell(1)]
    return ((_vertex(row.cells[0], count), _vertex(cell, count)) for cell in listed)


def _vertex(cell: str, count: int) -> int:
    if not (cell.isdecimal() and 1 <= int(cell) <= count):
        raise ValueError(f"{cell!r} is not a vertex from 1 to {count}")
    return int(cell) - 1
