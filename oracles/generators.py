"""Seeded random graphs and regular ones. Nodes are numbered from 0.

Wherever a graph is taken, a spec such as `pa:nodes=100000,links=5,seed=1` calls one of them.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oracles.csr import BLOCK, Indices, Pairs
from oracles.errors import InputError
from oracles.graph import Graph

MOST_LINKS = 200_000_000


def preferential_attachment(nodes: int, links: int = 5, seed: int = 0) -> Graph:
    """Each new node links to `links` earlier ones, drawn in proportion to their degree.

    It grows from a star. Draws are independent, so an early node may get a link or two fewer.
    """
    _require(1 <= links < nodes, "links must be at least 1 and less than nodes", nodes * links)
    sources = np.repeat(np.arange(links, nodes), links)
    # A draw by degree is a uniform draw among the ends of the earlier links. A drawn target may
    # itself be a copy of an earlier end, so follow the copies back to a source or to the star.
    ends = np.random.default_rng(seed).integers(np.maximum(2 * links * (sources - links), 1))
    ends[:links] = 2 * np.arange(links) + 1
    copies = np.arange(len(ends))
    while len(copies := copies[(ends[copies] & 1 == 1) & (ends[copies] >= 2 * links)]):
        ends[copies] = ends[ends[copies] >> 1]
    return _graph(nodes, sources, np.where(ends & 1, ends >> 1, sources[ends >> 1]))


def erdos_renyi(nodes: int, degree: float = 10, seed: int = 0) -> Graph:
    """Every pair is linked with the one chance that gives a mean degree of `degree`."""
    _require(
        0 < degree <= nodes - 1,
        "degree must be above 0 and below nodes",
        nodes * max(degree / 2, 1),
    )
    rng = np.random.default_rng(seed)
    pairs = nodes * (nodes - 1) // 2
    chosen = rng.choice(pairs, rng.binomial(pairs, degree / (nodes - 1)), replace=False)
    # Going up to half way round a ring from each node names every pair once.
    steps, sources = np.divmod(chosen, nodes)
    return _graph(nodes, sources, (sources + steps + 1) % nodes)


def small_world(nodes: int, degree: int = 10, rewire: float = 0.1, seed: int = 0) -> Graph:
    """A ring of nodes linked to their `degree` nearest, with a share `rewire` of links moved."""
    fits = 2 <= degree < nodes and degree % 2 == 0
    _require(fits, "degree must be even, at least 2 and less than nodes", nodes * degree / 2)
    _require(0 <= rewire <= 1, "rewire must be from 0 to 1")
    rng = np.random.default_rng(seed)
    sources = np.repeat(np.arange(nodes), degree // 2)
    steps = np.tile(np.arange(1, degree // 2 + 1), nodes)
    moved = rng.random(len(steps)) < rewire
    steps[moved] = rng.integers(1, nodes, moved.sum())
    return _graph(nodes, sources, (sources + steps) % nodes)


def planted_communities(
    nodes: int, communities: int = 10, degree: float = 10, mixing: float = 0.1, seed: int = 0
) -> Graph:
    """Equal groups, with a share `mixing` of links between them. Nodes have a `community`."""
    _require(2 <= communities <= nodes // 2, "communities must be from 2 to half of nodes")
    _require(
        0 < degree < nodes, "degree must be above 0 and below nodes", nodes * max(degree / 2, 1)
    )
    _require(0 <= mixing <= 1, "mixing must be from 0 to 1")
    rng = np.random.default_rng(seed)
    bounds = np.arange(communities + 1) * nodes // communities
    community = np.repeat(np.arange(communities), np.diff(bounds))
    sources = rng.integers(nodes, size=round(nodes * degree / 2))
    first, size = bounds[community[sources]], np.diff(bounds)[community[sources]]
    inside = first + (sources - first + rng.integers(1, size)) % size
    outside = (first + rng.integers(size, nodes)) % nodes
    targets = np.where(rng.random(len(sources)) < mixing, outside, inside)
    return replace(_graph(nodes, sources, targets), attributes={"community": community.tolist()})


def heavy_tailed_digraph(
    nodes: int, degree: float = 10, reciprocity: float = 0.3, exponent: float = 2.5, seed: int = 0
) -> Graph:
    """About `degree` arcs out of a node, of which a share `reciprocity` is returned.

    Both ends of a link are drawn by weights that follow a power law with the given exponent.
    """
    _require(0 < degree < nodes, "degree must be above 0 and below nodes", nodes * max(degree, 1))
    _require(0 <= reciprocity <= 1, "reciprocity must be from 0 to 1")
    _require(exponent > 2, "exponent must be above 2")
    rng = np.random.default_rng(seed)
    draws = rng.random((2, round(nodes * degree * (1 - reciprocity / 2))))
    ends = (nodes * draws ** ((exponent - 1) / (exponent - 2))).astype(np.int64)
    linked = _graph(nodes, ends[0], ends[1])
    low, high = np.repeat(np.arange(nodes), linked.degrees), linked.targets
    low, high = low[low < high], high[low < high]
    both = rng.random(len(low)) < reciprocity / (2 - reciprocity)
    upward = rng.random(len(low)) < 0.5
    up, down = both | upward, both | ~upward
    return _graph(nodes, np.r_[low[up], high[down]], np.r_[high[up], low[down]], directed=True)


def followers(
    nodes: int,
    degree: float = 20,
    languages: int = 20,
    mixing: float = 0.15,
    friends: float = 0.2,
    casual: float = 0.1,
    directed: bool = False,
    seed: int = 0,
) -> Graph:
    """Accounts that each follow about `degree` others, among them a few celebrities.

    Many follow only one or two, and a few follow thousands. The k-th of the `languages` has a
    share of the accounts in proportion to 1/k, and within it the account of rank r is followed
    in proportion to 1/(r + 2). A share `mixing` of follows ignores language. A share `friends`
    goes instead to an account of nearly the same rank, which follows back half of the time.
    A share `casual` of the accounts has no followers, and follows only a few of the best known.
    Nodes have a `language`, and the year in which they `joined`, which is earlier for the popular.
    """
    _require(1 <= degree < nodes, "degree must be at least 1 and below nodes", nodes * degree)
    _require(1 <= languages <= nodes // 10, "languages must be from 1 to a tenth of nodes")
    _require(max(mixing, friends, casual) < 1, "mixing, friends and casual must be below 1")
    rng = np.random.default_rng(seed)
    shares = np.cumsum(1 / np.arange(1, languages + 1))
    bounds = np.r_[0, np.round(nodes * shares / shares[-1]).astype(np.int64)]
    sizes = np.diff(bounds)
    language = np.repeat(np.arange(languages, dtype=np.int32), sizes)
    follows = 1 + np.minimum((degree - 1) * rng.pareto(2, nodes) + rng.random(nodes), 5000)
    standing = (np.arange(nodes) - bounds[language]) / sizes[language]
    idle = standing >= 1 - casual
    follows[idle] = rng.integers(1, 4, idle.sum())
    followed = np.ceil([sizes * (1 - casual), sizes**0.5]).astype(np.int64)
    blocks = []
    for accounts in np.array_split(
        np.arange(nodes, dtype=np.int32), 1 + int(nodes * degree) // BLOCK
    ):
        sources = np.repeat(accounts, follows[accounts].astype(np.int64))
        among, kind = language[sources], rng.random(len(sources), np.float32)
        abroad = np.flatnonzero(kind < mixing * (1 - friends))
        among[abroad] = language[rng.integers(nodes, size=len(abroad))]
        ranks = _zipf_ranks(rng, followed[idle[sources].view(np.int8), among])
        targets = (bounds[among] + ranks).astype(np.int32)
        close = np.flatnonzero((kind >= 1 - friends) & ~idle[sources])
        targets[close] = (sources[close] + rng.integers(-20, 21, len(close))) % nodes
        blocks.append((sources, targets))
        if directed:
            blocks.append((targets[close[::2]], sources[close[::2]]))
    joined = 2010 + (8 * standing + 8 * rng.random(nodes)).astype(np.int64)
    attributes = {"language": language.tolist(), "joined": joined.tolist()}
    return replace(_from_blocks(nodes, blocks, directed), attributes=attributes)


def audiences(
    nodes: int,
    authors: int | None = None,
    degree: float = 1.5,
    directed: bool = False,
    seed: int = 0,
) -> Graph:
    """Readers who each follow about `degree` authors, so that most have a single link.

    The author of rank r is followed in proportion to 1/(r + 2), and follows one of higher rank.
    There are √nodes `authors` unless that is given. Nodes have a `role`.
    """
    authors = round(nodes**0.5) if authors is None else authors
    _require(1 <= authors < nodes, "authors must be at least 1 and less than nodes")
    _require(degree >= 1, "degree must be at least 1", nodes * degree)
    rng = np.random.default_rng(seed)
    readers = np.repeat(np.arange(authors, nodes), 1 + rng.poisson(degree - 1, nodes - authors))
    sources = np.r_[np.arange(1, authors), readers]
    graph = _graph(nodes, sources, _zipf_ranks(rng, np.minimum(sources, authors)), directed)
    return replace(
        graph, attributes={"role": ["author"] * authors + ["reader"] * (nodes - authors)}
    )


def _zipf_ranks(rng: np.random.Generator, sizes: Indices) -> Indices:
    """For each size, a rank r from 0 up to below it, with a chance close to c/(r + 2)."""
    ranks = 1.5 * np.expm1(rng.random(len(sizes)) * np.log1p(sizes / 1.5))
    return np.minimum(ranks.astype(np.int64), sizes - 1)  # type: ignore[no-any-return]


def farms(nodes: int, count: int = 30, size: int = 1500, ties: int = 8, seed: int = 0) -> Graph:
    """A `pa` network with `count` bot farms of `size` nodes, each tied to it by `ties` links.

    The farms are `pa` networks too, and take the last of the `nodes` numbers.
    """
    main = nodes - count * size
    _require(min(main, size) > 5, "size, and nodes less count × size, must each be at least 6")
    _require(ties >= 1, "ties must be at least 1", 5 * nodes + count * ties)
    rng = np.random.default_rng(seed)
    blocks = list(preferential_attachment(main, seed=seed).pairs())
    for first in range(main, nodes, size):
        farm = preferential_attachment(size, seed=seed + first)
        blocks += [(u + first, v + first) for u, v in farm.pairs()]
        blocks.append((rng.integers(main, size=ties), first + rng.integers(size, size=ties)))
    return _from_blocks(nodes, blocks, directed=False)


def celebrity(nodes: int, fans: int = 100_000, ties: int = 1000, seed: int = 0) -> Graph:
    """A `pa` network and one celebrity, the last node, who is linked to `ties` of its nodes.

    The celebrity also has `fans`, which have no other link.
    """
    main = nodes - fans - 1
    fits = main > 5 and 1 <= ties <= main
    _require(fits, "nodes must exceed fans and ties together, and ties be at least 1", nodes)
    linked = np.r_[np.random.default_rng(seed).choice(main, ties, replace=False), main : nodes - 1]
    blocks = list(preferential_attachment(main, seed=seed).pairs())
    blocks.append((linked, np.full_like(linked, nodes - 1)))
    return _from_blocks(nodes, blocks, directed=False)


def grid(nodes: int, width: int | None = None) -> Graph:
    """A lattice filled row by row, square unless `width` is given."""
    _require(nodes >= 2, "nodes must be at least 2", 2 * nodes)
    width = round(nodes**0.5) if width is None else width
    _require(1 <= width <= nodes, "width must be from 1 to nodes")
    across, down = np.flatnonzero(np.arange(1, nodes) % width), np.arange(nodes - width)
    return _graph(nodes, np.r_[across, down], np.r_[across + 1, down + width])


def star(nodes: int) -> Graph:
    """Node 0 linked to every other."""
    _require(nodes >= 2, "nodes must be at least 2", nodes)
    return _graph(nodes, np.zeros(nodes - 1, np.int64), np.arange(1, nodes))


def path(nodes: int) -> Graph:
    """Each node linked to the next."""
    return grid(nodes, width=1)


GENERATORS: dict[str, Callable[..., Graph]] = {
    "pa": preferential_attachment,
    "er": erdos_renyi,
    "smallworld": small_world,
    "communities": planted_communities,
    "digraph": heavy_tailed_digraph,
    "followers": followers,
    "audiences": audiences,
    "farms": farms,
    "celebrity": celebrity,
    "grid": grid,
    "star": star,
    "path": path,
}


def is_spec(source: str) -> bool:
    return ":" in source and source.partition(":")[0] in GENERATORS


def from_spec(spec: str) -> Graph:
    """The graph that a spec such as `er:nodes=1e5,degree=8` describes."""
    kind, _, settings = spec.partition(":")
    parameters = inspect.signature(GENERATORS[kind]).parameters
    arguments: dict[str, float] = {}
    for setting in filter(None, settings.split(",")):
        name, _, text = (part.strip() for part in setting.partition("="))
        if name not in parameters:
            raise InputError(f"{spec}: {kind} takes {', '.join(parameters)}, not {name!r}")
        if parameters[name].annotation is bool:
            text = {"true": "1", "false": "0"}.get(text.lower(), text)
        whole = parameters[name].annotation is not float
        try:
            value = int(text) if text.isdigit() else float(text)
        except ValueError:
            value = -1
        if not value >= 0 or (whole and value % 1 != 0):
            wanted = "a whole number" if whole else "a number"
            raise InputError(f"{spec}: {name} must be {wanted} from 0 up, not {text!r}")
        arguments[name] = int(value) if whole else value
    if "nodes" not in arguments:
        raise InputError(f"{spec}: give the size, as in {kind}:nodes=1000")
    return GENERATORS[kind](**arguments)


def _require(holds: bool, rule: str, size: float = 0) -> None:
    if not holds:
        raise InputError(rule)
    if size > MOST_LINKS:
        raise InputError(f"a generated graph has at most {MOST_LINKS:,} nodes and as many links")


def _graph(nodes: int, sources: Indices, targets: Indices, directed: bool = False) -> Graph:
    return _from_blocks(nodes, [(sources, targets)], directed)


def _from_blocks(nodes: int, blocks: list[Pairs], directed: bool) -> Graph:
    graph = Graph.from_pairs(np.arange(nodes), blocks, directed=bool(directed))
    return replace(graph, self_links=0, repeats=0)
