"""Each dialect, asked directly, against what its service documents."""

import random
import re
from collections import Counter

import networkx as nx
import pytest
import requests

GRAPH = nx.gnp_random_graph(40, 0.5, seed=1, directed=True)
FOLLOWERS = sorted(GRAPH.pred[1])
FOLLOWS = sorted(GRAPH.succ[1])


@pytest.fixture
def ask(mock_api):
    """`ask(dialect)` starts a mock, and gives a function that sends it a request."""

    def start(dialect, graph=GRAPH, **options):
        api = mock_api(graph, dialect=dialect, **options)

        def send(path, json=None, method=None, **more):
            method = method or ("POST" if json or "data" in more else "GET")
            return session.request(method, api.base_url + path, json=json, **more)

        send.api = api
        return send

    with requests.Session() as session:
        session.trust_env = False
        yield start


def graphql(send, query, **variables):
    return send("/graphql", {"query": query, "variables": variables}).json()


def test_bluesky_counts_include_the_gone_accounts_that_lists_leave_out(ask):
    send = ask("bluesky", private=FOLLOWERS[:2])
    actors = f"actors=1&actors={FOLLOWERS[0]}&actors=nobody"
    [profile] = send(f"/xrpc/app.bsky.actor.getProfiles?{actors}").json()["profiles"]
    listed = send("/xrpc/app.bsky.graph.getFollowers?actor=1").json()["followers"]
    assert profile["followersCount"] == len(FOLLOWERS) == len(listed) + 2
    assert send("/xrpc/app.bsky.actor.getProfiles?" + "actors=1&" * 26).status_code == 400


def test_mastodon_counts_are_wrong_only_for_remote_accounts(ask):
    send = ask("mastodon", counts_nonsense=0.4)
    accounts = send("/api/v1/accounts?" + "&".join(f"id[]={n + 1}" for n in GRAPH)).json()
    wrong = {
        a["acct"] for a in accounts if a["followers_count"] != GRAPH.in_degree(int(a["username"]))
    }
    remote = {a["acct"] for a in accounts if "@" in a["acct"]}
    assert len(wrong) > 8
    assert wrong <= remote
    assert len(remote) < 25


def test_mastodon_limits_later_pages_apart(ask):
    send = ask("mastodon", later_page_rate="1/d")
    paths = ["/api/v1/accounts/2/followers" + query for query in ("?max_id=5", "?max_id=9", "")]
    assert [send(path).status_code for path in paths] == [200, 429, 200]


def test_github_pages_are_numbered_and_link_to_the_last(ask):
    send = ask("github")
    last = send("/users/1/followers?per_page=4").links["last"]["url"]
    pages = int(re.search(r"[?&]page=(\d+)", last)[1])
    replies = [send(f"/users/1/followers?per_page=4&page={k}") for k in range(1, pages + 2)]
    assert sorted(int(user["login"]) for reply in replies for user in reply.json()) == FOLLOWERS
    assert replies[-2].json()
    assert set(replies[-2].links) == {"prev", "first"}


def test_gitea_gives_the_total_and_caps_the_page(ask):
    reply = ask("gitea", nx.star_graph(70))("/api/v1/users/0/followers?limit=100")
    assert (reply.headers["X-Total-Count"], len(reply.json())) == ("70", 50)


@pytest.mark.parametrize(("order", "rising"), [(None, True), ("oldest", False)])
def test_lists_come_newest_first_so_that_the_first_page_holds_small_accounts(ask, order, rising):
    send = ask("gitea", "followers:nodes=3000", order=order)
    graph = send.api.memory.graph
    path = f"/api/v1/users/{graph.name(graph.degrees.argmax())}/followers?limit=50&page="
    first, last = (
        sum(user["followers_count"] for user in send(f"{path}{page}").json())
        for page in (1, graph.degrees.max() // 50)
    )
    assert (2 * first < last) if rising else (first > 2 * last)


def test_openalex_batches_references_and_counts_citations(ask):
    send = ask("openalex", private=[5])
    select = "select=id,referenced_works,cited_by_count"
    [work] = send(f"/works?filter=openalex:W2|W6|W999&{select}").json()["results"]
    assert sorted(int(url.split("W")[1]) - 1 for url in work["referenced_works"]) == FOLLOWS
    citing = send("/works?filter=cites:W2&per_page=5&page=2").json()
    assert citing["meta"]["count"] == work["cited_by_count"] == len(FOLLOWERS)
    assert send("/works?filter=cites:W2&per_page=100&page=101").status_code == 400


def test_openalex_samples_are_uniform_and_seeded(ask):
    send = ask("openalex")

    def sample(seed):
        reply = send(f"/works?filter=cites:W2&select=display_name&sample=10&seed={seed}").json()
        return [int(work["display_name"]) for work in reply["results"]]

    drawn = Counter(node for seed in range(80) for node in sample(seed))
    assert sample(1) == sample(1)
    assert sorted(drawn) == FOLLOWERS
    assert all(abs(times - 800 / len(FOLLOWERS)) < 16 for times in drawn.values())


def test_semantic_scholar_ends_long_lists_silently(ask):
    send = ask("semantic-scholar", nx.star_graph(10_500))
    page = send("/graph/v1/paper/CorpusId:1/citations?offset=9000&limit=1000").json()
    assert (len(page["data"]), "next" in page) == (999, False)
    batch = "/graph/v1/paper/batch?fields=citationCount,citations.paperId"
    hub, nobody, leaf = send(batch, {"ids": ["CorpusId:1", "nobody", "CorpusId:2"]}).json()
    assert (hub["citationCount"], len(hub["citations"]), nobody) == (10_500, 9999, None)
    assert (leaf["citationCount"], leaf["citations"]) == (1, [])


def test_graphql_answers_for_the_others_when_one_node_is_gone(ask):
    send = ask("github-graphql", private=[5])
    query = """query($ids: [ID!]!, $n: Int = 100) { nodes(ids: $ids) { ...F } a: user(login: "1") {
        __typename id @skip(if: true) } }
        fragment F on User { following(first: $n) { nodes { login followers { totalCount } } } }"""
    reply = graphql(send, query, ids=[send.api.node_id(5), send.api.node_id(1)])
    gone, user = reply["data"]["nodes"]
    found = {int(u["login"]): u["followers"]["totalCount"] for u in user["following"]["nodes"]}
    assert found == {node: GRAPH.in_degree(node) for node in FOLLOWS}
    assert (gone, reply["data"]["a"]) == (None, {"__typename": "User"})
    assert [(e["type"], e["path"]) for e in reply["errors"]] == [("NOT_FOUND", ["nodes", 0])]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("{ user(", "Syntax Error"),
        ("{ viewer { id } }", "'viewer' doesn't exist"),
        ("mutation { follow }", "one query"),
        ('{ user(login: "1") { followers { nodes { id } } } }', "`first`"),
        ('{ user(login: "1") { login { id } } }', "scalars take none"),
        ('{ user(login: "1") { ...F } } fragment F on User { ...F }', "contains itself"),
    ],
)
def test_a_bad_graphql_query_is_an_error_with_no_data(ask, query, message):
    reply = graphql(ask("github-graphql"), query)
    assert list(reply) == ["errors"]
    assert message in reply["errors"][0]["message"]


@pytest.mark.parametrize(
    ("dialect", "method", "path", "allowed"),
    [
        ("plain", "DELETE", "/neighbours/1", "GET"),
        ("github", "POST", "/users/1/followers", "GET"),
        ("github-graphql", "GET", "/graphql", "POST"),
        ("mediawiki", "PUT", "/api.php", "GET, POST"),
        ("bluesky", "GET", "/xrpc/com.atproto.server.refreshSession", "POST"),
        ("plain", "DELETE", "/_stats", "GET"),
    ],
)
def test_a_wrong_verb_is_refused(ask, dialect, method, path, allowed):
    reply = ask(dialect)(path, method=method)
    assert (reply.status_code, reply.headers["Allow"]) == (405, allowed)


def test_tokens_are_sold_for_the_secret_and_expire(ask):
    send = ask("plain", token="s3cret", token_lifetime=3600)

    def status(token):
        return send("/neighbours/1", headers={"Authorization": f"Bearer {token}"}).status_code

    def grant(grant_type, auth=None, **form):
        return send("/oauth/token", data={"grant_type": grant_type, **form}, auth=auth).json()

    first = grant("client_credentials", auth=("me", "s3cret"))
    assert (first["expires_in"], status(first["access_token"]), status("s3cret")) == (
        3600,
        200,
        200,
    )
    send.api.expire_tokens()
    assert (status(first["access_token"]), status("s3cret"), status("made-up")) == (401, 401, 401)
    second = grant("refresh_token", refresh_token="s3cret")
    third = grant("refresh_token", refresh_token=second["refresh_token"])
    assert status(third["access_token"]) == 200
    assert grant("client_credentials", client_secret="wrong") == {"error": "invalid_client"}
    assert [send.api.counts[name] for name in ("tokens", "expired", "refused")] == [3, 2, 2]
    assert "s3cret" not in send("/_requests").text


def test_the_requests_received_are_listed_without_their_token(ask):
    send = ask("semantic-scholar")
    send.api.fail_next(None, "error")
    send("/graph/v1/paper/batch", {"ids": ["CorpusId:1"]})
    send("/graph/v1/paper/x?api_key=s3cret")
    first, second = send.api.received
    assert (first.method, first.body, first.status) == ("POST", {"ids": ["CorpusId:1"]}, 200)
    assert (second.target, second.fault) == ("/graph/v1/paper/x?api_key=***", "error")
    assert [r["status"] for r in send("/_requests").json()] == [200, second.status]


def test_a_cap_and_an_outage_shorten_lists_under_status_200(ask):
    send = ask("github", list_cap=5, outage="2-3")
    replies = [send("/users/1/followers") for _ in range(4)]
    assert [(r.status_code, len(r.json()), r.links) for r in replies] == [
        (200, length, {}) for length in (5, 0, 0, 5)
    ]
    assert send("/users/1").json()["followers"] == len(FOLLOWERS)


def test_churn_replaces_nodes_and_leaves_a_network_whose_lists_agree(ask):
    graph = nx.random_regular_graph(4, 60, seed=1)
    send = ask("plain", graph, churn=0.2, churn_requests=1)
    assert send("/neighbours/0").json()["neighbours"] == sorted(graph[0])
    lists = {}
    for node in graph:
        for name in (node, f"{node}+"):
            if (reply := send(f"/neighbours/{name}")).ok:
                lists[name] = reply.json()["neighbours"]
    assert len(lists) == 60
    assert 4 <= sum(name not in graph for name in lists) <= 22
    assert all(name in lists[other] for name in lists for other in lists[name])


ROUTES = {
    "plain": ["/neighbours/{}?cursor={}&direction={}"],
    "bluesky": ["/xrpc/app.bsky.graph.getFollows?actor={}&limit={}&cursor={}"],
    "github": ["/user/{}/followers?page={}&per_page={}"],
    "gitea": ["/api/v1/users/{}/following?page={}&limit={}", "/api/v1/users/search?uid={}"],
    "mastodon": ["/api/v1/accounts/{}/followers?max_id={}&limit={}&since_id={}"],
    "mediawiki": ["/api.php?action=query&prop=links&pageids={}&pllimit={}&plcontinue={}"],
    "openalex": ["/works?filter=cites:W{}&per_page={}&page={}", "/works?filter=cites:W2&sample={}"],
    "semantic-scholar": ["/graph/v1/paper/CorpusId:{}/citations?offset={}&limit={}"],
}


@pytest.mark.parametrize("dialect", ROUTES)
def test_odd_parameters_never_break_the_server(ask, dialect):
    send, dice = ask(dialect), random.Random(1)
    values = ["", "0", "-1", "1-1", "9" * 30, "é", "%00", "%ff", "²", "1|2", *["2"] * 12]
    paths = [dice.choice(ROUTES[dialect]).format(*dice.choices(values, k=4)) for _ in range(30)]
    statuses = {send(path).status_code for path in paths}
    assert 200 in statuses
    assert statuses <= {200, 400, 404}
    assert len(send("/_requests").json()) == 30
