"""The services' own client libraries, unmodified, read the mock to the true result."""

import socket

import networkx as nx
import pytest

from oracles import MockApi

GRAPH = nx.relabel_nodes(nx.gnp_random_graph(40, 0.5, seed=1, directed=True), "u{}.test".format)
NAME = "u1.test"
FOLLOWS, FOLLOWERS = sorted(GRAPH.succ[NAME]), sorted(GRAPH.pred[NAME])


@pytest.fixture
def serve(monkeypatch):
    """Starts a mock, and fails the test if anything tries to reach another address."""
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    resolve, running = socket.getaddrinfo, []

    def only_the_mock(host, port, *rest, **options):
        assert f"http://{host}:{port}" == running[0].base_url
        return resolve(host, port, *rest, **options)

    def start(dialect, **options):
        running.append(MockApi(GRAPH, dialect=dialect, page_size=7, **options).__enter__())
        monkeypatch.setattr(socket, "getaddrinfo", only_the_mock)
        return running[0]

    yield start
    running[0].__exit__()


def pygithub(api):
    import github

    return github.Github(
        base_url=api.base_url,
        auth=github.Auth.Token("s3cret"),
        seconds_between_requests=0,
        seconds_between_writes=0,
    )


def test_pygithub(serve):
    import github

    client = pygithub(serve("github", token="s3cret", private=["u2.test"]))
    user = client.get_user(NAME)
    assert (user.following, user.followers) == (len(FOLLOWS), len(FOLLOWERS))
    assert user.get_followers().totalCount == len(FOLLOWERS)
    assert sorted(other.login for other in user.get_following()) == FOLLOWS
    followers = [other.login for other in user.get_followers()]
    assert sorted(followers) == FOLLOWERS
    assert [other.login for other in user.get_followers().reversed] == followers[::-1]
    assert client.get_user_by_id(user.id).login == NAME
    with pytest.raises(github.UnknownObjectException):
        client.get_user("u2.test")


def test_pygithub_with_graphql(serve):
    query = """query($login: String!, $after: String) { user(login: $login) {
        followers(first: 100, after: $after) {
            totalCount edges { node { login } } pageInfo { hasNextPage endCursor } } } }"""
    requester = pygithub(serve("github-graphql", token="s3cret")).requester
    logins, info = [], {"hasNextPage": True, "endCursor": None}
    while info["hasNextPage"]:
        _, reply = requester.graphql_query(query, {"login": NAME, "after": info["endCursor"]})
        followers = reply["data"]["user"]["followers"]
        logins += [edge["node"]["login"] for edge in followers["edges"]]
        info = followers["pageInfo"]
    assert (sorted(logins), followers["totalCount"]) == (FOLLOWERS, len(FOLLOWERS))


def test_atproto(serve):
    import atproto

    api = serve("bluesky", token="s3cret", token_lifetime=60)
    client = atproto.Client(api.base_url)
    profile = client.login(NAME, "s3cret")
    assert (profile.follows_count, profile.followers_count) == (len(FOLLOWS), len(FOLLOWERS))
    assert client.resolve_handle(NAME).did == profile.did == api.node_id(NAME)
    for ask, key, truth in [
        (client.get_follows, "follows", FOLLOWS),
        (client.get_followers, "followers", FOLLOWERS),
    ]:
        pages = [ask(profile.did)]
        while pages[-1].cursor:
            pages.append(ask(profile.did, cursor=pages[-1].cursor))
        assert sorted(other.handle for page in pages for other in page[key]) == truth
    counts = [other.followers_count for other in client.get_profiles(FOLLOWS).profiles]
    assert counts == [GRAPH.in_degree(name) for name in FOLLOWS]
    assert api.counts["tokens"] > 1  # it renews a token that has under a quarter of an hour left


def test_mastodon_py(serve):
    import mastodon

    api = serve("mastodon", token="s3cret", rate="300/5m")
    client = mastodon.Mastodon(api_base_url=api.base_url, access_token="s3cret")
    account = client.account_lookup(NAME)
    assert (account.following_count, account.followers_count) == (len(FOLLOWS), len(FOLLOWERS))
    for ask, truth in [(client.account_following, FOLLOWS), (client.account_followers, FOLLOWERS)]:
        assert sorted(other.acct for other in client.fetch_remaining(ask(account))) == truth
    assert [other.acct for other in client.accounts([account.id])] == [NAME]
    assert client.ratelimit_limit == 300


def test_mwclient(serve):
    import mwclient

    site = mwclient.Site(serve("mediawiki").base_url.removeprefix("http://"), scheme="http")
    page = site.pages[NAME]
    assert page.exists
    assert not site.pages["Nowhere"].exists
    assert sorted(other.name for other in page.links()) == FOLLOWS
    assert sorted(other.name for other in page.backlinks()) == FOLLOWERS
    assert sorted(page.links(generator=False)) == FOLLOWS
    assert sorted(page.backlinks(generator=False)) == FOLLOWERS
