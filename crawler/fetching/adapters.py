"""Any oracle as a paged one whose replies have been checked."""

import inspect
import operator
from collections.abc import Awaitable, Callable, Iterable, Mapping, Set
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from typing import Any

from crawler.fetching.plain import as_logged
from oracles.errors import InputError, OracleError
from oracles.protocol import Direction, NodeId, Page, Traits

Pager = Callable[[Any, Direction, str | None], Awaitable[Page]]
_PLAIN = {int, str}


def is_oracle(source: Any) -> bool:
    return any(
        callable(getattr(type(source), n, None)) or n in getattr(source, "__dict__", ())
        for n in ("page", "neighbours")
    )


def entered(oracle: Any) -> AbstractAsyncContextManager[Any]:
    return oracle if isinstance(oracle, AbstractAsyncContextManager) else nullcontext()


def traits_of(oracle: Any) -> Traits:
    traits = getattr(oracle, "traits", None) or Traits()
    return traits if traits.name else replace(traits, name=type(oracle).__qualname__)


def pager_of(oracle: Any, traits: Traits) -> Pager:
    """Of `page` and `neighbours`, uses whichever the oracle's own class defined last."""
    holders = [getattr(oracle, "__dict__", {}), *map(vars, type(oracle).__mro__)]
    paged = next("page" in h for h in holders if "page" in h or "neighbours" in h)
    if not paged and traits.directions == ("out", "in"):
        raise InputError(
            "an oracle that offers in-links must answer by page(node, direction, cursor)"
        )

    async def whole(node: Any, direction: Direction, cursor: str | None) -> Page:
        reply = oracle.neighbours(node)
        if not inspect.isawaitable(reply):
            raise InputError("an oracle's neighbours() must be defined with async def")
        return Page(_checked(await reply, node))

    async def by_page(node: Any, direction: Direction, cursor: str | None) -> Page:
        page = await oracle.page(node, direction, cursor)
        if not isinstance(page, Page) or not isinstance(page.cursor, str | None):
            raise OracleError("an oracle's page() must return a Page, whose cursor is text or None")
        own, listed = as_logged(page.attributes), as_logged(page.listed_attributes)
        return Page(_checked(page.ids, node), page.cursor, own, listed, page.quota)

    if paged and traits.local:
        trusted: Pager = oracle.page
        return trusted
    return by_page if paged else whole


def plain_id(name: Any) -> NodeId:
    """An id as a built-in str or int. Raises TypeError for anything else."""
    if isinstance(name, bool):
        raise TypeError(name)
    return str.__str__(name) if isinstance(name, str) else int(operator.index(name))


def _checked(ids: Any, node: NodeId) -> list[NodeId]:
    """A copy, since the oracle may change its own list before ours is used."""
    if type(ids) is not list:
        if not isinstance(ids, Iterable) or isinstance(ids, str | bytes):
            kind = type(ids).__name__
            raise OracleError(f"the neighbours of {node!r} came as {kind}, not a list")
        if isinstance(ids, Set) and not isinstance(getattr(ids, "mapping", None), Mapping):
            ids = sorted(ids, key=str)
    names = list(ids)
    if _PLAIN.issuperset(map(type, names)):
        return names
    try:
        return [plain_id(name) for name in names]
    except TypeError:
        kinds = ", ".join(sorted({type(name).__name__ for name in names} - {"int", "str"}))
        raise OracleError(f"ids must be str or int, but {node!r} lists {kinds}") from None
