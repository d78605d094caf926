"""What a dialect is asked, and what it must be able to say."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from oracles.mock.allowance import Window
from oracles.mock.network import Network
from oracles.protocol import NodeId


class Question(NamedTuple):
    origin: str
    raw_path: str
    path: list[str]
    """The decoded segments."""
    query: Mapping[str, str]
    stall: bool
    """Whether to send an empty page that leads on to the real one."""

    def link(self, raw_path: str | None = None, **params: object) -> str:
        """The URL of this request, with the given parts changed."""
        return f"{self.origin}{raw_path or self.raw_path}?{urlencode({**self.query, **params})}"


class Answer(NamedTuple):
    body: Any
    status: int = 200
    headers: Mapping[str, str] = {}


class Dialect(ABC):
    largest_page = 100
    windows_on_the_clock = False

    def __init__(self, network: Network, page_size: int | None) -> None:
        self.network = network
        self.page_size = page_size or self.largest_page

    @abstractmethod
    def answer(self, question: Question) -> Answer:
        """Raises `ValueError` for parameters that make no sense."""

    def node_id(self, node: int) -> NodeId:
        """The id by which a crawl knows the node."""
        return node + 1

    def handle(self, node: int) -> str:
        """What a user types to start at the node."""
        return self.network.label(node)

    def bad_request(self) -> Answer:
        return Answer({"error": "bad request"}, 400)

    def bad_token(self, given: bool) -> Answer:
        return Answer({"error": "bad token" if given else "a token is needed"}, 401)

    def throttled(self, wait: float) -> Answer:
        """The reply once the allowance is spent."""
        return Answer({"error": "too many requests"}, 429, retry_after(wait))

    def overloaded(self) -> Answer:
        """A call to slow down that the allowance did not foretell."""
        return self.throttled(1.0)

    def quota_headers(self, window: Window) -> dict[str, str]:
        return {}

    def size(self, asked: str | None, usual: int) -> int:
        """The page size, silently capped."""
        size = usual if asked is None else int(asked)
        if size < 1:
            raise ValueError(size)
        return min(size, self.page_size)


def retry_after(wait: float) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(wait))}


def limit_headers(prefix: str, window: Window, reset: object) -> dict[str, str]:
    return {
        f"{prefix}RateLimit-Limit": str(window.limit),
        f"{prefix}RateLimit-Remaining": str(window.remaining),
        f"{prefix}RateLimit-Reset": str(reset),
    }
