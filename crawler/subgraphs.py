"""Sampling a subgraph of a hidden network."""

import functools
import re
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from crawler.api import estimate_async
from crawler.blocking import blocking
from crawler.formatting import printable
from crawler.keywords import EstimateKeywords, with_keywords
from crawler.log.json_text import encode
from crawler.methods.walker import Walker
from crawler.references import is_reference, load
from crawler.samplers.breadth_first import breadth_first
from crawler.samplers.frontier_sampling import frontier
from crawler.samplers.restarts import restarts
from crawler.samplers.spreading import forest_fire, snowball
from crawler.spreadsheet import write_batches
from oracles.errors import InputError

if TYPE_CHECKING:
    import networkx

Sampler = Callable[..., Coroutine[Any, Any, None]]

SAMPLERS: dict[str, Sampler] = {
    "breadth-first": breadth_first,
    "snowball": snowball,
    "forest-fire": forest_fire,
    "frontier": frontier,
    "restarts": restarts,
}
_STEPS_PER_NODE = 10_000


@with_keywords
async def sample_async(
    source: Any = None,
    start: Any = (),
    *,
    nodes: int = 500,
    sampler: str | Sampler = "forest-fire",
    **options: Unpack[EstimateKeywords],
) -> "networkx.Graph":
    """The subgraph induced by the first `nodes` nodes that a sampler steps on.

    `sampler` is one of `SAMPLERS` or a walk of your own, and `params` go to it. The other options
    are those of `estimate`. A budget, or a small network, can leave the sample smaller: the graph's
    own attributes give the `stop_reason`, `seed`, `queries` and `requests`.

    >>> len(sample("lesmis", nodes=20, sampler="snowball", seed=1))
    20
    """
    if isinstance(nodes, bool) or not 1 <= nodes == int(nodes):
        raise InputError(f"nodes must be a whole number above 0, not {nodes}")
    if "method" in options:
        raise InputError("a sample takes a `sampler`, and no `method`")
    if isinstance(sampler, str) and not is_reference(sampler) and sampler not in SAMPLERS:
        raise InputError(f"unknown sampler {sampler!r}: choose from {', '.join(SAMPLERS)}")
    walk = (SAMPLERS.get(sampler) or load(sampler)) if isinstance(sampler, str) else sampler
    walkers: list[Walker] = []

    @functools.wraps(walk)
    async def limited(walker: Walker, **params: Any) -> None:
        walkers[:] = [walker]
        walker.stop_at(nodes)
        await walk(walker, **params)

    options["method"] = limited
    options["steps"] = options.get("steps") or _STEPS_PER_NODE * int(nodes)
    result = await estimate_async(source, start, **options)
    if not walkers:
        raise InputError("the budget ran out before the start was read")
    graph = walkers[0].graph()
    cost = {"queries": result.cost.queries, "requests": result.cost.requests}
    graph.graph.update(stop_reason=result.stop_reason, seed=result.seed, **cost)
    return graph


sample = blocking(sample_async)


def graph_writer(path: Path, force: bool) -> Callable[["networkx.Graph"], None]:
    """A function that writes a graph to `path`, which is checked before anything is paid for."""
    suffix = path.suffix.lower()
    if suffix not in (".graphml", ".gexf", ".gml", ".csv"):
        raise InputError(f"cannot write {path.name}: name a .graphml, .gexf, .gml or .csv file")
    if path.exists() and not force:
        raise InputError(f"{path} exists: choose another name, or overwrite it with `force`")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    return functools.partial(_write_csv if suffix == ".csv" else _write_with_attributes, path)


def _write_csv(path: Path, graph: "networkx.Graph") -> None:
    import pyarrow

    ends = [
        pyarrow.array([str(edge[end]) for edge in graph.edges], pyarrow.string()) for end in (0, 1)
    ]
    with path.open("wb") as file:
        write_batches(file, [pyarrow.table(ends, names=["source", "target"])])


def _write_with_attributes(path: Path, graph: "networkx.Graph") -> None:
    """These formats give an attribute one plain type, so any other is written as JSON text."""
    import networkx

    plain = type(graph)()
    types: dict[str, set[type]] = {}
    for _, attributes in graph.nodes(data=True):
        for name, value in attributes.items():
            types.setdefault(name, set()).update(() if value is None else [type(value)])
    for node, attributes in graph.nodes(data=True):
        plain.add_node(printable(str(node)))
        for name, value in attributes.items():
            if value is not None:
                simple = len(types[name]) == 1 and type(value) in (bool, int, float)
                text = value if isinstance(value, str) else encode(value)
                key = (
                    name
                    if name.isidentifier() and name not in ("id", "label")
                    else re.sub(r"\W", "_", f"attribute_{name}")
                )
                plain.nodes[printable(str(node))][key] = value if simple else printable(text)
    plain.add_edges_from((printable(str(u)), printable(str(v))) for u, v in graph.edges())
    getattr(networkx, f"write_{path.suffix.lower()[1:]}")(plain, path)
