"""Any oracle as one with every kind of call, whose replies have been checked."""

import inspect
import operator
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from numbers import Real
from typing import Any

from crawler.log.json_text import as_logged
from crawler.log.pages import Lookup
from oracles.errors import InputError, NodeUnavailable, OracleError
from oracles.protocol import MAX_ID_LENGTH, Direction, NodeId, Page, Traits

Pager = Callable[[Any, Direction, Any], Awaitable[Page]]
_PLAIN = {int, str}
_HIGHEST_ID = 10**MAX_ID_LENGTH
_HIGHEST_COUNT = 2**31 - 1


def is_oracle(source: Any) -> bool:
    return any(
        callable(getattr(type(source), n, None)) or n in getattr(source, "__dict__", ())
        for n in ("page", "neighbours")
    )


def entered(oracle: Any) -> AbstractAsyncContextManager[Any]:
    return oracle if isinstance(oracle, AbstractAsyncContextManager) else nullcontext()


def traits_of(oracle: Any) -> Traits:
    """The oracle's traits with a name, and with no ability that it has no method for."""
    traits = getattr(oracle, "traits", None) or Traits()
    return replace(
        traits,
        name=traits.name or type(oracle).__qualname__,
        numbered_pages=hasattr(oracle, "page_at") and traits.numbered_pages is not False,
        counts_batch=traits.counts_batch if hasattr(oracle, "counts") else None,
        pages_batch=traits.pages_batch if hasattr(oracle, "pages") else None,
        unit=traits.unit if hasattr(oracle, "price") else None,
    )


def pager_of(oracle: Any, traits: Traits) -> Pager:
    """Of `page` and `neighbours`, uses whichever the oracle's own class defined last."""
    holders = [getattr(oracle, "__dict__", {}), *map(vars, type(oracle).__mro__)]
    if next("page" in h for h in holders if "page" in h or "neighbours" in h):
        return checking(oracle.page, traits)
    if traits.directions == ("out", "in"):
        raise InputError(
            "an oracle that offers in-links must answer by page(node, direction, cursor)"
        )

    async def whole(node: Any, direction: Direction, cursor: str | None) -> Page:
        reply = oracle.neighbours(node)
        if not inspect.isawaitable(reply):
            raise InputError("an oracle's neighbours() must be defined with async def")
        return Page(_checked_ids(await reply, node))

    return whole


def checking(pager: Pager, traits: Traits) -> Pager:
    """`page` or `page_at`, with its replies checked unless the source is local."""

    async def checked(node: Any, direction: Direction, place: Any) -> Page:
        return checked_page(await pager(node, direction, place), node)

    return pager if traits.local else checked


def checked_page(page: Any, node: NodeId) -> Page:
    """A copy as a replay would read it, so that a live run sees the same."""
    if not isinstance(page, Page) or not isinstance(page.cursor, str | None):
        raise OracleError("an oracle's page() must return a Page, whose cursor is text or None")
    ids, listed, counts = _checked_ids(page.ids, node), page.listed_attributes, page.listed_counts
    for column in (listed, *(counts or {}).values()):
        if column is not None and len(column) not in (0, len(ids)):
            raise OracleError(
                f"a page of {node!r} has {len(ids)} ids, but counts or attributes for {len(column)}"
            )
    return Page(
        ids,
        page.cursor,
        as_logged(page.attributes),
        as_logged(listed),
        page.quota,
        _count(page.total),
        {side: list(map(_count, column)) for side, column in counts.items()} if counts else None,
        _count(page.page_count),
        _checked_ids(page.listed_unavailable, node) if page.listed_unavailable else None,
        None if page.renamed is None else _checked_ids([page.renamed], node)[0],
        bool(page.truncated),
    )


def checked_batch(
    reply: Any, nodes: Sequence[NodeId], local: bool
) -> list[Page | Exception | None]:
    if not isinstance(reply, Sequence) or len(reply) != len(nodes):
        raise OracleError("an oracle's pages() must return a page, or None, for each node")
    pages = [None if isinstance(page, NodeUnavailable) else page for page in reply]
    return [
        page if local or page is None or isinstance(page, Exception) else checked_page(page, node)
        for page, node in zip(pages, nodes, strict=True)
    ]


def checked_counts(reply: Any, nodes: Sequence[NodeId], traits: Traits) -> list[Lookup]:
    """What a reply to `counts` says of each node."""
    if not isinstance(reply, Mapping) or any(len(c) != len(nodes) for c in reply.values()):
        raise OracleError("an oracle's counts() must give a count, or None, for each node")
    columns = {side: list(map(_count, reply[side])) for side in traits.directions if side in reply}
    found: list[Lookup] = [{s: c[at] for s, c in columns.items()} for at in range(len(nodes))]
    for said, attributes in zip(found, as_logged(reply.get("attributes")) or (), strict=False):
        if attributes:
            said["attributes"] = attributes
    return found


def plain_id(name: Any) -> NodeId:
    """An id as a built-in str or int. Raises TypeError for anything else."""
    if isinstance(name, bool):
        raise TypeError(name)
    return str.__str__(name) if isinstance(name, str) else int(operator.index(name))


def _count(value: Any) -> int | None:
    """A count is only a hint, so one that cannot be true is as good as none."""
    if (type(value) is int or isinstance(value, Real)) and 0 <= float(value) <= _HIGHEST_COUNT:
        return int(value)  # type: ignore[arg-type]
    return None


def _checked_ids(ids: Any, node: NodeId) -> list[NodeId]:
    """A copy, since the oracle may change its own list before ours is used."""
    if type(ids) is not list:
        if not isinstance(ids, Iterable) or isinstance(ids, str | bytes):
            kind = type(ids).__name__
            raise OracleError(f"the neighbours of {node!r} came as {kind}, not a list")
        if isinstance(ids, Set) and not isinstance(getattr(ids, "mapping", None), Mapping):
            ids = sorted(ids, key=str)
    names: list[Any] = list(ids)
    types = set(map(type, names))
    if not types <= _PLAIN:
        try:
            names = [plain_id(name) for name in names]
        except TypeError:
            kinds = ", ".join(sorted(kind.__name__ for kind in types - _PLAIN))
            raise OracleError(f"ids must be str or int, but {node!r} lists {kinds}") from None
    if types == {str}:
        too_long = max(map(len, names)) > MAX_ID_LENGTH
    elif types == {int}:
        too_long = max(map(abs, names)) >= _HIGHEST_ID
    else:
        too_long = any(
            len(name) > MAX_ID_LENGTH if type(name) is str else abs(name) >= _HIGHEST_ID
            for name in names
        )
    if too_long:
        raise OracleError(f"{node!r} lists an id of more than {MAX_ID_LENGTH:,} characters")
    return names
