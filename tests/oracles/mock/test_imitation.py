"""Profiles of many shapes are served, and read back by the HTTP oracle to the true lists."""

import networkx as nx
import pytest
import requests

from oracles import InputError, MockApi, NodeUnavailable, Throttled, check_oracle
from oracles.paged import Offer, PagedMemoryOracle

GRAPH = nx.relabel_nodes(
    nx.gnp_random_graph(14, 0.4, seed=1, directed=True), {0: "a b/c", 1: "x.y", 2: "é&=?"}
)
nx.set_node_attributes(GRAPH, "Oslo", "city")
PRIVATE = 5

LIST = """
[lists.out]
url = "/u/{node}/friends?limit=3"
items = "data.people"
id = "who.id"
"""
GRAPHQL = '''
[lists.out]
url = "/graphql"
graphql = """query($id: ID!, $after: String) { rateLimit { cost } account: user(id: $id) { ...F } }
  fragment F on User { links(way: OUT, first: 3, after: $after) {
    totalCount pageInfo { hasNextPage endCursor } edges { node { id all { totalCount } } } } }"""
variables = { id = "{node}" }
subject = "data.account"
items = "links.edges"
id = "node.id"
total = "links.totalCount"
item_counts = { out = "node.all.totalCount" }
paging = { style = "relay", info = "links.pageInfo" }
'''
ALIASED = GRAPHQL.replace("rateLimit { cost } ", "") + "batch = { size = 4 }\n"
PROFILES = {
    "unpaged": LIST,
    "slashes": LIST.replace("{node}", "{node:path}") + 'paging = { style = "link" }',
    "url": LIST + 'paging = { style = "url", next = "links.next" }',
    "link": LIST + 'paging = { style = "link" }',
    "numbered link": LIST + 'paging = { style = "link", param = "p" }\ntotal_header = "X-Total"',
    "cursor": LIST + 'paging = { style = "cursor", next = "meta.c", more = "meta.more" }',
    "continuation": LIST + 'paging = { style = "continuation", next = "continue" }',
    "page": LIST + 'paging = { style = "page" }\nsubject = "result"\nitem_unavailable = "hidden"',
    "offset": f'page_size = 3{LIST}paging = {{ style = "offset" }}\ntotal = "n"',
    "sample": LIST + 'paging = { style = "link" }\nsample.url = "/u/{node}/friends?seed={seed}"',
    "gone by rule": LIST + '[[rules]]\nwhen = "error.code == `7` || x"\nmeans = "gone"\n'
    '[[rules]]\nstatus = 404\nmeans = "fatal"',
    "gone by null": LIST + 'null_list = "gone"',
    "two lists in one reply": """
        base_url = "https://api.example.org/v2"
        id_prefix = "urn:"
        lists.out = { url = "/user?q=id:{node}", items = "out" }
        lists.in = { url = "/user?q=id:{node}", items = "back" }
        resolve = [{ url = "/user?q=id:{node}", id = "id" }]""",
    "post with numbers": """
        resolve = [{ url = "/find", body = { name = "{node}" }, id = "id" }]
        [lists.out]
        url = "/rpc"
        body = { method = "out", params = { of = "{node:int}", limit = 3 } }
        items = "ids"
        paging = { style = "cursor", next = "next", param = "params.from" }
        batch = { size = 4, url = "/many", body = ["{nodes:int}"], entries = "@" }
        [lists.in]
        url = "/rpc"
        body = { method = "in", params = { of = "{node:int}" } }
        items = "ids" """,
    "batches by key": LIST
    + """paging = { style = "url", next = "next" }
        batch = { size = 4, url = "/u?id={nodes}", repeat = true, entries = "all", key = "id" }
        [counts]
        size = 5
        url = "/counts/{nodes}"
        separator = "|"
        entries = "@"
        key = "id"
        out = "n.out"
        attributes = "{city: place.city}" """,
    "batch of its own shape": LIST
    + 'batch = { size = 4, url = "/b?ids={nodes}", entries = "e", items = "to", whole = "all" }',
    "graphql": GRAPHQL,
    "graphql aliases, both ways": ALIASED
    + ALIASED.replace("lists.out", "lists.in").replace("OUT", "IN"),
    "graphql nodes": GRAPHQL
    + """[lists.out.batch]
        size = 4
        graphql = '''query($ids: [ID!]!) { nodes(ids: $ids) { ... on User {
          links(way: OUT, first: 3) {
          totalCount pageInfo { hasNextPage endCursor } edges { node { id } } } } } }'''
        variables = { ids = "{nodes}" }
        entries = "data.nodes"
        [counts]
        size = 5
        url = "/graphql"
        graphql = "query($id: ID!) { user(id: $id) { all { totalCount } } }"
        variables = { id = "{node}" }
        out = "all.totalCount" """,
}


@pytest.fixture
def profile(tmp_path):
    def write(text):
        (tmp_path / "my.toml").write_text(text)
        return tmp_path / "my.toml"

    return write


async def whole_list(oracle, node, direction):
    pages = [await oracle.page(node, direction, None)]
    while pages[-1].cursor:
        pages.append(await oracle.page(node, direction, pages[-1].cursor))
    return {str(other) for page in pages for other in page.ids}


@pytest.mark.parametrize("name", PROFILES)
async def test_a_profile_reads_the_true_lists_from_its_imitation(name, profile):
    async with MockApi(GRAPH, profile=profile(PROFILES[name]), private=[PRIVATE]) as api:
        private = api.node_id(PRIVATE)
        await check_oracle(api.oracle(), api.start, unavailable=[private], nodes=6, mutual=False)
        async with api.oracle() as oracle:
            for direction in oracle.traits.directions:
                lists = GRAPH.succ if direction == "out" else GRAPH.pred
                for node in ["a b/c", "x.y", "é&=?", 3]:
                    found = await whole_list(oracle, api.node_id(node), direction)
                    assert found == {str(api.node_id(other)) for other in lists[node]}
    assert all(request.status != 400 for request in api.received)


async def test_counts_totals_attributes_and_batches_are_there_to_be_read(profile):
    api = MockApi(GRAPH, profile=profile(PROFILES["graphql nodes"]))
    async with api, api.oracle() as oracle:
        [page] = await oracle.pages([3], "out")
        alone, counts = await oracle.page(3, "out", None), await oracle.counts([3, "nobody"])
    assert (page.ids, page.total) == (alone.ids, GRAPH.out_degree(3))
    assert len(alone.ids) == 3
    assert alone.listed_counts == {"out": [GRAPH.out_degree(node) for node in alone.ids]}
    assert counts == {"out": [GRAPH.out_degree(3), None]}
    api = MockApi(GRAPH, profile=profile(PROFILES["batches by key"]))
    async with api, api.oracle() as oracle:
        assert (await oracle.counts([3]))["attributes"] == [{"city": "Oslo"}]


@pytest.mark.parametrize("kind", ["cursor", "lookup", "inline", "seek", "seek_inline", "batch"])
async def test_each_kind_of_api_offers_what_the_simulated_one_does(kind):
    errors = {"page_size": 3, "order": "oldest", "counts_high": 0.5, "counts_nonsense": 0.3}
    simulated = PagedMemoryOracle(GRAPH, Offer(kind, **errors), seed=4)
    async with MockApi(GRAPH, api=kind, seed=4, **errors) as api, api.oracle() as oracle:
        for trait in ("page_size", "numbered_pages", "counts_batch", "pages_batch"):
            assert getattr(oracle.traits, trait) == getattr(simulated.traits, trait)
        served, expected = await oracle.page(3, "in", None), await simulated.page(3, "in")
        assert served._replace(cursor=None) == expected._replace(cursor=None)
        if kind == "lookup":
            assert await oracle.counts([3, "x.y"]) == await simulated.counts([3, "x.y"])
        await check_oracle(api.oracle(), 3, nodes=4, exact_counts=False)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (LIST.replace('"data.people"', '"people[?active]"'), r"lists\.out\.items = 'people\[\?"),
        (LIST + 'paging = { style = "url", next = "a || b" }', r"lists\.out\.paging\.next"),
        (LIST + 'item_counts.out = "length(x)"', r"lists\.out\.item_counts\.out"),
        (LIST + '[[resolve]]\nurl = "/{node}"\nid = "hits[0].id"', r"resolve\[0\]\.id"),
        (LIST.replace('"/u/', '"https://api.example.org/u/'), "base_url"),
        (GRAPHQL.replace('info = "links.pageInfo"', 'info = "x", param = "c"'), r"paging\.param"),
    ],
)
def test_the_key_that_cannot_be_inverted_is_named(text, key, profile):
    with pytest.raises(InputError, match=key):
        MockApi(GRAPH, profile=profile(text))


async def test_refusals_follow_the_profiles_rules_and_headers(profile, monkeypatch):
    text = f"""auth = {{ env = "MY_KEY", header = "X-Key" }}\nquota.remaining = "X-Left"{LIST}
        [[rules]]\nstatus = 400\ncontains = "slow down"\nmeans = "throttled"
        [[rules]]\nwhen = "length(errors) > `0`"\nmeans = "gone" """
    monkeypatch.setenv("MY_KEY", "s3cret")
    api = MockApi(GRAPH, profile=profile(text), token="s3cret", rate="1/h")
    assert "rules[1].when" in api.notes[-1]
    api = MockApi(GRAPH, profile=profile(text.rpartition("[[")[0]), token="s3cret", rate="1/h")
    async with api, api.oracle() as oracle:
        assert (await oracle.page(3, "out", None)).quota.remaining == 0
        with pytest.raises(Throttled):
            await oracle.page(3, "out", None)
        assert api.command.startswith("MY_KEY=YOUR_TOKEN walkcensus")
    assert [request.status for request in api.received] == [200, 400]


def test_another_clients_own_requests_are_answered_or_refused(profile, mock_api, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    url = mock_api(GRAPH, profile=profile(GRAPHQL)).base_url + "/graphql"

    def ask(inner):
        return requests.post(url, json={"query": f"{{ user(id: 3) {{ {inner} }} }}"}).json()

    links = ask("links(way: OUT, first: 2) { edges { node { id } } }")["data"]["user"]["links"]
    assert (list(links), len(links["edges"])) == (["edges"], 2)
    assert "user.posts" in ask("posts { id }")["errors"][0]["message"]
    assert "errors" in ask("links(way: UP) { edges { node { id } } }")
    assert requests.get(url).status_code == 405


TWO_SIDED = """
[auth.renew]
grant = "client_credentials"
url = "https://login.example.org/token"
client_id = "me"
client_secret_env = "MY_SECRET"
[kinds.user]
url = "/users/{node}/stars"
items = "@"
[kinds.repo]
url = "/repos/{node}/stargazers"
items = "@"
"""
STARS = [(1, 2), (1, 3), (2, 3)]
NAMED = nx.Graph((f"repo:{repo}", f"user:{user}") for user, repo in STARS)


@pytest.mark.parametrize("graph", [STARS, NAMED], ids=["by column", "by name"])
async def test_two_kinds_of_node_may_share_ids_and_tokens_are_renewed(graph, profile, monkeypatch):
    async with MockApi(graph, profile=profile(TWO_SIDED)) as api:
        monkeypatch.setenv("MY_SECRET", api.environment["MY_SECRET"])
        async with api.oracle() as oracle:
            assert await whole_list(oracle, "user:2", "any") == {"repo:3"}
            assert await whole_list(oracle, "repo:2", "any") == {"user:1"}
            with pytest.raises(NodeUnavailable):
                await oracle.page("repo:1", "any", None)
            api.expire_tokens()
        await check_oracle(api.oracle(), api.start)
    assert api.counts["tokens"] == 2


def test_kinds_come_from_an_attribute_unless_it_contradicts_the_links(profile):
    graph = nx.complete_bipartite_graph(2, 3)
    assert "2 are user and 3 are repo" in MockApi(graph, profile=profile(TWO_SIDED)).notes[0]
    graph.add_edge(0, 1)
    with pytest.raises(InputError, match="links 0 and 1, of one kind"):
        MockApi(graph, profile=profile(TWO_SIDED))


def test_a_row_that_joins_equal_ids_of_two_kinds_is_a_link(profile, tmp_path):
    (tmp_path / "stars.csv").write_text("1,1\n1,2\n2,2\n")
    graph = MockApi(tmp_path / "stars.csv", profile=profile(TWO_SIDED)).graph
    assert graph.listed(graph.index("user:1")) == ["repo:1", "repo:2"]


def test_a_graph_with_no_sides_is_served_with_each_node_as_both_kinds(profile):
    graph = MockApi(nx.cycle_graph(3), profile=profile(TWO_SIDED)).graph
    assert graph.listed(graph.index("user:0")) == ["repo:1", "repo:2"]
