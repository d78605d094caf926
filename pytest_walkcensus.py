"""The pytest plugin, which gives every test the fixture `mock_api`.

Every pytest run loads it. It stands outside both packages and imports them only when it must, so
that it does no harm in a project that has a module called `crawler` of its own.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from oracles import MockApi


@pytest.fixture
def mock_api() -> Iterator[Callable[..., "MockApi"]]:
    """`mock_api(source, **options)` serves a graph or a crawl's log until the test ends."""
    from oracles import MockApi
    from oracles.sql import is_sqlite

    def start(graph: Any = "lesmis", **options: Any) -> MockApi:
        is_path = isinstance(graph, str | os.PathLike)
        if is_path and ("://" in str(graph) or is_sqlite(Path(graph).expanduser())):
            from crawler.testing import mock_of

            return running.enter_context(mock_of(graph, **options))
        return running.enter_context(MockApi(graph, **options))

    with ExitStack() as running:
        yield start
