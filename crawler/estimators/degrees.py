"""What is known of each node's degree, the distribution of degrees, and the nodes with the most."""

import math

import numpy as np

from crawler.estimates import Bin, TopNodes
from crawler.estimators.groups import Groups
from crawler.walking.arrays import Array
from crawler.walking.known import SIDE, KnownGraph

BIN_TOPS = np.concatenate([np.arange(4), 2 ** np.arange(2, 32)])
"""Bins hold one degree each up to 4, and then double."""

EXACT_COUNTS, ROUGH_COUNTS = 0.005, 0.1
"""The error of reported counts that a distribution can bear, and that a ranking can."""
_LEAST_CHECKS = 20
_STRETCHES = 20


def listed(known: KnownGraph, exact: bool, name: str) -> str:
    """What rests on whole lists is named so, once lists hold nodes that do not count."""
    return f"listed_{name}" if known.dead_arcs and not exact else name


def counting(known: KnownGraph, exact: bool, nodes: Array, lengths: Array) -> Array:
    """How many of the first `lengths` entries of each node's list count. Only a census can tell."""
    if not exact:
        return lengths
    running = np.cumulative_sum(known.confirmed(np.arange(known.arc_count)), include_initial=True)
    first = known.nodes["first"][nodes]
    counts: Array = running[first + lengths] - running[first]
    return counts


def link_directions(known: KnownGraph, nodes: Array) -> Array:
    """Two rows: how many of each node's links are mutual, and how many are out only."""
    splits = [known.directed.get(node, (0, 0)) for node in nodes.tolist()]
    return np.array(splits, int).reshape(-1, 2).T


def read_degrees(known: KnownGraph, exact: bool) -> dict[str, Array]:
    """Each node's degrees by name, from the lists read whole. Any other node's is −1."""
    asked = np.flatnonzero(known.nodes["asked"][: known.node_count])
    found = {"degree": counting(known, exact, asked, known.nodes["degree"][asked])}
    if known.directed:
        mutual, out_only = link_directions(known, asked)
        found["out_degree"] = counting(known, exact, asked, mutual + out_only)
        both = counting(known, exact, asked, mutual)
        found["in_degree"] = both + found["degree"] - found["out_degree"]
    degrees = {name: np.full(known.node_count, -1) for name in found}
    for name, values in found.items():
        degrees[name][asked] = values
    return degrees


def count_error(known: KnownGraph, read: dict[str, Array]) -> float:
    """The mean relative error of the degrees that other lists reported, by the lists read whole."""
    errors = []
    for name, side in _sides(read).items():
        counts, degrees = known.counts[: known.node_count, side], read[name]
        checked = (counts >= 0) & (read["degree"] > 0)
        gaps = abs(counts - degrees)[checked] / np.maximum(degrees[checked], 1)
        weights = np.sqrt(degrees[checked] + 1)  # short lists hide an error of a few per cent
        enough = len(gaps) >= _LEAST_CHECKS
        errors.append(np.average(gaps.clip(max=1), weights=weights) if enough else math.inf)
    return float(max(errors))


def with_reports(known: KnownGraph, read: dict[str, Array], counts: bool) -> dict[str, Array]:
    """`read`, filled in from a list's own report of its length, and if `counts`, from others'.

    Without a node's two lists, its mutual links are not known, so its degree is the longer's.
    """
    degrees = dict(read)
    for name, side in _sides(read).items():
        for reports in (known.totals, known.counts)[: 1 + counts]:
            reported = reports[: known.node_count, side].clip(min=-1)
            degrees[name] = np.where(degrees[name] < 0, reported, degrees[name])
    if "in_degree" in read:
        longer = np.maximum(degrees["in_degree"], degrees["out_degree"])
        degrees["degree"] = np.where(read["degree"] < 0, longer, read["degree"])
    return degrees


def _sides(degrees: dict[str, Array]) -> dict[str, int]:
    if "in_degree" in degrees:
        return {"out_degree": SIDE["out"], "in_degree": SIDE["in"]}
    return {"degree": SIDE["any"]}


def degree_law(nodes: Groups, name: str) -> list[Bin]:
    """The share of nodes in each bin of one of the table's degrees."""
    degrees = nodes.table.degrees[name]
    codes = np.where(degrees < 0, len(BIN_TOPS), np.searchsorted(BIN_TOPS, degrees))
    bins = nodes.split(codes, len(BIN_TOPS) + 1)
    met = np.flatnonzero((bins.sizes[0] + bins.floors)[:-1])
    least = np.r_[0, BIN_TOPS + 1].tolist()
    return [
        Bin(least[b], int(BIN_TOPS[b]), bins.share(b, least[b]))
        for b in (range(met[0], met[-1] + 1) if len(met) else ())
    ]


def top_nodes(known: KnownGraph, degrees: Array, count: int, name: str, exact: bool) -> TopNodes:
    """The nodes of highest known degree, and how many of unknown degree may belong among them.

    A node is taken to have a known degree as often as other nodes that are listed about as often.
    A top node found with chance p stands for 1/p (Horvitz and Thompson, 1952). One that was listed
    in k stretches of the run stands for 1/(1 − exp(−k)), as a node like it might have had none.
    """
    nodes = known.nodes[: known.node_count]
    candidates = np.flatnonzero((degrees > 0) & ((nodes["joined"] != 0) | ~nodes["asked"]))
    top = candidates[np.argsort(-degrees[candidates], kind="stable")[:count]]
    ranked = [(known.names.ids[node], int(degrees[node])) for node in top.tolist()]
    if exact:
        return TopNodes(ranked, name, 0.0, 0.0)
    listings, stretches = _listings(known, top)
    # A walk reaches a node from one list and leaves it for another, so those two say nothing.
    classes = np.log2(np.maximum(listings - 2 * nodes["asked"], 1)).astype(int)
    met, found = np.bincount(classes), np.bincount(classes, degrees >= 0)
    chances = (found + 1)[classes[top]] / (met + 1)[classes[top]]
    chances *= 1 - np.exp(-np.maximum(stretches, 1))
    ranks = np.cumulative_sum(1 / chances, include_initial=True)
    rivals = float(ranks[-1]) - len(top) + count - len(top)
    deserving = float(np.interp(count, ranks, np.arange(len(ranks))))
    return TopNodes(ranked, name, 1 - math.exp(-rivals), count - deserving)


def _listings(known: KnownGraph, top: Array) -> tuple[Array, Array]:
    """How many lists name each node, and how many stretches of the run name each of `top`."""
    listings = known.nodes["listed"][: known.node_count]
    place = np.full(known.node_count, -1)
    place[top] = np.arange(len(top))
    places = place[known.arcs["target"][: known.arc_count]]
    arcs = np.flatnonzero(places >= 0)
    pairs = np.unique(places[arcs] * _STRETCHES + arcs * _STRETCHES // max(known.arc_count, 1))
    return listings, np.bincount(pairs // _STRETCHES, minlength=len(top))
