import math
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from oracles.paged import Offer, PagedMemoryOracle

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = ("cursor", "lookup", "inline", "seek", "seek_inline", "batch")
FOLLOWERS = "followers:nodes=15000"
graph_of = cache(oracles.load_graph)


def source(spec, api, private=(), **offer):
    return PagedMemoryOracle(
        graph_of(spec), Offer(api, **{"page_size": 20} | offer), private=private
    )


def relative(results, name, truth):
    """Rows of values, lower ends and upper ends, as multiples of the truth."""
    return np.array([(r[name].value, r[name].low, r[name].high) for r in results]).T / truth


def require_right(oracle, requests, names=("nodes", "edges"), runs=16, bias=0.05, **settings):
    truth = crawler.truth(oracle.graph, private=oracle.graph.names[sorted(oracle.private)].tolist())
    results = [
        crawler.estimate(oracle, max_requests=requests, seed=s, **settings) for s in range(runs)
    ]
    for name in names:
        value, low, high = relative(results, name, truth[name])
        assert value.mean() == pytest.approx(1, abs=bias)
        assert np.mean((low <= 1) & (high >= 1)) >= 0.85
    return results


@pytest.mark.parametrize("api", ["lookup", "inline", "seek", "seek_inline"])
def test_a_follower_network_is_sized_without_bias(api):
    results = require_right(source(FOLLOWERS, api, page_size=50), 1200)
    assert np.median([r["nodes"].high / r["nodes"].low for r in results]) < 2


def test_cursors_alone_leave_little_bias():
    require_right(source(FOLLOWERS, "cursor"), 1200, bias=0.1)


def test_batches_need_few_requests():
    require_right(source(FOLLOWERS, "batch_inline", page_size=100), 40, runs=8)


@pytest.mark.parametrize("order", ["oldest", "degree"])
def test_the_order_of_lists_does_not_matter(order):
    require_right(source(FOLLOWERS, "seek", order=order), 1000)


@pytest.mark.parametrize("api", ["inline", "seek"])
def test_accounts_that_follow_only_giants_are_counted(api):
    require_right(source("audiences:nodes=40000", api), 1000, bias=0.08)


@pytest.mark.parametrize("error", [{"counts_high": 0.04}, {"counts_nonsense": 0.33}])
def test_wrong_counts_do_not_mislead(error):
    require_right(source(FOLLOWERS, "inline", **error), 1200, bias=0.1)


def test_private_nodes_and_several_walkers():
    oracle = source("pa:nodes=8000,links=4", "seek_inline", private=range(3, 8000, 7))
    require_right(oracle, 1000, walkers=8, bias=0.03)


@pytest.mark.parametrize("api", ["lookup", "seek"])
def test_arcs_and_reciprocity_of_a_directed_source(api):
    oracle = source(f"{FOLLOWERS},directed=1", api, page_size=50)
    results = require_right(oracle, 1200, ("nodes", "arcs"), runs=24, bias=0.04)
    _, low, high = relative(results, "reciprocity", crawler.truth(oracle.graph)["reciprocity"])
    assert np.mean((low <= 1) & (high >= 1)) >= 0.85


def test_it_has_far_less_error_than_reading_lists_whole():
    oracle = source("followers:nodes=100000", "seek_inline", page_size=100)

    def error(method):
        runs = [
            crawler.estimate(oracle, max_requests=600, seed=s, method=method) for s in range(12)
        ]
        return np.linalg.norm(relative(runs, "nodes", 100_000)[0] - 1)

    assert error("auto") < 0.3 * min(error("rim-tours"), error("induced-edges"))


@pytest.mark.parametrize("api", ["cursor", "inline", "seek"])
def test_a_celebrity_is_a_fine_start(api):
    oracle = source(FOLLOWERS, api, page_size=3)
    celebrity = oracle.graph.names[oracle.graph.degrees.argmax()]
    result = crawler.estimate(oracle, str(celebrity), max_requests=600, seed=1)
    assert oracle.graph.degrees.max() > 3 * 600
    assert result.cost.queries > 50
    assert result["nodes"].low <= 15000 <= result["nodes"].high


def test_an_unfinished_list_of_unknown_length_leaves_the_interval_open():
    result = crawler.estimate(source(FOLLOWERS, "cursor"), max_requests=400, seed=1)
    assert result["nodes"].high == math.inf
    assert "a long list is unfinished" in str(result)
    assert "rests on an assumption" in str(result)


@pytest.mark.parametrize("api", KINDS)
@pytest.mark.parametrize("spec", ["lesmis", "star:nodes=300", "path:nodes=30"])
def test_a_small_network_is_read_whole(spec, api):
    oracle = source(spec, api, page_size=3)
    result, truth = crawler.estimate(oracle, seed=1), crawler.truth(oracle.graph)
    assert result.verdict == "exact"
    assert (result["nodes"].value, result["edges"].value) == (truth["nodes"], truth["edges"])


@pytest.mark.parametrize("api", KINDS)
def test_a_run_that_is_extended_is_the_longer_run(api, tmp_path):
    oracle, db = source(FOLLOWERS, api), tmp_path / "log.db"
    short, long = (20, 50) if api == "batch" else (200, 500)
    crawler.estimate(oracle, max_requests=short, seed=2, walkers=4, db=db)
    resumed = crawler.resume(db, source=oracle, max_requests=long)
    unbroken = crawler.estimate(oracle, max_requests=long, seed=2, walkers=4)
    assert resumed.estimates == unbroken.estimates == crawler.replay(db).estimates
    assert resumed.cost.requests == long


def test_stopping_at_epsilon_lands_within_it():
    oracle = source(FOLLOWERS, "seek_inline")
    results = [crawler.estimate(oracle, epsilon="15%", seed=s) for s in range(10)]
    assert {result.stop_reason for result in results} == {"epsilon"}
    assert abs(relative(results, "nodes", 15000)[0] - 1).max() < 0.15


@pytest.mark.parametrize("dialect", ["plain", "bluesky", "github-graphql"])
def test_empty_pages_change_nothing_but_the_requests(dialect):
    def crawl(**faults):
        with oracles.MockApi("pa:nodes=2000", dialect=dialect, page_size=10, **faults) as api:
            return crawler.estimate(api.oracle(), api.start, budget=300, walkers=4, seed=1)

    clean, faulty = crawl(), crawl(faults=0.4, fault_kinds="empty")
    assert faulty.estimates == clean.estimates
    assert faulty.cost.requests > clean.cost.requests


def test_measures_of_links_can_be_added_on_replay(tmp_path):
    graph, db = nx.powerlaw_cluster_graph(4000, 4, 0.6, seed=1), tmp_path / "log.db"
    truths = {
        "triangles": sum(nx.triangles(graph).values()) / 3,
        "clustering": nx.average_clustering(graph),
        "mean(early)": np.mean([min(edge) < 200 for edge in graph.edges]),
    }
    oracle, results = PagedMemoryOracle(graph, Offer(page_size=50)), []
    for seed in range(16):
        crawler.estimate(oracle, budget=600, seed=seed, db=db)
        early = {"early": lambda u, v: min(u.id, v.id) < 200}
        results.append(crawler.replay(db, triangles=True, edge_functions=early))
    for name, truth in truths.items():
        value, low, high = relative(results, name, truth)
        assert value.mean() == pytest.approx(1, abs=0.04)
        assert np.mean((low <= 1) & (high >= 1)) >= 0.85


def test_measures_of_links_are_refused_on_replay_if_a_giant_is_unread(tmp_path):
    crawler.estimate(source(FOLLOWERS, "inline"), max_requests=400, seed=1, db=tmp_path / "log.db")
    result = crawler.replay(tmp_path / "log.db", triangles=True)
    assert "triangles" not in result
    assert "when the crawl begins" in str(result)


@pytest.mark.parametrize("api", ["lookup", "inline"])
def test_giants_count_in_the_mean_of_an_attribute_that_only_their_own_lists_give(api):
    graph = graph_of(FOLLOWERS)
    graph = replace(graph, attributes={"fans": graph.degrees.tolist()})
    oracle = PagedMemoryOracle(graph, Offer(api, page_size=20))
    results = [crawler.estimate(oracle, max_requests=1000, seed=s, mean="fans") for s in range(6)]
    assert all(all(result.sample.attributes) for result in results)
    found = [result["mean(fans)"].value / result["mean_degree"].value for result in results]
    assert np.mean(found) == pytest.approx(1, abs=0.08)
