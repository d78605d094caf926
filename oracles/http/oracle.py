"""The oracle over an HTTP API."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from oracles.errors import (
    InputError,
    NodeUnavailable,
    RequestFailed,
)
from oracles.http import ApiOptions
from oracles.http.batches import ask_about, ask_alone, first_pages
from oracles.http.connecting import connect
from oracles.http.expressions import Expression
from oracles.http.list_reader import ListReader, Place, rule_for, words_in
from oracles.http.numbered import NumberedList
from oracles.http.routes import ManyRoute, Route
from oracles.http.values import Values, count
from oracles.protocol import Counts, Direction, NodeId, Page, RequestKind


class HttpOracle:
    """An API as an oracle, to be used inside `async with`. Its `traits` say what it offers.

    `source` is a shipped profile's name, a TOML file, or a URL with `{node}` in it. `options` are
    the fields of `ApiOptions`.
    """

    def __init__(
        self,
        source: str | Path,
        *,
        directed: bool | None = None,
        multigraph: bool | None = None,
        **options: Any,
    ) -> None:
        settings = ApiOptions(**options)
        self.profile, self.server, self.traits = connect(
            str(source), directed, multigraph, settings
        )
        self._readers = {
            key: ListReader(listing, self.profile, self.server, key if self.profile.kinds else None)
            for key, listing in self.profile.listings.items()
        }
        self._numbered = {
            reader: NumberedList(reader, self.profile.page_size, self.server)
            for reader in self._readers.values()
            if self.traits.numbered_pages
            and not self.traits.sampled_pages
            and reader.listing.is_paged
        }
        self._values = Values(self.server.secrets, self.profile.id_prefix)
        self._moved: dict[NodeId, str] = {}

    async def __aenter__(self) -> Self:
        await self.server.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.server.close()

    async def page(self, node: Any, direction: Direction, cursor: str | None) -> Page:
        """Unless pages are numbered, a redirect is an empty page that leads to the new address."""
        reader, name = self._reader(node, direction)
        if cursor is None and reader in self._numbered:
            return await self._numbered[reader].page(name, 0)
        return await self._page(reader, name, Place.parse(cursor))

    async def page_at(self, node: Any, direction: Direction, number: int) -> Page:
        reader, name = self._reader(node, direction)
        if self.traits.sampled_pages and reader.listing.sample:
            call = reader.listing.sample.call(name, seed=number + 1)
            page = reader.read(name, Place(), call, await self.server.send(call))
            # A sample's total is its own size. Its cursor leads to the start of the list itself.
            return page._replace(cursor=str(Place(longest=1)), total=None, truncated=False)
        if reader in self._numbered:
            return await self._numbered[reader].page(name, number)
        if reader.listing.is_paged:
            raise InputError("this profile's pages cannot be asked for by number")
        return Page(()) if number else await self._page(reader, name, Place())

    async def _page(self, reader: ListReader, name: str, place: Place) -> Page:
        call = reader.call(name, place)
        return reader.read(name, place, call, await self.server.send(call))

    async def pages(
        self, nodes: Sequence[Any], direction: Direction
    ) -> list[Page | Exception | None]:
        """In a two-sided network, only nodes of the first one's kind are asked about."""
        reader = self._reader(nodes[0], direction)[0]
        batch, names = reader.listing.batch, self._names(nodes)
        found: list[Page | Exception | None]
        if batch:
            found = await first_pages([*names.values()], batch, reader, self.server)
        else:  # only the other kind of node has a batch
            try:
                found = [await self._page(reader, names[0], Place())]
            except NodeUnavailable:
                found = [None]
        placed = dict(zip(names, found, strict=False))
        return [placed.get(at, ask_alone()) for at in range(len(nodes))]

    async def counts(self, nodes: Sequence[Any]) -> Counts:
        """In a two-sided network, only nodes of the first one's kind are asked about."""
        direction = self.traits.directions[0]
        route = self._reader(nodes[0], direction)[0].listing.counts or self.profile.counts
        if route is None:
            return Counts({name: [None] * len(nodes) for name in self.traits.directions})
        names, rules = self._names(nodes), self.profile.rules
        asked = [*names.values()]
        reply, entries = await ask_about(asked, route, rules, self.server, self._values)
        found = {at: entry.value for at, entry in zip(names, entries or (), strict=False) if entry}

        def each(where: Expression, convert: Any) -> list[Any]:
            values = map(found.get, range(len(nodes)))
            return [None if value is None else convert(where.find(value)) for value in values]

        counts = Counts({name: each(where, count) for name, where in route.lengths.items()})
        if route.attributes:
            counts["attributes"] = each(route.attributes, self._values.attributes)
        counts.quota = reply.quota
        return counts

    def price(self, kind: RequestKind, direction: Direction | None, nodes: int) -> float:
        """If the request could be any of several, such as either side's list, the dearest."""
        profile = self.profile
        lists = [one for key, one in profile.listings.items() if key == direction]
        lists = lists or [*profile.listings.values()]
        routes: dict[RequestKind, Sequence[Route | None]] = {
            "pages": [one.batch or one for one in lists],
            "counts": [one.counts or profile.counts for one in lists],
            "resolve": profile.resolve,
        }
        prices = [
            route.price + (nodes * route.node_price if isinstance(route, ManyRoute) else 0)
            for route in routes.get(kind, lists)
            if route
        ]
        return max(prices, default=0.0)

    def is_id(self, name: NodeId) -> bool:
        kind, text = self._split(name)
        if not any(route.kind == kind for route in self.profile.resolve):
            return True
        return bool(self.profile.id_pattern and self.profile.id_pattern.fullmatch(text))

    async def resolve(self, name: NodeId) -> NodeId:
        kind, text = self._split(name)
        for route in self.profile.resolve:
            if route.kind == kind and (match := route.match.fullmatch(text)):
                break
        else:
            raise NodeUnavailable("this API has no names of that form")
        call = route.call(match[1 if route.match.groups else 0] or "")
        reply = await self.server.send(call._replace(target=self._moved.get(name, call.target)))
        if rule := rule_for(reply, route, self.profile.rules, words_in(route.id)):
            raise self.server.error(rule, reply)
        self._moved.pop(name, None)
        if reply.redirect is not None:
            self._moved[name] = self.server.follow(reply, reply.redirect)
            raise RequestFailed("the API redirects")  # the retry goes to the new place
        if route.gone and route.gone.find(reply.body):
            raise NodeUnavailable("the API knows no such name")
        return self._values.ids([route.id.find(reply.body)], f"'{route.id.text}'", kind)[0]

    def _split(self, node: NodeId) -> tuple[str | None, str]:
        """A node's kind, and its id as the server knows it."""
        text, kinds = self.server.secrets.reveal_id(str(node)), self.profile.kinds
        if not text.isascii() and text != text.encode(errors="replace").decode():
            raise InputError(f"the id {node!a} is not valid Unicode text")
        if not kinds:
            return None, text
        kind, colon, text = text.partition(":")
        if not colon or kind not in kinds:
            ways = " or ".join(f"{name}:{node}" for name in kinds)
            raise InputError(f"this network has two kinds of node: write {ways}")
        return kind, text

    def _reader(self, node: NodeId, direction: Direction) -> tuple[ListReader, str]:
        kind, name = self._split(node)
        return self._readers[kind or direction], name

    def _names(self, nodes: Sequence[NodeId]) -> dict[int, str]:
        """The position and the server's id of each node that is of the first one's kind."""
        split = [*map(self._split, nodes)]
        return {at: name for at, (kind, name) in enumerate(split) if kind == split[0][0]}
