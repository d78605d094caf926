"""Networks on which a run's tours can agree closely on a size that is far too small."""

import math

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from oracles.paged import Offer, PagedMemoryOracle


def misses(runs, nodes):
    return sum(not run["nodes"].low <= nodes <= run["nodes"].high for run in runs)


def doubt(run):
    return next((note for note in run.notes if "no upper bound" in note), "")


def test_default_runs_do_not_stop_before_they_meet_the_farms():
    oracle = oracles.MemoryOracle("farms:nodes=42500,count=15,size=1500,ties=8")
    assert misses([crawler.estimate(oracle, seed=seed) for seed in range(8)], 42_500) == 0


def test_a_small_corner_is_read_whole_before_an_epsilon_stop():
    oracle = oracles.MemoryOracle("farms:nodes=6000,count=1,size=400,ties=1")
    runs = [crawler.estimate(oracle, 5999, epsilon="20%", seed=seed) for seed in range(6)]
    assert all(run["nodes"].value == pytest.approx(6000, rel=0.2) for run in runs)


def test_a_run_that_has_just_left_a_corner_has_no_upper_bound():
    oracle = oracles.MemoryOracle("farms:nodes=10300,count=1,size=300,ties=1")
    runs = [crawler.estimate(oracle, 10_299, budget=1200, seed=seed) for seed in range(10)]
    assert sum("scarce" in doubt(run) for run in runs) >= 7
    assert misses(runs, 10_300) <= 1


def test_a_tour_lost_in_a_farm_opens_the_interval():
    oracle = oracles.MemoryOracle("farms:nodes=20000,count=20,size=500,ties=6")
    runs = [crawler.estimate(oracle, 0, budget=2500, seed=seed) for seed in range(12)]
    assert sum("did not come back" in doubt(run) for run in runs) >= 6
    assert misses(runs, 20_000) <= 1


def test_tours_from_before_a_weak_bridge_was_crossed_do_not_set_the_upper_bound():
    oracle = oracles.MemoryOracle("communities:nodes=100000,communities=2,mixing=0.001")
    result = crawler.estimate(oracle, budget=10_000, seed=18)
    assert result["nodes"].value < 90_000
    assert "latest tours" in doubt(result)


def test_a_celebrity_s_audience_is_not_taken_for_the_network():
    oracle = oracles.MemoryOracle("celebrity:nodes=50001,fans=30000,ties=30")
    runs = [crawler.estimate(oracle, 50_000, budget=300, seed=seed) for seed in range(6)]
    assert all(run.verdict == "lower bound" and run["nodes"].low > 29_000 for run in runs)
    assert sum("too few tours" in doubt(run) for run in runs) >= 3


def test_one_page_s_neighbourhood_is_not_taken_for_the_network():
    site = nx.barabasi_albert_graph(3000, 2, 1)
    site.add_edges_from(("home", page) for page in range(0, 3000) if page % 4)
    result = crawler.estimate(oracles.MemoryOracle(site), "home", budget=500, seed=1)
    assert "neighbourhood" in doubt(result)
    assert result["edges"].high == result["mean_degree"].high == math.inf


@pytest.mark.parametrize("spec", ["er:nodes=2000,degree=100", "pa:nodes=20000,links=3"])
def test_a_network_without_a_bottleneck_keeps_its_upper_bound(spec):
    oracle = oracles.MemoryOracle(spec)
    runs = [crawler.estimate(oracle, budget=600, seed=seed) for seed in range(10)]
    assert all(run.verdict == "estimated" and not doubt(run) for run in runs)


def test_a_part_on_as_many_links_as_the_result_names_is_seldom_missed():
    def nodes_met_in_farm(ties):
        oracle = oracles.MemoryOracle(f"farms:nodes=12000,count=1,size=2000,ties={ties}")
        runs = [crawler.estimate(oracle, 0, budget=600, seed=seed) for seed in range(20)]
        return np.array([sum(int(node) >= 10_000 for node in run.sample.nodes) for run in runs])

    links = crawler.estimate("pa:nodes=10000", 0, budget=600, seed=0).unseen_links
    assert np.mean(nodes_met_in_farm(int(links)) >= 5) >= 0.95
    assert np.mean(nodes_met_in_farm(int(links) // 30) >= 5) <= 0.6


def test_a_run_that_ends_inside_a_giant_s_list_counts_its_ids_and_has_no_upper_bound():
    graph = "celebrity:nodes=60001,fans=57000,ties=30"
    oracle = PagedMemoryOracle(graph, Offer(api="cursor", page_size=20))
    runs = [
        crawler.estimate(oracle, 1, method="rim-tours", max_requests=1500, seed=seed)
        for seed in range(8)
    ]
    inside = [run for run in runs if run.cost.queries < 1000]
    assert len(inside) >= 2
    for run in inside:
        assert "long list" in doubt(run)
        assert run["nodes"].high == math.inf
        assert run["edges"].low + 1 >= run["nodes"].low > 5000
