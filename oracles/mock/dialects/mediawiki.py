"""MediaWiki: continuation objects, keys left out when empty, and errors with status 200."""

from typing import Any

from oracles.mock.access import TokenProblem
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most, retry_after
from oracles.mock.served import ListPlace
from oracles.protocol import Direction

_TITLES_BATCH = 50

# Each way to ask for a list, with the prefix of its parameters.
_MODULES: dict[tuple[str, str], tuple[str, Direction]] = {
    ("generator", "links"): ("gpl", "out"),
    ("generator", "linkshere"): ("glh", "in"),
    ("generator", "backlinks"): ("gbl", "in"),
    ("prop", "links"): ("pl", "out"),
    ("prop", "linkshere"): ("lh", "in"),
    ("list", "backlinks"): ("bl", "in"),
}
_META: dict[str, dict[str, Any]] = {
    "siteinfo": {
        "general": {"sitename": "Mock", "generator": "MediaWiki 1.39.0", "case": "case-sensitive"},
        "namespaces": {"0": {"id": 0, "case": "case-sensitive", "name": "", "*": ""}},
    },
    "userinfo": {"userinfo": {"id": 0, "name": "127.0.0.1", "groups": ["*"], "rights": ["read"]}},
}

Subject = tuple[int | None, dict[str, Any]]
"""A page that was asked about: its node if it exists, and its entry in the reply."""


class MediaWiki(Dialect):
    """The Action API's `action=query`, in both versions of its JSON format."""

    largest_page = 500
    order = "id"
    handle_attribute = "title"

    def verbs(self, request: MockRequest) -> tuple[str, ...]:
        return ("GET", "POST")

    def answer(self, request: MockRequest) -> MockReply:
        params = {name: str(value) for name, value in request.params.items()}
        if request.path[-1] != "api.php":
            return MockReply(b"Not Found", 404)
        if params.get("action") != "query":
            return _error("badvalue", "The mock knows only action=query.")
        if float(params.get("maxlag", 0)) < 0:
            return self.overloaded()
        modules = [key for key in _MODULES if key[1] in params.get(key[0], "").split("|")]
        through_redirects = params.get("generator") == "redirects"  # the mock has no redirects
        modules = [key for key in modules if not (through_redirects and key[0] == "prop")]
        subjects = self._subjects(params, _MODULES[modules[0]][0] if modules else "")
        if len(modules) > 1 or (modules and len(subjects) != 1):
            raise ValueError("The mock gives one list of one page at a time.")
        entries = [] if through_redirects else [entry for _, entry in subjects]
        query: dict[str, Any] = {"pages": entries} if entries else {}
        body: dict[str, Any] = {"batchcomplete": True}
        for kind, module in modules:
            node, entry = subjects[0]
            if node is None and module == "backlinks" and "pageid" in entry:
                return _error("nosuchpageid", f"There is no page with ID {entry['pageid']}.")
            pages, continuation = self._list(request, node, *_MODULES[kind, module])
            body |= continuation
            if kind == "list":
                query = {module: pages}
            elif kind == "generator":
                query = {"pages": pages} if pages else {}
            elif pages:
                titles = [{"ns": 0, "title": page["title"]} for page in pages]
                entry[module] = titles if module == "links" else pages
        for name in params.get("meta", "").split("|"):
            query |= _META.get(name, {})
        body |= {"query": query} if query else {}
        return MockReply(body if params.get("formatversion") in ("2", "latest") else _old(body))

    def _subjects(self, params: dict[str, str], prefix: str) -> list[Subject]:
        titles = params.get(f"{prefix}title", params.get("titles"))
        numbers = params.get(f"{prefix}pageid", params.get("pageids"))
        subjects: list[Subject] = []
        for text in at_most(_TITLES_BATCH, [*filter(None, (titles or numbers or "").split("|"))]):
            node = self.readable(self.by_handle(text) if titles else self.by_id(text))
            missing = {"ns": 0, "title": text} if titles else {"pageid": int(text)}
            subjects.append(
                (node, missing | {"missing": True} if node is None else self._page(node))
            )
        return subjects

    def _list(
        self, request: MockRequest, node: int | None, prefix: str, direction: Direction
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """A page of a list, and the part of the reply that leads to the next."""
        if node is None:
            return [], {}
        limit = request.params.get(f"{prefix}limit")
        size = self.page_size if limit == "max" else self.size(limit, 10)
        at = ListPlace.parse(request.params.get(f"{prefix}continue"))
        listed, following, *_ = self.page(request, node, direction, at, size)
        onward = {"continue": {f"{prefix}continue": str(following), "continue": "-||"}}
        return [self._page(other) for other in listed], onward if following else {}

    def _page(self, node: int) -> dict[str, Any]:
        named = {"pageid": int(self.node_id(node)), "ns": 0, "title": self.handle(node)}
        return self.network.attributes(node) | named

    def bad_request(self, why: str) -> MockReply:
        return _error("badvalue", why)

    def bad_token(self, problem: TokenProblem) -> MockReply:
        if problem == "expired":
            return _error("mwoauth-invalid-authorization", "The access token has expired.")
        return _error("readapidenied", "You need read permission to use this module.")

    def overloaded(self) -> MockReply:
        lag = {"X-Database-Lag": "6", **retry_after(1)}
        return _error("maxlag", "Waiting for a database server.", **lag)


def _old(body: dict[str, Any]) -> dict[str, Any]:
    """A reply in format version 1, where pages are keyed by id and a true flag is ""."""
    if pages := body.get("query", {}).get("pages"):
        body["query"]["pages"] = {
            str(page.get("pageid", -place)): page | ({"missing": ""} if "missing" in page else {})
            for place, page in enumerate(pages, 1)
        }
    return body | {"batchcomplete": ""}


def _error(code: str, info: str, **headers: str) -> MockReply:
    headers["MediaWiki-API-Error"] = code
    return MockReply({"error": {"code": code, "info": info}}, 200, headers)
