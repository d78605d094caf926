"""A drawing of the first part of a crawl. Node names are set as plain text, whatever they hold."""

import math
from typing import NamedTuple
from unicodedata import east_asian_width

import networkx
import numpy as np
from matplotlib import colormaps, font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from crawler.formatting import printable
from crawler.plot_style import new_axes
from crawler.records.record import Record
from crawler.report.excerpts import opening, per_record
from crawler.report.report_style import LEGEND, WARNING, blank, count_axis
from crawler.walking.arrays import Array

MOST_QUERIED = 100
MOST_NODES = 300
MOST_LINKS = 600
_ANCHOR = 4.0
_LONGEST_LABEL = 18
_FEW = 25
_FRINGE = "#b4bcc6"
_LETTER, _LINE = 0.05, 0.11  # in the units of the layout, with room to spare


def drawing(record: Record, ax: Axes | None = None, *, labels: int = 10) -> Axes:
    """The first nodes queried, coloured in order and sized by degree, and some that they list.

    Up to `labels` are named: the start, then the hubs whose names have room.
    """
    ax = ax or new_axes()
    nodes, queried, degrees, links, places = drawn_part(record)
    if not queried:
        return blank(ax, "No list has been read.")
    known = opening(record).known
    inner = links.max(axis=1, initial=0) < queried
    for chosen, colour, width in ((~inner, "#d3d9e0", 0.5), (inner, "#8b97a5", 0.55)):
        ends = places[links[chosen]]
        path = np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2)
        ax.plot(*path.T, color=colour, linewidth=width, alpha=0.7, zorder=1)

    sizes = 14 + 150 * (degrees / max(degrees.max(), 6 * np.median(degrees), 1)) ** 0.7
    own, order = places[:queried], np.arange(1, queried + 1)
    read, start = degrees > 0, nodes[:queried] < len(known.starts)
    colours = ListedColormap(colormaps["viridis"](np.linspace(0.05, 0.92, 32)))
    x, y = own.T
    dots = ax.scatter(x[read], y[read], sizes[read], order[read], ec="white", lw=0.6, zorder=3)
    dots.set(cmap=colours, clim=(1, max(queried, 2)))
    ax.scatter(x[start], y[start], sizes[start] + 110, fc="none", ec=WARNING, lw=1.5, zorder=4)
    ax.plot(*places[queried:].T, "o", color=_FRINGE, markersize=2.6, mew=0, zorder=2)
    ax.plot(*own[~read].T, "x", color=WARNING, markersize=5, zorder=3)

    usual = np.median(degrees) if queried > _FEW else 0
    notable = [0, *(row for row in np.argsort(-degrees, kind="stable") if degrees[row] > usual)]
    names = {row: str(known.names.ids[nodes[row]]) for row in notable}
    _label(ax, names, own, sizes + 110 * start, labels)
    keys = {"start": Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=WARNING, mew=1.5)}
    if len(nodes) > queried:
        keys["listed"] = Line2D([], [], ls="", marker="o", ms=3.5, color=_FRINGE)
    if not read.all():
        keys["private or left out"] = Line2D([], [], ls="", marker="x", ms=5, color=WARNING)
    ax.legend(keys.values(), keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, **LEGEND)
    if queried > 1:
        key = ax.inset_axes((0.3, -0.03, 0.4, 0.018))
        bar = ax.figure.colorbar(dots, key, orientation="horizontal")
        bar.set_label("order of asking", fontsize="small")
        bar.outline.set_visible(False)
        key.tick_params(labelsize="small", length=2)
        count_axis(key.xaxis)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.12), aspect="equal")
    ax.set_axis_off()
    return ax


def _label(ax: Axes, names: dict[int, str], places: Array, sizes: Array, most: int) -> None:
    """Name nodes in turn, passing over any whose name would lie on an earlier one."""
    taken: list[tuple[float, float, float]] = []
    for row, name in names.items():
        if len(taken) >= most:
            break
        text = _legible(name)
        half = _LETTER * sum(1 + (east_asian_width(c) in "WF") for c in text) / 2
        x, y = float(np.clip(places[row, 0], half - 1.1, 1.1 - half)), places[row, 1]
        if all(abs(x - u) > half + other or abs(y - v) > _LINE for u, v, other in taken):
            taken.append((x, y, half))
            ax.annotate(
                text,
                (x, y),
                (0, sizes[row] ** 0.5 / 2 + 2),
                textcoords="offset points",
                ha="center",
                va="bottom",
                fontsize="small",
                bbox={"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.8},
                parse_math=False,
                usetex=False,
                zorder=5,
            )


def _legible(name: str) -> str:
    """A name cut to length. Letters that no chosen font has are spelled out, as in Python.

    An SVG that keeps its text as text needs none of that: its viewer finds the fonts.
    """
    text = printable(name[: _LONGEST_LABEL + 1])
    if rcParams["svg.fonttype"] != "none":
        wanted = [font_manager.FontProperties(family=[f]) for f in rcParams["font.family"]]
        fonts = [font_manager.get_font(font_manager.findfont(font)) for font in wanted]
        text = "".join(
            c if any(font.get_char_index(ord(c)) for font in fonts) else ascii(c)[1:-1]
            for c in text
        )
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


class DrawnPart(NamedTuple):
    """What is drawn: the first nodes queried, in order, then some that they list."""

    nodes: Array
    queried: int
    degrees: Array
    links: Array
    places: Array


@per_record
def drawn_part(record: Record) -> DrawnPart:
    known = opening(record).known
    few = known.node_count <= MOST_NODES and known.arc_count <= 2 * MOST_LINKS
    graph, first = networkx.Graph(), {}
    for node in known.answered[: MOST_NODES if few else MOST_QUERIED]:
        if graph.number_of_edges() >= MOST_LINKS:
            break
        first[node] = known.arcs["target"][known.arcs_of(node).start : known.arcs_of(node).stop]
        graph.add_node(node)
        for other, listed in first.items():
            if node in listed or other in first[node]:
                graph.add_edge(other, node)
    for node, other in _fringe(first, MOST_NODES - len(first), few):
        graph.add_edge(node, other)
    nodes = np.array(graph, int)
    graph = networkx.convert_node_labels_to_integers(graph)
    links = np.array(graph.edges, int).reshape(-1, 2)
    degrees = known.nodes["degree"][nodes[: len(first)]]
    return DrawnPart(nodes, len(first), degrees, links, _layout(graph))


def _fringe(lists: dict[int, Array], room: int, every: bool) -> list[tuple[int, int]]:
    """Links to nodes that are only listed. Unless `every` one fits, each hangs from one lister."""
    queried = list(lists)
    others = {node: listed[~np.isin(listed, queried)] for node, listed in lists.items()}
    if every:
        return [(node, other) for node, listed in others.items() for other in listed.tolist()]
    weights = np.sqrt([len(listed) for listed in others.values()])
    quotas = weights * room / max(weights.sum(), 1)
    listers: dict[int, int] = {}
    for (node, listed), quota in zip(others.items(), quotas.astype(int), strict=True):
        listers |= dict.fromkeys(listed[~np.isin(listed, list(listers))][:quota].tolist(), node)
    return [(node, other) for other, node in listers.items()]


def _layout(graph: networkx.Graph) -> Array:
    """Places from -1 to 1. The links of well-linked nodes are longer, to open up the core."""
    if len(graph) < 2:
        return np.zeros((len(graph), 2))
    for u, v, data in graph.edges(data=True):
        ends = graph.degree(u), graph.degree(v)
        data["weight"] = min(ends) ** 0.4 * max(ends) ** 0.25
    parts = list(map(min, networkx.connected_components(graph)))
    for gap in (1, math.ceil(len(parts) ** 0.5)):  # unseen links keep separate parts in view
        graph.add_edges_from(zip(parts, parts[gap:], strict=False), weight=_ANCHOR * gap**0.5)
    places = np.array(list(networkx.kamada_kawai_layout(graph).values()))
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    scaled: Array = places / np.maximum(abs(places).max(axis=0), abs(places).max() / 2)
    return scaled
