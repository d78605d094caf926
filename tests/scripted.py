"""A loopback server whose replies a test writes itself."""

import inspect
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web


@asynccontextmanager
async def scripted(reply):
    """`reply(request)` gives a response or JSON data. Yields the `url` and the requests `seen`."""
    seen = []

    async def handle(request):
        seen.append(request)
        answer = reply(request)
        answer = await answer if inspect.isawaitable(answer) else answer
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

    server = web.Server(handle, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield SimpleNamespace(url=f"http://127.0.0.1:{runner.addresses[0][1]}", seen=seen)
    finally:
        await runner.cleanup()


def status(code, body=None, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.json_response(body or {}, status=code, headers=named)


async def whole_list(oracle, node, direction="any"):
    ids, cursor = [], None
    while True:
        page = await oracle.page(node, direction, cursor)
        ids += page.ids
        if (cursor := page.cursor) is None:
            return ids
