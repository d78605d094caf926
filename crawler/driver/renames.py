"""Finding nodes that go by two ids: a start typed another way, or an account that was renamed."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import scipy.sparse as sparse

from crawler.fetching.fetcher import Fetcher
from crawler.walking.arrays import Array
from crawler.walking.known import KnownGraph
from oracles.errors import OracleError
from oracles.protocol import NodeId

_MISSES = 3
"""After so many of a start's neighbours, none of which lists it, it may go by another id."""
_MOST_MISSES, _CANDIDATES = 30, 2

MOST_ONE_WAY = 0.28
"""A network that changes during a crawl leaves a few links in a hundred listed from one end only.
A directed one that is read as undirected leaves from a third to nearly all of them so."""


class Renamed(Exception):
    """Some nodes have proved to go by two ids. `aliases` maps each old id to the new."""

    def __init__(self, aliases: Mapping[str, NodeId]) -> None:
        self.aliases = aliases

    def added_to(self, known: Mapping[str, NodeId]) -> dict[str, NodeId]:
        """Both sets of aliases, each leading straight to an id that is no alias."""
        both = dict(known)
        for alias, node in self.aliases.items():
            node = both.get(str(node), node)
            if str(node) != alias:
                both = {k: node if str(v) == alias else v for k, v in both.items()} | {alias: node}
        if both == known:
            raise OracleError(f"the source keeps changing the id of {min(self.aliases)!r}")
        return both


def one_way_arcs(known: KnownGraph) -> Array:
    """The arcs whose target has a list, which does not name their source."""
    if not known.dead_arcs:
        return np.zeros(0, np.int64)
    arcs = known.arcs[: known.arc_count]
    dead = np.flatnonzero(arcs["twin"] == np.arange(len(arcs)))
    one_way: Array = dead[known.nodes["degree"][arcs["target"][dead]] > 0]
    return one_way


class StartCheck:
    """A watch on the first answers, until each start has been listed by another node."""

    def __init__(self, known: KnownGraph, fetcher: Fetcher, symmetric: bool) -> None:
        self._known, self._fetcher, self._symmetric = known, fetcher, symmetric
        self.unlisted = set(known.starts.tolist()) if fetcher.remote else set()
        self._read = 0
        self._lists: dict[int, list[set[int]]] = defaultdict(list)
        self._tried: set[int] = set()

    async def look(self) -> None:
        """Raises `Renamed` if a start proves to go by another id in its neighbours' lists."""
        known = self._known
        fresh, self._read = known.answered[self._read :], len(known.answered)
        for start in sorted(self.unlisted) if fresh else ():
            lists = self._lists[start]
            if known.nodes["listed"][start] or len(lists) > _MOST_MISSES:
                self.unlisted.remove(start)
                continue
            name, own = known.names.ids[start], self._listed_by(start) - {start}
            for node in (node for node in fresh if node in own and known.arcs_of(node)):
                lists.append(self._listed_by(node))
                if start in known.renamed and known.names.get(known.renamed[start]) in lists[-1]:
                    raise Renamed({str(name): known.renamed[start]})
                for other in self._candidates(name, lists):
                    self._tried.add(other)
                    if await self._same_list(name, known.names.ids[other]):
                        raise Renamed({str(name): known.names.ids[other]})

    def _listed_by(self, node: int) -> set[int]:
        known, arcs = self._known, self._known.arcs_of(node)
        parts = (known.partial.get((node, side)) for side in self._fetcher.answers.directions)
        pages = [page for part in parts if part for page in part.pages.values()]
        return set(np.concatenate([known.arcs["target"][arcs.start : arcs.stop], *pages]).tolist())

    def _candidates(self, name: NodeId, lists: list[set[int]]) -> list[int]:
        """The ids that are spelt like the start's, or that all of its first neighbours list."""
        ids, untried = self._known.names.ids, sorted(lists[-1] - self._tried)
        found = [node for node in untried if _folded(ids[node]) == _folded(name)]
        if self._symmetric and len(lists) == _MISSES:
            found += [node for node in untried if all(node in listed for listed in lists)]
        return found[:_CANDIDATES]

    async def _same_list(self, name: NodeId, other: NodeId) -> bool:
        answers = self._fetcher.answers
        for direction in answers.directions:
            held = answers.find(name, direction)
            pages = (held.page(place) for place in sorted(held.replies)) if held else ()
            if ids := next((page.ids for page in pages if page and page.ids), None):
                page = await self._fetcher.probe(other, direction)
                return page is not None and mostly_shared(ids, page.ids, 0.9)
        return False


def mostly_shared(left: Sequence[NodeId], right: Sequence[NodeId], share: float) -> bool:
    """Whether the two lists have that share of the longer one in common."""
    first, second = set(map(str, left)), set(map(str, right))
    return len(first & second) >= share * max(len(first), len(second))


def _folded(name: NodeId) -> str:
    text = unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ")
    return text.strip().lstrip("@0")


def announced(known: KnownGraph) -> list[tuple[int, int]]:
    """The old and new numbers of each node that the source said was renamed, if both were met."""
    pairs = ((node, known.names.get(name, node)) for node, name in known.renamed.items())
    return [(old, new) for old, new in pairs if old != new]


def suspected(known: KnownGraph) -> list[tuple[int, int]]:
    """Pairs of nodes, the one that was read earlier first, that look like one that was renamed.

    One lists a node that lists the other in its place, no node lists both, and their lists are
    about as long. Until some rename is certain, that must hold both ways round, and the lists must
    be nearly the same.
    """
    one_way, arcs = one_way_arcs(known), known.arcs[: known.arc_count]
    if not 0 < len(one_way) <= MOST_ONE_WAY * len(arcs):
        return []

    def matrix(chosen: Array) -> sparse.csr_array:
        ends = chosen["source"], chosen["target"]
        return sparse.csr_array((np.ones(len(chosen)), ends), shape=(known.node_count,) * 2)

    certain = bool(known.renamed or known.names.aliases)
    lists = matrix(arcs if certain else arcs[np.isin(arcs["target"], arcs["source"][one_way])])
    in_its_place = matrix(arcs[one_way]) @ lists
    both = in_its_place + in_its_place.T if certain else in_its_place.multiply(in_its_place.T)
    pairs = sparse.triu(both, 1).tocoo()
    degrees, listers = known.nodes["degree"], lists.T.tocsr()
    first, second = pairs.row, pairs.col
    alike = np.abs(degrees[first] - degrees[second]) <= 0.1 * degrees[first]
    first, second = first[alike], second[alike]
    apart = listers[first].multiply(listers[second]).sum(axis=1) == 0
    if not certain:
        whole = matrix(arcs)
        apart &= whole[first].multiply(whole[second]).sum(axis=1) >= 0.75 * degrees[first]
    order = np.zeros(known.node_count, np.int64)
    order[known.answered] = np.arange(len(known.answered))
    found = zip(first[apart].tolist(), second[apart].tolist(), strict=True)
    return [(u, v) if order[u] < order[v] else (v, u) for u, v in found]


async def check_renames(known: KnownGraph, fetcher: Fetcher) -> None:
    """Raises `Renamed` for those that the source announced, or shows when it is asked again."""
    ids, direction = known.names.ids, fetcher.answers.directions[0]
    found = {str(ids[old]): ids[new] for old, new in announced(known)}
    replies = {}
    for old, new in suspected(known):
        if str(ids[old]) not in found and new not in known.renamed:
            if old not in replies:
                replies[old] = await fetcher.probe(ids[old], direction)
            page = replies[old]
            if page is None or str(page.renamed) == str(ids[new]):
                found[str(ids[old])] = ids[new]
    if found:
        raise Renamed(found)
