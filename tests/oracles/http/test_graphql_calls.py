"""A two-sided network behind Ariadne, a real GraphQL server library."""

import asyncio

import networkx as nx
import pytest
from ariadne import ObjectType, QueryType, graphql_sync, make_executable_schema
from graphql import GraphQLError

import crawler
from crawler.testing import mock_of
from oracles import BatchTooLarge, InputError, NodeUnavailable, OracleError, Page, RequestFailed
from oracles.http.probing import probe
from oracles.testing import check_oracle
from tests.helpers import COMMAND
from tests.scripted import scripted, status, whole_list

SCHEMA = """
type Query { user(id: ID!): Thing, repo(id: ID!): Thing, users(ids: [ID!]!): [Thing]!
             sure(id: ID!): Thing! }
type Thing { id: ID!, email: String, links(first: Int!, after: String): Links }
type Links { totalCount: Int!, pageInfo: PageInfo!, edges: [Edge]! }
type Edge { node: Thing }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
"""
SIDE = """
[kinds.KIND]
url = "/graphql"
graphql = '''query Links($id: ID!, $after: String, $size: Int = 3) {
  KIND(id: $id) { links(first: $size, after: $after) { ...page } }
}
fragment page on Links {
  totalCount pageInfo { hasNextPage endCursor } edges { node { id email } }
}'''
variables = { id = "{node}" }
subject = "data.KIND"
items = "links.edges"
id = "node.id"
item_attributes = "{email: node.email}"
total = "links.totalCount"
paging = { style = "relay", info = "links.pageInfo" }
batch = { size = 8 }

[kinds.KIND.counts]
size = 8
url = "/graphql"
graphql = "query($id: ID!) { KIND(id: $id) { links(first: 1) { totalCount } } }"
variables = { id = "{node}" }
any = "links.totalCount"
"""
PROFILE = SIDE.replace("KIND", "user") + SIDE.replace("KIND", "repo")
BY_LIST = PROFILE.replace(
    "batch = { size = 8 }",
    """[kinds.user.batch]
size = 8
graphql = '''query($ids: [ID!]!) { users(ids: $ids) {
  links(first: 3) { totalCount pageInfo { hasNextPage endCursor } edges { node { id } } } } }'''
variables = { ids = "{nodes}" }
entries = "data.users"
""",
    1,
)
# Users and repositories have the same numbers.
GRAPH = nx.Graph(
    (f"user:{user}", f"repo:{repo}")
    for user in range(12)
    for repo in range(6)
    if repo == 0 or (user * 7 + repo * 3) % 5 < 2
)


def failure(code=None):
    return GraphQLError("it went wrong", extensions={"code": code} if code else None)


def serving(errors=None):
    return scripted(answering(errors))


def answering(errors=None):
    """`errors` holds what goes wrong: under a node, `(node, field)`, or `(node, "listed")`."""
    errors = errors or {}
    query, thing = QueryType(), ObjectType("Thing")

    def find(name):
        return errors.get(name) or (name if name in GRAPH else None)

    query.set_field("user", lambda *_, id: find(f"user:{id}"))
    query.set_field("sure", lambda *_, id: find(f"user:{id}"))
    query.set_field("repo", lambda *_, id: find(f"repo:{id}"))
    query.set_field("users", lambda *_, ids: [find(f"user:{id}") for id in ids])
    thing.set_field("id", lambda name, _: name.partition(":")[2])
    thing.set_field("email", lambda name, _: errors.get((name, "email"), "a@example.org"))

    @thing.field("links")
    def links(name, _, first, after="0"):
        names, end = sorted(GRAPH[name]), int(after) + first
        return errors.get((name, "links")) or {
            "totalCount": len(names),
            "pageInfo": {"hasNextPage": end < len(names), "endCursor": str(end)},
            "edges": [{"node": errors.get((n, "listed"), n)} for n in names[int(after) : end]],
        }

    schema = make_executable_schema(SCHEMA, query, thing)

    async def reply(request):
        valid, body = graphql_sync(schema, await request.json())
        return status(200 if valid else 400, body)

    return reply


async def test_a_two_sided_network_is_crawled_exactly(profile):
    async with serving({"user:3": failure("FORBIDDEN")}) as server:
        result = await crawler.estimate_async(profile(PROFILE, server.url), "user:1", budget=100)
    readable = GRAPH.subgraph(set(GRAPH) - {"user:3"})
    assert (result["nodes"].value, result["edges"].value) == (len(readable), readable.size())
    assert result.cost.requests == len(server.seen)


async def test_a_crawl_survives_a_kill_and_renewals_and_is_served_back(
    profile, tmp_path, monkeypatch
):
    """A token is good for three requests, and a refresh token works once."""
    answer, stuck, state = answering(), asyncio.Event(), {"issued": 0, "uses": 0}

    async def reply(request):
        if request.path == "/token":
            if (await request.post())["refresh_token"] != f"refresh-secret-{state['issued']}":
                return status(400, {"error": "invalid_grant"})
            state.update(issued=state["issued"] + 1, uses=0)
            return {f"{k}_token": f"{k}-secret-{state['issued']}" for k in ("access", "refresh")}
        if state["issued"] == 2 and not stuck.is_set():
            stuck.set()
            await asyncio.Event().wait()
        state["uses"] += 1
        current = request.headers["Authorization"] == f"Bearer access-secret-{state['issued']}"
        if current and state["uses"] <= 3:
            return await answer(request)
        return {"errors": [{"message": "Expired", "extensions": {"code": "UNAUTHENTICATED"}}]}

    monkeypatch.setenv("REFRESH", "refresh-secret-0")
    renewal = '[auth.renew]\ngrant = "refresh_token"\nurl = "/token"\nrefresh_env = "REFRESH"\n'
    path, db = tmp_path / "api.toml", tmp_path / "log.db"
    async with scripted(reply) as server:
        profile(PROFILE + renewal, server.url)
        words = [path, "--base-url", server.url, "--start", "user:1", "--db", db, "--quiet"]
        crawl = await asyncio.create_subprocess_exec(*COMMAND, "estimate", *words, "--budget=100")
        try:
            await asyncio.wait_for(stuck.wait(), 120)
        finally:
            crawl.kill()
            await crawl.wait()
        result = await crawler.resume_async(db)
    assert state["issued"] >= 3
    assert b"-secret-" not in b"".join(file.read_bytes() for file in tmp_path.glob("log.db*"))

    async with mock_of(db, profile=path) as api:
        again = await crawler.estimate_async(api.oracle(), "user:1", budget=100)
    for found in (result, again):
        sizes = [found[name].value for name in ("nodes(user)", "nodes(repo)", "edges")]
        assert sizes == [12, 6, GRAPH.size()]


async def test_batches_counts_and_pages_agree(profile):
    async with serving() as server:
        oracle = profile(PROFILE, server.url)
        await check_oracle(oracle, "repo:0", unavailable=["user:99"], nodes=5)
        report = await probe(oracle, "repo:0")
    assert report.problems == []
    assert report.seen["batch"].endswith("3 of 3 equal those read alone")
    assert oracle.traits.kinds == ("user", "repo")
    with pytest.raises(InputError, match="user:7 or repo:7"):
        oracle.is_id(7)


@pytest.mark.parametrize("text", [PROFILE, BY_LIST], ids=["aliases", "list"])
async def test_partial_data_is_judged_node_by_node(profile, text):
    errors = {
        "user:1": failure("NOT_FOUND"),
        "user:2": failure(),
        ("user:3", "links"): failure(),
        ("user:4", "links"): failure("FORBIDDEN"),
        ("repo:0", "email"): failure(),
    }
    nodes = [f"user:{number}" for number in (0, 1, 2, 3, 4, 99)]
    expected = [Page, None, RequestFailed, RequestFailed, None, None]
    async with serving(errors) as server, profile(text, server.url) as oracle:
        pages = await oracle.pages([*nodes, "repo:0"], "any")
        assert len(server.seen) == 1
        assert [page and type(page) for page in pages] == [*expected, RequestFailed]
        assert pages[0].ids == (await oracle.page("user:0", "any", None)).ids
        for node, outcome in zip(nodes[1:], expected[1:], strict=True):
            with pytest.raises(outcome or NodeUnavailable):
                await oracle.page(node, "any", None)


async def test_a_batch_leads_on_to_the_rest_of_a_long_list(profile):
    async with serving() as server, profile(PROFILE, server.url) as oracle:
        first = (await oracle.pages(["repo:1", "repo:0"], "any"))[1]
        second = await oracle.page("repo:0", "any", first.cursor)
    assert first.ids + second.ids == sorted(GRAPH["repo:0"])[:6]
    assert first.total == 12


async def test_a_private_item_is_left_out_but_a_failed_one_fails_the_page(profile):
    errors = {("user:0", "listed"): failure("FORBIDDEN")}
    async with serving(errors) as server, profile(PROFILE, server.url) as oracle:
        assert set(await whole_list(oracle, "repo:0")) == set(GRAPH["repo:0"]) - {"user:0"}
        errors["user:0", "listed"] = failure()
        with pytest.raises(RequestFailed):
            await oracle.page("repo:0", "any", None)


async def test_a_null_that_spreads_over_a_batch_splits_it(profile):
    text = PROFILE.replace("user(id", "user: sure(id")
    async with (
        serving({"user:1": failure("NOT_FOUND")}) as server,
        profile(text, server.url) as api,
    ):
        with pytest.raises(BatchTooLarge):
            await api.pages(["user:0", "user:1"], "any")
        with pytest.raises(NodeUnavailable):
            await api.page("user:1", "any", None)


async def test_a_query_that_the_server_rejects_stops_the_run_with_its_words(profile):
    async with (
        serving() as server,
        profile(PROFILE.replace("id email", "id mail"), server.url) as o,
    ):
        with pytest.raises(OracleError, match="Cannot query field 'mail'") as raised:
            await o.page("user:0", "any", None)
    assert type(raised.value) is OracleError
