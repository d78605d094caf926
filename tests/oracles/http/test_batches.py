import pytest

from oracles import BatchTooLarge, OracleError, Page, RequestFailed, Throttled
from tests.scripted import scripted, status

LIST = """
unit = "credits"
[lists.any]
url = "/one/{node}"
items = "friends"
total = "n"
[lists.any.batch]
size = 10
price = 2
node_price = 0.5
entries = "users"
"""
NODES = ["a,b", "c", "d"]


def entry(name):
    return {"name": name, "friends": [f"{name}!"]}


def outcomes(pages):
    return [page.ids if isinstance(page, Page) else page and type(page) for page in pages]


@pytest.mark.parametrize(
    ("keys", "asked"),
    [
        ('url = "/b?id={nodes}"', "/b?id=a%2Cb,c,d"),
        ('url = "/b/{nodes}"\nseparator = "|"', "/b/a%2Cb%7Cc%7Cd"),
        (
            'url = "/b?x=1&id[]={nodes}"\nrepeat = true',
            "/b?x=1&id%5B%5D=a%2Cb&id%5B%5D=c&id%5B%5D=d",
        ),
        ('url = "/b"\nbody = { ids = "{nodes}" }', {"ids": NODES}),
    ],
)
async def test_each_way_to_name_the_nodes(profile, keys, asked):
    async def reply(request):
        assert (await request.json() if request.method == "POST" else request.raw_path) == asked
        return {"users": [entry("a,b"), None, entry("d")]}

    async with scripted(reply) as server, profile(LIST + keys, server.url) as oracle:
        assert outcomes(await oracle.pages(NODES, "any")) == [["a,b!"], None, ["d!"]]
    assert (oracle.traits.pages_batch, oracle.traits.unit) == (10, "credits")
    assert (oracle.price("pages", "any", 3), oracle.price("page", "any", 1)) == (3.5, 1)


@pytest.mark.parametrize(
    ("keys", "users", "expected"),
    [
        ('key = "name"', [entry("d"), entry("a,b")], RequestFailed),
        ('key = "name"\nmissing = "gone"', [entry("d"), entry("a,b")], None),
        ("", {"d": entry("d"), "a,b": entry("a,b")}, RequestFailed),
        ("", [entry("a,b"), {"friends": None}, entry("d")], RequestFailed),
        ("", [entry("a,b"), entry("c") | {"n": 5}, entry("d")], RequestFailed),
        ('whole = "!cut"', [entry("a,b"), entry("c") | {"cut": True}, entry("d")], RequestFailed),
        ('[[rules]]\nwhen = "shy"\nmeans = "gone"', [entry("a,b"), {"shy": 1}, entry("d")], None),
    ],
)
async def test_one_nodes_trouble_does_not_spoil_the_others(profile, keys, users, expected):
    text = LIST + 'url = "/b/{nodes}"\n' + keys
    async with scripted(lambda _: {"users": users}) as server, profile(text, server.url) as oracle:
        assert outcomes(await oracle.pages(NODES, "any")) == [["a,b!"], expected, ["d!"]]


@pytest.mark.parametrize(
    ("code", "several", "one"),
    [
        (413, BatchTooLarge, OracleError),
        (504, BatchTooLarge, RequestFailed),
        (503, RequestFailed, RequestFailed),
        (429, Throttled, Throttled),
        (401, OracleError, OracleError),
    ],
)
async def test_a_heavy_batch_is_split_and_a_single_node_is_not(profile, code, several, one):
    text = LIST + 'url = "/b/{nodes}"'
    async with scripted(lambda _: status(code)) as server, profile(text, server.url) as oracle:
        for nodes, error in ((NODES, several), (NODES[:1], one)):
            with pytest.raises(OracleError) as raised:
                await oracle.pages(nodes, "any")
            assert type(raised.value) is error


async def test_a_404_or_a_short_reply_never_makes_nodes_private(profile):
    replies = iter([status(404), status(404), {"users": [entry("c")]}])
    text = LIST + 'url = "/b/{nodes}"'
    async with scripted(lambda _: next(replies)) as server, profile(text, server.url) as oracle:
        with pytest.raises(BatchTooLarge):
            await oracle.pages(NODES, "any")
        assert outcomes(await oracle.pages(["c"], "any")) == [RequestFailed]
        with pytest.raises(OracleError, match="'key'"):
            await oracle.pages(NODES, "any")
