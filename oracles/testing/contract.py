"""A check that an oracle keeps the promises on which the estimates rest."""

import asyncio
import inspect
import json
import numbers
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from oracles.errors import NodeUnavailable, RequestFailed, Throttled
from oracles.protocol import Direction, NodeId, Page, Traits

_TRIES = 8
_MOST_PAGES = 1000
_OPPOSITE: dict[Direction, Direction] = {"any": "any", "out": "in", "in": "out"}


async def check_oracle(
    oracle: Any,
    start: NodeId,
    *,
    unavailable: Iterable[NodeId] = (),
    nodes: int = 25,
    mutual: bool = True,
) -> None:
    """Read about `nodes` nodes near `start`, and raise `AssertionError` at the first broken rule.

    `unavailable` names nodes that must raise `NodeUnavailable`. Unless `mutual` is false, every
    link must be listed from both of its ends. Each list is read twice, with no pacing, so aim the
    oracle at test data.
    """
    async with oracle if isinstance(oracle, AbstractAsyncContextManager) else nullcontext():
        reader = _Reader(oracle)
        if hasattr(oracle, "resolve") and not (hasattr(oracle, "is_id") and oracle.is_id(start)):
            start = await _patiently(oracle.resolve, start)
        lists = await reader.explore(start, nodes)
        _require(
            any(lists[str(start), direction] for direction in reader.directions),
            f"the start {start!r} must have neighbours",
        )
        await reader.check_repeatable(lists)
        for node in unavailable:
            answers = [await reader.read(node, direction) for direction in reader.directions]
            _require(None in answers, f"{node!r} must raise NodeUnavailable, but has a list")
    if mutual:
        _check_mutual(lists)


_Lists = dict[tuple[str, Direction], list[NodeId] | None]


class _Reader:
    def __init__(self, oracle: Any) -> None:
        self._oracle = oracle
        self._paged = hasattr(oracle, "page")
        self._ids: dict[str, NodeId] = {}
        _require(
            self._paged or hasattr(oracle, "neighbours"), "an oracle needs neighbours() or page()"
        )
        traits = getattr(oracle, "traits", None) or Traits()
        self.directions = traits.directions
        offered = [("any",), ("out",), *([("out", "in")] if self._paged else [])]
        _require(self.directions in offered, f"traits.directions must be one of {offered}")
        _require(_is_json(traits.recipe), "traits.recipe must be JSON data")

    async def explore(self, start: NodeId, most: int) -> _Lists:
        lists: _Lists = {}
        self._ids[str(start)] = start
        queue = [start]
        for node in queue:
            for direction in self.directions:
                ids = lists[str(node), direction] = await self.read(node, direction)
                for other in ids or ():
                    if str(other) not in self._ids and len(queue) < most:
                        self._ids[str(other)] = other
                        queue.append(other)
        return lists

    async def check_repeatable(self, lists: _Lists) -> None:
        """Ask again, all at once, as several walkers would."""
        again = await asyncio.gather(*(self.read(self._ids[key], way) for key, way in lists))
        for (key, _), before, after in zip(lists, lists.values(), again, strict=True):
            _require(
                before == after,
                f"the list of {key!r} changed, or changed order, when asked for beside others",
            )

    async def read(self, node: NodeId, direction: Direction) -> list[NodeId] | None:
        ids: list[NodeId] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            try:
                page = await self._page(node, direction, cursor)
            except NodeUnavailable:
                return None
            ids += _checked(page, node)
            if (cursor := page.cursor) is None:
                return ids
        raise AssertionError(f"the list of {node!r} does not end within {_MOST_PAGES} pages")

    async def _page(self, node: NodeId, direction: Direction, cursor: str | None) -> Page:
        if not self._paged:
            ids = await _patiently(self._oracle.neighbours, node)
            return Page(sorted(ids, key=str) if isinstance(ids, set | frozenset) else ids)
        page = await _patiently(self._oracle.page, node, direction, cursor)
        if not isinstance(page, Page):
            raise AssertionError("page() must return an oracles.Page")
        return page


def _checked(page: Page, node: NodeId) -> list[NodeId]:
    _require(
        isinstance(page.ids, Iterable) and not isinstance(page.ids, str | bytes),
        f"the neighbours of {node!r} must be a list of ids, not {type(page.ids).__name__}",
    )
    ids = list(page.ids)
    for other in ids:
        _require(
            isinstance(other, str | numbers.Integral) and not isinstance(other, bool),
            f"ids must be str or int, but {node!r} lists {other!r}",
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
    return ids


def _check_mutual(lists: _Lists) -> None:
    for (node, direction), ids in lists.items():
        for other in map(str, ids or ()):
            back = lists.get((other, _OPPOSITE[direction]))
            _require(
                back is None or other == node or node in map(str, back),
                f"{node!r} lists {other!r}, which does not list it back: declare "
                "traits.directions, or pass mutual=False if the source does drop links",
            )


async def _patiently(ask: Callable[..., Awaitable[Any]], *what: Any) -> Any:
    for tries in range(_TRIES):
        try:
            reply = ask(*what)
            _require(inspect.isawaitable(reply), "an oracle's methods must be async def")
            return await reply
        except (Throttled, RequestFailed) as error:
            await asyncio.sleep(error.wait or 0.01 * 2**tries)
        except LookupError as error:
            raise AssertionError(
                f"asking for {what[0]!r} raised {error!r}: raise NodeUnavailable for a missing node"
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
