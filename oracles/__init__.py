"""Sources of neighbour lists."""

from oracles.errors import (
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    WalkcensusError,
)
from oracles.protocol import Oracle, Page, PagedOracle, Quota, Traits

__all__ = [
    "InputError",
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
]
