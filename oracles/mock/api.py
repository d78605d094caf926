"""The mock API as users hold it: a server to start and stop, and the way to crawl it."""

import asyncio
import os
import shlex
import threading
from collections import Counter
from typing import Any, Self

from aiohttp import web

from oracles.errors import InputError
from oracles.files.loading import load_graph
from oracles.http.oracle import HttpOracle
from oracles.http.profile import token_variable
from oracles.memory import MemoryOracle
from oracles.mock.behaviour import MockOptions
from oracles.mock.dialects import BY_NAME
from oracles.mock.served import ServedNetwork
from oracles.mock.service import ReceivedRequest, Service
from oracles.protocol import NodeId


class MockApi:
    """Serves a `MemoryOracle`, or anything that `load_graph` takes, over real HTTP.

    `options` are the fields of `MockOptions`. Under `async with` it runs on the caller's event
    loop, and under `with` on a thread of its own.
    """

    def __init__(self, graph: Any, *, out_only: bool = False, **options: Any) -> None:
        self.options = settings = MockOptions(**options)
        kind = BY_NAME[settings.dialect]
        private: frozenset[int] = frozenset()
        if isinstance(graph, MemoryOracle):
            out_only = out_only or graph.traits.directions == ("out",)
            graph, private = graph.graph, graph.private
        if out_only and settings.dialect != "plain":
            raise InputError("only the plain dialect can hide in-links")
        bare = settings.dialect == "plain" and not settings.api
        order = settings.order or ("id" if bare else kind.order)
        self._network = ServedNetwork(load_graph(graph), settings, order, private, out_only)
        self._dialect = kind(self._network, settings)
        self._service = Service(self._dialect, settings)
        self._port = settings.port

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
        """The SOURCE of a crawl: a URL with `{node}`, or the name of the dialect's profile."""
        if self.options.dialect != "plain":
            return self.options.dialect
        both = "in" in self.memory.traits.directions
        return f"{self.base_url}/neighbours/{{node}}{'?direction={direction}' if both else ''}"

    @property
    def start(self) -> str:
        """A seeded start in the largest component, as a user would type it."""
        return self._dialect.typed(self._network.starts()[0])

    @property
    def memory(self) -> MemoryOracle:
        """A `MemoryOracle` with the same graph and private nodes."""
        return self._network.memory

    def node_id(self, name: NodeId) -> NodeId:
        """The id that this dialect gives to a node of the graph."""
        return self._dialect.node_id(self.memory.graph.index(name))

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
    def command(self) -> str:
        """A shell command that crawls this server."""
        words = ["walkcensus", "estimate", self.source, "--start", self.start]
        for name, value in self._crawl_options().items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        token = f"{token_variable(self.source)}=YOUR_TOKEN " if self.options.token else ""
        return token + shlex.join(words)

    def _crawl_options(self) -> dict[str, Any]:
        traits, options = self.memory.traits, self.options
        plain = options.dialect == "plain"
        wanted = {
            "base_url": not plain and self.base_url,
            "rate": options.rate or (not plain and "none"),
            "directed": traits.directions == ("out",),
            "multigraph": traits.multigraph,
        }
        return {name: value for name, value in wanted.items() if value}
