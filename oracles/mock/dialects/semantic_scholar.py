"""Semantic Scholar: offsets, batches by POST, and lists that end silently."""

import re
from typing import Any

from oracles.mock.access import TokenProblem
from oracles.mock.dialects.dialect import Dialect, MockReply, MockRequest, at_most
from oracles.mock.served import ListPlace
from oracles.protocol import Direction

_LISTS: dict[str, tuple[str, Direction]] = {
    "references": ("citedPaper", "out"),
    "citations": ("citingPaper", "in"),
}
_BATCH_PATH = "/graph/v1/paper/batch"
_PAPERS_BATCH = 500
_DEEPEST = 9999
"""A list shows no more entries than this, and a batch no more citations in all."""


class SemanticScholar(Dialect):
    """The papers of Semantic Scholar's Academic Graph API."""

    largest_page = 1000
    id_pattern = re.compile(r"([0-9a-f]{40})")
    handle_attribute = "title"

    def verbs(self, request: MockRequest) -> tuple[str, ...]:
        return ("POST",) if request.raw_path == _BATCH_PATH else ("GET",)

    def answer(self, request: MockRequest) -> MockReply:
        fields = request.query.get("fields", "title").split(",")
        match request.path:
            case ["graph", "v1", "paper", "batch"]:
                keys = at_most(_PAPERS_BATCH, request.params.get("ids"))
                return MockReply(self._papers(request, [*map(self._find, keys)], fields))
            case ["graph", "v1", "paper", key] if (node := self._find(key)) is not None:
                return MockReply(self._papers(request, [node], fields)[0])
            case ["graph", "v1", "paper", key, kind] if kind in _LISTS:
                if (node := self._find(key)) is not None:
                    return MockReply(self._list(request, node, kind, fields))
        return MockReply({"error": "Paper not found"}, 404)

    def _list(
        self, request: MockRequest, node: int, kind: str, fields: list[str]
    ) -> dict[str, Any]:
        key, direction = _LISTS[kind]
        if not 0 <= (offset := int(request.query.get("offset", 0))) < _DEEPEST:
            raise ValueError(f"offset + limit must be < {_DEEPEST + 1}")
        size = min(self.size(request.query.get("limit"), 100), _DEEPEST - offset)
        part = self.page(request, node, direction, ListPlace(offset), size, by_cursor=False)
        fields = [name.removeprefix(f"{key}.") for name in fields]
        body = {"offset": offset, "data": [{key: self._paper(n, fields)} for n in part.nodes]}
        return body | (
            {"next": offset + size} if part.following and offset + size < _DEEPEST else {}
        )

    def _papers(
        self, request: MockRequest, nodes: list[int | None], fields: list[str]
    ) -> list[Any]:
        """Papers with the lists that `fields` nests in them, as in `references.paperId`."""
        own = [name for name in fields if name.partition(".")[0] not in _LISTS]
        papers = [None if node is None else self._paper(node, own) for node in nodes]
        for kind, (_, direction) in _LISTS.items():
            inner = [f.partition(".")[2] or "title" for f in fields if f.partition(".")[0] == kind]
            room = _DEEPEST
            for node, paper in zip(nodes, papers, strict=True):
                if inner and paper and node is not None:
                    part = self.page(request, node, direction, ListPlace(), room, by_cursor=False)
                    paper[kind] = [self._paper(other, inner) for other in part.nodes]
                    room -= len(part.nodes) if kind == "citations" else 0
        return papers

    def _paper(self, node: int, fields: list[str]) -> dict[str, Any]:
        known = self.network.attributes(node) | {
            "title": self.handle(node),
            "corpusId": node + 1,
            "referenceCount": self.network.count(node, "out"),
            "citationCount": self.network.count(node, "in"),
        }
        return {name: known.get(name) for name in fields} | {"paperId": self.node_id(node)}

    def _find(self, key: object) -> int | None:
        corpus = re.fullmatch(r"corpusid:([0-9]+)", str(key).lower())
        return self.readable(self.network.numbered(int(corpus[1])) if corpus else self.by_id(key))

    def id_from(self, number: int) -> str:
        return f"{number:040x}"

    def number_from(self, text: str) -> int:
        return int(text, 16)

    def typed(self, node: int) -> str:
        return f"CorpusId:{node + 1}"

    def token_of(self, request: MockRequest) -> str:
        return request.headers.get("x-api-key", "")

    def bad_request(self, why: str) -> MockReply:
        return MockReply({"error": why}, 400)

    def bad_token(self, problem: TokenProblem) -> MockReply:
        return MockReply({"message": "Forbidden"}, 403)

    def throttled(self, wait: float) -> MockReply:
        return MockReply({"message": "Too Many Requests", "code": "429"}, 429)
