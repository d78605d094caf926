"""OpenAlex: ids that are URLs, references inside each work, samples, and a budget in credits."""

import re
import secrets
import time
from typing import Any

from oracles.mock.access import RateWindow
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most, limit_headers
from oracles.mock.served import ListPart, ListPlace
from oracles.protocol import Direction

_HOME = "https://openalex.org/"
_DAY = 86400
_DAILY_CREDITS = 10**7
_FILTER_BATCH = 100
_DEEPEST = 10_000
"""Numbered pages and samples reach no further."""

_ID_FILTERS = ("openalex", "openalex_id", "ids.openalex", "id")
_LIST_FILTERS: dict[str, Direction] = {"cites": "in", "referenced_works": "in", "cited_by": "out"}
_DERIVED = ("cited_by_count", "referenced_works_count", "referenced_works")


class OpenAlex(Dialect):
    """OpenAlex's works. A single work is free, and a list of them costs a credit."""

    id_pattern = re.compile(r"W([0-9]+)")
    handle_attribute = "display_name"

    def answer(self, request: MockRequest) -> MockReply:
        match request.path:
            case ["works"]:
                return MockReply(self._works(request), 200, {"X-RateLimit-Credits-Used": "1"})
            case ["works", *key] if (node := self._find("/".join(key))) is not None:
                return MockReply(self._work(request, node), 200, {"X-RateLimit-Credits-Used": "0"})
        return MockReply({"error": "Not found"}, 404)

    def _works(self, request: MockRequest) -> dict[str, Any]:
        query = request.query
        cursor, number = query.get("cursor"), int(query.get("page", 1))
        size = self.size(query.get("per_page", query.get("per-page")), 25)
        if cursor is not None and (number != 1 or "sample" in query):
            raise ValueError("a cursor cannot be used with page or sample")
        if not 1 <= number <= _DEEPEST / size:
            raise ValueError(f"page reaches only the first {_DEEPEST:,} results: use a cursor")
        at = ListPlace((number - 1) * size) if cursor in (None, "*") else ListPlace.parse(cursor)
        listed, following, total, _ = self._matching(request, at, size)
        if len(listed) == size:  # even if nothing follows
            following = ListPlace(at.offset + size)
        meta = {"count": total, "page": None if cursor else number, "per_page": size}
        return {
            "meta": meta | {"next_cursor": str(following) if following and cursor else None},
            "results": [self._work(request, other) for other in listed],
        }

    def _matching(self, request: MockRequest, at: ListPlace, size: int) -> ListPart:
        query = request.query
        kind, _, keys = query.get("filter", "").partition(":")
        if kind not in (*_ID_FILTERS, *_LIST_FILTERS) or "," in keys:
            raise ValueError(f"the mock takes one filter: openalex, {', '.join(_LIST_FILTERS)}")
        found = map(self._find, at_most(_FILTER_BATCH, keys.split("|")))
        nodes = sorted({node for node in found if node is not None})
        if request.fault == "blank" and kind in _LIST_FILTERS:
            nodes = []
        elif kind in _LIST_FILTERS and len(nodes) == 1:
            if "sample" not in query:
                return self.page(
                    request, nodes[0], _LIST_FILTERS[kind], at, size, "cursor" in query
                )
            if not 1 <= (wanted := int(query["sample"])) <= _DEEPEST:
                raise ValueError(f"sample must be from 1 to {_DEEPEST:,}")
            seed = query.get("seed") or secrets.token_hex()
            nodes = self.network.sample(nodes[0], _LIST_FILTERS[kind], wanted, seed)
        elif "sample" in query and nodes:
            raise ValueError("the mock samples only the list of one work")
        elif kind in _LIST_FILTERS:
            nodes = sorted(
                {n for of in nodes for n in self.whole(request, of, _LIST_FILTERS[kind])}
            )
        return ListPart(nodes[at.offset : at.offset + size], None, len(nodes))

    def _find(self, key: str) -> int | None:
        return self.readable(self.by_id(key.removeprefix(_HOME).upper()))

    def _work(self, request: MockRequest, node: int) -> dict[str, Any]:
        network = self.network
        work = network.attributes(node) | {
            "id": f"{_HOME}{self.node_id(node)}",
            "display_name": self.handle(node),
        }
        selected = request.query.get("select")
        wanted = selected.split(",") if selected else [*work, *_DERIVED]
        work["cited_by_count"] = network.count(node, "in")
        work["referenced_works_count"] = network.count(node, "out")
        if "referenced_works" in wanted and not network.is_private(node):
            cited = self.whole(request, node, "out")
            work["referenced_works"] = [f"{_HOME}{self.node_id(other)}" for other in cited]
        return {name: work.get(name) for name in wanted}

    def id_from(self, number: int) -> str:
        return f"W{number}"

    def typed(self, node: int) -> str:
        return str(self.node_id(node))

    def quota_headers(self, window: RateWindow) -> dict[str, str]:
        """The daily budget, whichever limit was hit."""
        daily = RateWindow(_DAILY_CREDITS, _DAY, used=window.used)
        return limit_headers("X-", daily, int(_DAY - time.time() % _DAY))
