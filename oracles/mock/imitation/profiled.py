"""The dialect that a profile describes: its routes, its refusals and its tokens."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from oracles.errors import InputError
from oracles.http import is_url
from oracles.http.expressions import KeyPath, value_at
from oracles.http.profile import Batch, CountsRoute, ListRoute, Profile, Resolution
from oracles.http.routes import ManyRoute
from oracles.mock.access import RateWindow, TokenIssuer, TokenProblem
from oracles.mock.behaviour import MockOptions
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, retry_after
from oracles.mock.graphql_queries import FieldError, Selected, execute, selected_fields
from oracles.mock.imitation.answering import Answering, Endpoint, ImitatedIds, cursor_param
from oracles.mock.imitation.matching import (
    RequestTemplate,
    Spread,
    fields_under,
    spread_field,
    spread_request,
)
from oracles.mock.imitation.shapes import keys_not_plain, put, reply_that_means, rules_not_plain
from oracles.mock.served import ServedNetwork
from oracles.protocol import Direction, NodeId


def require_invertible(profile: Profile, source: str) -> None:
    """Refuse a profile from which replies cannot be built, and name the key at fault."""
    for key, text in keys_not_plain(profile):
        raise InputError(
            f"the mock cannot imitate {source}: {key} = {text!r} is not a plain path such as a.b"
        )
    if absolute := next((route.url for route in profile.routes if is_url(route.url)), None):
        raise InputError(
            f"the mock cannot imitate {source}: a url leads to {urlsplit(absolute).hostname}. "
            "Put the server in base_url, and make each url relative to it"
        )


class ProfileDialect(Dialect):
    """The API that a profile describes."""

    def __init__(self, network: ServedNetwork, options: MockOptions, profile: Profile) -> None:
        super().__init__(network, options)
        self._profile, self._names = profile, ImitatedIds(self, profile)
        self._endpoints = [*self._find_endpoints()]
        asked = (end.template.size for end in self._endpoints if end.route is end.listing)
        usual = profile.page_size or max(filter(None, asked), default=network.page_size)
        self.page_size = options.page_size or usual or self.largest_page
        self._base = [*filter(None, urlsplit(profile.base_url or "").path.split("/"))]
        self._graphql_paths = {
            path
            for route in profile.routes
            if route.graphql is not None
            for root in selected_fields(route.payload)
            for path, _ in fields_under(root)
        }
        self._renewal = profile.auth and profile.auth.renew
        self.needs_token = bool(profile.auth and not profile.auth.env)
        self.token_param = (profile.auth and profile.auth.param) or self.token_param
        self.notes = tuple(
            f"The mock cannot build a reply that fits {key}, so that rule is never used."
            for key in rules_not_plain(profile)
        )

    def _find_endpoints(self) -> Iterator[Endpoint]:
        profile = self._profile
        for name, listing in profile.listings.items():
            kind = name if profile.kinds else None
            direction: Direction = next((way for way in profile.lists if way == name), "any")
            routes = [listing, listing.sample, listing.batch, listing.counts]
            if kind or direction == profile.directions[0]:
                routes += [profile.counts, *(r for r in profile.resolve if r.kind == kind)]
            if listing.batch and listing.batch.aliased and listing.batch.graphql == listing.graphql:
                routes[2] = None  # it is the list's own field under other names
            for route in filter(None, routes):
                templates = RequestTemplate.all_of(route)
                param = cursor_param(listing.paging) if route is listing else None
                if param and not [t for t in templates if t.expect_cursor(*param)]:
                    raise InputError(
                        f"the mock cannot imitate the list {name}: its query does not use "
                        f"${param[0]}, the variable that paging.param names"
                    )
                yield from (Endpoint(template, listing, direction, kind) for template in templates)

    def verbs(self, request: MockRequest) -> tuple[str, ...]:
        return tuple({end.route.verb: 0 for end, _ in self._on_path(request)}) or (request.method,)

    def answer(self, request: MockRequest) -> MockReply:
        verb = "GET" if request.method == "HEAD" else request.method
        found = [(end, path) for end, path in self._on_path(request) if end.route.verb == verb]
        if found and all(end.template.root for end, _ in found):
            try:
                fields = selected_fields(request.body)
                return MockReply(execute(fields, partial(self._field, request, found)))
            except ValueError as error:
                return MockReply({"errors": [{"message": str(error)}]})
        given = spread_request(request)
        fits = [
            (end, fit) for end, path in found if (fit := end.template.bind(given | path, request))
        ]
        best = max((fit.score for _, fit in fits), default=None)
        fits = [(end, fit) for end, fit in fits if fit.score == best]
        if not fits or any(end.template.values != fits[0][0].template.values for end, _ in fits):
            raise ValueError("this is not one of the requests that the profile describes")
        replies = [Answering(self, self._names, request, *fit).reply() for fit in fits]
        return _together(replies) or self._gone(fits[0][0])

    def _on_path(self, request: MockRequest) -> list[tuple[Endpoint, Spread]]:
        """The endpoints at the request's path, which may start with the path of `base_url`."""
        paths, base = [request.path], self._base
        if base and request.path[: len(base)] == base:
            paths += [request.path[cut:] or [""] for cut in range(1, len(base) + 1)]
        for segments in paths:
            tried = ((end, end.template.path_in(segments)) for end in self._endpoints)
            if found := [(end, path) for end, path in tried if path]:
                return found
        return []

    def _field(
        self, request: MockRequest, found: list[tuple[Endpoint, Spread]], field: Selected
    ) -> Any:
        """The value of a top-level GraphQL field, from every endpoint whose part it selects."""
        selected, arguments = dict(fields_under(field)), spread_field(field)
        replies: list[MockReply | None] = []
        query: Spread = {("query", name): value for name, value in request.query.items()}
        for path, part in selected.items():
            if part.inner and path not in self._graphql_paths:
                raise ValueError(f"The profile does not describe the field {'.'.join(path)}.")
        for end, url in found:
            root = end.template.root
            if root and root.name == field.name and _asks_for(selected, end, root):
                fit = end.template.bind(arguments | query | url, request)
                if fit and (reply := Answering(self, self._names, request, end, fit).reply()):
                    replies.append(MockReply(value_at(reply.body, ("data", root.key))))
                elif fit:
                    replies.append(None)
        if together := _together(replies):
            return together.body
        if replies:
            raise FieldError("NOT_FOUND", "There is no such node.")
        if any(end.template.root and end.template.root.name == field.name for end, _ in found):
            raise ValueError(f"The profile does not ask for {field.name} in this way.")
        return None

    def _gone(self, endpoint: Endpoint) -> MockReply:
        listing = endpoint.listing
        if isinstance(endpoint.route, Resolution):
            return reply_that_means("gone", self._profile.rules) or MockReply(_NO_SUCH_NODE, 404)
        null_at = (*(listing.subject.path or ()), *(listing.items.path or ()))
        null_at = null_at if listing.null_list == "gone" else listing.subject.path or ()
        usual = MockReply(put(None, null_at, None)) if null_at else MockReply(_NO_SUCH_NODE, 404)
        return reply_that_means("gone", listing.rules + self._profile.rules) or usual

    def node_id(self, node: int) -> NodeId:
        kind = self._names.kind(node)
        return f"{kind}:{self._names.id(node)}" if kind else self._names.id(node)

    def typed(self, node: int) -> str:
        """The id if the profile would take it as one, and otherwise a name that it can look up."""
        kind, profile = self._names.kind(node), self._profile
        text, handle = str(self._names.id(node)), str(self._names.handle(node))
        if not (profile.id_pattern and profile.id_pattern.fullmatch(text)):
            patterns = [route.match for route in profile.resolve if route.kind == kind]
            ways = (handle, f"@{handle}", f"id:{text}")
            text = next((way for way in ways if any(p.fullmatch(way) for p in patterns)), text)
        return f"{kind}:{text}" if kind else text

    def token_of(self, request: MockRequest) -> str:
        auth = self._profile.auth
        if not auth or auth.param or (auth.header.title() == "Authorization" and not auth.prefix):
            return super().token_of(request)
        return request.headers.get(auth.header, "").removeprefix(auth.prefix or "")

    def issues_tokens(self, request: MockRequest) -> bool:
        if not self._renewal:
            return False
        path = "/" + urlsplit(self._renewal.url).path.removeprefix("/")
        return request.raw_path in (path, "/".join(["", *self._base]) + path)

    def issue_token(self, request: MockRequest, issuer: TokenIssuer) -> MockReply:
        if not (self._renewal and self._renewal.grant == "bluesky"):
            return super().issue_token(request, issuer)
        if issued := issuer.issue(super().token_of(request)):
            return MockReply({"accessJwt": issued[0], "refreshJwt": issued[1]})
        return self.bad_token("invalid")

    def bad_token(self, problem: TokenProblem) -> MockReply:
        return reply_that_means("bad token", self._profile.rules) or super().bad_token(problem)

    def throttled(self, wait: float) -> MockReply:
        reply = reply_that_means("throttled", self._profile.rules)
        return reply._replace(headers=retry_after(wait)) if reply else super().throttled(wait)

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        names = self._profile.quota
        return {names.remaining: str(window.remaining), names.reset: f"{window.wait + 5e-4:.3f}"}


_NO_SUCH_NODE = {"error": "no such node"}


def _asks_for(selected: dict[KeyPath, Selected], endpoint: Endpoint, root: Selected) -> bool:
    """Whether a query selects what the endpoint is for: its items, a count or an id."""
    route, listing = endpoint.route, endpoint.listing
    start: KeyPath = ()
    if isinstance(route, ManyRoute):
        start = (route.entries and route.entries.path) or ("data", root.key)
    if isinstance(route, Resolution):
        paths = [route.id.path]
    elif isinstance(route, CountsRoute):
        paths = [start + (where.path or ()) for where in route.lengths.values()]
    elif isinstance(route, Batch) and route.items:
        paths = [start + (route.items.path or ())]
    else:
        paths = [_items_path(listing, start)]
    own = [path[2:] for path in paths if path and path[:2] == ("data", root.key)]
    return not own or any((root.name, *path) in selected for path in own)


def _items_path(listing: ListRoute, entries: KeyPath) -> KeyPath:
    subject, items = listing.subject.path or (), listing.items.path or ()
    return (entries or subject) + (items[2:] if entries and not subject else items)


def _together(replies: list[MockReply | None]) -> MockReply | None:
    """One reply that holds all of these, as when two lists come in one. None if there are none."""
    body, headers = None, dict[str, str]()
    for reply in filter(None, replies):
        body = put(body, (), reply.body)
        headers |= reply.headers
    return MockReply(body, 200, headers) if any(replies) else None
