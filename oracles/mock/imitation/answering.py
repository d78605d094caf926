"""The answer to each kind of request in a profile: a list, a sample, a batch, counts or a name."""

from typing import Any, NamedTuple

from oracles.http import paging
from oracles.http.expressions import Expression, KeyPath, value_at
from oracles.http.graphql_calls import top_fields
from oracles.http.profile import Batch, CountsRoute, ListRoute, Profile, Resolution
from oracles.http.routes import ManyRoute, Route, with_params
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most, link_header
from oracles.mock.imitation.matching import Binding, RequestTemplate
from oracles.mock.imitation.shapes import path_of, put
from oracles.mock.served import WHOLE, ListPart, ListPlace, NotRecorded
from oracles.protocol import Direction, NodeId, as_number

_HANDLE_NAMES = ("login", "handle", "username", "name", "title")
"""An attribute with one of these names is the node's own name, unless the graph has it."""


class Endpoint(NamedTuple):
    """A request that the mock knows, the list that it is about, and the kind of node it takes."""

    template: RequestTemplate
    listing: ListRoute
    direction: Direction
    kind: str | None

    @property
    def route(self) -> Route:
        return self.template.route


def cursor_param(style: paging.Style) -> tuple[str, bool] | None:
    """The parameter that picks a page, and whether it goes in the query whatever the verb."""
    if isinstance(style, paging.OnePage | paging.Undeclared):
        return None
    in_link = isinstance(style, paging.NextUrl | paging.LinkHeader)
    return getattr(style, "param", None) or "cursor", in_link or style.place == "query"


class ImitatedIds:
    """The ids that an imitated API gives to nodes: their names, or numbers if it needs those."""

    def __init__(self, dialect: Dialect, profile: Profile) -> None:
        self._network, self._profile = dialect.network, profile
        self._as_int = any(":int}" in repr((route.url, route.payload)) for route in profile.routes)
        self._numbered = self._as_int and any(
            as_number(str(self.handle(node))) is None
            for node in range(self._network.graph.node_count)
        )

    def kind(self, node: int) -> str | None:
        return str(self._network.name(node)).partition(":")[0] if self._profile.kinds else None

    def handle(self, node: int) -> NodeId:
        name = self._network.name(node)
        return str(name).partition(":")[2] if self._profile.kinds else name

    def id(self, node: int) -> NodeId:
        """The id in a request."""
        if self._numbered:
            return node + 1
        handle = self.handle(node)
        return int(handle) if self._as_int and str(handle).isdecimal() else handle

    def shown(self, node: int) -> NodeId:
        """The id in a reply."""
        prefix = self._profile.id_prefix
        return f"{prefix}{self.id(node)}" if prefix else self.id(node)

    def find(self, text: str, kind: str | None, or_handle: bool = False) -> int | None:
        text = text.removeprefix(self._profile.id_prefix)
        if not self._numbered or (or_handle and not text.isdecimal()):
            return self._network.find(f"{kind}:{text}" if kind else text)
        node = self._network.numbered(int(text)) if text.isdecimal() else None
        return node if node is not None and self.kind(node) == kind else None


class Answering:
    """The reply to one request, which fits an endpoint as `asked` says."""

    def __init__(
        self,
        dialect: Dialect,
        names: ImitatedIds,
        request: MockRequest,
        endpoint: Endpoint,
        asked: Binding,
    ) -> None:
        self._dialect, self._network, self._names = dialect, dialect.network, names
        self._request, self._endpoint, self._asked = request, endpoint, asked
        self._listing = endpoint.listing
        self._headers: dict[str, str] = {}

    def reply(self) -> MockReply | None:
        """None stands for a node that is gone."""
        route, names = self._endpoint.route, self._asked.names
        if isinstance(route, ManyRoute) and not route.aliased:
            return MockReply(self._entries(route, at_most(route.size, names)))
        if (node := self._find(names[0])) is None:
            return None
        if isinstance(route, Resolution):
            return MockReply(put(None, route.id.path, self._names.shown(node)))
        if isinstance(route, ManyRoute):
            return MockReply(put(None, _top(route), self._entry(route, node)))
        subject = self._subject(node)
        return MockReply(put(None, self._listing.subject.path, subject), 200, self._headers)

    def _find(self, text: str) -> int | None:
        or_handle = isinstance(self._endpoint.route, Resolution)
        return self._dialect.readable(self._names.find(text, self._endpoint.kind, or_handle))

    def _entries(self, route: ManyRoute, names: list[str]) -> Any:
        """With a `key`, nodes that are gone are left out. Otherwise they are null."""
        entries: list[Any] = []
        for name in names:
            try:
                if (node := self._find(name)) is not None:
                    entry = self._entry(route, node)
                    entries.append(put(entry, path_of(route.key), self._names.shown(node)))
                elif not route.key:
                    entries.append(None)
            except NotRecorded as error:
                if route.graphql is None:  # only GraphQL can report the failure of one entry
                    raise
                entries.append(error)
        return put(None, path_of(route.entries), entries)

    def _entry(self, route: ManyRoute, node: int) -> Any:
        listing = self._listing
        if isinstance(route, CountsRoute):
            return self._with_counts(self._described(node, route.attributes), node, route.lengths)
        if isinstance(route, Batch) and route.items:
            part = self._page(node, ListPlace(), self._size() if route.whole else WHOLE, False)
            entry = put(
                self._described(node, route.attributes), route.items.path, self._items(route, part)
            )
            return put(entry, path_of(route.whole), part.following is None)
        subject = self._subject(node)
        if listing.graphql is not None and (route.aliased or not listing.subject.path):
            return value_at(put(None, listing.subject.path, subject), _top(listing))
        return subject

    def _subject(self, node: int) -> Any:
        """A page of the node's list, with all that the profile reads beside it."""
        listing, style, route = self._listing, self._listing.paging, self._endpoint.route
        unpaged = cursor_param(style) is None
        size = WHOLE if unpaged and route is not listing.sample else self._size()
        at = self._position(size)
        if route is listing.sample:
            drawn = self._network.sample(node, self._endpoint.direction, size, self._asked.seed)
            part = ListPart(drawn, None, len(drawn))
        else:
            part = self._page(node, at, size, not unpaged and style.params_at(0, size) is None)
        subject = put(
            self._described(node, listing.attributes),
            listing.items.path,
            self._items(listing, part),
        )
        subject = put(subject, path_of(listing.subject_id), self._names.shown(node))
        subject = put(subject, path_of(listing.total), part.total)
        if listing.total_header and part.total is not None:
            self._headers[listing.total_header] = str(part.total)
        subject = put(subject, path_of(style.more), part.following is not None)
        if isinstance(route, Batch):
            subject = put(subject, path_of(route.whole), part.following is None)
        return self._with_way_on(subject, node, at, size, part)

    def _size(self) -> int:
        return self._dialect.size(self._asked.size, self._dialect.page_size)

    def _position(self, size: int) -> ListPlace:
        style, cursor = self._listing.paging, self._asked.cursor
        if cursor is None or style.params_at(0, size) is None:
            return ListPlace.parse(cursor)
        if (number := int(str(cursor)) - getattr(style, "first", 0)) < 0:
            raise ValueError("there is no page before the first")
        return ListPlace(number if isinstance(style, paging.Offset) else number * size)

    def _page(self, node: int, at: ListPlace, size: int, by_cursor: bool) -> ListPart:
        room = max(0, (self._listing.cap or WHOLE) - at.offset)
        direction = self._endpoint.direction
        part = self._dialect.page(self._request, node, direction, at, min(size, room), by_cursor)
        return part._replace(following=None) if len(part.nodes) == room else part

    def _with_way_on(
        self, subject: Any, node: int, at: ListPlace, size: int, part: ListPart
    ) -> Any:
        style, cursor = self._listing.paging, part.following and str(part.following)
        match style:
            case paging.Relay():
                end = cursor or (str(at.offset + len(part.nodes)) if part.nodes else None)
                return put(
                    subject, style.info.path, {"hasNextPage": bool(cursor), "endCursor": end}
                )
            case paging.Cursor():
                return put(subject, style.next.path, cursor)
            case paging.Continuation():
                return put(subject, style.next.path, cursor and {"cursor": cursor})
            case paging.NextUrl():
                return put(
                    subject, style.next.path, cursor and self._link(node, {"cursor": cursor})
                )
            case paging.LinkHeader() if cursor and self._endpoint.route is self._listing:
                onward = style.params_at(at.offset // size + 1, size) or {"cursor": cursor}
                last = (pages := part.page_count(size)) and style.params_at(pages - 1, size)
                last_link = self._link(node, last) if last else None
                self._headers |= link_header(next=self._link(node, onward), last=last_link)
        return subject

    def _link(self, node: int, params: dict[str, Any]) -> str:
        if self._endpoint.route is self._listing:
            return self._request.link(None, **params)
        target = self._listing.call(str(self._names.id(node))).target
        return with_params(f"{self._request.origin}/{target.removeprefix('/')}", params)

    def _items(self, reading: ListRoute | Batch, part: ListPart) -> list[Any]:
        if reading.id is None:
            return [*map(self._names.shown, part.nodes)]
        hidden = path_of(reading.item_unavailable) if isinstance(reading, ListRoute) else None
        items = []
        for node in part.nodes:
            item = self._described(node, reading.item_attributes)
            item = put(item, reading.id.path, self._names.shown(node))
            item = put(item, hidden, self._network.is_private(node))
            items.append(self._with_counts(item, node, reading.item_counts))
        return items

    def _described(self, node: int, where: Expression | None) -> Any:
        """An object with the node's attributes, or None if the profile reads none."""
        if where is None:
            return None
        attributes = self._network.attributes(node)
        tree = put(None, where.path, attributes)
        for name, path in (where.fields or {}).items():
            usual = str(self._names.handle(node)) if name in _HANDLE_NAMES else None
            tree = put(tree, path, attributes.get(name, attributes.get(path[-1], usual)))
        return tree

    def _with_counts(self, tree: Any, node: int, counts: dict[Direction, Expression]) -> Any:
        for direction, where in counts.items():
            tree = put(tree, where.path, self._network.count(node, direction))
        return tree


def _top(route: Route) -> KeyPath:
    return "data", top_fields(route.graphql or "")[0]
