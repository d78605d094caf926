"""What a profile says about an API, and how one is read from TOML or made from a bare URL."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import msgspec

from oracles.errors import InputError
from oracles.http import PROFILES, is_url
from oracles.http.expressions import Expression
from oracles.http.paging import NextUrl, Paging
from oracles.http.quota import QuotaHeaders
from oracles.http.rates import parse_rates
from oracles.http.verdicts import Rule
from oracles.protocol import Direction

_BARE_TOKEN = "WALKCENSUS_TOKEN"
_PROJECTION = re.compile(r"([\w.]*)\[\*?\]\.([\w.]+)")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Auth(msgspec.Struct, forbid_unknown_fields=True):
    """The token is read from `env`, and sent in the query as `param` or else in `header`."""

    env: str
    header: str = "Authorization"
    prefix: str | None = None
    param: str | None = None
    required: bool = False


class Listing(msgspec.Struct, forbid_unknown_fields=True):
    """How one of a node's lists is asked for and read."""

    url: str
    items: Expression
    id: Expression | None = None
    attributes: Expression | None = None
    item_attributes: Expression | None = None
    paging: Paging | None = None
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        _check_url(self.url)
        # JMESPath would skip items without the field, and so read its loss as an empty list.
        projection = _PROJECTION.fullmatch(self.items.text)
        if projection and self.id is None:
            self.items, self.id = Expression(projection[1] or "@"), Expression(projection[2])


class Lookup(msgspec.Struct, forbid_unknown_fields=True):
    """How a typed name that fits `match` becomes an id. A group in `match` is the part sent."""

    url: str
    id: Expression
    match: re.Pattern[str] = re.compile(".+")
    gone: Expression | None = None

    def __post_init__(self) -> None:
        _check_url(self.url)


class Profile(msgspec.Struct, forbid_unknown_fields=True):
    lists: dict[Direction, Listing]
    network: str = ""
    base_url: str | None = None
    example_base_url: str = "https://example.org"
    multigraph: bool = False
    rate: str | None = None
    concurrency: int | None = None
    contact: Literal["optional", "required"] = "optional"
    cookies: bool = False
    headers: dict[str, str] = {}
    auth: Auth | None = None
    quota: QuotaHeaders = msgspec.field(default_factory=QuotaHeaders)
    id_pattern: re.Pattern[str] | None = None
    id_prefix: str = ""
    resolve: tuple[Lookup, ...] = ()
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        if set(self.lists) not in ({"any"}, {"out"}, {"out", "in"}):
            raise ValueError("give [lists.any], or [lists.out] with or without [lists.in]")
        if self.concurrency is not None and self.concurrency < 1:
            raise ValueError("concurrency must be at least 1")
        if self.rate is not None:
            parse_rates(self.rate)
        for name in [*self.headers, *([self.auth.header] if self.auth else [])]:
            if not (_HEADER_NAME.fullmatch(name) and self.headers.get(name, "").isprintable()):
                raise ValueError(f"{name!r} is not a valid header")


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
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise InputError(f"profile {source}: {str(error).replace('`$.', '`')}") from None


def bare_profile(url: str, directed: bool | None, multigraph: bool) -> Profile:
    """The profile of a server that replies `{"neighbours": [...], "next": URL or null}`."""
    if "{node}" not in url:
        raise InputError("an API's URL needs {node} where the node's id goes")
    directions: tuple[Direction, ...] = (
        ("out", "in") if "{direction}" in url else ("out",) if directed else ("any",)
    )
    rules = []
    if directions == ("any",):
        advice = "put {direction} in the URL for both lists, or give --directed for out-links alone"
        rules.append(_refusal("directed", f"the network is directed: {advice}"))
    if not multigraph:
        rules.append(_refusal("multigraph", "the network has parallel links: give --multigraph"))
    lists = {
        direction: Listing(
            url=url.replace("{direction}", direction),
            items=Expression("neighbours"),
            attributes=Expression("attributes"),
            paging=NextUrl(Expression("next")),
        )
        for direction in directions
    }
    return Profile(lists, auth=Auth(_BARE_TOKEN), rules=tuple(rules))


def token_variable(source: str) -> str | None:
    """The environment variable from which this source takes its token."""
    auth = Auth(_BARE_TOKEN) if is_url(source) else load_profile(source).auth
    return auth.env if auth else None


def _refusal(flag: str, say: str) -> Rule:
    return Rule("fatal", status=200, when=Expression(flag), say=say)


def _check_url(url: str) -> None:
    if re.findall(r"(?<!\$)\{[^{}]*\}", url) != ["{node}"] * max(1, url.count("{node}")):
        raise InputError("a URL needs {node} where the node goes, and takes no other field")


def _compile(kind: Any, text: Any) -> Expression | re.Pattern[str]:
    if not isinstance(text, str):
        raise TypeError("expected text")
    if kind is Expression:
        return Expression(text)
    try:
        return re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
