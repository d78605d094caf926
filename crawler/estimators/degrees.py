"""What is known of each node's degree, the distribution of degrees, and the nodes with the most."""

import math

import numpy as np

from crawler.estimates import Bin, TopNodes
from crawler.estimators.groups import Groups
from crawler.estimators.mentions import mentions
from crawler.walking.arrays import Array
from crawler.walking.known import SIDE, KnownGraph

BIN_TOPS = np.concatenate([np.arange(4), 2 ** np.arange(2, 32)])
"""Bins hold one degree each up to 4, and then double."""

EXACT_COUNTS, ROUGH_COUNTS = 0.005, 0.1
"""The error of reported counts that a distribution can bear, and that a ranking can."""
_LEAST_CHECKS = 20
_STRETCHES = 20
_CUT_CERTAINTY = 0.7
"""About how often a node that ranks by its listings alone does belong in the top."""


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


def read_degrees(known: KnownGraph, exact: bool, directed: bool) -> dict[str, Array]:
    """Each node's degrees by name, from the lists read whole. Any other node's is −1."""
    asked = np.flatnonzero(known.nodes["asked"][: known.node_count])
    found = {"degree": counting(known, exact, asked, known.nodes["degree"][asked])}
    if directed:
        arcs = np.arange(known.arc_count)
        arcs = arcs[known.confirmed(arcs)] if exact else arcs
        for name, runs in zip(("out_degree", "in_degree"), known.arc_directions(arcs), strict=True):
            sources = known.arcs["source"][arcs[runs]]
            found[name] = np.bincount(sources, minlength=known.node_count)[asked]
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


def with_pages_read(known: KnownGraph, degrees: dict[str, Array]) -> tuple[dict[str, Array], Array]:
    """`degrees`, with the ids read of each list of unknown length; and which nodes have one."""
    filled, cut = {name: values.copy() for name, values in degrees.items()}, []
    for (node, direction), part in known.partial.items():
        name = f"{direction}_degree" if "in_degree" in degrees else "degree"
        if degrees[name][node] < 0:
            filled[name][node] = read = sum(map(len, part.pages.values()))
            filled["degree"][node] = max(filled["degree"][node], read)
            cut += [] if part.complete else [node]
    return filled, np.bincount(np.array(cut, int), minlength=known.node_count) > 0


def degree_law(nodes: Groups, name: str) -> list[Bin]:
    """The share of nodes in each bin of one of the table's degrees."""
    degrees = nodes.table.degrees[name]
    codes = np.where(degrees < 0, len(BIN_TOPS), np.searchsorted(BIN_TOPS, degrees))
    bins = nodes.split(codes, len(BIN_TOPS) + 1)
    met = np.flatnonzero((bins.sizes[0] + bins.floors)[:-1])
    least, size = np.r_[0, BIN_TOPS + 1].tolist(), nodes.sizes[0, 0]
    return [
        Bin(least[b], top, nodes.allowing_for_cut_lists(bins.share(b, least[b]), name, top, size))
        for b in (range(met[0], met[-1] + 1) if len(met) else ())
        for top in [int(BIN_TOPS[b])]
    ]


def top_nodes(
    known: KnownGraph, degrees: Array, cut: Array, count: int, name: str, exact: bool
) -> TopNodes:
    """The nodes of highest known degree, and how many of unknown degree may belong among them.

    A node is taken to have a known degree as often as other nodes that are listed about as often.
    A top node found with chance p stands for 1/p (Horvitz and Thompson, 1952). One that was listed
    in k stretches of the run stands for 1/(1 − exp(−k)), as a node like it might have had none.
    Nodes whose lists were `cut` short rank by how often they are listed, if that puts them higher.
    """
    nodes, (_, targets, times, *_) = known.nodes[: known.node_count], mentions(known)
    listings = np.bincount(targets, minlength=len(nodes))
    measured = (degrees > 0) & ~cut
    scale = degrees[measured & nodes["asked"]].sum() / max(
        listings[measured & nodes["asked"]].sum(), 1
    )
    likely = np.where(cut, np.maximum(degrees, scale * listings), degrees)
    candidates = np.flatnonzero((degrees > 0) & ((nodes["joined"] != 0) | ~nodes["asked"]))
    candidates = np.setdiff1d(candidates, list(known.hidden), assume_unique=True)
    top = candidates[np.argsort(-likely[candidates], kind="stable")[:count]]
    ranked = [(known.names.ids[node], int(degrees[node])) for node in top.tolist()]
    if exact:
        return TopNodes(ranked, name, 0.0, 0.0)
    place = np.full(len(nodes), -1)
    place[top] = np.arange(len(top))
    named = np.flatnonzero(place[targets] >= 0)
    stretch = times[named].astype(int) * _STRETCHES // (len(known.answered) + 1)
    pairs = np.unique(place[targets[named]] * _STRETCHES + stretch)
    stretches = np.bincount(pairs // _STRETCHES, minlength=len(top))
    # A walk reaches a node from one list and leaves it for another, so those two say nothing.
    classes = np.log2(np.maximum(listings - 2 * nodes["asked"], 1)).astype(int)
    met = np.bincount(classes)
    found = np.bincount(classes, (degrees >= 0) * np.where(cut, _CUT_CERTAINTY, 1))
    chances = (found + 1)[classes[top]] / (met + 1)[classes[top]]
    chances *= 1 - np.exp(-np.maximum(stretches, 1))
    ranks = np.cumulative_sum(1 / chances, include_initial=True)
    rivals = float(ranks[-1]) - len(top) + count - len(top)
    deserving = float(np.interp(count, ranks, np.arange(len(ranks))))
    title = f"{name}, at least" if cut[top].any() else name
    return TopNodes(ranked, title, 1 - math.exp(-rivals), count - deserving)
