import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from tests.helpers import Lists, damaged, scale_free_lists

PUBLISHED = ["rw", "nbrw", "mh", "node-collisions", "neighbour-collisions", "induced-edges"]
LISTS = scale_free_lists()


@pytest.mark.parametrize("method", PUBLISHED)
@pytest.mark.parametrize("damage", [0, 0.15])
def test_long_walks_converge_on_the_target(method, damage):
    lists, network = damaged(LISTS, 0, damage, damage, seed=1)
    result = crawler.estimate(Lists(lists), 0, method=method, steps=600_000, seed=1)
    nodes, edges = len(network), network.number_of_edges()
    for name, truth in {"nodes": nodes, "edges": edges, "mean_degree": 2 * edges / nodes}.items():
        assert result[name].value == pytest.approx(truth, rel=0.04)
        assert result[name].low <= truth * 1.01
        assert result[name].high >= truth * 0.99


@pytest.mark.parametrize("method", ["nbrw", "induced-edges"])
def test_intervals_cover_at_a_small_budget(method):
    oracle = oracles.MemoryOracle(nx.Graph(LISTS))
    found = [
        crawler.estimate(oracle, method=method, budget=600, seed=s)["nodes"] for s in range(80)
    ]
    assert sum(one.low <= 3000 <= one.high for one in found) >= 71
    assert np.median([one.value for one in found]) == pytest.approx(3000, rel=0.05)
    assert np.median([one.high / one.low for one in found]) < 2.5


@pytest.mark.parametrize(("method", "variance"), [("rw", 272.76), ("mh", 1204.9)])
def test_mean_degree_has_the_exact_asymptotic_variance(method, variance):
    oracle, steps = oracles.MemoryOracle("lesmis"), 20_000
    options = {"method": method, "steps": steps, "node_functions": {"d": lambda node: node.degree}}
    means = [crawler.estimate(oracle, seed=s, **options)["mean(d)"].value for s in range(150)]
    assert np.mean(means) == pytest.approx(508 / 77, rel=0.01)
    assert np.var(means) * steps == pytest.approx(variance, rel=0.3)


def test_replay_scores_a_walk_by_another_method(tmp_path):
    db, options = tmp_path / "log.db", {"start": 0, "budget": 500, "seed": 2}
    crawler.estimate(Lists(LISTS), method="nbrw", db=db, **options)
    direct = crawler.estimate(Lists(LISTS), method="induced-edges", **options)
    replayed = crawler.replay(db, method="induced-edges")
    assert (replayed.estimates, replayed.cost.requests) == (direct.estimates, 0)
    with pytest.raises(oracles.InputError, match="mh cannot score the walk that was made"):
        crawler.replay(db, method="mh")


def test_starts_in_different_components_give_a_lower_bound():
    graph = nx.disjoint_union(nx.Graph(LISTS), nx.Graph(LISTS))
    apart, near = (
        crawler.estimate(graph, [0, other], method="induced-edges", budget=1500, seed=1)
        for other in (3000, 1)
    )
    assert (apart.verdict, near.verdict) == ("lower bound", "estimated")
