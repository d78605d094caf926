"""The ways in which an API leads to the next page.

Each style turns a page into the URL or the parameters of the next request, or None at the end. A
short or empty page never ends a list whose server can say so itself.
"""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from oracles.errors import OracleError
from oracles.http.expressions import Expression, value_at, wrong_shape
from oracles.http.replies import Reply

MORE_FLAGS = ("has_more", "hasMore", "has_next", "hasNext", "has_next_page", "hasNextPage")
"""The usual names of a flag that says whether a page follows. They are heeded without `more`."""

_NEXT_KEYS = ("next", "next_cursor", "nextCursor", "next_page_token", "nextPageToken", "next_url")
_PAGING_PLACES = ((), ("meta",), ("paging",), ("pagination",), ("pageInfo",), ("links",))

Onward = str | dict[str, Any] | None


class PageSeen(NamedTuple):
    """What a style may go by. `subject` is the part of the reply that expressions start from."""

    reply: Reply
    subject: Any
    received: int
    """The items on this page, with those that the profile filters out."""

    sent: Callable[[str], Any]
    """The value of a parameter in the request."""

    total: int | None
    page_size: int | None
    """The length of a full page, as far as it is known."""


class Style(
    msgspec.Struct, tag_field="style", forbid_unknown_fields=True, kw_only=True, omit_defaults=True
):
    """A way of paging."""

    more: Expression | None = None
    place: Literal["query", "body"] | None = None
    repeat_ends: bool = False

    def after(self, page: PageSeen) -> Onward:
        raise NotImplementedError

    def params_at(self, number: int, page_size: int | None) -> dict[str, Any] | None:
        """The parameters of the page with that number, from 0, if pages can be picked."""
        return None

    def page_count(self, reply: Reply) -> int | None:
        return None

    def says_more(self, subject: Any, beside: Expression | None = None) -> bool | None:
        """Whether the reply says that a page follows. None if it does not say."""
        if self.more is None:
            near = [beside.path[:-1]] if beside and beside.path else []
            flags = (value_at(subject, (*at, flag)) for at in [*near, ()] for flag in MORE_FLAGS)
            return next((flag for flag in flags if isinstance(flag, bool)), None)
        more = self.more.find(subject)
        if not isinstance(more, bool):
            raise wrong_shape("'more' is not true or false")
        return more

    def _next(self, page: PageSeen, where: Expression, kind: Any, noun: str) -> Any:
        more = self.says_more(page.subject, where)
        value = None if more is False else where.find(page.subject)
        if value is None or value is False or value in ("", [], {}):
            if more and not page.reply.next_link:
                raise wrong_shape(f"it says that a page follows, but '{where.text}' is empty")
            return None
        if value is True or not isinstance(value, kind):
            raise wrong_shape(f"'{where.text}' is not {noun}")
        return value


class OnePage(Style, tag="none"):
    """A list is one reply, whatever that reply suggests."""

    def after(self, page: PageSeen) -> Onward:
        return None


class Undeclared(Style, tag="undeclared"):
    """The paging where none is given: a bare URL's `next`, the `Link` header, or one reply."""

    next: Expression | None = None

    def after(self, page: PageSeen) -> Onward:
        url = self.next and self._next(page, self.next, str, "a URL")
        if not url and self.says_more(page.subject) is False:
            return page.reply.next_link
        return url or page.reply.next_link or _refuse_further_pages(page.subject)


class NextUrl(Style, tag="url"):
    """The body holds the next page's URL, or else the `Link` header does."""

    next: Expression

    def after(self, page: PageSeen) -> Onward:
        url: str | None = self._next(page, self.next, str, "a URL")
        return url or page.reply.next_link


class LinkHeader(Style, tag="link"):
    """The `Link` header holds it, as `rel="next"`. If `param` numbers the pages, any can be had."""

    param: str | None = None
    first: int = 1

    def after(self, page: PageSeen) -> Onward:
        return page.reply.next_link

    def params_at(self, number: int, page_size: int | None) -> dict[str, Any] | None:
        return {self.param: self.first + number} if self.param else None

    def page_count(self, reply: Reply) -> int | None:
        last = _whole(dict(parse_qsl(urlsplit(reply.last_link or "").query)).get(self.param or ""))
        return None if last is None else last - self.first + 1


class Cursor(Style, tag="cursor"):
    """The body holds a value to send back as `param`. A value in `end` closes the list."""

    next: Expression
    param: str = "cursor"
    end: tuple[int | str, ...] = (0, "0", -1, "-1")

    def after(self, page: PageSeen) -> Onward:
        cursor = self._next(page, self.next, (str, int, float, list, dict), "a cursor")
        if cursor is None or (cursor in self.end and not self.says_more(page.subject, self.next)):
            return page.reply.next_link
        return {self.param: cursor}


class Relay(Style, tag="relay"):
    """A GraphQL connection, whose `pageInfo` is at `info`."""

    info: Expression
    param: str = "after"

    def after(self, page: PageSeen) -> Onward:
        info = self.info.find(page.subject)
        more, cursor = value_at(info, ("hasNextPage",)), value_at(info, ("endCursor",))
        if not isinstance(more, bool) or (more and not isinstance(cursor, str | int)):
            raise wrong_shape(f"'{self.info.text}' lacks 'hasNextPage' or 'endCursor'")
        return {self.param: cursor} if more else None


class Continuation(Style, tag="continuation"):
    """The body holds an object, all of which is merged into the first request's parameters."""

    next: Expression

    def after(self, page: PageSeen) -> Onward:
        return self._next(page, self.next, dict, "an object") or None


class PageNumber(Style, tag="page"):
    """Paging by number, up to an empty one or until the reply says that none follows.

    A short page is not taken as the last, since servers cap the page size without saying so.
    """

    param: str = "page"
    first: int = 1

    def after(self, page: PageSeen) -> Onward:
        sent = _whole(page.sent(self.param))
        position = self.first if sent is None else sent
        more = self.says_more(page.subject)
        if more is None:
            more = bool(page.reply.next_link) or self._may_go_on(position - self.first, page)
        return {self.param: position + self._stride(page)} if more else None

    def params_at(self, number: int, page_size: int | None) -> dict[str, Any] | None:
        return {self.param: self.first + number}

    def _may_go_on(self, position: int, page: PageSeen) -> bool:
        if page.total is None or page.page_size is None:
            return page.received > 0 and (position, page.received) != (0, page.total)
        before = self._items_before(position, page.page_size)
        if not page.received:  # the server has filtered a whole page out, or the list has ended
            return before + page.page_size < page.total
        return page.received >= page.page_size or before + page.received != page.total

    def _items_before(self, position: int, page_size: int) -> int:
        return position * page_size

    def _stride(self, page: PageSeen) -> int:
        return 1


class Offset(PageNumber, tag="offset"):
    """Paging like that by number, but counting items."""

    param: str = "offset"
    first: int = 0

    def params_at(self, number: int, page_size: int | None) -> dict[str, Any] | None:
        return {self.param: self.first + number * page_size} if page_size else None

    def _items_before(self, position: int, page_size: int) -> int:
        return position

    def _stride(self, page: PageSeen) -> int:
        stride = page.received or page.page_size
        if not stride:
            raise OracleError("an empty page has another after it: give the profile a 'page_size'")
        return stride


Paging = (
    OnePage
    | Undeclared
    | NextUrl
    | LinkHeader
    | Cursor
    | Relay
    | Continuation
    | PageNumber
    | Offset
)


def _refuse_further_pages(subject: Any) -> Onward:
    """Stop at a reply that plainly has a next page, rather than take it for a whole list."""
    for place in _PAGING_PLACES:
        for key in (*MORE_FLAGS, *_NEXT_KEYS):
            if (value := value_at(subject, (*place, key))) and value not in ("0", -1):
                raise OracleError(
                    f"the reply has '{'.'.join((*place, key))}', so the list seems to go on: give"
                    ' it "paging" in a profile, or paging = { style = "none" } if it is whole'
                )
    return None


def _whole(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", str(value)) else None
