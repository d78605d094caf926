"""A check that an oracle keeps the promises on which the estimates rest."""

import asyncio
import inspect
import json
import numbers
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import count
from typing import Any

from oracles.errors import BatchTooLarge, NodeUnavailable, RequestFailed, Throttled
from oracles.protocol import Direction, NodeId, Page, Traits

_TRIES = 8
_MOST_PAGES = 1000
_OPPOSITE: dict[Direction, Direction] = {"any": "any", "out": "in", "in": "out"}
_METHOD_OF_TRAIT = {
    "numbered_pages": "page_at",
    "sampled_pages": "page_at",
    "counts_batch": "counts",
    "pages_batch": "pages",
    "unit": "price",
}


async def check_oracle(
    oracle: Any,
    start: NodeId,
    *,
    unavailable: Iterable[NodeId] = (),
    nodes: int = 25,
    mutual: bool = True,
    exact_counts: bool = True,
) -> None:
    """Read about `nodes` nodes near `start`, and raise `AssertionError` at the first broken rule.

    Whatever else the oracle offers (totals, counts, numbered pages, batches) must agree with those
    lists. `unavailable` names nodes that must raise `NodeUnavailable`. Unless `mutual` is false,
    every link must be listed from both of its ends, and unless `exact_counts` is false, every count
    must be its list's length. Each list is read several times with no pacing, so use test data.

    >>> class OneWay:
    ...     async def neighbours(self, node):
    ...         return [(node + 1) % 3]
    >>> asyncio.run(check_oracle(OneWay(), 0))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: '0' lists '1', which does not list it back: ...
    """
    async with oracle if isinstance(oracle, AbstractAsyncContextManager) else nullcontext():
        check = ContractCheck(oracle, exact_counts)
        if hasattr(oracle, "resolve") and not (hasattr(oracle, "is_id") and oracle.is_id(start)):
            start = await _patiently(oracle.resolve, start)
        await check.explore(start, nodes)
        await check.repeatable()
        for node in unavailable:
            await check.unavailable(node)
        check.reported_lengths()
        await check.numbered_pages()
        await check.lookups()
        await check.batches()
    if mutual:
        check.mutual()


class ContractCheck:
    """The lists read from one oracle, and a method for each promise that is tested against them."""

    def __init__(self, oracle: Any, exact_counts: bool) -> None:
        self._oracle, self._exact_counts = oracle, exact_counts
        self._traits = _checked_traits(oracle)
        self._ids: dict[str, NodeId] = {}
        self._lists: dict[tuple[str, Direction], list[Page] | None] = {}
        """The pages of each list, or None if its node is unavailable."""

    async def explore(self, start: NodeId, most: int) -> None:
        queue = [start]
        for node in queue:
            for pages in await self._read_node(node):
                for other in _ids_in(pages):
                    if len(queue) < most and str(other) not in map(str, queue):
                        queue.append(other)
        _require(
            any(_ids_in(self._lists[str(start), way]) for way in self._traits.directions),
            f"the start {start!r} must have neighbours",
        )

    async def repeatable(self) -> None:
        """Ask again, all at once, as several walkers would."""
        again = await asyncio.gather(*(self._read(self._ids[key], way) for key, way in self._lists))
        for ((key, _), before), after in zip(self._lists.items(), again, strict=True):
            _require(
                (before and _ids_in(before)) == (after and _ids_in(after)),
                f"the list of {key!r} changed, or changed order, when asked for beside others",
            )

    async def unavailable(self, node: NodeId) -> None:
        answers = await self._read_node(node)
        _require(None in answers, f"{node!r} must raise NodeUnavailable, but has a list")

    def reported_lengths(self) -> None:
        for (key, direction), pages in self._lists.items():
            for page in pages or ():
                self._count(key, direction, page.total, "Page.total")
                for way, counts in (page.listed_counts or {}).items():
                    self._counts(page.ids, way, counts, "Page.listed_counts")

    async def numbered_pages(self) -> None:
        if not hasattr(self._oracle, "page_at") or self._traits.numbered_pages is False:
            return
        for (key, direction), pages in self._lists.items():
            if pages and pages[0].cursor is not None:
                check = self._samples if self._traits.sampled_pages else self._slices
                await check(self._ids[key], direction, _ids_in(pages))

    async def lookups(self) -> None:
        for nodes in self._groups(self._traits.counts_batch):
            reply = await _patiently(self._oracle.counts, nodes)
            _require(isinstance(reply, Mapping), "counts() must return a dict")
            for key, values in reply.items():
                if key == "attributes":
                    _require(
                        len(values) == len(nodes) and _is_json(values),
                        "the attributes from counts() must be JSON data, one entry for each node",
                    )
                else:
                    self._counts(nodes, key, values, "counts()")

    async def batches(self) -> None:
        for direction in self._traits.batch_directions or self._traits.directions:
            for nodes in self._groups(self._traits.pages_batch):
                await self._batch(nodes, direction)

    def mutual(self) -> None:
        texts = {key: {*map(str, _ids_in(pages))} for key, pages in self._lists.items()}
        for (node, direction), others in texts.items():
            for other in sorted(others - {node}):
                back = other, _OPPOSITE[direction]
                pages = self._lists.get(back)
                _require(
                    not pages or pages[-1].truncated or node in texts[back],
                    f"{node!r} lists {other!r}, which does not list it back: declare "
                    "traits.directions, or pass mutual=False if the source does drop links",
                )

    async def _slices(self, node: NodeId, direction: Direction, whole: list[NodeId]) -> None:
        rule = f"page_at() from 0 to the page with no cursor must give the list of {node!r}"
        pages: list[Page] = []
        for number in count():
            _require(number <= len(whole), rule)
            pages.append(await self._page_at(node, direction, number))
            if pages[-1].cursor is None:
                break
        _require(_ids_in(pages) == whole, rule)
        filled = sum(bool(page.ids) for page in pages)
        _require(
            all(page.page_count in (None, filled, len(pages)) for page in pages),
            f"Page.page_count must be the number of pages, which is {filled} for {node!r}",
        )

    async def _samples(self, node: NodeId, direction: Direction, whole: list[NodeId]) -> None:
        first, again = [(await self._page_at(node, direction, 1)).ids for _ in range(2)]
        _require(first and {*first} <= {*whole}, f"a sample must come from the list of {node!r}")
        _require(first == again, "page_at() must give the same sample for the same number")

    async def _batch(self, nodes: list[NodeId], direction: Direction) -> None:
        try:
            firsts = await _patiently(self._oracle.pages, nodes, direction)
        except BatchTooLarge:
            _require(len(nodes) > 1, "pages() must not find one node too many")
            for half in (nodes[::2], nodes[1::2]):
                await self._batch(half, direction)
            return
        _require(len(firsts) == len(nodes), "pages() must give one entry for each node")
        for node, first in zip(nodes, firsts, strict=True):
            if not isinstance(first, Exception):
                alone = self._lists[str(node), direction]
                pages = first and await self._read(node, direction, self._checked(first, node))
                _require(
                    (pages and {*_ids_in(pages)}) == (alone and {*_ids_in(alone)}),
                    f"pages() and page() disagree about {node!r}: pages() must give each node's "
                    "first page with its cursor, or None if it is unavailable, in the order asked",
                )

    def _groups(self, size: int | None) -> list[list[NodeId]]:
        """The nodes in batches, in reverse, so that a reply in the source's order shows."""
        nodes = [*reversed(self._ids.values())]
        return [nodes[at : at + size] for at in range(0, len(nodes), size)] if size else []

    def _counts(self, nodes: Sequence[NodeId], way: Any, counts: Sequence[Any], where: str) -> None:
        directions = self._traits.directions
        _require(way in directions, f"the keys of {where} must be among {directions}, not {way!r}")
        _require(len(counts) == len(nodes), f"{where} must have one count for each node")
        for node, reported in zip(nodes, counts, strict=True):
            self._count(str(node), way, reported, where)

    def _count(self, key: str, direction: Direction, reported: Any, where: str) -> None:
        if reported is None:
            return
        _require(
            isinstance(reported, numbers.Integral) and int(reported) >= 0,
            f"a count in {where} must be a whole number or None, not {reported!r}",
        )
        pages = self._lists.get((key, direction))
        if self._exact_counts and pages and not pages[-1].truncated:
            _require(
                reported == (length := len(_ids_in(pages))),
                f"{where} gives {reported} for {key!r}, whose list holds {length}: "
                "pass exact_counts=False if the source's counts are only hints",
            )

    async def _read_node(self, node: NodeId) -> list[list[Page] | None]:
        self._ids[str(node)] = node
        for way in self._traits.directions:
            self._lists[str(node), way] = await self._read(node, way)
        return [self._lists[str(node), way] for way in self._traits.directions]

    async def _read(
        self, node: NodeId, direction: Direction, first: Page | None = None
    ) -> list[Page] | None:
        try:
            pages = [first or await self._page(node, direction, None)]
            while pages[-1].cursor is not None:
                _require(
                    len(pages) < _MOST_PAGES,
                    f"the list of {node!r} does not end within {_MOST_PAGES} pages",
                )
                pages.append(await self._page(node, direction, pages[-1].cursor))
        except NodeUnavailable:
            return None
        return pages

    async def _page(self, node: NodeId, direction: Direction, cursor: str | None) -> Page:
        if not hasattr(self._oracle, "page"):
            ids = await _patiently(self._oracle.neighbours, node)
            ids = sorted(ids, key=str) if isinstance(ids, set | frozenset) else ids
            return self._checked(Page(ids), node)
        page = self._checked(await _patiently(self._oracle.page, node, direction, cursor), node)
        _require(
            page.cursor is None or len(page.ids) <= (self._traits.page_size or len(page.ids)),
            f"a page of {node!r} holds {len(page.ids)} ids, more than traits.page_size",
        )
        return page

    async def _page_at(self, node: NodeId, direction: Direction, number: int) -> Page:
        return self._checked(await _patiently(self._oracle.page_at, node, direction, number), node)

    def _checked(self, page: Page, node: NodeId) -> Page:
        """The page, with its ids as a list, once each of its fields has the right form."""
        _require(isinstance(page, Page), "an oracle's pages must be of the type oracles.Page")
        _require(
            isinstance(page.ids, Iterable) and not isinstance(page.ids, str | bytes),
            f"the neighbours of {node!r} must be a list of ids, not {type(page.ids).__name__}",
        )
        ids, kinds = list(page.ids), self._traits.kinds
        for other in ids:
            _require(
                isinstance(other, str | numbers.Integral) and not isinstance(other, bool),
                f"ids must be str or int, but {node!r} lists {other!r}",
            )
            _require(
                not kinds or _kind(other) in {*kinds} - {_kind(node)},
                f"{node!r} lists {other!r}, which is not of the form kind:id with the other kind",
            )
        _require(isinstance(page.cursor, str | None), "a cursor must be text or None")
        _require(
            _is_json([page.attributes, page.listed_attributes]),
            f"the attributes sent with {node!r} must be JSON data",
        )
        _require(
            not page.listed_attributes or len(page.listed_attributes) == len(ids),
            "listed_attributes must have one entry for each id",
        )
        _require({*(page.listed_unavailable or ())} <= {*ids}, "listed_unavailable must be in ids")
        return page._replace(ids=ids)


def _checked_traits(oracle: Any) -> Traits:
    paged = hasattr(oracle, "page")
    _require(paged or hasattr(oracle, "neighbours"), "an oracle needs neighbours() or page()")
    traits: Traits = getattr(oracle, "traits", None) or Traits()
    offered = [("any",), ("out",), *([("out", "in")] if paged else [])]
    _require(traits.directions in offered, f"traits.directions must be one of {offered}")
    _require(_is_json(traits.recipe), "traits.recipe must be JSON data")
    for trait, method in _METHOD_OF_TRAIT.items():
        _require(
            not getattr(traits, trait) or hasattr(oracle, method),
            f"an oracle with traits.{trait} needs {method}()",
        )
    if traits.unit:
        price = oracle.price("page", traits.directions[0], 1)
        _require(isinstance(price, int | float) and price >= 0, "a price must be a number from 0")
    return traits


def _ids_in(pages: list[Page] | None) -> list[NodeId]:
    return [node for page in pages or () for node in page.ids]


def _kind(node: NodeId) -> str:
    return str(node).partition(":")[0]


async def _patiently(ask: Callable[..., Awaitable[Any]], *what: Any) -> Any:
    for tries in range(_TRIES):
        try:
            reply = ask(*what)
            _require(inspect.isawaitable(reply), "an oracle's methods must be async def")
            return await reply
        except BatchTooLarge:
            raise
        except (Throttled, RequestFailed) as error:
            await asyncio.sleep(error.wait or 0.01 * 2**tries)
        except LookupError as error:
            raise AssertionError(
                f"asking for {what[0]!r} raised {error!r}: raise NodeUnavailable for a missing "
                "node, or in a batch give None for it"
            ) from error
    raise AssertionError(f"asking for {what[0]!r} failed {_TRIES} times")


def _is_json(data: Any) -> bool:
    try:
        json.dumps(data, default=dict)
    except (TypeError, ValueError):
        return False
    return True


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)
