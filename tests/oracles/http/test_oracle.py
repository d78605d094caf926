import asyncio
import gzip
import os
import socket
from urllib.parse import unquote

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles import (
    HttpOracle,
    InputError,
    NodeUnavailable,
    OracleError,
    RequestFailed,
    Throttled,
    open_source,
)
from oracles.mock import MockApi
from tests.scripted import scripted, status, whole_list


async def first_page(reply, node="a", **options):
    async with scripted(reply) as server, HttpOracle(server.url + "/{node}", **options) as oracle:
        try:
            return await oracle.page(node, "any", None)
        finally:
            assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("code", "headers", "error", "wait"),
    [
        (404, {}, NodeUnavailable, None),
        (410, {}, NodeUnavailable, None),
        (429, {}, Throttled, None),
        (429, {"Retry_After": 7}, Throttled, 7),
        (429, {"X_RateLimit_Remaining": 0, "X_RateLimit_Reset": 9}, Throttled, 9),
        (429, {"X_RateLimit_Remaining": 5, "X_RateLimit_Reset": 9}, Throttled, None),
        (429, {"RateLimit_Remaining": 0, "RateLimit_Reset": 900, "Retry_After": 1}, Throttled, 1),
        (403, {"RateLimit_Remaining": 0, "RateLimit_Reset": 9}, Throttled, 9),
        (500, {}, RequestFailed, None),
        (503, {"Retry_After": 3}, RequestFailed, 3),
        (400, {}, OracleError, None),
        (401, {}, OracleError, None),
        (403, {}, OracleError, None),
        (302, {}, OracleError, None),
    ],
)
async def test_what_a_status_means(code, headers, error, wait):
    with pytest.raises(OracleError, match=str(code)) as raised:
        await first_page(lambda _: status(code, **headers))
    assert type(raised.value) is error
    assert getattr(raised.value, "wait", None) == wait


@pytest.mark.parametrize(
    "body",
    [
        {},
        [],
        None,
        {"neighbours": None},
        {"neighbours": "ab"},
        {"neighbours": {"a": 1}},
        {"neighbours": [1, None]},
        {"neighbours": [1.5]},
        {"neighbours": [True]},
        {"neighbours": [{"id": 1}]},
        {"neighbours": [1], "next": 2},
    ],
)
async def test_a_changed_shape_is_no_answer(body):
    with pytest.raises(OracleError, match="shape") as raised:
        await first_page(lambda _: body)
    assert type(raised.value) is OracleError


@pytest.mark.parametrize("text", ['{"neighbours": [1, 2', "", "<html>", "[" * 10**5], ids=len)
async def test_half_a_reply_is_a_failure(text):
    with pytest.raises(RequestFailed, match="not JSON"):
        await first_page(lambda _: web.Response(text=text))


@pytest.mark.parametrize(
    ("before", "value", "kept"),
    [
        (b"", rb'"hi \ud83d"', {"x": "hi \ufffd"}),
        (b"", b'"caf\xe9"', {"x": "caf\ufffd"}),
        (b"", b'"two\nlines"', {"x": "two\nlines"}),
        (b"", b"NaN", None),
        (b"", b"[-Infinity, 1e999]", {"x": [None, None]}),
        (b"\xef\xbb\xbf", b"1", {"x": 1}),
    ],
)
async def test_a_flaw_outside_the_ids_does_not_spoil_the_reply(before, value, kept):
    body = before + b'{"neighbours": [1, "\xc3\xa9"], "attributes": {"x": %s}}' % value
    page = await first_page(lambda _: web.Response(body=body))
    assert (page.ids, page.attributes) == ([1, "é"], kept)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (rb'{"neighbours": ["a\ud800"]}', "not valid Unicode"),
        (b'{"neighbours": [], "x": %s}' % (b"[" * 10**5 + b"]" * 10**5), "nested too deeply"),
    ],
    ids=["half a character", "depth"],
)
async def test_a_reply_that_asking_again_cannot_mend_stops_the_run(body, message):
    with pytest.raises(OracleError, match=message) as raised:
        await first_page(lambda _: web.Response(body=body))
    assert not isinstance(raised.value, RequestFailed)


async def test_a_deep_attribute_is_cut_to_what_a_log_can_hold():
    body = b'{"neighbours": [], "attributes": {"x": %s}}' % (b"[" * 600 + b"]" * 600)
    assert str((await first_page(lambda _: web.Response(body=body))).attributes).count("[") == 20


@pytest.mark.parametrize(
    ("url", "location", "renamed"),
    [
        ("/n/{node}", "/n/b%20c", "b c"),
        ("/n?user={node}&x=1", "/n?x=1&user=b", "b"),
        ("/n/{node}/x/{node:path}", "/n/b/x/b", "b"),
        ("/n/{node}", "/n/a?page=1", None),
        ("/n/{node}", "/n/a.json", None),
        ("/n/{node}", "/v2/n/a", None),
    ],
)
async def test_a_redirect_to_another_nodes_address_is_a_new_name(url, location, renamed):
    async with (
        scripted(lambda _: status(301, Location=location)) as server,
        HttpOracle(server.url + url) as oracle,
    ):
        assert (await oracle.page("a", "any", None)).renamed == renamed


async def test_long_and_padded_ids_survive():
    ids = [2**64 + 1, 10**30, -3, "007", "7", ""]
    assert (await first_page(lambda _: {"neighbours": ids})).ids == ids


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.text(min_size=1)
    | st.sampled_from([".", "..", "a/../b", "%2F", "a?b=c#d", "a b+c&d", "{node}", "${HOME}"])
)
def test_an_id_stays_text_in_a_url(node):
    async def ask():
        async with (
            scripted(lambda _: {"neighbours": []}) as server,
            HttpOracle(server.url + "/n/{node}/x?id={node}&z=1") as oracle,
        ):
            await oracle.page(node, "any", None)
        return server.seen[0].raw_path

    path, query = asyncio.run(ask()).split("?")
    assert [unquote(part) for part in path.split("/")] == ["", "n", node, "x"]
    assert not {".", ".."} & set(path.split("/"))
    assert [unquote(part) for part in query.split("&")] == [f"id={node}", "z=1"]


async def test_a_dropped_keep_alive_connection_is_not_retried_in_secret():
    async with MockApi("lesmis") as api, api.oracle() as oracle:
        api.fail_next(None, "reset")
        await oracle.page("Valjean", "any", None)
        with pytest.raises(RequestFailed):
            await oracle.page("Valjean", "any", None)
        assert api.requests == 2


async def test_a_redirect_is_an_empty_page():
    def reply(request):
        return {"neighbours": [1]} if request.path == "/new/a" else status(301, Location="new/a")

    assert (await first_page(reply))[:2] == ((), "/new/a")


async def test_a_relative_next_link_is_followed():
    def reply(request):
        return {"neighbours": [2]} if request.query else {"neighbours": [1], "next": "?p=é 2"}

    async with scripted(reply) as server, HttpOracle(server.url + "/n/{node}") as oracle:
        assert await whole_list(oracle, "a") == [1, 2]
    assert server.seen[1].raw_path == "/n/a?p=%C3%A9%202"


def test_a_cursor_works_in_a_new_oracle_on_a_new_loop_and_port():
    async def page(oracle, cursor):
        async with oracle:
            return await oracle.page("Valjean", "any", cursor)

    with MockApi("lesmis", page_size=20) as one, MockApi("lesmis", page_size=20) as other:
        oracle = one.oracle()
        first = asyncio.run(page(oracle, None))
        second = asyncio.run(page(oracle, first.cursor))
        assert asyncio.run(page(other.oracle(), first.cursor)) == second
        assert asyncio.run(page(open_source(**oracle.traits.recipe), first.cursor)) == second
    assert len({*first.ids, *second.ids}) == 36


async def endless(request, chunk=b"1," * 10**5, pause=0):
    response = web.StreamResponse()
    await response.prepare(request)
    while True:
        await response.write(chunk)
        await asyncio.sleep(pause)


@pytest.mark.parametrize(
    "reply",
    [
        endless,
        lambda _: {"neighbours": [1] * 10**6},
        lambda _: web.Response(
            body=gzip.compress(b" " * 10**7), headers={"Content-Encoding": "gzip"}
        ),
    ],
)
async def test_an_oversized_reply_is_refused(reply):
    with pytest.raises(OracleError, match="larger than 1 MB") as raised:
        await first_page(reply, max_reply_mb=1)
    assert not isinstance(raised.value, RequestFailed)


async def test_a_trickle_times_out():
    with pytest.raises(RequestFailed, match=r"within 0\.2 s"):
        await first_page(lambda request: endless(request, b" ", 0.01), timeout=0.2)


async def test_a_dead_server_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with HttpOracle(f"http://127.0.0.1:{closed.getsockname()[1]}/{{node}}") as oracle:
            with pytest.raises(RequestFailed, match=r"cannot connect to http://127.*refused"):
                await oracle.page("a", "any", None)


async def test_the_user_agent_carries_the_contact():
    page = await first_page(
        lambda request: {"neighbours": [request.headers["User-Agent"]]}, contact="me@example.org"
    )
    assert page.ids[0].startswith("walkcensus/")
    assert " (me@example.org) aiohttp/" in page.ids[0]


@pytest.mark.parametrize("flag", ["directed", "multigraph"])
async def test_a_reply_that_declares_its_kind_is_not_misread(flag):
    with pytest.raises(OracleError, match=f"`{flag}=True`"):
        await first_page(lambda _: {"neighbours": [1], flag: True})


def test_only_a_server_elsewhere_gets_a_rate_unasked():
    assert HttpOracle("https://api.invalid/{node}").traits.rates == ((10, 1.0),)
    assert HttpOracle("http://localhost:1/{node}").traits.rates == ()
    given = HttpOracle("https://api.invalid/{node}", rate="3/s, 300/5m")
    assert given.traits.rates == ((3, 1.0), (300, 300.0))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("http://localhost/nodes", {}, "{node}"),
        ("http://localhost/{node}/{page}", {}, "no other field"),
        ("http://{node}.invalid/", {}, "fixed host"),
        ("http://localhost:port/{node}", {}, "fixed host"),
        ("http://localhost/{node}", {"base_url": "http://localhost"}, "with a profile"),
        ("http://localhost/{node}", {"rate": "0/s"}, "not a rate"),
        ("http://localhost/{node}", {"rate": "5/fortnight"}, "not a rate"),
        ("http://localhost/{node}", {"timeout": 0}, "`timeout`"),
        ("http://localhost/{node}", {"contact": "a\r\nX: b"}, "one line"),
        ("http://localhost/{node}", {"token_env": "NOT_SET_ANYWHERE"}, "NOT_SET_ANYWHERE"),
        ("github", {"base_url": "localhost"}, "http://"),
        ("mastodon", {}, "`base_url="),
        ("mediawiki", {"base_url": "https://wiki.invalid"}, "`contact`"),
        ("mediawiki", {"base_url": "https://wiki.invalid", "contact": "Jo"}, "e-mail or web"),
        ("absent.toml", {}, "no profile absent.toml"),
    ],
)
def test_bad_input_is_named(source, options, message):
    with pytest.raises(InputError) as raised:
        HttpOracle(source, **options)
    assert message in str(raised.value)


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
async def test_the_environments_proxy_is_used(variable, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    async with scripted(lambda request: {"neighbours": [request.host]}) as proxy:
        monkeypatch.setenv(variable, proxy.url.removeprefix("http://"))
        async with HttpOracle("http://api.invalid/{node}") as oracle:
            assert oracle.server._proxy == proxy.url  # before anything is sent
            assert (await oracle.page("a", "any", None)).ids == ["api.invalid"]
        monkeypatch.setenv(variable, proxy.url.replace("http", "socks5"))
        with pytest.raises(InputError, match="socks5 proxy"):
            HttpOracle("http://api.invalid/{node}")
