"""What a profile says about an API, and how one is read from TOML or made from a bare URL."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import msgspec

from oracles.errors import InputError
from oracles.http import PROFILES, is_url
from oracles.http.expressions import Expression
from oracles.http.paging import LinkHeader, OnePage, PageNumber, Paging, Undeclared
from oracles.http.rates import QuotaHeaders, parse_rates
from oracles.http.replies import Rule
from oracles.http.routes import ManyRoute, Route
from oracles.protocol import Direction

_BARE_TOKEN = "WALKCENSUS_TOKEN"
_PROJECTION = re.compile(r"([\w.]*)\[\*?\]\.([\w.]+)")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Renewal(msgspec.Struct, forbid_unknown_fields=True):
    """The way to get a new token: an OAuth 2 grant (RFC 6749), or Bluesky's session refresh."""

    grant: Literal["client_credentials", "refresh_token", "bluesky"]
    url: str
    client_id: str | None = None
    client_id_env: str | None = None
    client_secret_env: str | None = None
    refresh_env: str | None = None
    basic: bool = False
    """Whether the client's id and secret go in a Basic header, and not in the form."""

    params: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.grant != "client_credentials":
            if not self.refresh_env:
                raise ValueError("this grant needs 'refresh_env'")
        elif not (self.client_secret_env and (self.client_id or self.client_id_env)):
            raise ValueError("this grant needs 'client_secret_env', and the client's id")


class Auth(msgspec.Struct, forbid_unknown_fields=True):
    """A token, read from `env` or renewed, that is sent in the query as `param` or in `header`."""

    env: str | None = None
    header: str = "Authorization"
    prefix: str | None = None
    param: str | None = None
    required: bool = False
    renew: Renewal | None = None

    def __post_init__(self) -> None:
        if not (self.env or self.renew):
            raise ValueError("[auth] needs 'env', the variable that holds the token")


class Batch(ManyRoute, kw_only=True):
    """A request for the first pages of several nodes.

    An entry is read as the list's `subject` is, unless the batch has `items` of its own. With
    `whole`, an entry is either the node's whole list or is asked for again alone.
    """

    url: str = ""
    missing: Literal["ask alone", "gone"] = "ask alone"
    items: Expression | None = None
    id: Expression | None = None
    attributes: Expression | None = None
    item_attributes: Expression | None = None
    item_counts: dict[Direction, Expression] = msgspec.field(default_factory=dict)
    whole: Expression | None = None

    def __post_init__(self) -> None:
        if self.url:  # else the list fills it in
            super().__post_init__()


class CountsRoute(ManyRoute, kw_only=True):
    """A request for the reported degrees of several nodes."""

    any: Expression | None = None
    out: Expression | None = None
    in_: Expression | None = msgspec.field(default=None, name="in")
    attributes: Expression | None = None

    @property
    def lengths(self) -> dict[Direction, Expression]:
        given: dict[Direction, Any] = {"any": self.any, "out": self.out, "in": self.in_}
        return {direction: where for direction, where in given.items() if where}


class ListRoute(Route, kw_only=True):
    """The request for one of a node's lists, and the way to read its reply."""

    items: Expression
    subject: Expression = Expression("@")
    """The part of the body from which the other expressions start. Null means gone."""

    subject_id: Expression | None = None
    id: Expression | None = None
    attributes: Expression | None = None
    item_attributes: Expression | None = None
    item_counts: dict[Direction, Expression] = msgspec.field(default_factory=dict)
    item_unavailable: Expression | None = None
    total: Expression | None = None
    total_header: str | None = None
    null_list: Literal["empty", "gone"] | None = None
    cap: int | None = None
    paging: Paging = msgspec.field(default_factory=Undeclared)
    sample: Route | None = None
    batch: Batch | None = None
    counts: CountsRoute | None = None
    """In a two-sided network, the lookup for this kind of node."""

    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.subject.path is None:
            raise ValueError("'subject' must be a plain path, such as data.user")
        if self.cap is not None and self.cap < 1:
            raise ValueError("'cap' must be at least 1")
        if self.sample and "seed" not in self.sample.fields:
            raise ValueError("'sample' needs {seed}, or else every page would be the same")
        # JMESPath would skip items without the field, and so read its loss as an empty list.
        projection = _PROJECTION.fullmatch(self.items.text)
        if projection and self.id is None:
            self.items, self.id = Expression(projection[1] or "@"), Expression(projection[2])
        if self.batch and not self.batch.url:
            self.batch.url = self.url
            if self.batch.payload is None:
                self.batch.graphql, self.batch.variables = self.graphql, self.variables
            self.batch.__post_init__()
        batch = self.batch
        if batch and self.is_paged and not (batch.whole or batch.aliased or self._continues(batch)):
            raise ValueError(
                "an entry of this batch cannot lead to a next page: give the batch 'whole',"
                " an expression that is true if an entry holds the whole list"
            )

    def _continues(self, batch: Batch) -> bool:
        """Whether the list can go on from an entry, which may be shorter than a page."""
        return not batch.items and type(self.paging) not in (LinkHeader, PageNumber)

    @property
    def is_paged(self) -> bool:
        return not isinstance(self.paging, OnePage | Undeclared)

    def is_numbered(self, page_size: int | None) -> bool:
        """Whether any page can be asked for, and the first shows how many there are."""
        counted = self.total or self.total_header or isinstance(self.paging, LinkHeader)
        cut_anyhow = self.batch and not self.batch.whole  # a first page of any length
        return bool(counted and not cut_anyhow and self.paging.params_at(0, page_size))


class Resolution(Route, kw_only=True):
    """The request that turns a typed name into an id. A group in `match` is the part sent."""

    id: Expression
    match: re.Pattern[str] = re.compile(".+")
    gone: Expression | None = None
    kind: str | None = None


class Profile(msgspec.Struct, forbid_unknown_fields=True):
    """A description of an API. docs/profiles.md explains each key."""

    lists: dict[Direction, ListRoute] = {}
    kinds: dict[str, ListRoute] = {}
    counts: CountsRoute | None = None
    network: str = ""
    base_url: str | None = None
    example_base_url: str = "https://example.org"
    multigraph: bool = False
    page_size: int | None = None
    rate: str | None = None
    later_page_rate: str | None = None
    concurrency: int | None = None
    unit: str | None = None
    contact: Literal["optional", "required", "address"] = "optional"
    cookies: bool = False
    headers: dict[str, str] = {}
    auth: Auth | None = None
    quota: QuotaHeaders = msgspec.field(default_factory=QuotaHeaders)
    id_pattern: re.Pattern[str] | None = None
    id_prefix: str = ""
    resolve: tuple[Resolution, ...] = ()
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        self._check_lists()
        for name in ("concurrency", "page_size"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise ValueError(f"'{name}' must be at least 1")
        for rate in filter(None, (self.rate, self.later_page_rate)):
            parse_rates(rate)
        for name in [*self.headers, *([self.auth.header] if self.auth else [])]:
            if not (_HEADER_NAME.fullmatch(name) and self.headers.get(name, "").isprintable()):
                raise ValueError(f"{name!r} is not a valid header")

    def _check_lists(self) -> None:
        if self.kinds:
            if self.lists or len(self.kinds) != 2 or not all(map(str.isidentifier, self.kinds)):
                raise ValueError(
                    "a two-sided network has two tables such as [kinds.user] and [kinds.repo],"
                    " in place of [lists]"
                )
        elif set(self.lists) not in ({"any"}, {"out"}, {"out", "in"}):
            raise ValueError("give [lists.any], or [lists.out] with or without [lists.in]")
        if (self.kinds and self.counts) or any(listing.counts for listing in self.lists.values()):
            raise ValueError("give [counts], or in a two-sided network [kinds.NAME.counts]")
        if any(route.kind not in (self.kinds or [None]) for route in self.resolve):
            raise ValueError("[[resolve]] takes a 'kind' if, and only if, the profile has [kinds]")
        offered = set(self.directions)
        for listing in self.listings.values():
            lookup = listing.counts or self.counts
            if not listing.item_counts.keys() <= offered or (
                lookup and not (lookup.lengths and lookup.lengths.keys() <= offered)
            ):
                raise ValueError(f"counts go under the names of the lists: {sorted(offered)}")

    @property
    def directions(self) -> tuple[Direction, ...]:
        return ("any",) if self.kinds else tuple(d for d in ("any", "out", "in") if d in self.lists)

    @property
    def listings(self) -> dict[str, ListRoute]:
        """Each list, under its direction or, in a two-sided network, under its owner's kind."""
        return {str(name): listing for name, listing in (self.kinds or self.lists).items()}

    @property
    def routes(self) -> list[Route]:
        """Every request that the profile describes, but for a token's renewal. A list is first."""
        parts = [(one, one.batch, one.counts, one.sample) for one in self.listings.values()]
        routes = [*(route for part in parts for route in part), self.counts, *self.resolve]
        return [route for route in routes if route]


def load_profile(source: str) -> Profile:
    """The shipped profile of that name, or the one in that file."""
    file = files("oracles.http") / f"profiles/{source}.toml" if source in PROFILES else Path(source)
    try:
        return msgspec.toml.decode(file.read_text("utf-8-sig"), type=Profile, dec_hook=_compile)
    except FileNotFoundError:
        raise InputError(
            f"no profile {source}: give a TOML file, a URL with {{node}} in it, "
            f"or one of {', '.join(PROFILES)}"
        ) from None
    except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        cause = re.sub(r"`(\$\.)?", "'", str(error))  # in our messages, backticks mark options
        raise InputError(f"profile {source}: {cause}") from None


def bare_profile(url: str, directed: bool | None, multigraph: bool) -> Profile:
    """The profile of a server that replies `{"neighbours": [...], "next": URL or null}`."""
    if "{node}" not in url:
        raise InputError("an API's URL needs {node} where the node's id goes")
    directions: tuple[Direction, ...] = (
        ("out", "in") if "{direction}" in url else ("out",) if directed else ("any",)
    )
    rules = []
    if directions == ("any",):
        advice = "put {direction} in the URL for both lists, or give `directed=True` for out-links"
        rules.append(_refusal("directed", f"the network is directed: {advice}"))
    if not multigraph:
        advice = "give `multigraph=True`"
        rules.append(_refusal("multigraph", f"the network has parallel links: {advice}"))
    try:
        lists = {
            direction: ListRoute(
                url=url.replace("{direction}", direction),
                items=Expression("neighbours"),
                attributes=Expression("attributes"),
                total=Expression("total"),
                paging=Undeclared(next=Expression("next")),
            )
            for direction in directions
        }
    except ValueError as error:
        raise InputError(str(error)) from None
    return Profile(lists, auth=Auth(_BARE_TOKEN), rules=tuple(rules))


def token_variable(source: str) -> str | None:
    """The environment variable from which this source takes its token."""
    auth = Auth(_BARE_TOKEN) if is_url(source) else load_profile(source).auth
    return auth.env if auth else None


def _refusal(flag: str, say: str) -> Rule:
    return Rule("fatal", status=200, when=Expression(flag), say=say)


def _compile(kind: Any, text: Any) -> Expression | re.Pattern[str]:
    if not isinstance(text, str):
        raise TypeError("expected text")
    if kind is Expression:
        return Expression(text)
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
