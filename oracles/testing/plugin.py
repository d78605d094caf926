"""The pytest plugin. Every pytest run loads it, so it imports the mock only when that is used."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from oracles.mock.mock_api import MockApi


@pytest.fixture
def mock_api() -> Iterator[Callable[..., "MockApi"]]:
    """`mock_api(graph, **options)` starts a `MockApi`, which is stopped when the test ends."""
    from oracles.mock.mock_api import MockApi

    with ExitStack() as running:

        def start(graph: Any = "lesmis", **options: Any) -> MockApi:
            return running.enter_context(MockApi(graph, **options))

        yield start
