"""A graph served as a paging, throttling, failing HTTP API."""

from typing import TYPE_CHECKING

from oracles.lazy import lazy_names
from oracles.mock.behaviour import MockOptions

if TYPE_CHECKING:
    from oracles.mock.mock_api import MockApi

__all__ = ["MockApi", "MockOptions"]
__getattr__ = lazy_names(__name__, {"MockApi": "mock_api"})
