"""Whole crawls of each dialect of the mock, by its profile."""

import networkx as nx
import pytest

import crawler
from oracles import OracleError, Throttled
from oracles.http import PROFILES
from oracles.http.profile import token_variable
from oracles.mock import MockApi
from oracles.testing import check_oracle

DIALECTS = ["plain", *PROFILES]
GRAPH = nx.relabel_nodes(
    nx.gnp_random_graph(40, 0.12, seed=1, directed=True),
    {0: "a b#c", 1: "..", 2: "x/y%2F", 3: "é&=?", 4: "007"},
)
PRIVATE = [10, 11, 12]
READABLE = GRAPH.subgraph(set(GRAPH) - set(PRIVATE))


def id_of(api, name):
    return name if api.options.dialect == "gitea" else api.node_id(name)


def sizes(result):
    return result["nodes"].value, result["edges"].value


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_a_crawl_through_pages_faults_and_private_nodes_is_exact(dialect):
    options = {"page_size": 3, "private": PRIVATE, "faults": 0.1, "hang": 0.01}
    async with MockApi(GRAPH, dialect=dialect, **options) as api:
        result = await crawler.estimate_async(api.oracle(), api.start, budget=500, walkers=8)
        assert result.verdict == "exact"
        assert sizes(result) == (len(READABLE), READABLE.to_undirected().size())
        assert result["arcs"].value == pytest.approx(READABLE.size())
        assert result.cost.requests == api.requests
        assert sum(api.counts[kind] for kind in api.options.kinds) > 5


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_a_start_typed_as_a_handle_and_as_an_id_is_one_node(dialect):
    async with MockApi("lesmis", dialect=dialect) as api:
        node = id_of(api, api.memory.default_start(0))
        typed = f"id:{node}" if dialect in ("github", "mediawiki") else node
        result = await crawler.estimate_async(api.oracle(), [api.start, typed], budget=500)
        assert sizes(result) == (77, 254)
        assert result.start == [node]
        await check_oracle(api.oracle(), api.start, nodes=5)


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_an_unknown_start_is_named(dialect):
    async with MockApi("lesmis", dialect=dialect) as api:
        with pytest.raises(ValueError, match="'nobody' is unknown"):
            await crawler.estimate_async(api.oracle(), "nobody")


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_a_bad_token_stops_the_run_at_once_and_a_good_one_resumes_it(
    dialect, monkeypatch, tmp_path
):
    async with MockApi("lesmis", dialect=dialect, token="the-right-one") as api:
        variable = token_variable(api.source)
        monkeypatch.setenv(variable, "the-wrong-one")
        with pytest.raises(OracleError, match=f"check the token in {variable}"):
            await crawler.estimate_async(api.oracle(), api.start, budget=20, db=tmp_path / "db")
        assert api.requests == 1
        monkeypatch.setenv(variable, "the-right-one\n")
        assert (await crawler.resume_async(tmp_path / "db")).cost.queries == 20


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_every_way_to_say_slow_down_is_heard(dialect):
    async with MockApi("lesmis", dialect=dialect, rate="2/h") as api, api.oracle() as oracle:
        ask = id_of(api, "Valjean"), oracle.traits.directions[0], None
        api.fail_next("throttle")
        with pytest.raises(Throttled):
            await oracle.page(*ask)
        quota = (await oracle.page(*ask)).quota
        with pytest.raises(Throttled) as raised:
            await oracle.page(*ask)
    longest = pytest.approx(1801, abs=1801) if dialect == "mastodon" else pytest.approx(3600, abs=9)
    assert raised.value.wait == (None if dialect == "semantic-scholar" else longest)
    if dialect not in ("gitea", "mediawiki", "openalex", "semantic-scholar"):
        assert quota == (0, longest)
