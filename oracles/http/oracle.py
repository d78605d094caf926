"""The oracle over an HTTP API."""

import dataclasses
import os
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import msgspec

from oracles.errors import InputError, NodeUnavailable, OracleError, RequestFailed
from oracles.http import PROFILES, is_url
from oracles.http.options import ApiOptions
from oracles.http.profile import Listing, Lookup, bare_profile, load_profile
from oracles.http.rates import parse_rates
from oracles.http.reply import Reply
from oracles.http.secrets import Secrets
from oracles.http.server import Server
from oracles.http.verdicts import REDIRECTS, Judge, Rule
from oracles.protocol import Attributes, Direction, NodeId, Page, Quota, Traits

POLITE_RATE = "10/s"
"""For a server on another machine, when neither the profile nor the user gives a rate."""

_IDS = list[str | int]


class HttpOracle:
    """An API as a `PagedOracle` and `Resolver`, to be used inside `async with`.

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
        self._secrets = Secrets()
        settings = ApiOptions(**options)
        if settings.base_url:
            base_url = self._secrets.take_from_url(settings.base_url)
            settings = dataclasses.replace(settings, base_url=base_url)
        source = str(source)
        if is_url(source):
            if settings.base_url:
                raise InputError("--base-url goes with a profile, not with a URL")
            source = self._secrets.take_from_url(source)
            profile = bare_profile(source, directed, bool(multigraph))
        else:
            profile = load_profile(source)
            source = source if source in PROFILES else os.path.abspath(source)
        if directed and "any" in profile.lists:
            raise InputError("this profile is undirected: call its list [lists.out] to direct it")
        self._profile = profile

        routes: list[Listing | Lookup] = [*profile.lists.values(), *profile.resolve]
        urls = [self._locate(route.url, settings.base_url) for route in routes]
        self._server = Server(urls[0], profile, settings, self._secrets)
        for route, url in zip(routes, urls, strict=True):
            route.url = self._server.template(url)
        for listing in profile.lists.values():
            listing.rules += profile.rules
        self._judge = Judge(self._secrets.mask, self._server.token_advice)
        self._moved: dict[NodeId, str] = {}

        name = self._server.origin + routes[0].url
        if source in PROFILES:
            name = f"{source} at {settings.base_url or profile.base_url}"
        rate = settings.rate or profile.rate or ("none" if self._server.is_local else POLITE_RATE)
        given = dataclasses.asdict(settings) | {"directed": directed, "multigraph": multigraph}
        usual = dataclasses.asdict(ApiOptions()) | {"directed": None, "multigraph": None}
        self.traits = Traits(
            name=source if is_url(source) else name,
            directions=tuple(d for d in ("any", "out", "in") if d in profile.lists),
            multigraph=multigraph or profile.multigraph,
            rates=parse_rates(rate),
            concurrency=profile.concurrency,
            notes=(profile.network,) if profile.network else (),
            recipe={"source": source} | {k: v for k, v in given.items() if v != usual[k]},
        )

    def _locate(self, url: str, base: str | None) -> str:
        """One of the profile's URLs in full, with its secrets masked."""
        url = self._secrets.take_from_url(url)
        if is_url(url):
            if base:
                raise InputError("--base-url needs a profile whose URLs are relative to base_url")
            return url
        base = base or self._secrets.take_from_url(self._profile.base_url or "")
        if not base:
            example = self._profile.example_base_url
            raise InputError(f"say which server to crawl, as in --base-url {example}")
        base, _, shared = base.partition("?")
        path, _, query = ("/" + url.removeprefix("/")).partition("?")
        query = "&".join(filter(None, (query, shared)))
        return base.rstrip("/").removesuffix(path) + path + (f"?{query}" if query else "")

    async def __aenter__(self) -> Self:
        await self._server.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._server.close()

    async def page(self, node: Any, direction: Direction, cursor: str | None) -> Page:
        """A cursor is the path and query of the next request, which a redirect also gives."""
        listing = self._profile.lists[direction]
        first = _fill(listing.url, node)
        reply, quota = await self._ask(cursor or first, listing.rules)
        if reply.status in REDIRECTS:
            return Page((), self._server.follow(reply, reply.headers["Location"]), quota=quota)
        return self._read(listing, reply, first, quota)

    def is_id(self, name: NodeId) -> bool:
        pattern = self._profile.id_pattern
        return not self._profile.resolve or bool(pattern and pattern.fullmatch(str(name)))

    async def resolve(self, name: NodeId) -> NodeId:
        for lookup in self._profile.resolve:
            if match := lookup.match.fullmatch(str(name)):
                break
        else:
            raise NodeUnavailable("this API has no names of that form")
        place = self._moved.get(name) or _fill(lookup.url, match[1 if lookup.match.groups else 0])
        reply, _ = await self._ask(place, self._profile.rules)
        self._moved.pop(name, None)
        if reply.status in REDIRECTS:
            self._moved[name] = self._server.follow(reply, reply.headers["Location"])
            raise RequestFailed("the API redirects")  # the retry goes to the new place
        if lookup.gone and lookup.gone.find(reply.body):
            raise NodeUnavailable("the API knows no such name")
        return self._checked_ids([lookup.id.find(reply.body)], f"`{lookup.id.text}`")[0]

    async def _ask(self, target: str, rules: tuple[Rule, ...]) -> tuple[Reply, Quota | None]:
        reply = await self._server.get(target)
        quota = self._profile.quota.read(reply.headers)
        self._judge.check(reply, rules, quota)
        return reply, quota

    def _read(self, listing: Listing, reply: Reply, first: str, quota: Quota | None) -> Page:
        items = listing.items.find(reply.body)
        if not isinstance(items, list):
            raise OracleError(
                f"the reply's shape is not the profile's: `{listing.items.text}` is not a list"
            )
        if listing.id:
            ids = self._checked_ids(
                [*map(listing.id.find, items)], f"an item's `{listing.id.text}`"
            )
        else:
            ids = self._checked_ids(items, f"an item of `{listing.items.text}`")
        link = listing.paging.after(reply, first, len(ids)) if listing.paging else None
        own, listed = listing.attributes, listing.item_attributes
        return Page(
            ids,
            self._server.follow(reply, link) if link else None,
            (self._attributes(own.find(reply.body)) or None) if own else None,
            [self._attributes(listed.find(item)) for item in items] if listed else None,
            quota,
        )

    def _attributes(self, found: Any) -> Attributes:
        if not isinstance(found, dict):
            return {}
        if self._secrets:
            found = self._secrets.mask_data(found)
        return {name: value for name, value in found.items() if value is not None}

    def _checked_ids(self, found: list[Any], where: str) -> list[NodeId]:
        try:
            ids = msgspec.convert(found, _IDS)
        except msgspec.ValidationError:
            raise OracleError(
                f"the reply's shape is not the profile's: {where} is not text or a whole number"
            ) from None
        if prefix := self._profile.id_prefix:
            return [node.removeprefix(prefix) if isinstance(node, str) else node for node in ids]
        return ids


def _fill(template: str, node: NodeId) -> str:
    text = quote(str(node), safe="")
    return template.replace("{node}", text if text.strip(".") else "%2E" * len(text))
