"""A token reaches its own server, and nothing else: no log, output, error or other host."""

import asyncio
import base64
import os
import traceback
from urllib.parse import quote

import pytest

import crawler
from oracles import HttpOracle, InputError, NodeUnavailable, OracleError
from tests.helpers import lesmis_lists, walkcensus
from tests.scripted import scripted, status

CORE = "Zq8xT4vLm2Rw9KpB"
TOKEN = f"{CORE}+/="
ESCAPED = quote(TOKEN, safe="")
LISTS = lesmis_lists()
PROFILE = """
base_url = "{url}"
{extra}
[lists.any]
url = "/{{node}}"
items = "neighbours"
attributes = "attributes"
paging = {{ style = "url", next = "next" }}
"""


def indiscreet(fail_after=None):
    """A server that wants the token, and repeats it wherever it can."""
    count = 0

    def reply(request):
        nonlocal count
        count += 1
        basic = request.headers.get("Authorization", "").partition("Basic ")[2]
        sent = [*request.headers.values(), *request.query.values(), request.path]
        if not any(CORE in text for text in [*sent, base64.b64decode(basic).decode()]):
            return status(401)
        echo = {"error": sent[::-1], "url": request.raw_path}
        if count == 3:
            return status(500, echo)
        if count == fail_after:
            return status(401, {"bad": ESCAPED.replace("%2B", "%2b") if "+" in str(sent) else ""})
        ids, at = LISTS[request.path.rpartition("/")[2]], int(request.query.get("at", 0))
        link = request.url.update_query(at=at + 5, back=request.raw_path.partition("at=")[0])
        more = at + 5 < len(ids)
        return {"neighbours": ids[at : at + 5], "next": more and str(link), "attributes": echo}

    return reply


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


WAYS = {
    "environment": "{url}/{{node}}",
    "typed in the query": f"{{url}}/{{{{node}}}}?api_key={ESCAPED}",
    "set and typed in the path": f"{{url}}/{ESCAPED}/{{{{node}}}}",
    "named in the path": "{url}/${{MY_KEY}}/{{node}}",
    "typed as a login": f"http://me:{ESCAPED}@{{host}}/{{{{node}}}}",
    "named in the URL": "{url}/{{node}}?k=${{MY_KEY}}",
    "profile parameter": 'auth = { env = "MY_KEY", param = "k" }',
    "profile header": 'auth = { env = "MY_KEY", header = "X-Key" }',
    "profile literal": f'headers = {{ X-Api-Key = "{TOKEN}" }}',
}


@pytest.mark.parametrize("way", WAYS)
async def test_no_token_reaches_the_log_or_an_error(way, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "WALKCENSUS_TOKEN" if way.startswith(("environment", "set")) else "MY_KEY", TOKEN
    )
    (kept := tmp_path / "kept").mkdir()
    async with scripted(indiscreet(fail_after=12)) as server:
        if way.startswith("profile"):
            source = tmp_path / "api.toml"
            source.write_text(PROFILE.format(url=server.url, extra=WAYS[way]))
        else:
            source = WAYS[way].format(url=server.url, host=server.url.removeprefix("http://"))
        with pytest.raises(OracleError, match="access refused") as raised:
            await crawler.estimate_async(source, "Valjean", budget=100, db=kept / "db")
        result = await crawler.resume_async(kept / "db", source=source)
    assert (result["nodes"].value, result["edges"].value) == (77, 254)
    said = "".join(traceback.format_exception(raised.value)) + str(result) + repr(result.sample)
    everything = everything_in(kept) + said.encode()
    assert b"${" in everything
    assert CORE.encode() not in everything
    assert base64.b64encode(f"me:{TOKEN}".encode()) not in everything


async def test_no_command_shows_or_writes_a_typed_token(tmp_path):
    said = []

    async def run(*words, **env):
        done = await asyncio.to_thread(walkcensus, *words, cwd=tmp_path, env=os.environ | env)
        said.append(done.stdout + done.stderr)
        return done.returncode

    async with scripted(indiscreet(fail_after=12)) as server:
        url = f"{server.url}/{{node}}?api_key={ESCAPED}"
        assert await run("estimate", url, "--start", "Valjean", "--budget", 30) == 1
        assert await run("resume") == 2
        assert "WALKCENSUS_API_KEY" in said[-1]
        assert await run("resume", "--json", WALKCENSUS_API_KEY=TOKEN) == 0
    assert await run("runs", "--json") == 0
    assert await run("report") == 0
    assert CORE.encode() not in everything_in(tmp_path) + "".join(said).encode()


@pytest.mark.parametrize("how", ["redirect", "next", "schemeless", "login"])
async def test_another_server_is_never_asked(how, monkeypatch):
    monkeypatch.setenv("WALKCENSUS_TOKEN", TOKEN)
    async with scripted(lambda _: {"neighbours": []}) as other:

        def reply(request):
            url = f"{other.url}/a?key={ESCAPED}"
            if how == "redirect":
                return status(307, Location=url)
            start = {"next": "http://", "schemeless": "//", "login": f"http://{request.host}@"}[how]
            return {"neighbours": [1], "next": url.replace("http://", start)}

        async with scripted(reply) as server:
            with pytest.raises(OracleError, match="another server") as raised:
                await crawler.estimate_async(server.url + "/{node}", "a")
    assert not other.seen
    assert CORE not in str(raised.value)


async def test_a_typed_key_goes_with_a_next_link_that_omits_it():
    def reply(request):
        return {
            "neighbours": [],
            "next": None if "p" in request.query else f"http://{request.host}/a?p=2",
        }

    async with scripted(reply) as server, HttpOracle(server.url + "/{node}?key=1") as oracle:
        await oracle.page("a", "any", (await oracle.page("a", "any", None)).cursor)
    assert [request.query["key"] for request in server.seen] == ["1", "1"]


def test_nothing_is_taken_for_a_secret_by_its_looks():
    url = f"http://localhost/{CORE}/{{node}}?session=116&code=US&author=me&sort_key=name&z={CORE}"
    assert HttpOracle(url).traits.name == url


def test_different_sources_never_share_a_name_and_a_new_token_keeps_it(monkeypatch, profile):
    def traits(url, value):
        monkeypatch.setenv("PART", value)
        return HttpOracle("http://localhost/" + url.replace("VALUE", value)).traits

    for url in ("${PART}/{node}", "{node}?set=${PART}", "{node}?key=VALUE", "{node}?token=VALUE"):
        assert traits(url, "116").name != traits(url, "117").name
    for url in ("{node}?api_key=VALUE", "{node}?access_token=${PART}"):
        one, other = traits(url, CORE + "1"), traits(url, CORE + "2")
        assert one.name == other.name
        assert "" != one.account != other.account
        assert CORE not in repr(one)
    assert traits("{node}", "116").account == ""

    listing = '[lists.any]\nurl = "/{node}"\nitems = "a"\n'
    variants = ["", 'id = "b"', "body = { set = 1 }", "body = { set = 2 }", 'headers.Set = "1"']
    texts = [listing + text for text in variants[:4]] + [variants[4] + "\n" + listing]
    assert len({profile(text).traits.name for text in texts}) == len(variants)


async def test_a_short_secret_does_not_rewrite_data():
    body = {"neighbours": ["US", 116], "attributes": {"country": "US", "since": "116"}}
    async with (
        scripted(lambda _: body) as server,
        HttpOracle(server.url + "/{node}?key=US&token=116") as oracle,
    ):
        page = await oracle.page("a", "any", None)
    assert (page.ids, page.attributes) == (body["neighbours"], body["attributes"])


async def test_a_token_in_an_id_is_masked_and_sent_back_but_cannot_be_faked(monkeypatch):
    monkeypatch.setenv("WALKCENSUS_TOKEN", TOKEN)
    listed = [f"u1?t={TOKEN}", "${WALKCENSUS_TOKEN}"]
    async with (
        scripted(lambda _: {"neighbours": listed}) as server,
        HttpOracle(server.url + "/n?id={node}") as oracle,
    ):
        ids = (await oracle.page("a", "any", None)).ids
        for node in ids:
            await oracle.page(node, "any", None)
    assert CORE not in str(ids)
    assert [request.query["id"] for request in server.seen[1:]] == listed


@pytest.mark.parametrize(
    "escape",
    [
        lambda text: text.replace("/", "\\/"),
        lambda text: text.replace("+", "\\u002B").replace("=", "\\u003d"),
        lambda text: text.replace("/", "&#x2F;").replace("+", "&#43;").replace("=", "&equals;"),
        lambda text: quote(quote(text, safe=""), safe=""),
        lambda text: "x" * 140 + text,
    ],
)
async def test_an_escaped_token_in_an_error_is_masked(escape, monkeypatch):
    monkeypatch.setenv("WALKCENSUS_TOKEN", TOKEN)
    async with (
        scripted(lambda _: status(400, {"error": escape(TOKEN)})) as server,
        HttpOracle(server.url + "/{node}") as oracle,
    ):
        with pytest.raises(OracleError, match="HTTP 400") as raised:
            await oracle.page("a", "any", None)
    assert CORE[:5] not in str(raised.value)


async def test_a_token_that_the_server_puts_in_a_link_is_used_and_not_kept():
    def reply(request):
        if request.query.get("access_token") == CORE:
            return {"neighbours": [2]}
        return {"neighbours": [1], "next": f"?access_token={CORE}"}

    async with scripted(reply) as server:
        async with HttpOracle(server.url + "/{node}") as oracle:
            cursor = (await oracle.page("a", "any", None)).cursor
            assert (await oracle.page("a", "any", cursor)).ids == [2]
        async with HttpOracle(server.url + "/{node}") as resumed:
            with pytest.raises(NodeUnavailable):  # which begins the list again
                await resumed.page("a", "any", cursor)
    assert CORE not in cursor


async def test_a_source_that_the_first_release_masked_still_opens(monkeypatch):
    monkeypatch.setenv("WALKCENSUS_SESSION", "116")
    async with scripted(lambda request: {"neighbours": [request.query["session"]]}) as server:
        logged = "/{node}?session=${WALKCENSUS_SESSION}"
        async with HttpOracle(server.url + logged) as oracle:
            page = await oracle.page("a", "any", logged.replace("{node}", "a") + "&page=2")
    assert page.ids == ["116"]


def test_a_second_token_variable_is_refused():
    with pytest.raises(InputError, match="once"):
        HttpOracle("http://localhost/{node}", token_env=["ONE", "TWO"])


def test_a_token_given_in_place_of_its_variable_is_not_repeated():
    with pytest.raises(InputError) as raised:
        HttpOracle("http://localhost/{node}", token_env=TOKEN)
    assert CORE not in str(raised.value)
