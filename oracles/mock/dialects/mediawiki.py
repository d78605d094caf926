"""MediaWiki: continuation objects, keys left out when empty, and errors with status 200."""

from typing import Any

from oracles.mock.dialects.base import Answer, Dialect, Question, retry_after
from oracles.mock.network import Position
from oracles.protocol import Direction

# Each way to ask for a list, with the prefix of its parameters.
_MODULES: dict[tuple[str, str], tuple[str, Direction]] = {
    ("generator", "links"): ("gpl", "out"),
    ("prop", "links"): ("pl", "out"),
    ("prop", "linkshere"): ("lh", "in"),
    ("list", "backlinks"): ("bl", "in"),
}


class MediaWiki(Dialect):
    largest_page = 500

    def answer(self, question: Question) -> Answer:
        query = question.query
        if question.path[-1] != "api.php":
            return Answer("Not Found", 404)
        if query.get("action") != "query" or query.get("formatversion") != "2":
            return _error("badvalue", "The mock knows only action=query with formatversion=2.")
        if float(query.get("maxlag", 0)) < 0:
            return self.overloaded()
        title = query.get("titles", query.get("bltitle"))
        number = query.get("pageids", query.get("blpageid", ""))
        node = self.network.numbered(number) if title is None else self.network.graph.find(title)
        if node in self.network.private:
            node = None
        missing = {"pageid": int(number)} if title is None else {"ns": 0, "title": title}
        subject = missing | {"missing": True} if node is None else self._page(node)
        for (kind, module), (prefix, direction) in _MODULES.items():
            if query.get(kind) == module:
                if node is None and kind == "list" and title is None:
                    return _error("nosuchpageid", f"There is no page with ID {number}.")
                pages, body = self._list(question, node, prefix, direction)
                if kind == "list":
                    body["query"] = {module: pages}
                elif kind == "prop":
                    if module == "links":
                        pages = [{"ns": 0, "title": page["title"]} for page in pages]
                    body["query"] = {"pages": [subject | ({module: pages} if pages else {})]}
                elif pages:
                    body["query"] = {"pages": pages}
                return Answer(body)
        return Answer({"batchcomplete": True, "query": {"pages": [subject]}})

    def _list(
        self, question: Question, node: int | None, prefix: str, direction: Direction
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """A page of a list, and the reply around it."""
        body: dict[str, Any] = {"batchcomplete": True}
        if node is None:
            return [], body
        limit = question.query.get(f"{prefix}limit")
        size = self.page_size if limit == "max" else self.size(limit, 10)
        at = Position.parse(question.query.get(f"{prefix}continue"))
        listed, following = self.network.page(node, direction, at, size, question.stall)
        if following:
            body["continue"] = {f"{prefix}continue": str(following), "continue": "-||"}
        return [self._page(other) for other in listed], body

    def _page(self, node: int) -> dict[str, Any]:
        attributes = self.network.graph.attributes_of(node)
        return {**attributes, "pageid": node + 1, "ns": 0, "title": self.handle(node)}

    def bad_request(self) -> Answer:
        return _error("badcontinue", "Invalid parameter.")

    def bad_token(self, given: bool) -> Answer:
        return _error("readapidenied", "You need read permission to use this module.")

    def overloaded(self) -> Answer:
        return _error("maxlag", "Waiting for a database server.", **retry_after(1))


def _error(code: str, info: str, **headers: str) -> Answer:
    headers["MediaWiki-API-Error"] = code
    return Answer({"error": {"code": code, "info": info}}, 200, headers)
