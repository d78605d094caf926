"""Sources of neighbour lists."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from oracles.errors import (
    BatchTooLarge,
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    WalkcensusError,
)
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

__getattr__, *_ = attach(
    __name__,
    submod_attrs={
        "sql.edge_table": ["EdgeTableOracle"],
        "graph": ["Graph"],
        "http.oracle": ["HttpOracle"],
        "memory": ["MemoryOracle"],
        "mock.mock_api": ["MockApi"],
        "sql.store": ["StoreOracle"],
        "testing.contract": ["check_oracle"],
        "sql.importing": ["import_graph"],
        "files.loading": ["load_graph"],
        "sources": ["open_source"],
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
