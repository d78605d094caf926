"""Pages as the `answers` table holds them, and reading them back."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select, tuple_

from crawler.fetching.ledger import Saved
from crawler.fetching.listing import Listing
from crawler.fetching.plain import decode, encode
from crawler.log.database import Database, LogError
from crawler.log.schema import answers
from oracles.protocol import Direction, NodeId, Page

_BATCH = 20_000
_EXTRAS = ("cursor", "attributes", "listed_attributes")


def columns(page: Page | None) -> tuple[str | None, str | None]:
    """The `ids` and `extras` of a page. An unavailable node has neither."""
    if page is None:
        return None, None
    if page.cursor is None and not page.attributes and not page.listed_attributes:
        return encode(page.ids), None
    extras = {name: value for name in _EXTRAS if (value := getattr(page, name)) is not None}
    return encode(page.ids), encode(extras)


def page_of(ids: str | None, extras: str | None) -> Page | None:
    if ids is None:
        return None
    try:
        return Page(decode(ids)) if extras is None else Page(decode(ids), **decode(extras))
    except (ValueError, TypeError):
        raise LogError("an answer cannot be read: the log is damaged") from None


def logged_pages(database: Database, run: int) -> Iterator[Any]:
    """A run's rows of (query, page, node, direction, ids, extras), in order, a batch at a time."""
    place = (answers.c.query, answers.c.page)
    query = select(*list(answers.c)[1:]).where(answers.c.run == run).order_by(*place).limit(_BATCH)
    rows = database.rows(query)
    while rows:
        yield from rows
        rows = database.rows(query.where(tuple_(*place) > tuple(rows[-1][:2])))


class LoggedAnswers:
    """The lists of run `own`, and the finished lists of `others`, of which later ones win."""

    def __init__(
        self,
        database: Database,
        own: int,
        others: Sequence[int] = (),
        max_degree: int | None = None,
        multigraph: bool = False,
    ) -> None:
        self._own: dict[str, list[str | None]] = self._read(database, own)
        self.nodes = sum(not key.startswith("in ") for key in self._own)
        self._others: dict[str, list[str | None]] = {}
        for run in others:
            lists = self._read(database, run).items()
            self._others |= {
                key: flat for key, flat in lists if _is_finished(flat, max_degree, multigraph)
            }

    def take(self, node: NodeId, direction: Direction) -> Saved | None:
        key = f"{direction} {node}"
        flat = self._own.pop(key, None)
        own = flat is not None
        flat = flat or self._others.pop(key, None)
        return Saved(list(map(page_of, flat[::2], flat[1::2])), own) if flat else None

    @staticmethod
    def _read(database: Database, run: int) -> dict[str, list[str | None]]:
        lists: dict[str, list[str | None]] = {}
        for _, _, node, direction, ids, extras in logged_pages(database, run):
            lists.setdefault(f"{direction} {decode(node)}", []).extend((ids, extras))
        return lists


def _is_finished(flat: list[str | None], max_degree: int | None, multigraph: bool) -> bool:
    ids, extras = flat[-2:]
    if ids is not None and extras is None:
        return True
    listing = Listing("", max_degree, multigraph)
    for page in map(page_of, flat[::2], flat[1::2]):
        listing.take(page)
        if listing.finished:
            break
    return listing.finished
