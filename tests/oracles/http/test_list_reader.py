"""Lists end in many ways. Each is read whole, or the message names the key that settles it."""

import pytest
from aiohttp import web

from oracles import HttpOracle, NodeUnavailable, OracleError
from tests.scripted import scripted, status, whole_list

SIZE = 4
LENGTHS = [13, 0, 1, SIZE, SIZE + 1, 2 * SIZE]
"""Each node's list has as many ids as its name says."""


def listing(paging, more="", url="/{node}", items="data"):
    return f'[lists.any]\nurl = "{url}"\nitems = "{items}"\npaging = {{ {paging} }}\n{more}\n'


def numbered(past_the_end):
    def reply(ids, query):
        at = (int(query.get("page", 1)) - 1) * SIZE
        return {"data": ids[at : at + SIZE]} if at < max(len(ids), 1) else past_the_end(ids)

    return reply


def by_cursor(last):
    """`last(at, ids)` gives the rest of the last page's body."""

    def reply(ids, query):
        at = int(query.get("cursor", 0))
        rest = {"next": at + SIZE} if at + SIZE < len(ids) else last(at, ids)
        return {"data": ids[at : at + SIZE]} | rest

    return reply


def last_page(ids):
    return {"data": ids[(len(ids) - 1) // SIZE * SIZE :]}


PAGE, CURSOR = 'style = "page"', 'style = "cursor", next = "next"'
ENDINGS = {
    "204": (PAGE, "", numbered(lambda _: web.Response(status=204))),
    "404": (PAGE, "", numbered(lambda _: status(404))),
    "null": (PAGE, "", numbered(lambda _: {"data": None})),
    "416": (PAGE, 'rules = [{ status = 416, means = "end" }]', numbered(lambda _: status(416))),
    "no key": (PAGE, 'null_list = "empty"', numbered(lambda _: {})),
    "last page again": (PAGE + ", repeat_ends = true", "", numbered(last_page)),
    "cursor 0": (CURSOR, "", by_cursor(lambda *_: {"next": 0})),
    "cursor END": (CURSOR + ', end = ["END"]', "", by_cursor(lambda *_: {"next": "END"})),
    "has_more": (CURSOR, "", by_cursor(lambda *_: {"next": "0 ", "has_more": False})),
    "cursor stays": (CURSOR, "", by_cursor(lambda at, ids: {"next": len(ids)})),
    "cursor at tail": (CURSOR, "", by_cursor(lambda at, ids: {"next": max(len(ids) - 1, 0)})),
    "cursor again": (CURSOR + ", repeat_ends = true", "", by_cursor(lambda at, _: {"next": at})),
}


def serving(reply):
    return scripted(lambda request: reply([*range(int(request.path[1:]))], request.query))


@pytest.mark.parametrize("ending", ENDINGS)
async def test_each_ending_gives_the_whole_list(profile, ending):
    paging, more, reply = ENDINGS[ending]
    async with serving(reply) as server, profile(listing(paging, more), server.url) as oracle:
        for length in LENGTHS:
            assert set(await whole_list(oracle, length)) == set(range(length))


async def test_a_repeated_last_page_needs_no_key_once_paging_has_been_seen_to_work(profile):
    async with serving(numbered(last_page)) as server, profile(listing(PAGE), server.url) as oracle:
        for length in (2 * SIZE, 13, SIZE - 1):
            assert await whole_list(oracle, length) == [*range(length)]


@pytest.mark.parametrize(
    ("paging", "reply", "message"),
    [
        (PAGE + ', param = "p"', numbered(last_page), "'param'.*repeat_ends"),
        (CURSOR + ', param = "c"', by_cursor(None), "'param'.*repeat_ends"),
        (CURSOR, lambda ids, query: {"data": ids[4:8] if query else ids[:4], "next": 4}, "loops"),
        (CURSOR, by_cursor(lambda *_: {"next": "00"}), "'more' or 'end'"),
        (PAGE, numbered(lambda _: status(416)), 'means "end"'),
        (PAGE, numbered(lambda _: {"error": "busy"}), r"keys \(error\).*null_list"),
        (CURSOR, lambda *_: {"data": None}, "null_list"),
        (CURSOR, lambda *_: {"data": [1], "has_more": True}, "a page follows"),
    ],
)
async def test_what_may_be_half_a_list_stops_the_run(profile, paging, reply, message):
    async with serving(reply) as server, profile(listing(paging), server.url) as oracle:
        with pytest.raises(OracleError, match=message) as raised:
            await whole_list(oracle, 13)
    assert type(raised.value) is OracleError


async def test_a_404_in_place_of_a_promised_page_is_not_the_end(profile):
    def reply(ids, query):
        return status(404) if query else {"data": ids[:SIZE], "has_more": True}

    async with serving(reply) as server, profile(listing(PAGE), server.url) as oracle:
        with pytest.raises(NodeUnavailable):
            await whole_list(oracle, 13)


async def test_a_rule_makes_a_404_the_end_of_a_list_but_never_an_empty_list(profile):
    def reply(ids, query):
        return status(404) if query or not ids else {"data": ids, "next": "x"}

    text = listing(CURSOR, 'rules = [{ status = 404, means = "end" }]')
    async with serving(reply) as server, profile(text, server.url) as oracle:
        assert await whole_list(oracle, 2) == [0, 1]
        with pytest.raises(NodeUnavailable):
            await whole_list(oracle, 0)


@pytest.mark.parametrize("style", ["offset", "page"])
@pytest.mark.parametrize("where", ["profile", "server"])
async def test_a_page_whose_items_are_all_filtered_out_is_not_the_end(profile, style, where):
    rows = [{"id": name} for name in [0, 1, 2, 3, *[None] * SIZE, 4, None, 5, 6, 7]]

    def reply(request):
        at = int(request.query.get("offset", (int(request.query.get("page", 1)) - 1) * SIZE))
        part = [row for row in rows[at : at + SIZE] if where == "profile" or row["id"] is not None]
        return {"data": part} | ({"total": len(rows)} if where == "server" else {})

    text = listing(f'style = "{style}"', 'id = "id"\ntotal = "total"', items="data[?id != null]")
    async with scripted(reply) as server, profile(text, server.url) as oracle:
        assert set(await whole_list(oracle, "a")) == set(range(8))


async def test_a_link_header_is_followed_unasked_and_other_signs_of_paging_stop_the_run(profile):
    def reply(request):
        if request.path == "/cursor":
            return {"neighbours": [1], "meta": {"next_cursor": "abc"}}
        if request.path == "/number":
            return {"neighbours": [1], "next": "4002"}
        link = {} if request.query else {"Link": '<?o=1>; rel="next"'}
        return status(200, {"neighbours": [len(request.query)]}, **link)

    bare = '[lists.any]\nurl = "/{node}"\nitems = "neighbours"\n'
    async with scripted(reply) as server:
        for oracle in (HttpOracle(server.url + "/{node}"), profile(bare, server.url)):
            async with oracle:
                assert await whole_list(oracle, "a") == [0, 1]
                for node in ("cursor", "number"):
                    with pytest.raises(OracleError, match="paging"):
                        await whole_list(oracle, node)
        async with profile(bare + 'paging = { style = "none" }', server.url) as oracle:
            assert await whole_list(oracle, "cursor") == [1]


async def test_a_list_that_reaches_the_cap_is_truncated_unless_its_total_says_otherwise(profile):
    def reply(ids, query):
        return by_cursor(lambda *_: {})(ids[:8], query) | {"n": len(ids)}

    async def truncated(oracle, node):
        page = await oracle.page(node, "any", (await oracle.page(node, "any", None)).cursor)
        assert page.cursor is None
        return page.truncated

    async with serving(reply) as server:
        for total, expected in (("", [False, True, True]), ('total = "n"', [False, False, True])):
            async with profile(listing(CURSOR, f"cap = 8\n{total}"), server.url) as oracle:
                assert [await truncated(oracle, node) for node in (7, 8, 50)] == expected


async def test_a_json_body_carries_the_id_and_the_position(profile, monkeypatch):
    monkeypatch.setenv("KEY", "a-long-secret")
    bodies = []

    async def reply(request):
        bodies.append(body := await request.json())
        at = body["page"].get("from", 0)
        return {"data": [*range(body["id"])][at : at + SIZE]}

    body = 'body = { id = "{node:int}", q = "of:{node}", key = "${KEY}", page = { size = 4 } }'
    text = listing('style = "offset", param = "page.from"', body, url="/search")
    async with scripted(reply) as server, profile(text, server.url) as oracle:
        assert await whole_list(oracle, "6") == [*range(6)]
        with pytest.raises(NodeUnavailable):
            await oracle.page("06", "any", None)
    assert {request.method for request in server.seen} == {"POST"}
    expected = {"id": 6, "q": "of:6", "key": "a-long-secret", "page": {"size": 4, "from": 4}}
    assert bodies[1] == expected


async def test_a_cursor_in_a_body_may_be_any_json(profile):
    async def reply(request):
        after = (await request.json()).get("cursor")
        return (
            {"data": [2], "next": []} if after == [1.5, "x"] else {"data": [1], "next": [1.5, "x"]}
        )

    text = listing(CURSOR, "body = { size = 1 }", url="/r/{node:path}")
    async with scripted(reply) as server, profile(text, server.url) as oracle:
        assert await whole_list(oracle, "a b/../c") == [1, 2]
    assert server.seen[0].raw_path == "/r/a%20b/%2E%2E/c"


async def test_a_reply_gives_the_nodes_own_id_its_counts_and_who_is_hidden(profile):
    friends = [{"id": 1, "n": "12"}, {"id": 2, "n": -1, "shy": True}, {"id": 3, "n": 0}]
    text = listing(
        'style = "none"',
        'subject = "user"\nsubject_id = "name"\nid = "id"\n'
        'item_counts.any = "n"\nitem_unavailable = "shy"',
    )

    def reply(request):
        return {"user": {"name": "ann", "data": friends} if request.path != "/bob" else None}

    async with scripted(reply) as server, profile(text, server.url) as oracle:
        page = await oracle.page("Ann", "any", None)
        assert (page.renamed, page.listed_unavailable) == ("ann", [2])
        assert page.listed_counts == {"any": [12, None, 0]}
        assert (await oracle.page("ann", "any", None)).renamed is None
        with pytest.raises(NodeUnavailable):
            await oracle.page("bob", "any", None)
