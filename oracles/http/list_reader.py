"""From the reply about one node to a `Page`: its ids, counts and attributes, and where it ends."""

import re
import zlib
from itertools import compress
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from oracles.errors import NodeUnavailable, OracleError
from oracles.http import graphql_calls
from oracles.http.expressions import Expression, KeyPath, value_at, with_value, wrong_shape
from oracles.http.paging import OnePage, Onward, PageNumber, PageSeen, Relay
from oracles.http.profile import Batch, ListRoute, Profile
from oracles.http.replies import Reply, Rule, first_fit, printable, usual_rule
from oracles.http.routes import Call, Route, map_text, with_params
from oracles.http.server import Server
from oracles.http.values import Values, count
from oracles.protocol import NodeId, Page


class Place(msgspec.Struct, frozen=True, omit_defaults=True):
    """A position in a list. As text it is the `Page.cursor`, so any process can go on from it."""

    target: str = ""
    """The next request's path and query, with secrets masked."""

    params: dict[str, Any] = {}
    """What to set in its body."""

    before: int = 0
    """How many items came before. They are counted only in a list with a cap."""

    longest: int = 0
    first: int = 0
    previous: int = 0
    """Checksums of the ids on the first page, and on the previous one."""

    advanced: bool = False
    """Whether the server has heeded a page number or an offset."""

    guessed: bool = False
    """Whether the server never said that this page exists."""

    def __str__(self) -> str:
        state = msgspec.json.encode(msgspec.structs.replace(self, target="")).decode()
        return self.target if state == "{}" else f"{self.target}#{state}"

    @classmethod
    def parse(cls, cursor: str | None) -> "Place":
        target, _, state = (cursor or "").partition("#")
        return msgspec.structs.replace(msgspec.json.decode(state or "{}", type=cls), target=target)


def rule_for(reply: Reply, route: Route, rules: tuple[Rule, ...], needed: set[str]) -> Rule | None:
    """What a reply about one node means, if it is neither an answer nor a redirect."""
    if route.graphql is None:
        return first_fit(rules, reply) or usual_rule(reply)
    rule = first_fit(rules, reply) or graphql_calls.rule_for_call(reply)
    if (
        not rule
        and (rule := graphql_calls.rule_for_status(reply))
        and rule.means in ("gone", "end")
    ):
        say = f"there is no GraphQL API at that address (HTTP {reply.status})"
        return Rule("fatal", reply.status, say=say)
    if rule or reply.redirect:
        return rule
    rule = graphql_calls.rule_for_node(reply, needed)
    if not rule and reply.body["data"] and all(v is None for v in reply.body["data"].values()):
        return Rule("gone", reply.status, say="the API has no such node")
    return rule


def words_in(*expressions: Expression | None) -> set[str]:
    return {word for part in expressions if part for word in re.findall(r"\w+", part.text)}


class ListReader:
    """The reader of one of a profile's lists, whose items are of `item_kind` if there are kinds."""

    def __init__(
        self,
        listing: ListRoute,
        profile: Profile,
        server: Server,
        kind: str | None = None,
    ) -> None:
        self.listing, self.kind = listing, kind
        self.rules = listing.rules + profile.rules
        self.values = Values(server.secrets, profile.id_prefix)
        self._server, self._profile, self._page_size = server, profile, profile.page_size
        self._item_kind = next((other for other in profile.kinds if other != kind), None)
        self._unfiltered = _before_filter(listing.items)
        self.longest = 0
        """The most items that a page has held."""
        style = listing.paging
        self.in_body = listing.payload is not None and style.place != "query"
        onward = style.info if isinstance(style, Relay) else getattr(style, "next", None)
        self._needed = words_in(listing.subject, listing.items, listing.id, onward, style.more)
        self._needed |= {"hasNextPage", "endCursor"}

    def for_entries(self, batch: Batch) -> "ListReader":
        """The reader of a batch whose entries have a shape of their own."""
        keys = ("items", "id", "attributes", "item_attributes", "item_counts")
        own = {key: getattr(batch, key) for key in keys}
        listing = ListRoute(url="{node}", null_list=self.listing.null_list, paging=OnePage(), **own)
        return ListReader(listing, self._profile, self._server, self.kind)

    def call(self, node: str, place: Place) -> Call:
        call = self.listing.call(node)
        payload = call.payload
        for name, value in place.params.items():
            value = map_text(value, self._server.secrets.reveal)
            payload = with_value(payload, self._path_in_body(name), value)
        return Call(call.verb, place.target or call.target, payload)

    def read(self, node: str, place: Place, call: Call, reply: Reply) -> Page:
        """The page in the reply to `call`. Raises whatever else the reply means."""
        rule = rule_for(reply, self.listing, self.rules, self._needed)
        if rule and _ends_list(rule, reply, place):
            return Page((), quota=reply.quota)
        if rule:
            advice = 'if this is how a list ends, add a rule that means "end"'
            raise self._server.error(rule, reply, advice if place.guessed else "")
        self._server.accept()
        if reply.redirect is not None:
            target = self._server.follow(reply, reply.redirect)
            cursor = str(msgspec.structs.replace(place, target=target))
            renamed = self._renamed(node, self.listing.node_in(target))
            return Page((), cursor, quota=reply.quota, renamed=renamed)
        subject = self._subject(reply.body)
        items = self._items(subject, place)
        page = self._describe(node, subject, items, reply)
        unfiltered = self._unfiltered and self._unfiltered.find(subject)
        received = max(len(items), len(unfiltered) if isinstance(unfiltered, list) else 0)
        self.longest = max(self.longest, received)
        size = place.longest or (self.longest if place.guessed else 0) or self._page_size
        seen = PageSeen(
            reply, subject, received, lambda name: self._sent(call, name), page.total, size
        )
        return self._with_cursor(page, node, place, call, seen)

    def _subject(self, body: Any) -> Any:
        for key in self.listing.subject.path or ():
            if not isinstance(body, dict) or key not in body:
                raise wrong_shape(f"it has no '{self.listing.subject.text}'")
            if (body := body[key]) is None:
                raise NodeUnavailable(f"'{self.listing.subject.text}' is null")
        return body

    def _items(self, subject: Any, place: Place) -> list[Any]:
        where, null_list = self.listing.items, self.listing.null_list
        items = where.find(subject)
        if isinstance(items, list):
            return items
        if items is not None:
            raise wrong_shape(f"'{where.text}' is not a list")
        null = _holds_null(subject, where.path)
        if null_list == "empty" or (null and place.guessed):
            return []
        if null_list == "gone":
            raise NodeUnavailable(f"'{where.text}' is null")
        keys = self._server.secrets.mask(", ".join(subject)) if type(subject) is dict else ""
        found = "is null" if null else f"is not among its keys ({printable(keys)})"
        raise wrong_shape(
            f"'{where.text}' {found}. If that stands for an empty list or a private node, set"
            ' null_list = "empty" or "gone" in a profile'
        )

    def _describe(self, node: str, subject: Any, items: list[Any], reply: Reply) -> Page:
        listing, values = self.listing, self.values
        if listing.graphql is not None:  # a connection has null for a node that cannot be shown
            items = [
                item for item in items if item is not None and not _holds_null(item, ("node",))
            ]
        if listing.id:
            found, where = [*map(listing.id.find, items)], f"an item's '{listing.id.text}'"
        else:
            found, where = items, f"an item of '{listing.items.text}'"
        ids = values.ids(found, where, self._item_kind)
        known: dict[str, Any] = {"page_count": listing.paging.page_count(reply)}
        if listing.attributes:
            known["attributes"] = values.attributes(listing.attributes.find(subject)) or None
        if listed := listing.item_attributes:
            known["listed_attributes"] = [values.attributes(listed.find(item)) for item in items]
        if listing.total_header:
            known["total"] = count(reply.headers.get(listing.total_header))
        elif listing.total:
            known["total"] = count(listing.total.find(subject))
        if listing.item_counts:
            known["listed_counts"] = {
                direction: [count(length.find(item)) for item in items]
                for direction, length in listing.item_counts.items()
            }
        if hidden := listing.item_unavailable:
            known["listed_unavailable"] = [*compress(ids, map(hidden.find, items))] or None
        if listing.subject_id:
            known["renamed"] = self._renamed(node, listing.subject_id.find(subject))
        return Page(ids, quota=reply.quota, **known)

    def _renamed(self, node: str, found: Any) -> NodeId | None:
        if found is None or str(found).startswith(f"{node}."):  # as from /alice to /alice.json
            return None
        old, new = self.values.ids([node, found], "the node's own id", self.kind)
        return None if str(old) == str(new) else new

    def _with_cursor(self, page: Page, node: str, place: Place, call: Call, seen: PageSeen) -> Page:
        cap, style = self.listing.cap, self.listing.paging
        onward = style.after(seen)
        before = place.before + seen.received if cap else 0
        if cap and (before == cap or (before > cap and onward is None)):
            return page._replace(truncated=page.total is None or page.total > before)
        if onward is None:
            return page
        target, params = self._request_for(onward, node, call, seen.reply)
        same_request = (target, params) == (place.target, place.params)
        counted = isinstance(style, PageNumber)
        guessed = counted and not seen.reply.next_link and style.says_more(seen.subject) is None
        parallel = self._profile.multigraph and len(set(page.ids)) == 1
        checksum = zlib.crc32(repr(page.ids).encode()) if page.ids and not parallel else 0
        if checksum and checksum == place.previous and (counted or same_request):
            self._require_last(place, seen, guessed or same_request)
            return Page((), quota=page.quota, total=page.total)
        if checksum and checksum == place.first != place.previous:
            raise OracleError(
                "the list loops: its first page came again. If a last page has a cursor too, set"
                " 'more' or 'end' in the list's 'paging'"
            )
        if same_request and (style.repeat_ends or seen.received < max(place.longest, 1)):
            return page  # the last cursor points at its own page
        longest, advanced = max(place.longest, seen.received), counted and bool(place.previous)
        first = place.first or (checksum if len(page.ids) > 1 else 0)  # one id may well recur
        following = Place(target, params, before, longest, first, checksum, advanced, guessed)
        return page._replace(cursor=str(following))

    def _require_last(self, place: Place, seen: PageSeen, may_be_last: bool) -> None:
        """A page has come twice. Refuse it if it is full, since paging may then be stuck."""
        short = seen.received < max(place.longest, self.longest) or seen.received == seen.total
        if not (self.listing.paging.repeat_ends or (may_be_last and (short or place.advanced))):
            raise OracleError(
                "the list loops: a page came twice. Check 'param' in the list's 'paging', or set"
                " repeat_ends = true there if that is how this API ends a list"
            )

    def _request_for(
        self, onward: Onward, node: str, call: Call, reply: Reply
    ) -> tuple[str, dict[str, Any]]:
        follow = self._server.follow
        if not isinstance(onward, dict):
            target = follow(reply, str(onward))
            asked = self.listing.node_in(target)
            if not re.search("[/?]", str(onward)) and asked not in (None, node):
                raise OracleError(
                    "the link to the next page is not a URL: if it is a cursor, write a profile"
                    ' with paging = { style = "cursor" }'
                )
            return target, {}
        try:
            if self.in_body:
                params = msgspec.json.decode(msgspec.json.encode(onward))
                return follow(reply, call.target), map_text(params, self._server.secrets.mask_data)
            if any(isinstance(value, dict | list) for value in onward.values()):
                raise wrong_shape("its cursor is an array or an object, which a URL cannot hold")
            return follow(reply, with_params(self.listing.call(node).target, onward)), {}
        except (UnicodeError, RecursionError):
            raise wrong_shape("its cursor is not valid text") from None

    def _sent(self, call: Call, name: str) -> Any:
        if self.in_body:
            return value_at(call.payload, self._path_in_body(name))
        return dict(parse_qsl(call.target.partition("?")[2])).get(name)

    def _path_in_body(self, name: str) -> KeyPath:
        return (*(["variables"] if self.listing.graphql is not None else []), *name.split("."))


def _ends_list(rule: Rule, reply: Reply, place: Place) -> bool:
    """Whether the reply stands for an empty last page. On a first page, 404 is about the node."""
    if reply.status != 404:
        return rule.means == "end"
    if rule.means == "end":
        return place.guessed or place.longest > 0
    return place.guessed and rule == Rule("gone", 404)


def _before_filter(items: Expression) -> Expression | None:
    """The list from which `items` picks, if it filters or projects one: `data` in `data[?id]`."""
    found = re.search(r'([\w."@]*)\s*(?:\|\s*)?\[(?:\?|\*?\])', items.text)
    try:
        return Expression(found[1].strip(".") or "@") if found else None
    except ValueError:
        return None


def _holds_null(subject: Any, path: KeyPath | None) -> bool:
    if not path:
        return subject is None
    holder = value_at(subject, path[:-1])
    return isinstance(holder, dict) and holder.get(path[-1], False) is None
