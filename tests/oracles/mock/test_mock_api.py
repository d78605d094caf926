import asyncio
import json
import shlex
import signal
import subprocess
import time
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import networkx as nx
import pytest

import crawler
from oracles import InputError, MemoryOracle, NodeUnavailable, OracleError, RequestFailed
from oracles.mock import MockApi
from tests.helpers import COMMAND, walkcensus
from tests.scripted import whole_list

DIGRAPH = nx.gnp_random_graph(30, 0.3, seed=1, directed=True)


def get(url):
    try:
        reply = build_opener(ProxyHandler({})).open(url)
    except HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.headers, json.load(reply)


async def test_lists_attributes_and_private_nodes_are_the_memory_oracles():
    memory = MemoryOracle(nx.karate_club_graph(), private=[3])
    async with MockApi(memory, page_size=4) as api, api.oracle() as oracle:
        for node in set(range(34)) - {3}:
            expected = await memory.page(node)
            assert await whole_list(oracle, node) == expected.ids
            assert (await oracle.page(node, "any", None)).attributes == expected.attributes
        with pytest.raises(NodeUnavailable):
            await oracle.page(3, "any", None)


async def test_faults_follow_the_seed_and_the_share():
    async def failing(seed, nodes):
        options = {"faults": 0.25, "fault_kinds": "error,reset,hang,cut", "hang": 0, "seed": seed}
        async with MockApi(nx.path_graph(200), **options) as api, api.oracle() as oracle:
            asks = (oracle.page(node, "any", None) for node in nodes)
            replies = await asyncio.gather(*asks, return_exceptions=True)
        return {n for n, reply in zip(nodes, replies, strict=True) if type(reply) is RequestFailed}

    first = await failing(1, range(200))
    assert 30 <= len(first) <= 70
    assert first == await failing(1, range(199, -1, -1)) != await failing(2, range(200))


def test_latency_allowance_and_counts():
    with MockApi("lesmis", rate="2/h", latency=0.05) as api:
        began = time.monotonic()
        replies = [get(f"{api.base_url}/neighbours/Napoleon") for _ in range(3)]
        assert time.monotonic() - began >= 0.15
        assert get(f"{api.base_url}/_stats")[2] == {"requests": 3, "throttled": 1} == api.counts
    assert [status for status, _, _ in replies] == [200, 200, 429]
    assert [headers["RateLimit-Remaining"] for _, headers, _ in replies] == ["1", "0", "0"]
    assert replies[0][2] == {"neighbours": ["Myriel"], "next": None}


@pytest.mark.parametrize(
    ("dialect", "path", "status", "text"),
    [
        ("bluesky", "/xrpc/app.bsky.graph.getFollows?actor=Myriel", 400, "Actor not found"),
        ("bluesky", "/xrpc/app.bsky.graph.getFollows?actor=Napoleon", 200, "'follows': []"),
        ("bluesky", "/xrpc/app.bsky.graph.getFollows?actor=Javert&limit=101", 400, "Invalid"),
        ("mastodon", "/api/v1/accounts/{}/followers", 200, "[]"),
        ("github", "/users/Myriel/followers", 404, "Not Found"),
        ("github", "/users/Valjean/followers", 200, '/followers?page=2>; rel="next"'),
        ("mediawiki", "/w/api.php?action=query&formatversion=2&titles=Myriel", 200, "'missing'"),
        (
            "mediawiki",
            "/w/api.php?action=query&formatversion=2&titles=Valjean&prop=linkshere",
            200,
            "'lhcontinue': '10'",
        ),
        ("openalex", "/works/{}", 404, "Not found"),
        ("openalex", "/works?filter=cites:{}&cursor=*", 200, "'results': []"),
        ("plain", "/neighbours/Valjean?cursor=x", 400, "bad request"),
    ],
)
def test_quirks(dialect, path, status, text):
    with MockApi("lesmis", dialect=dialect, private=["Myriel"]) as api:
        found, headers, body = get(api.base_url + path.format(api.node_id("Myriel")))
    assert found == status
    assert text in f"{headers}{body}"


def test_a_directed_graph_is_never_taken_as_undirected():
    with MockApi(DIGRAPH) as api:
        with pytest.raises(OracleError, match="directed"):
            crawler.estimate(api.base_url + "/neighbours/{node}", api.start)
        both = crawler.estimate(api.source, api.start, budget=100)
    with MockApi(DIGRAPH, out_only=True) as api:
        assert api.command.endswith("--directed")
        mutual = crawler.estimate(api.oracle(), api.start, budget=100)
    assert both["edges"].value == DIGRAPH.to_undirected().size()
    returned = DIGRAPH.to_undirected(reciprocal=True)
    component = nx.node_connected_component(returned, int(api.start))
    assert mutual["edges"].value == returned.subgraph(component).size()
    assert "mutual" in mutual.target


def test_a_multigraph_keeps_its_parallel_links():
    with MockApi(nx.MultiGraph([(0, 1)] * 5 + [(1, 2)]), page_size=2) as api:
        assert crawler.estimate(api.oracle(), 0, budget=9)["edges"].value == 6


@pytest.mark.parametrize(
    "options",
    [
        {"dialect": "gopher"},
        {"page_size": 0},
        {"faults": 20},
        {"fault_kinds": "fire"},
        {"latency": -1},
        {"rate": "lots"},
        {"private": ["nobody"]},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        MockApi("lesmis", **options)


def test_a_taken_port_is_named():
    with MockApi("lesmis") as api:
        second = MockApi("lesmis", port=int(api.base_url.rpartition(":")[2]))
        with pytest.raises(InputError, match="already in use"), second:
            pass


def test_serve_prints_a_command_that_crawls_it(tmp_path):
    words = [*COMMAND, "serve", "lesmis", "--dialect", "github", "--page-size", "10"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as serve:
        try:
            command = next(line for line in serve.stdout if "walkcensus estimate" in line)
            done = walkcensus(*shlex.split(command)[1:], "--budget", 200, "--json", cwd=tmp_path)
        finally:
            serve.send_signal(signal.SIGINT)
        result = json.loads(done.stdout)
        assert result["estimates"]["edges"]["value"] == 254
        assert f"requests {result['cost']['requests']}," in serve.stderr.read()
    assert serve.returncode == 0


async def test_a_token_expires_some_time_after_its_first_use(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("oracles.mock.access.time", clock)
    async with MockApi("lesmis", dialect="gitea", token_lifetime=3600) as api:
        monkeypatch.setenv("GITEA_TOKEN", api.environment["GITEA_TOKEN"])
        async with api.oracle() as oracle:
            assert (await oracle.page("Napoleon", "in", None)).ids == ["Myriel"]
            clock.monotonic = lambda: 3600.0
            with pytest.raises(OracleError, match="access refused"):
                await oracle.page("Napoleon", "in", None)
