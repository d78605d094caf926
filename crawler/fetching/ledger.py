"""What fetching needs from a log."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from oracles.protocol import Direction, NodeId, Page


class Request(NamedTuple):
    """One request's outcome. `query` is None when it resolved a typed name."""

    query: int | None
    sent_at: float
    seconds: float
    outcome: str
    detail: str | None = None
    held_until: float | None = None


class Ledger(Protocol):
    """Where requests and answers are written."""

    def request(self, request: Request) -> None: ...

    def answer(
        self, query: int, number: int, node: NodeId, direction: Direction, page: Page | None
    ) -> None: ...

    def secure(self) -> None:
        """Make all that was written so far survive a kill."""

    def secured(self) -> Awaitable[None]:
        """The same, in a commit that other requests in flight may share."""


class Saved(NamedTuple):
    """The pages that a log holds of one list, which may stop short of its end."""

    pages: Sequence[Page | None]
    own: bool


class Shelf(Protocol):
    """Answers that are already paid for."""

    def take(self, node: NodeId, direction: Direction) -> Saved | None: ...


@dataclass(frozen=True)
class Past:
    """What earlier processes did. `sent` and `held_until` cover all runs on the same source."""

    shelf: Shelf | None = None
    requests: int = 0
    unconfirmed: int = 0
    """Requests that may have been in flight at a kill."""
    reused: int = 0
    sent: Sequence[float] = ()
    held_until: float = 0.0
