import math

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from tests.helpers import HUBS, Lists, damaged, lesmis_lists, lists_of, scale_free_lists

LESMIS = oracles.MemoryOracle("lesmis")
TRUTH = {"dtrw": ("edges", 254), "ctrw": ("nodes", 77)}


def assert_unbiased(values, truth, slack=0.0):
    error = np.std(values) / math.sqrt(len(values))
    assert abs(np.mean(values) - truth) < 3.5 * error + slack * truth
    assert error < 0.025 * truth


@pytest.mark.parametrize(
    ("start", "degree", "variances"),
    [
        (["Valjean"], 36, {"dtrw": 369.553, "ctrw": 8.417}),
        (["Myriel"], 10, {"dtrw": 23_241.0, "ctrw": 442.89}),
        (HUBS, 71, {"dtrw": 54.972, "ctrw": 2.576}),
    ],
)
@pytest.mark.parametrize("method", TRUTH)
def test_return_times_have_the_exact_mean_and_variance(tmp_path, method, start, degree, variances):
    db = tmp_path / "log.db"
    result = crawler.estimate(LESMIS, start, method=method, tours=100_000, seed=1, db=db)
    times = crawler.open_run(db).table("tours")["steps" if method == "dtrw" else "time"].to_numpy()
    name, truth = TRUTH[method]
    contracted = {"dtrw": 3, "ctrw": 2}[method] * (len(start) > 1)
    formula = contracted + times.mean() * degree / (2 if method == "dtrw" else 1)
    assert (result.stop_reason, len(times)) == ("tours", 100_000)
    assert result[name].value == pytest.approx(formula)
    assert abs(result[name].value - truth) < 4 * result[name].standard_error
    assert times.var() == pytest.approx(variances[method], rel=0.06)


@pytest.mark.parametrize("method", TRUTH)
@pytest.mark.parametrize("start", [["Valjean"], ["Myriel"], ["Napoleon"], HUBS])
def test_the_epsilon_rule_lands_within_epsilon(method, start):
    name, truth = TRUTH[method]
    results = [
        crawler.estimate(LESMIS, start, method=method, epsilon=25, seed=s) for s in range(100)
    ]
    planned = crawler.plan("lesmis", start, epsilon=25).to_dict()[name]["steps"]
    assert sum(abs(result[name].value - truth) <= 25 for result in results) >= 92
    assert planned < np.median([result.cost.steps for result in results]) < 4 * planned
    assert {result.stop_reason for result in results} == {"epsilon"}


def test_a_relative_epsilon_and_another_confidence():
    options = {"start": "Valjean", "method": "dtrw", "epsilon": "2%", "seed": 1}
    usual, sure = (crawler.estimate(LESMIS, confidence=c, **options) for c in (0.95, 0.999))
    assert usual["edges"].high <= 1.021 * usual["edges"].value
    assert sure.cost.steps / usual.cost.steps == pytest.approx((3.29 / 1.96) ** 2, rel=0.35)


@pytest.mark.parametrize("walkers", [1, 16])
def test_a_small_budget_of_steps_leaves_no_bias(walkers):
    options = {"start": "Myriel", "method": "dtrw", "steps": 5000, "walkers": walkers}
    results = [crawler.estimate(LESMIS, seed=seed, **options) for seed in range(500)]
    assert {result.cost.steps for result in results} == {5000}
    assert_unbiased([result["edges"].value for result in results], 254, slack=0.01)


@pytest.mark.parametrize("walkers", [1, 16])
def test_a_small_budget_of_queries_leaves_no_bias(walkers):
    graph = nx.barabasi_albert_graph(3000, 3, seed=1)
    hubs = sorted(graph, key=graph.degree)[-10:]
    oracle = oracles.MemoryOracle(graph)
    options = {"start": hubs, "method": "dtrw", "budget": 300, "walkers": walkers}
    results = [crawler.estimate(oracle, seed=seed, **options) for seed in range(200)]
    assert {result.cost.queries for result in results} == {300}
    assert_unbiased([r["edges"].value for r in results], graph.number_of_edges(), slack=0.01)


@pytest.mark.parametrize("method", TRUTH)
def test_dead_links_are_stays(method):
    lists, network = damaged(lesmis_lists(), "Valjean", 0.2, 0.13, seed=2)
    name = TRUTH[method][0]
    truth = network.number_of_edges() if name == "edges" else len(network)
    found = crawler.estimate(Lists(lists), "Valjean", method=method, steps=3e6, seed=1)[name]
    assert found.value == pytest.approx(truth, rel=0.01)


@pytest.mark.parametrize("method", TRUTH)
def test_a_multigraph_counts_parallel_links(method):
    graph = nx.MultiGraph()
    for u, v, weight in nx.les_miserables_graph().edges(data="weight"):
        graph.add_edges_from([(u, v)] * weight)
    name = TRUTH[method][0]
    found = crawler.estimate(graph, HUBS, method=method, steps=3e6, seed=1)[name]
    assert found.value == pytest.approx({"edges": 820, "nodes": 77}[name], rel=0.01)


def test_a_supernode_that_is_the_whole_graph():
    result = crawler.estimate(nx.complete_graph(4), range(4), method="dtrw", epsilon=1)
    assert result["edges"] == crawler.Estimate.exact(6)


def test_walkers_change_no_tour():
    options = {"start": "Napoleon", "method": "ctrw", "tours": 300, "seed": 4}
    one, many = (crawler.estimate(LESMIS, walkers=count, **options) for count in (1, 40))
    assert (one.estimates, one.cost.steps) == (many.estimates, many.cost.steps)


def test_mean_times_give_nodes_and_edges_from_one_walk():
    lists = scale_free_lists(20_000)
    hubs = sorted(lists, key=lambda node: len(lists[node]))[-50:]
    result = crawler.estimate(Lists(lists), hubs, method="tours", epsilon="10%", seed=1)
    assert result.stop_reason == "epsilon"
    assert result["nodes"].low < 20_000 < result["nodes"].high
    assert result["edges"].low < sum(map(len, lists.values())) / 2 < result["edges"].high


def test_too_few_tours_give_a_lower_bound():
    lists = lists_of(nx.barabasi_albert_graph(5000, 2, seed=1))
    result = crawler.estimate(Lists(lists), 4999, method="tours", budget=100, seed=1)
    assert (result.verdict, result["nodes"].high) == ("lower bound", math.inf)
    assert 100 < result["nodes"].low < 5000


@pytest.mark.parametrize("strategy", ["hubs", "greedy"])
def test_a_supernode_is_found_by_queries_that_are_charged(tmp_path, strategy):
    oracle, db = Lists(lesmis_lists()), tmp_path / "log.db"
    options = {"supernode": 3, "supernode_strategy": strategy, "steps": 400_000, "db": db}
    result = crawler.estimate(oracle, "Napoleon", method="dtrw", seed=1, **options)
    assert len(result.start) == 3
    assert "Valjean" in result.start
    assert result.cost.queries == len(oracle.asked)
    assert result["edges"].value == pytest.approx(254, abs=6)
    assert crawler.replay(db).estimates == result.estimates
    assert len(crawler.open_run(db).table("steps")) == 400_000
