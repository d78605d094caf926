"""From a source and its options to a profile, the server that it applies to, and their traits."""

import dataclasses
import hashlib
import os
from typing import Any
from urllib.parse import urlsplit

import msgspec

from oracles.errors import (
    InputError,
)
from oracles.http import PROFILES, ApiOptions, is_url
from oracles.http.profile import CountsRoute, Profile, bare_profile, load_profile
from oracles.http.rates import parse_rates
from oracles.http.routes import map_text
from oracles.http.secrets import Secrets, fingerprint_of, is_token_header
from oracles.http.server import Server, split_origin
from oracles.protocol import Traits

POLITE_RATE = "10/s"
"""For a server on another machine, when neither the profile nor the user gives a rate."""


def connect(
    source: str, directed: bool | None, multigraph: bool | None, settings: ApiOptions
) -> tuple[Profile, Server, Traits]:
    """Nothing is sent yet. In the profile that is returned, each URL is a path and query."""
    secrets = Secrets()
    addresses = {name: getattr(settings, name) for name in ("base_url", "token_url")}
    masked: Any = {name: url and secrets.take_from_url(url) for name, url in addresses.items()}
    settings = dataclasses.replace(settings, **masked)
    if is_url(source):
        if settings.base_url:
            raise InputError("`base_url` goes with a profile, not with a URL")
        source = secrets.take_from_url(source)
        profile = bare_profile(source, directed, bool(multigraph))
    else:
        profile = load_profile(source)
        source = source if source in PROFILES else os.path.abspath(source)
    profile.multigraph |= bool(multigraph)
    if directed and profile.directions == ("any",):
        raise InputError("this profile is undirected: call its list [lists.out] to direct it")

    server = _server(profile, settings, secrets)
    name = secrets.mask_data(_name(source, settings, profile, server))
    for route in profile.routes:
        route.body, route.variables = map_text([route.body, route.variables], secrets.reveal)

    given: dict[str, Any] = {
        "source": source,
        "directed": directed,
        "multigraph": multigraph,
    } | vars(settings)
    usual = vars(ApiOptions())
    recipe = {key: value for key, value in given.items() if value != usual.get(key)}
    for key, value in recipe.items():
        if is_url(str(value)):  # a token from the environment may have been typed there too
            recipe[key] = secrets.mask_data(value)
    return profile, server, _traits(name, profile, server, settings.rate, recipe)


def _server(profile: Profile, settings: ApiOptions, secrets: Secrets) -> Server:
    """Find the server, and turn each of the profile's URLs into a path and query on it."""
    urls = [_locate(route.url, settings.base_url, profile, secrets) for route in profile.routes]
    for route in profile.routes:
        map_text([route.body, route.variables], secrets.declare)
    server = Server(urls[0], profile, settings, secrets)
    for route, url in zip(profile.routes, urls, strict=True):
        route.url = server.template(url)
    if renewer := server.credentials.renewer:
        url = settings.token_url or secrets.take_from_url(renewer.url)
        # Credentials that are meant for a copy of the API must not go to the real one's issuer.
        moved = settings.base_url and profile.base_url not in (None, settings.base_url)
        if is_url(url) and moved and not settings.token_url:
            url = server.origin + urlsplit(url).path
        renewer.url = url if is_url(url) else _locate(url, settings.base_url, profile, secrets)
        split_origin(renewer.url)
    return server


def _locate(url: str, base: str | None, profile: Profile, secrets: Secrets) -> str:
    """One of the profile's URLs in full, with its secrets masked."""
    url = secrets.take_from_url(url)
    if is_url(url):
        if base:
            raise InputError("`base_url` can be changed only in a profile with relative URLs")
        return url
    base = base or secrets.take_from_url(profile.base_url or "")
    if not base:
        example = profile.example_base_url
        raise InputError(f'say which server to crawl, as in `base_url="{example}"`')
    base, _, shared = base.partition("?")
    path, _, query = ("/" + url.removeprefix("/")).partition("?")
    query = "&".join(filter(None, (query, shared)))
    return base.rstrip("/").removesuffix(path) + path + (f"?{query}" if query else "")


def _name(source: str, settings: ApiOptions, profile: Profile, server: Server) -> str:
    """The source's identity. It ends in a digest of whatever else may pick the network."""
    parts: list[Any] = []
    if is_url(source):
        name = source
    elif source in PROFILES:
        name = f"{source} at {settings.base_url or profile.base_url}"
    else:
        name = server.origin + profile.routes[0].url
        headers = {k: v for k, v in profile.headers.items() if not is_token_header(k)}
        parts = [headers, profile.id_prefix] + [
            [key, one.url, one.payload, one.subject, one.items, one.id, one.paging]
            for key, one in sorted(profile.listings.items())
        ]
    rest = msgspec.json.encode(parts, enc_hook=lambda part: part.text, order="sorted").decode()
    hidden = fingerprint_of(server.secrets.selectors(f"{name} {rest}"))
    digest = hashlib.sha256((rest + hidden).encode()).hexdigest()[:8]
    return f"{name} #{digest}" if parts or hidden else name


def _traits(name: str, profile: Profile, server: Server, rate: str | None, recipe: Any) -> Traits:
    listings = profile.listings.values()
    usual_rate = profile.rate or ("none" if server.is_local else POLITE_RATE)
    paged = [one for one in listings if one.is_paged]
    numbered = [one.is_numbered(profile.page_size) for one in paged]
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
        account=server.credentials.account,
        unit=profile.unit,
        kinds=tuple(profile.kinds),
    )
