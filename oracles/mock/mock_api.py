"""The mock API as users hold it: a server to start and stop, and the way to crawl it."""

import asyncio
import hashlib
import os
import shlex
import threading
from collections import Counter
from dataclasses import fields
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import urlsplit

from aiohttp import web

from oracles.errors import InputError
from oracles.files.loading import load_graph
from oracles.files.read_options import ReadOptions, refuse
from oracles.http import is_url
from oracles.http.oracle import HttpOracle
from oracles.http.profile import Profile, load_profile, token_variable
from oracles.memory import MemoryOracle
from oracles.mock.access import USUAL_SECRET
from oracles.mock.behaviour import MockOptions
from oracles.mock.dialects import BY_NAME
from oracles.mock.imitation.offered import profile_text
from oracles.mock.imitation.profiled import ProfileDialect, require_invertible
from oracles.mock.imitation.two_sided import two_sided
from oracles.mock.recording import RecordedNetwork, Recording
from oracles.mock.served import ServedNetwork
from oracles.mock.service import ReceivedRequest, Service
from oracles.paged import Offer
from oracles.protocol import NodeId


class MockApi:
    """An HTTP server for a `MemoryOracle`, a `Recording`, or anything that `load_graph` takes.

    `options` are the fields of `MockOptions` and `ReadOptions`. With `api`, the profile that a
    crawl needs is written to `profile_folder`, or else to a temporary one. Under `async with` the
    server runs on the caller's event loop, and under `with` on a thread of its own.

    >>> async def first_page():
    ...     async with MockApi("lesmis", page_size=2) as api, api.oracle() as oracle:
    ...         page = await oracle.page("Myriel", "any", None)
    ...     return page.ids, api.received[0].target
    >>> asyncio.run(first_page())
    (['Count', 'OldMan'], '/neighbours/Myriel')
    """

    def __init__(
        self,
        graph: Any,
        *,
        out_only: bool = False,
        profile_folder: str | Path | None = None,
        **options: Any,
    ) -> None:
        reading = {field.name: options.pop(field.name, None) for field in fields(ReadOptions)}
        self.options = settings = MockOptions(**options)
        self._port = settings.port
        self._profile_path = settings.profile and str(settings.profile)
        profile = load_profile(self._profile_path) if self._profile_path else None
        if profile:
            require_invertible(profile, str(self._profile_path))
        self._network = network = _served(graph, reading, settings, profile, out_only)
        self.graph = network.graph
        if settings.api:
            offer = Offer(settings.api, settings.page_size or network.page_size or 100)
            self._profile_path = self._written(
                profile_text(offer, network.directions), profile_folder
            )
            profile = load_profile(self._profile_path)
        self._dialect = (
            ProfileDialect(network, settings, profile)
            if profile
            else BY_NAME[settings.dialect](network, settings)
        )
        self._service = Service(self._dialect, settings)

    def _written(self, text: str, folder: str | Path | None) -> str:
        """The path of a profile with this text. Its name depends on the text, so none is lost."""
        if folder is None:
            self._temporary = TemporaryDirectory()
            folder = self._temporary.name
        digest = hashlib.sha256(text.encode()).hexdigest()[:6]
        path = Path(folder, f"mock-{self.options.api}-{digest}.toml")
        path.write_text(text)
        return str(path)

    async def __aenter__(self) -> Self:
        server = web.Server(self._service.handle, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, self.options.host, self._port, backlog=1024).start()
        except OSError as error:
            await self._runner.cleanup()
            number = error.errno or 0
            cause = os.strerror(number) if number > 0 else error.strerror
            raise InputError(
                f"cannot listen on {self.options.host}:{self._port}: {cause}"
            ) from None
        self._port = self._runner.addresses[0][1]  # entering again brings the same server back
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            return asyncio.run_coroutine_threadsafe(self.__aenter__(), self._loop).result()
        except BaseException:
            self._stop_thread()
            raise

    def __exit__(self, *exception: object) -> None:
        asyncio.run_coroutine_threadsafe(self.__aexit__(), self._loop).result()
        self._stop_thread()

    def _stop_thread(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def base_url(self) -> str:
        if not self._port:
            raise RuntimeError("a MockApi has no address until it is entered")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.options.host, self.options.host)
        return f"http://[{host}]:{self._port}" if ":" in host else f"http://{host}:{self._port}"

    @property
    def source(self) -> str:
        """The source of a crawl: a URL with `{node}`, or a profile's name or path."""
        if self._profile_path or self.options.dialect != "plain":
            return self._profile_path or self.options.dialect
        both = "in" in self._network.directions
        return f"{self.base_url}/neighbours/{{node}}{'?direction={direction}' if both else ''}"

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how the graph was read, and on what is not imitated."""
        return self.graph.notes + self._dialect.notes

    @property
    def start(self) -> str:
        """A start as a user would type it: a seeded one, or that of the recorded crawl."""
        return self._dialect.typed(self._network.starts()[0])

    @property
    def memory(self) -> MemoryOracle:
        """A `MemoryOracle` with the same graph and private nodes."""
        return self._network.memory

    def node_id(self, name: NodeId) -> NodeId:
        """The id that this dialect gives to a node of the graph."""
        return self._dialect.node_id(self.graph.index(name))

    @property
    def requests(self) -> int:
        """How many requests have arrived, whatever became of them."""
        return self.counts["requests"]

    @property
    def counts(self) -> Counter[str]:
        """`requests`, and those among them that were `throttled`, `refused` or given each fault."""
        return self._service.counts.copy()

    @property
    def received(self) -> list[ReceivedRequest]:
        """The latest 10,000 requests, oldest first."""
        return list(self._service.received)

    def expire_tokens(self) -> None:
        """Make every token so far expire now."""
        self._service.tokens.expire()

    def fail_next(self, *faults: str | None) -> None:
        """Give the next requests these faults, in turn. None lets one through."""
        self._service.faults.script(faults)

    def oracle(self, **options: Any) -> HttpOracle:
        """An oracle that crawls this server. `options` are those of `HttpOracle`."""
        return HttpOracle(self.source, **self._crawl_options() | options)

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables from which a crawl of this server takes its credentials."""
        source, secret = self.source, self.options.token or USUAL_SECRET
        auth = None if is_url(source) else load_profile(source).auth
        if auth and auth.renew and (self.options.token_lifetime or not auth.env):
            renew = auth.renew
            names = {renew.client_id_env: "mock", renew.client_secret_env: secret}
            return {name: v for name, v in (names | {renew.refresh_env: secret}).items() if name}
        variable = token_variable(source)
        needed = self.options.token or self.options.token_lifetime or (auth and auth.required)
        return {variable: secret} if variable and needed else {}

    @property
    def command(self) -> str:
        """A shell command that crawls this server. It does not show the token."""
        network, words = self._network, ["walkcensus", "estimate", self.source]
        for node in network.starts():
            words += ["--start", self._dialect.typed(node)]
        repeat = network.recording.repeat if isinstance(network, RecordedNetwork) else {}
        for name, value in {**repeat, **self._crawl_options()}.items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        assignments = "".join(
            f"{name}={'YOUR_TOKEN' if value == self.options.token else value} "
            for name, value in self.environment.items()
        )
        return assignments + shlex.join(words)

    def _crawl_options(self) -> dict[str, Any]:
        bare = is_url(self.source)
        auth = None if bare else load_profile(self.source).auth
        issuer = auth.renew.url if auth and auth.renew else ""
        wanted = {
            "base_url": not bare and self.base_url,
            "token_url": is_url(issuer) and self.base_url + urlsplit(issuer).path,
            "rate": self.options.rate or (not bare and "none"),
            "directed": bare and self._network.directions == ("out",),
            "multigraph": self.graph.multigraph,
        }
        return {name: value for name, value in wanted.items() if value}


def _served(
    source: Any,
    reading: dict[str, Any],
    options: MockOptions,
    profile: Profile | None,
    out_only: bool,
) -> ServedNetwork:
    """The source as a network of the shape that the profile, if there is one, describes."""
    given = {name for name, value in reading.items() if value is not None}
    if isinstance(source, Recording):
        refuse(given | ({"out_only"} if out_only else set()), "a recorded crawl")
        if profile and {*profile.kinds} != {*source.traits.kinds}:
            raise InputError("the profile and the recorded crawl have different kinds of node")
        if profile and "any" in profile.directions and "any" not in source.traits.directions:
            raise InputError("the recorded crawl is directed, and the profile is not")
        return RecordedNetwork(source, options)
    private: frozenset[int] = frozenset()
    if isinstance(source, MemoryOracle):
        refuse(given, "an oracle")
        out_only = out_only or source.traits.directions == ("out",)
        source, private = source.graph, source.private
    if out_only and (profile or options.dialect != "plain"):
        raise InputError("only the plain dialect can hide in-links")
    graph = load_graph(source, **reading)
    if profile and profile.kinds:
        if private:
            raise InputError("give the private nodes of a two-sided network as `private`")
        graph = two_sided(graph, tuple(profile.kinds), partial(load_graph, source, **reading))
    elif profile and profile.directions == ("any",):
        graph = graph.undirected
    elif profile:
        out_only = graph.directed and profile.directions == ("out",)
    usual = ProfileDialect if profile or options.api else BY_NAME[options.dialect]
    return ServedNetwork(graph, options, options.order or usual.order, private, out_only)
