"""What a dialect is asked, and what it must be able to say."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote_plus, urlencode

import msgspec
from aiohttp import BasicAuth

from oracles.mock.access import RateWindow, TokenIssuer, TokenProblem
from oracles.mock.behaviour import MockOptions
from oracles.mock.served import WHOLE, ListPart, ListPlace, ServedNetwork
from oracles.protocol import Direction, NodeId

TOKEN_PATH = "/oauth/token"


@dataclass
class MockRequest:
    """A request, as a dialect sees it."""

    method: str
    origin: str
    raw_path: str
    path: list[str]
    """The decoded segments."""
    query: Mapping[str, str]
    headers: Mapping[str, str]
    content: bytes
    fault: str | None = None

    @cached_property
    def body(self) -> Any:
        """The content as JSON or else as a form, or None if there is none."""
        if not self.content:
            return None
        try:
            return msgspec.json.decode(self.content)
        except (ValueError, RecursionError):
            return dict(parse_qsl(self.content.decode(errors="replace"), keep_blank_values=True))

    @cached_property
    def params(self) -> dict[str, Any]:
        """The query's parameters together with the body's."""
        return {**self.query, **(self.body if isinstance(self.body, dict) else {})}

    def repeated(self, name: str) -> list[str]:
        """Every value of a parameter of the query."""
        return [value for key, value in self.query.items() if key == name]

    def link(self, raw_path: str | None = None, **params: object) -> str:
        """The URL of this request with the given parts changed. None removes a parameter."""
        kept = {name: v for name, v in {**self.query, **params}.items() if v is not None}
        return f"{self.origin}{raw_path or self.raw_path}?{urlencode(kept)}"


class MockReply(NamedTuple):
    """A reply, whose body is JSON data or else the bytes of an HTML page."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = {}


class Dialect(ABC):
    """One API's way of speaking. A subclass gives `answer`, and whatever else differs."""

    largest_page = 100
    order = "newest"
    windows_on_the_clock = False
    token_param = "api_key"
    needs_token = False
    """Whether tokens are checked even if the options set none."""

    notes: tuple[str, ...] = ()
    """Sentences on what it does not imitate."""

    id_pattern = re.compile(r"([0-9]+)")
    """The form of the service's ids. The group holds the node's number."""

    handle_attribute = ""
    """The attribute in which a crawl of the real service records a node's handle."""

    def __init__(self, network: ServedNetwork, options: MockOptions) -> None:
        self.network = network
        self.page_size = options.page_size or self.largest_page
        self._keeps_ids = network.recorded and all(
            self.id_pattern.fullmatch(str(name)) for name in network.graph.names.tolist()
        )

    @abstractmethod
    def answer(self, request: MockRequest) -> MockReply:
        """Raises `ValueError` for parameters that make no sense."""

    def verbs(self, request: MockRequest) -> tuple[str, ...]:
        """The HTTP methods that the request's route takes."""
        return ("GET",)

    # Names. A recorded crawl whose ids have the service's form keeps them. Otherwise ids are made
    # from the nodes' numbers, and their names become handles.

    def node_id(self, node: int) -> NodeId:
        """The id by which a crawl knows the node."""
        return self.network.name(node) if self._keeps_ids else self.id_from(node + 1)

    def by_id(self, text: object) -> int | None:
        if not (match := self.id_pattern.fullmatch(str(text))):
            return None
        if self._keeps_ids:
            return self.network.find(match[0])
        return self.network.numbered(self.number_from(match[1]))

    def id_from(self, number: int) -> NodeId:
        return number

    def number_from(self, text: str) -> int:
        """The node's number, from the group of `id_pattern`."""
        return int(text) if text.isdecimal() else 0

    def handle(self, node: int) -> str:
        """The node's handle, login or title."""
        recorded = self._keeps_ids and self.network.attributes(node).get(self.handle_attribute)
        return str(recorded or self.network.name(node))

    def by_handle(self, handle: str) -> int | None:
        node = self._recorded_handles.get(handle)
        return self.network.find(handle) if node is None else node

    def typed(self, node: int) -> str:
        """What a user types to start at the node."""
        return self.handle(node)

    def readable(self, node: int | None) -> int | None:
        """The node, or None if it is private."""
        return None if node is None or self.network.is_private(node) else node

    @cached_property
    def _recorded_handles(self) -> dict[str, int]:
        nodes = range(self.network.graph.node_count if self._keeps_ids else 0)
        return {self.handle(node): node for node in nodes}

    # Lists

    def size(self, asked: object, usual: int) -> int:
        """The page size, silently capped."""
        size = usual if asked is None else int(str(asked))
        if size < 1:
            raise ValueError("the page size must be at least 1")
        return min(size, self.page_size)

    def page(
        self,
        request: MockRequest,
        node: int,
        direction: Direction,
        at: ListPlace,
        size: int,
        by_cursor: bool = True,
    ) -> ListPart:
        """A page of a list, or what the request's fault makes of it.

        Only in a list that is read `by_cursor` can a short or empty page lead on to the rest.
        """
        if request.fault == "blank":
            return ListPart([], None, 0)
        part = self.network.part(node, direction, at.offset, size, by_cursor)
        if request.fault == "empty" and by_cursor:
            return part._replace(nodes=[], following=ListPlace(at.offset, at.stalls + 1))
        return part

    def whole(self, request: MockRequest, node: int, direction: Direction) -> list[int]:
        """A list that is not paged."""
        return self.page(request, node, direction, ListPlace(), WHOLE, by_cursor=False).nodes

    def is_later_page(self, request: MockRequest) -> bool:
        """Whether the request counts against the rate for later pages."""
        return False

    # Tokens

    def token_of(self, request: MockRequest) -> str:
        sent = request.headers.get("Authorization", "")
        scheme, _, token = sent.partition(" ")
        sent = token if scheme.lower() in ("bearer", "token") else sent
        return sent or request.query.get(self.token_param, "")

    def issues_tokens(self, request: MockRequest) -> bool:
        """Whether the request is to a token endpoint."""
        return request.raw_path == TOKEN_PATH

    def issue_token(self, request: MockRequest, issuer: TokenIssuer) -> MockReply:
        """OAuth 2's client credentials and refresh token grants (RFC 6749, sections 4.4 and 6)."""
        params = request.params
        if params.get("grant_type") not in ("client_credentials", "refresh_token"):
            return MockReply({"error": "unsupported_grant_type"}, 400)
        refreshing = params["grant_type"] == "refresh_token"
        credential = params.get("refresh_token" if refreshing else "client_secret")
        if credential is None and not refreshing and "Authorization" in request.headers:
            credential = unquote_plus(BasicAuth.decode(request.headers["Authorization"]).password)
        if not (issued := issuer.issue(credential)):
            error, status = ("invalid_grant", 400) if refreshing else ("invalid_client", 401)
            return MockReply({"error": error}, status)
        body = {"access_token": issued[0], "token_type": "Bearer", "expires_in": issuer.lifetime}
        return MockReply(body | ({"refresh_token": issued[1]} if refreshing else {}))

    # Refusals

    def bad_request(self, why: str) -> MockReply:
        return MockReply({"error": "bad request", "message": why}, 400)

    def bad_token(self, problem: TokenProblem) -> MockReply:
        return MockReply({"error": f"the token is {problem}"}, 401)

    def throttled(self, wait: float) -> MockReply:
        """The reply once the allowance is spent."""
        return MockReply({"error": "too many requests"}, 429, retry_after(wait))

    def overloaded(self) -> MockReply:
        """A call to slow down that the allowance did not foretell."""
        return self.throttled(1.0)

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        return {}


def at_most(limit: int, ids: object) -> list[Any]:
    """The ids of a batch, once they are known to be a list that is not too long."""
    if not isinstance(ids, list) or len(ids) > limit:
        raise ValueError(f"give a list of at most {limit} ids")
    return ids


def link_header(**links: str | None) -> dict[str, str]:
    """A `Link` header with those of the relations that have a URL."""
    text = ", ".join(f'<{url}>; rel="{relation}"' for relation, url in links.items() if url)
    return {"Link": text} if text else {}


def retry_after(wait: float) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(wait))}


def limit_headers(prefix: str, window: RateWindow, reset: object) -> dict[str, str]:
    return {
        f"{prefix}RateLimit-Limit": str(window.limit),
        f"{prefix}RateLimit-Remaining": str(window.remaining),
        f"{prefix}RateLimit-Reset": str(reset),
    }
