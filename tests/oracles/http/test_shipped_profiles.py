"""Whole crawls of each dialect of the mock, by its profile."""

import networkx as nx
import pytest

import crawler
from oracles import HttpOracle, OracleError, Throttled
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
        assert sum(api.counts[kind] for kind in api.options.kinds) > 0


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
        resumed = await crawler.resume_async(tmp_path / "db")
        assert (resumed.stop_reason, resumed.cost.requests) == ("budget", api.requests)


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


OFFERS = {  # counts in a lookup, lists in a batch, numbered pages, counts in the lists
    "bluesky": (25, None, False, False),
    "gitea": (None, None, True, True),
    "github": (None, None, True, False),
    "github-graphql": (100, 100, False, False),
    "mastodon": (None, None, False, True),
    "mediawiki": (None, None, False, False),
    "openalex": (100, 100, True, True),
    "semantic-scholar": (500, 100, False, True),
}


@pytest.mark.parametrize("dialect", PROFILES)
async def test_a_profile_uses_what_its_service_offers(dialect):
    async with MockApi("lesmis", dialect=dialect) as api, api.oracle() as oracle:
        page, traits = await oracle.page(id_of(api, "Myriel"), "in", None), oracle.traits
    offered = traits.counts_batch, traits.pages_batch, traits.numbered_pages
    assert (*offered, bool(page.listed_counts)) == OFFERS[dialect]
    assert not page.listed_counts or max(page.listed_counts["in"]) == 36


async def test_mastodons_hidden_accounts_cost_nothing_and_remote_counts_are_not_used():
    options = {"dialect": "mastodon", "private": ["Javert"], "counts_nonsense": 0.3}
    async with MockApi("lesmis", **options) as api, api.oracle() as oracle:
        page = await oracle.page(api.node_id("Valjean"), "in", None)
        remote = ["@" in listed["acct"] for listed in page.listed_attributes]
        assert [count is None for count in page.listed_counts["in"]] == remote
        assert any(remote)
        assert page.listed_unavailable == [api.node_id("Javert")]

        result = await crawler.estimate_async(api.oracle(), "@Valjean", budget=500)
        assert f"/{api.node_id('Javert')}/" not in str(api.received)
    assert result["nodes"].value == 76
    assert "1 node" in str(result)


def test_openalex_charges_for_lists_and_mastodon_limits_later_pages():
    prices = HttpOracle("openalex", base_url="http://localhost").price
    assert [prices("page", "out", 1), prices("page", "in", 1), prices("pages", "out", 99)] == [
        0,
        1,
        1,
    ]
    assert HttpOracle("mastodon", base_url="http://localhost").traits.later_page_rates == (
        (300, 900),
    )
