"""The one question an oracle answers, whole (`Oracle`) or by the page (`PagedOracle`).

An oracle sends at most one request per call and never waits or retries: paging, pacing, retries,
counting and logging live above it. One that is an async context manager is entered for the run.
"""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

NodeId = str | int
"""Ids are opaque: two are the same node when their text is the same."""

Attributes = Mapping[str, Any]

MAX_ID_LENGTH = 2048
"""The most characters, or digits, in an id. That leaves room for a URL."""

Direction = Literal["any", "out", "in"]
"""Which list is asked for. An undirected source has only `any`."""


class Quota(NamedTuple):
    """What a reply said of the allowance: `remaining` requests for the next `seconds`."""

    remaining: int
    seconds: float


class Page(NamedTuple):
    """One reply. `cursor` fetches the next page, and is None on the last.

    `attributes` describe the node asked about, and `listed_attributes` the nodes in `ids`, one
    each. All of it is logged, so it must be JSON data and hold no secret. Every field after `ids`
    is optional.
    """

    ids: Sequence[NodeId]
    cursor: str | None = None
    attributes: Attributes | None = None
    listed_attributes: Sequence[Attributes] | None = None
    quota: Quota | None = None

    total: int | None = None
    """The length of the whole list, as the source reports it."""

    listed_counts: Mapping[str, Sequence[int | None]] | None = None
    """For each direction, the reported length of the list of each node in `ids`, or None."""

    page_count: int | None = None
    """How many pages the whole list has, from a source that gives no `total`."""

    listed_unavailable: Sequence[NodeId] | None = None
    """Those of `ids` that the source marks as hidden or suspended. They are not asked about."""

    renamed: NodeId | None = None
    """The id that the node asked about now goes by, if the source gave another."""

    truncated: bool = False
    """Whether the source is known to end this list here although it has more entries."""


class Counts(dict[str, Sequence[Any]]):
    """The reply to a lookup of several nodes. A plain dict will do where there is no `quota`.

    Under each direction is the reported length of each node's list, or None where it is unknown.
    Under "attributes", if the lookup gives any, is each node's attributes or None.
    """

    quota: Quota | None = None


RequestKind = Literal["page", "later page", "pages", "counts", "resolve"]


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

    page_size: int | None = None
    """The ids on a full page. If it is not given, the first page with a cursor shows it."""

    numbered_pages: bool | None = None
    """Whether `page_at` may be called. If it is not given, that is so if the oracle has one."""

    sampled_pages: bool = False
    """Whether `page_at` gives a uniform sample of the list, seeded by the page's number, and not
    a slice of it. Such pages overlap, so they never add up to a whole list."""

    counts_batch: int | None = None
    """The most nodes that `counts` takes. Without it, `counts` is not called."""

    pages_batch: int | None = None
    """The most nodes that `pages` takes. Without it, `pages` is not called."""

    batch_directions: tuple[Direction, ...] | None = None
    """The lists that `pages` can give, if not all of `directions`."""

    later_page_rates: tuple[tuple[int, float], ...] = ()
    """Further limits, which count only the pages after a list's first."""

    account: str = ""
    """Stands for the credentials in use, without revealing them. A quota belongs to an account."""

    unit: str | None = None
    """What the service charges in, such as "credits". The oracle then has `price`."""

    kinds: tuple[str, ...] = ()
    """The kinds of node in a two-sided network. Every id then has the form `kind:id`."""


class Oracle(Protocol):
    """A whole custom oracle."""

    async def neighbours(self, node: Any) -> Iterable[NodeId]:
        """The node's neighbours. Raises `NodeUnavailable` for a private or deleted node."""


class PagedOracle(Protocol):
    """An oracle that answers by the page, and may give attributes and directions."""

    async def page(self, node: Any, direction: Direction, cursor: str | None) -> Page:
        """The page at `cursor` (None for the first) of one of the node's lists."""


class NumberedPages(Protocol):
    """An oracle that can also give any page of a list."""

    async def page_at(self, node: Any, direction: Direction, number: int) -> Page:
        """The page with that number, from 0. Its cursor is None only if it is the last."""


class CountLookup(Protocol):
    """An oracle that can also report the degrees of `Traits.counts_batch` nodes at once."""

    async def counts(self, nodes: Sequence[Any]) -> Mapping[str, Sequence[Any]]:
        """See `Counts`."""


class BatchedPages(Protocol):
    """An oracle that can also give the first pages of `Traits.pages_batch` nodes at once."""

    async def pages(
        self, nodes: Sequence[Any], direction: Direction
    ) -> Sequence[Page | Exception | None]:
        """For each node its first page, None if it is unavailable, or the error that kept it out
        of this reply, so that it is asked about again. Raises `BatchTooLarge` to have it split."""


class Priced(Protocol):
    """An oracle whose service charges in its own `Traits.unit`."""

    def price(self, kind: RequestKind, direction: Direction | None, nodes: int) -> float:
        """What one request about that many nodes costs."""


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


def as_id(node: Any) -> NodeId:
    """An int or str for any hashable label. A whole float, as tables make of ints, is an int."""
    if type(node) in (int, str):
        return node  # type: ignore[no-any-return]
    if isinstance(node, numbers.Real) and not isinstance(node, bool) and node % 1 == 0:
        return int(node)  # type: ignore[call-overload,no-any-return]
    return str(node)


def id_order(node: NodeId) -> tuple[int, str]:
    """The order of every list: short ids first, so that whole numbers keep their own order."""
    text = str(node)
    return len(text), text


def as_number(text: str) -> int | None:
    """The whole number that is written exactly so, if it fits 63 bits. `007` is not one."""
    if text.isascii() and text.isdigit() and len(text) < 20:
        number = int(text)
        if number < 2**63 and str(number) == text:
            return number
    return None
