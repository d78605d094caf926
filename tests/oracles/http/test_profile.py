import re
from pathlib import Path

import pytest

from oracles import HttpOracle, InputError, NodeUnavailable, OracleError, RequestFailed
from tests.scripted import scripted, status, whole_list

LIST = '[lists.any]\nurl = "/f/{node}?limit=50"\nitems = "data"\n'
CAP = 3


def serving(ids):
    """A server that silently caps its pages, and pages in every style at once."""

    def reply(request):
        query = request.query
        assert query["limit"] == "50"
        assert len(query) == len(set(query))
        at = int(query.get("offset", query.get("after", (int(query.get("page", 1)) - 1) * CAP)))
        body = {"data": ids[at : at + CAP], "more": at + CAP < len(ids)}
        if not body["more"]:
            return status(200, body, Link='</f/a>; rel="prev"')
        url = f"/f/a?limit=50&after={at + CAP}&fields=a,b"
        body |= {"url": url, "meta": {"after": at + CAP}, "go": {"after": at + CAP, "x": "&|"}}
        return status(200, body, Link=f'</f/a>; rel="prev", <{url}>; type="x"; rel="next last"')

    return reply


@pytest.mark.parametrize("length", [0, 2, CAP, 2 * CAP, 7])
@pytest.mark.parametrize(
    "paging",
    [
        'style = "url", next = "url"',
        'style = "link"',
        'style = "cursor", next = "meta.after", param = "after"',
        'style = "continuation", next = "go"',
        'style = "page"',
        'style = "page", more = "more"',
        'style = "offset"',
    ],
)
async def test_each_style_reads_the_whole_list_though_pages_are_capped(profile, paging, length):
    ids = list(range(length))
    async with (
        scripted(serving(ids)) as server,
        profile(LIST + f"paging = {{ {paging} }}", server.url) as oracle,
    ):
        assert await whole_list(oracle, "a") == ids


async def test_an_item_that_lacks_its_id_is_not_skipped(profile):
    body = {"data": [{"user": {"id": 1}}, {"user": {}}]}
    async with (
        scripted(lambda _: body) as server,
        profile(LIST + 'id = "user.id"', server.url) as o,
    ):
        with pytest.raises(OracleError, match=r"user\.id"):
            await o.page("a", "any", None)


async def test_a_field_dropped_from_a_projection_is_not_an_empty_list(profile):
    text = LIST.replace('"data"', '"data[].id"')
    bodies = iter([{"data": [{"id": 1}, {"id": 2}]}, {"data": []}, {"data": [{"uid": 1}]}])
    async with scripted(lambda _: next(bodies)) as server, profile(text, server.url) as oracle:
        assert await whole_list(oracle, "a") == [1, 2]
        assert await whole_list(oracle, "a") == []
        with pytest.raises(OracleError, match="shape"):
            await oracle.page("a", "any", None)


async def test_attributes_and_rules(profile):
    text = (
        LIST
        + """id = "id"
        attributes = "{city: me.city, age: me.age}"
        item_attributes = "{kind: kind}"
        [[rules]]
        status = 200
        when = "me.locked"
        means = "gone"
        """
    )

    def reply(request):
        me = {"city": "Paris", "locked": request.path.endswith("b")}
        return {"me": me, "data": [{"id": 1, "kind": "bot"}, {"id": 2}]}

    async with scripted(reply) as server, profile(text, server.url) as oracle:
        page = await oracle.page("a", "any", None)
        assert page[:4] == ([1, 2], None, {"city": "Paris"}, [{"kind": "bot"}, {}])
        with pytest.raises(NodeUnavailable):
            await oracle.page("b", "any", None)


async def test_a_redirected_name_resolves_on_the_next_try():
    def reply(request):
        if request.path == "/works/W1":
            return status(301, Location="/works/W2")
        return {"id": "https://openalex.org/W2"}

    async with scripted(reply) as server, HttpOracle("openalex", base_url=server.url) as oracle:
        with pytest.raises(RequestFailed):
            await oracle.resolve("https://openalex.org/W1")
        assert await oracle.resolve("https://openalex.org/W1") == "W2"
        with pytest.raises(NodeUnavailable):
            await oracle.page("W1", "out", None)
    assert len(server.seen) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "give [lists.any]"),
        ("[lists", "api.toml"),
        ("rates = 3\n" + LIST, "unknown field 'rates'"),
        ('rate = "fast"\n' + LIST, "not a rate"),
        ("concurrency = 0\n" + LIST, "at least 1"),
        ("id_pattern = '('\n" + LIST, "not a regular expression"),
        (LIST.replace("any", "in"), "[lists.out]"),
        (LIST.replace("{node}", "{id}"), "{node}"),
        (LIST.replace('"data"', '"data[."'), "not a JMESPath"),
        (LIST + 'paging = { style = "scroll" }', "scroll"),
        (LIST + 'paging = { style = "cursor" }', "'next'"),
        (LIST + '[[rules]]\nmeans = "gone"', "status, when or contains"),
        (LIST + '[[rules]]\nstatus = 400\nmeans = "lost"', "lost"),
        (LIST + 'body = { a = 1 }\nmethod = "GET"', "sent by POST"),
        (LIST + 'graphql = "{ user("', "line 1 of the GraphQL query"),
        (LIST + 'graphql = "mutation { drop }"', "no mutation"),
        (LIST + 'subject = "users[0]"', "plain path"),
        (LIST + 'item_counts = { out = "n" }', "names of the lists"),
        (LIST + "batch = { size = 5 }", "{nodes}"),
        (LIST + 'batch = { size = 5, url = "/b/{nodes}" }', "'entries'"),
        (LIST + 'sample = { url = "/s/{node}" }', "{seed}"),
        (LIST + "body = { since = 2020-01-01, limit = [nan] }\nprice = -1", "negative"),
        (LIST.replace("lists.any", "kinds.user"), "two tables"),
        (LIST + '[auth.renew]\ngrant = "refresh_token"\nurl = "/t"', "'refresh_env'"),
        (LIST + '[headers]\n"A B" = "c"', "not a valid header"),
        (LIST + '[auth]\nenv = "NOT_SET_ANYWHERE"\nrequired = true', "NOT_SET_ANYWHERE"),
    ],
)
def test_a_bad_profile_gets_one_line_that_names_the_fault(profile, text, message):
    with pytest.raises(InputError) as raised:
        profile(text)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_profile_saved_by_notepad_is_read(profile):
    assert profile("\ufeff" + LIST.replace("\n", "\r\n")).traits.directions == ("any",)


def test_the_manuals_profiles_open(profile, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/profiles.md").read_text("utf-8")
    for name in ("CLUB_CLIENT_ID", "CLUB_CLIENT_SECRET"):
        monkeypatch.setenv(name, "only-for-this-test")
    texts = re.findall(r"^```toml\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    offered = [profile(LIST + t if t.startswith("[auth.renew]") else t).traits for t in texts]
    assert [traits.pages_batch for traits in offered] == [None, 50, 100, None, None]
