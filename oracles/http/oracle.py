"""The oracle over an HTTP API."""

import dataclasses
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec

from oracles.errors import (
    BatchTooLarge,
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
)
from oracles.http import PROFILES, ApiOptions, is_url
from oracles.http.batches import Entry, ask_about
from oracles.http.expressions import Expression
from oracles.http.graphql_calls import top_fields
from oracles.http.list_reader import ListReader, Place, Values, count, rule_for, words_in
from oracles.http.paging import OnePage, Undeclared
from oracles.http.profile import Batch, CountsRoute, Listing, bare_profile, load_profile
from oracles.http.rates import parse_rates
from oracles.http.replies import Reply
from oracles.http.routes import ManyRoute, Route, map_text
from oracles.http.secrets import Secrets, fingerprint_of, is_token_header
from oracles.http.server import Server, split_origin
from oracles.protocol import Counts, Direction, NodeId, Page, RequestKind, Traits

POLITE_RATE = "10/s"
"""For a server on another machine, when neither the profile nor the user gives a rate."""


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
        self._secrets = secrets = Secrets()
        settings = ApiOptions(**options)
        addresses = {name: getattr(settings, name) for name in ("base_url", "token_url")}
        masked: Any = {name: url and secrets.take_from_url(url) for name, url in addresses.items()}
        settings = dataclasses.replace(settings, **masked)
        source = str(source)
        if is_url(source):
            if settings.base_url:
                raise InputError("`base_url` goes with a profile, not with a URL")
            source = secrets.take_from_url(source)
            self.profile = bare_profile(source, directed, bool(multigraph))
        else:
            self.profile = load_profile(source)
            source = source if source in PROFILES else os.path.abspath(source)
        profile = self.profile
        profile.multigraph |= bool(multigraph)
        if directed and profile.directions == ("any",):
            raise InputError("this profile is undirected: call its list [lists.out] to direct it")

        self._connect(settings)
        name = secrets.mask_data(self._name(source, settings))
        for route in profile.routes:
            route.body = map_text(route.body, secrets.reveal)
            route.variables = map_text(route.variables, secrets.reveal)
        self._values = Values(self.server, profile.id_prefix)
        self._readers = {
            key: ListReader(listing, profile, self.server, key if profile.kinds else None)
            for key, listing in profile.listings.items()
        }
        self._moved: dict[NodeId, str] = {}

        given = dataclasses.asdict(settings) | {"directed": directed, "multigraph": multigraph}
        usual = dataclasses.asdict(ApiOptions()) | {"directed": None, "multigraph": None}
        recipe: dict[str, Any] = {"source": source}
        recipe |= {k: v for k, v in given.items() if v != usual[k]}
        for key in recipe.keys() & {"source", "base_url", "token_url"}:
            if is_url(recipe[key]):  # a token from the environment may have been typed there too
                recipe[key] = secrets.mask_data(recipe[key])
        self.traits = self._traits(name, settings.rate, recipe)

    def _connect(self, settings: ApiOptions) -> None:
        """Find the server, and turn each of the profile's URLs into a path and query on it."""
        profile, secrets = self.profile, self._secrets
        urls = [self._locate(route.url, settings.base_url) for route in profile.routes]
        for route in profile.routes:
            map_text([route.body, route.variables], secrets.declare)
        self.server = Server(urls[0], profile, settings, secrets)
        for route, url in zip(profile.routes, urls, strict=True):
            route.url = self.server.template(url)
        if renewer := self.server.credentials.renewer:
            url = settings.token_url or secrets.take_from_url(renewer.url)
            # Credentials that are meant for a copy of the API must not go to the real one's issuer.
            moved = settings.base_url and profile.base_url not in (None, settings.base_url)
            if is_url(url) and moved and not settings.token_url:
                url = self.server.origin + urlsplit(url).path
            renewer.url = url if is_url(url) else self._locate(url, settings.base_url)
            split_origin(renewer.url)

    def _locate(self, url: str, base: str | None) -> str:
        """One of the profile's URLs in full, with its secrets masked."""
        url = self._secrets.take_from_url(url)
        if is_url(url):
            if base:
                raise InputError("`base_url` can be changed only in a profile with relative URLs")
            return url
        base = base or self._secrets.take_from_url(self.profile.base_url or "")
        if not base:
            example = self.profile.example_base_url
            raise InputError(f'say which server to crawl, as in `base_url="{example}"`')
        base, _, shared = base.partition("?")
        path, _, query = ("/" + url.removeprefix("/")).partition("?")
        query = "&".join(filter(None, (query, shared)))
        return base.rstrip("/").removesuffix(path) + path + (f"?{query}" if query else "")

    def _name(self, source: str, settings: ApiOptions) -> str:
        """The source's identity. It ends in a digest of whatever else may pick the network."""
        profile, parts = self.profile, list[Any]()
        if is_url(source):
            name = source
        elif source in PROFILES:
            name = f"{source} at {settings.base_url or profile.base_url}"
        else:
            name = self.server.origin + profile.routes[0].url
            headers = {k: v for k, v in profile.headers.items() if not is_token_header(k)}
            parts = [headers, profile.id_prefix] + [
                [key, one.url, one.payload, one.subject, one.items, one.id, one.paging]
                for key, one in sorted(profile.listings.items())
            ]
        rest = msgspec.json.encode(parts, enc_hook=lambda part: part.text, order="sorted").decode()
        hidden = fingerprint_of(self._secrets.selectors(f"{name} {rest}"))
        digest = hashlib.sha256((rest + hidden).encode()).hexdigest()[:8]
        return f"{name} #{digest}" if parts or hidden else name

    def _traits(self, name: str, rate: str | None, recipe: Any) -> Traits:
        profile, listings = self.profile, self.profile.listings.values()
        usual_rate = profile.rate or ("none" if self.server.is_local else POLITE_RATE)
        paged = [one for one in listings if not isinstance(one.paging, OnePage | Undeclared)]
        numbered = [bool(one.paging.params_at(0, profile.page_size)) for one in paged]
        sampled = bool(paged) and all(one.sample for one in paged)
        batches = [one.batch.size for one in listings if one.batch]
        batched = tuple(d for d, one in profile.lists.items() if one.batch)
        lookups = [route.size for route in profile.routes if isinstance(route, CountsRoute)]
        return Traits(
            name=name,
            directions=profile.directions,
            multigraph=profile.multigraph,
            rates=parse_rates(rate or usual_rate),
            later_page_rates=parse_rates((not rate and profile.later_page_rate) or "none"),
            concurrency=profile.concurrency,
            notes=(profile.network,) if profile.network else (),
            recipe=recipe,
            page_size=profile.page_size,
            numbered_pages=sampled or (bool(paged) and all(numbered)),
            sampled_pages=sampled,
            counts_batch=min(lookups, default=None),
            pages_batch=min(batches, default=None),
            batch_directions=batched if 0 < len(batched) < len(profile.lists) else None,
            account=self.server.credentials.account,
            unit=profile.unit,
            kinds=tuple(profile.kinds),
        )

    async def __aenter__(self) -> Self:
        await self.server.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.server.close()

    async def page(self, node: Any, direction: Direction, cursor: str | None) -> Page:
        """A redirect is an empty page, whose cursor leads to the new address."""
        reader, name = self._reader(node, direction)
        return await self._page(reader, name, Place.parse(cursor))

    async def page_at(self, node: Any, direction: Direction, number: int) -> Page:
        reader, name = self._reader(node, direction)
        if self.traits.sampled_pages and reader.listing.sample:
            call = reader.listing.sample.call(name, seed=number + 1)
            page = reader.read(name, Place(), call, await self.server.send(call))
            # A sample's total is its own size. Its cursor leads to the start of the list itself.
            return page._replace(cursor=str(Place(longest=1)), total=None, truncated=False)
        place = reader.place_of(name, number)
        if place is None and number:
            return Page(())  # this list is one page
        return await self._page(reader, name, place or Place())

    async def _page(self, reader: ListReader, name: str, place: Place) -> Page:
        call = reader.call(name, place)
        return reader.read(name, place, call, await self.server.send(call))

    async def pages(
        self, nodes: Sequence[Any], direction: Direction
    ) -> list[Page | Exception | None]:
        """In a two-sided network, only nodes of the first one's kind are asked about."""
        reader = self._reader(nodes[0], direction)[0]
        batch, names = reader.listing.batch, self._names(nodes)
        if batch is None:
            found = {0: await self._first_page(reader, names[0])}
        else:
            asked = [*names.values()]
            reply, entries = await ask_about(asked, batch, reader.rules, self.server, self._values)
            if entries is None and len(asked) > 1:
                raise BatchTooLarge("one node that is unavailable has spoilt the batch")
            found = {
                at: self._from_entry(reader, batch, name, entry, reply)
                for (at, name), entry in zip(names.items(), entries or (), strict=False)
            }
        return [found.get(at, _ask_alone()) for at in range(len(nodes))]

    async def _first_page(self, reader: ListReader, name: str) -> Page | Exception | None:
        try:
            return await self._page(reader, name, Place())
        except NodeUnavailable:
            return None

    def _from_entry(
        self, reader: ListReader, batch: Batch, name: str, entry: Entry | None, reply: Reply
    ) -> Page | Exception | None:
        if entry is None:
            return None if batch.missing == "gone" else _ask_alone()
        if entry.value is None and not entry.errors:
            return None
        path = reader.listing.subject.path or ()
        if entry.errors and (batch.items or reader.listing.graphql is None):
            return _ask_alone()
        if batch.items:
            path, reader = (), self._own_reader(reader, batch)
        elif reader.listing.graphql is not None and (batch.aliased or not path):
            path = ("data", top_fields(reader.listing.graphql)[0])
        try:
            call = reader.call(name, Place())
            page = reader.read(name, Place(), call, entry.as_reply(reply, path))
            if batch.whole:
                return page._replace(cursor=None) if batch.whole.find(entry.value) else _ask_alone()
        except NodeUnavailable:
            return None
        except Throttled:
            raise
        except OracleError as error:  # alone, the node will be answered or will stop the run
            return RequestFailed(str(error))
        cut = not batch.aliased and page.cursor is None and len(page.ids) < (page.total or 0)
        return _ask_alone() if cut else page

    def _own_reader(self, reader: ListReader, batch: Batch) -> ListReader:
        """The reader of entries that have a shape of their own."""
        listing = Listing(
            url="{node}",
            items=batch.items or Expression("@"),
            id=batch.id,
            attributes=batch.attributes,
            item_attributes=batch.item_attributes,
            item_counts=batch.item_counts,
            null_list=reader.listing.null_list,
            paging=OnePage(),
        )
        return ListReader(listing, self.profile, self.server, reader.kind)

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
        text, kinds = self._secrets.reveal_id(str(node)), self.profile.kinds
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


def _ask_alone() -> RequestFailed:
    return RequestFailed("the batch had no whole answer for this node")
