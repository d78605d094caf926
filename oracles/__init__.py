"""Sources of neighbour lists."""

from typing import TYPE_CHECKING

from oracles.errors import (
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    WalkcensusError,
)
from oracles.lazy import lazy_names
from oracles.protocol import Oracle, Page, PagedOracle, Quota, Traits

if TYPE_CHECKING:
    from oracles.files.loading import load_graph
    from oracles.graph import Graph
    from oracles.memory import MemoryOracle
    from oracles.sources import open_source

__getattr__ = lazy_names(
    __name__,
    {
        "Graph": "graph",
        "MemoryOracle": "memory",
        "load_graph": "files.loading",
        "open_source": "sources",
    },
)

__all__ = [
    "Graph",
    "InputError",
    "MemoryOracle",
    "NodeUnavailable",
    "Oracle",
    "OracleError",
    "Page",
    "PagedOracle",
    "Quota",
    "RequestFailed",
    "Throttled",
    "Traits",
    "WalkcensusError",
    "load_graph",
    "open_source",
]
