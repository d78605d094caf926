"""A graph served as a paging, throttling, failing HTTP API."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from oracles.mock.behaviour import MockOptions

if TYPE_CHECKING:
    from oracles.mock.mock_api import MockApi

__all__ = ["MockApi", "MockOptions"]
__getattr__, *_ = attach(__name__, submod_attrs={"mock_api": ["MockApi"]})
