"""The ways in which an API leads to the next page.

Each style turns a reply into the URL of the next request, or None at the end. A short or empty
page never ends a list whose server can say so itself.
"""

import re
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_plus

import msgspec

from oracles.errors import OracleError
from oracles.http.expressions import Expression
from oracles.http.reply import Reply

_LINK = re.compile(r"<([^>]*)>([^<]*)")
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s,;]+))', re.IGNORECASE)


class _Style(msgspec.Struct, tag_field="style", forbid_unknown_fields=True):
    def after(self, reply: Reply, first: str, count: int) -> str | None:
        """What follows a reply of `count` items, in a list whose first URL is `first`."""
        raise NotImplementedError


class NextUrl(_Style, tag="url"):
    """The body holds the next page's URL."""

    next: Expression

    def after(self, reply: Reply, first: str, count: int) -> str | None:
        url: str | None = _found(self.next, reply, str, "a URL")
        return url


class LinkHeader(_Style, tag="link"):
    """The `Link` header holds it, as `rel="next"`."""

    def after(self, reply: Reply, first: str, count: int) -> str | None:
        for link in _LINK.finditer(",".join(reply.headers.getall("Link", ()))):
            relations = _RELATIONS.search(link[2])
            if relations and "next" in (relations[1] or relations[2] or "").lower().split():
                return link[1]
        return None


class Cursor(_Style, tag="cursor"):
    """The body holds a value to send back as `param`."""

    next: Expression
    param: str = "cursor"

    def after(self, reply: Reply, first: str, count: int) -> str | None:
        cursor = _found(self.next, reply, (str, int), "a cursor")
        return None if cursor is None else with_params(first, {self.param: cursor})


class Continuation(_Style, tag="continuation"):
    """The body holds an object, all of which is merged into the first request's parameters."""

    next: Expression

    def after(self, reply: Reply, first: str, count: int) -> str | None:
        params = _found(self.next, reply, dict, "an object")
        return with_params(first, params) if params else None


class PageNumber(_Style, tag="page"):
    """Pages are numbered, up to an empty one or until `more` is false.

    A short page is not taken as the last, since servers cap the page size without saying so.
    """

    param: str = "page"
    first: int = 1
    more: Expression | None = None

    def after(self, reply: Reply, first: str, count: int) -> str | None:
        more = count > 0 if self.more is None else self.more.find(reply.body)
        if not isinstance(more, bool):
            raise OracleError("the reply's shape is not the profile's: `more` is not true or false")
        if not more:
            return None
        sent = dict(parse_qsl(reply.target.partition("?")[2])).get(self.param, "")
        position = int(sent) if sent.isdecimal() else self.first
        return with_params(first, {self.param: position + self._stride(count)})

    def _stride(self, count: int) -> int:
        return 1


class Offset(PageNumber, tag="offset"):
    """Like numbered pages, but counting items."""

    param: str = "offset"
    first: int = 0

    def _stride(self, count: int) -> int:
        return count


Paging = NextUrl | LinkHeader | Cursor | Continuation | PageNumber | Offset


def with_params(url: str, params: dict[str, Any]) -> str:
    """`url` with these query parameters set, and the rest of it untouched."""
    path, _, query = url.partition("?")
    kept = [p for p in query.split("&") if p and unquote_plus(p.partition("=")[0]) not in params]
    added = [f"{quote(name)}={quote(str(value), safe='')}" for name, value in params.items()]
    return f"{path}?{'&'.join(kept + added)}"


def _found(where: Expression, reply: Reply, kind: type | tuple[type, ...], noun: str) -> Any:
    value = where.find(reply.body)
    if value is None or value is False or value == "":
        return None
    if value is True or not isinstance(value, kind):
        raise OracleError(f"the reply's shape is not the profile's: `{where.text}` is not {noun}")
    return value
