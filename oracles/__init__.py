"""Sources of neighbour lists."""

from typing import TYPE_CHECKING

from oracles.errors import (
    BatchTooLarge,
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    WalkcensusError,
)
from oracles.lazy import lazy_names
from oracles.protocol import Counts, Oracle, Page, PagedOracle, Quota, Traits

if TYPE_CHECKING:
    from oracles.files.loading import load_graph
    from oracles.graph import Graph
    from oracles.http.oracle import HttpOracle
    from oracles.memory import MemoryOracle
    from oracles.mock.mock_api import MockApi
    from oracles.sources import open_source
    from oracles.sql.edge_table import EdgeTableOracle
    from oracles.sql.importing import import_graph
    from oracles.sql.store import StoreOracle
    from oracles.testing.contract import check_oracle

__getattr__ = lazy_names(
    __name__,
    {
        "EdgeTableOracle": "sql.edge_table",
        "Graph": "graph",
        "HttpOracle": "http.oracle",
        "MemoryOracle": "memory",
        "MockApi": "mock.mock_api",
        "StoreOracle": "sql.store",
        "check_oracle": "testing.contract",
        "import_graph": "sql.importing",
        "load_graph": "files.loading",
        "open_source": "sources",
    },
)

__all__ = [
    "BatchTooLarge",
    "Counts",
    "EdgeTableOracle",
    "Graph",
    "HttpOracle",
    "InputError",
    "MemoryOracle",
    "MockApi",
    "NodeUnavailable",
    "Oracle",
    "OracleError",
    "Page",
    "PagedOracle",
    "Quota",
    "RequestFailed",
    "StoreOracle",
    "Throttled",
    "Traits",
    "WalkcensusError",
    "check_oracle",
    "import_graph",
    "load_graph",
    "open_source",
]
