"""The one question an oracle answers, whole (`Oracle`) or by the page (`PagedOracle`).

An oracle sends at most one request per call and never waits or retries: paging, pacing, retries,
counting and logging live above it. One that is an async context manager is entered for the run.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

NodeId = str | int
Attributes = Mapping[str, Any]

Direction = Literal["any", "out", "in"]
"""Which list is asked for. An undirected source has only `any`."""


class Quota(NamedTuple):
    """What a reply said of the allowance: `remaining` requests for the next `seconds`."""

    remaining: int
    seconds: float


class Page(NamedTuple):
    """One reply. `cursor` fetches the next page, and is None on the last.

    `attributes` describe the node asked about, and `listed_attributes` the nodes in `ids`, one
    each. All of it is logged, so it must be JSON data and hold no secret.
    """

    ids: Sequence[NodeId]
    cursor: str | None = None
    attributes: Attributes | None = None
    listed_attributes: Sequence[Attributes] | None = None
    quota: Quota | None = None


@dataclass(frozen=True)
class Traits:
    """What an oracle says of itself, in an optional `traits` attribute."""

    name: str = ""
    """Identifies the source in the log, which shares answers and rate history by it. No secrets."""

    directions: tuple[Direction, ...] = ("any",)
    """The lists on offer: `("any",)`, `("out", "in")` or `("out",)`."""

    multigraph: bool = False
    """Whether a repeated id is a parallel link."""

    local: bool = False
    """Whether answers are free and immediate, so that the log may commit them in batches."""

    rates: tuple[tuple[int, float], ...] = ()
    """Limits to keep to, each as (requests, seconds)."""

    concurrency: int | None = None
    """The most requests that the source wants in flight."""

    notes: tuple[str, ...] = ()
    """Sentences to show with every result, such as how a file was read."""

    recipe: Mapping[str, Any] | None = None
    """Keyword arguments with which `open_source` makes this oracle again, for `resume`."""


class Oracle(Protocol):
    """A whole custom oracle."""

    async def neighbours(self, node: Any) -> Iterable[NodeId]:
        """The node's neighbours. Raises `NodeUnavailable` for a private or deleted node."""


class PagedOracle(Protocol):
    """An oracle that answers by the page, and may give attributes and directions."""

    async def page(self, node: Any, direction: Direction, cursor: str | None) -> Page:
        """The page at `cursor` (None for the first) of one of the node's lists."""


class Resolver(Protocol):
    """An oracle that can also turn a typed name, such as a handle, into a stable id."""

    def is_id(self, name: NodeId) -> bool:
        """Whether `name` is an id as it stands, so that no request is needed."""

    async def resolve(self, name: NodeId) -> NodeId:
        """The id behind `name`, by one request. Raises `NodeUnavailable` if there is none."""


class StartSupplier(Protocol):
    """An oracle made from a file or a store, whose maker saw the whole graph."""

    def default_start(self, seed: int, links: str | None) -> NodeId:
        """A seeded node in the largest component (of mutual links, if `links` is "mutual")."""
