import math

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DIGRAPH = "digraph:nodes=4000,degree=8,reciprocity=0.6"


def hidden(spec, private=(), links=None):
    graph = oracles.load_graph(spec)
    directions = ("out",) if links == "mutual" else None
    oracle = oracles.MemoryOracle(graph, private=private, directions=directions)
    return oracle, crawler.truth(graph, private=private, links=links)


@pytest.mark.parametrize(
    ("world", "walkers"),
    [
        (("pa:nodes=4000,links=3",), 1),
        (("pa:nodes=4000,links=3",), 8),
        (("communities:nodes=4000,communities=20,mixing=0.2",), 1),
        (("pa:nodes=4000,links=3", range(0, 4000, 5)), 1),
        ((DIGRAPH, (), "mutual"), 1),
        ((DIGRAPH, (), "both"), 1),
    ],
)
def test_sizes_are_unbiased_and_intervals_cover_without_being_loose(world, walkers):
    oracle, truth = hidden(*world)
    results = [crawler.estimate(oracle, budget=700, seed=s, walkers=walkers) for s in range(80)]
    for name in ("nodes", "edges"):
        found = [(r[name].value, r[name].low, r[name].high) for r in results]
        value, low, high = np.array(found).T / truth[name]
        assert value.mean() == pytest.approx(1, abs=0.02)
        assert np.mean((low <= 1) & (high >= 1)) >= 0.88
        assert np.median(high - low) / 2 < 3.5 * value.std()


def test_it_has_less_error_than_induced_edges():
    oracle, truth = hidden("pa:nodes=10000,links=4")

    def error(method):
        runs = (crawler.estimate(oracle, budget=1000, seed=s, method=method) for s in range(60))
        return np.linalg.norm([run["nodes"].value - truth["nodes"] for run in runs])

    assert error("auto") < 0.9 * error("induced-edges")


@pytest.mark.parametrize("walkers", [1, 16])
@pytest.mark.parametrize(
    "world",
    [
        ("lesmis",),
        ("star:nodes=2",),
        ("star:nodes=200",),
        ("path:nodes=300",),
        ("grid:nodes=400", range(0, 400, 7)),
        ("digraph:nodes=400,degree=6", (), "mutual"),
    ],
)
def test_a_small_network_is_read_to_its_end(world, walkers):
    oracle, truth = hidden(*world)
    result = crawler.estimate(oracle, budget=10_000, seed=1, walkers=walkers)
    assert (result.verdict, result.stop_reason) == ("exact", "exhausted")
    assert (result["nodes"].high, result["edges"].low) == (truth["nodes"], truth["edges"])
    assert result.cost.steps < 20 * result.cost.queries


def test_several_starts_count_all_their_components():
    graph = nx.disjoint_union(*(nx.barabasi_albert_graph(2000, 3, seed) for seed in (1, 2)))
    oracle = oracles.MemoryOracle(graph)
    runs = [crawler.estimate(oracle, [0, 1, 2000], budget=800, seed=seed) for seed in range(20)]
    assert np.mean([run["nodes"].value for run in runs]) == pytest.approx(4000, rel=0.03)


def test_parallel_links_count_in_a_multigraph():
    simple = nx.barabasi_albert_graph(3000, 3, 1)
    graph = nx.MultiGraph([*simple.edges, *list(simple.edges)[::2]])
    oracle = oracles.MemoryOracle(graph)
    runs = [crawler.estimate(oracle, budget=600, seed=seed) for seed in range(30)]
    for name, true in (("nodes", 3000), ("edges", graph.number_of_edges())):
        assert np.mean([run[name].value for run in runs]) == pytest.approx(true, rel=0.03)


@pytest.mark.parametrize("spec", ["path:nodes=20000", "grid:nodes=40000"])
def test_a_network_that_mixes_slowly_gives_a_lower_bound(spec):
    oracle, truth = hidden(spec)
    runs = [crawler.estimate(oracle, budget=300, seed=seed) for seed in range(30)]
    assert np.mean([run.verdict == "lower bound" for run in runs]) >= 0.9
    assert all(run["nodes"].low <= truth["nodes"] for run in runs)


def test_draws_that_all_agree_do_not_close_the_interval():
    result = crawler.estimate("star:nodes=5000", 0, budget=100, seed=1)
    assert result["nodes"].value == pytest.approx(5000)
    assert result["nodes"].high == math.inf


@pytest.mark.parametrize("walkers", [1, 8])
@pytest.mark.parametrize(
    "world",
    [("pa:nodes=500,links=2", range(0, 500, 3)), (DIGRAPH, (), "mutual"), ("star:nodes=99",)],
)
def test_the_smallest_budgets_give_ordered_intervals(world, walkers):
    oracle, _ = hidden(*world)
    for budget in range(1, 60):
        result = crawler.estimate(
            oracle, budget=budget, seed=budget, walkers=walkers, triangles=True
        )
        assert result.cost.queries <= budget
        assert all(e.low <= e.value <= e.high for e in result.estimates.values())
        assert budget > 10 or result["nodes"].high == math.inf


def test_stopping_at_epsilon_lands_within_it():
    oracle, truth = hidden("pa:nodes=8000,links=3")
    runs = [crawler.estimate(oracle, epsilon="10%", seed=seed) for seed in range(50)]
    assert {run.stop_reason for run in runs} == {"epsilon"}
    assert np.mean([abs(run["nodes"].value / truth["nodes"] - 1) <= 0.1 for run in runs]) >= 0.9
    assert np.median([run.cost.queries for run in runs]) < 1000


@pytest.mark.parametrize("walkers", [1, 5])
@pytest.mark.parametrize("first", [{"budget": 300}, {"steps": 250}, {"epsilon": "40%"}])
def test_a_run_that_is_extended_or_replayed_equals_a_fresh_one(tmp_path, first, walkers):
    oracle, db = hidden("pa:nodes=5000", range(0, 5000, 9))[0], tmp_path / "log.db"
    limits = {"budget": 1500, "steps": 10_000, "epsilon": "0.1%"}
    short = crawler.estimate(oracle, seed=4, walkers=walkers, db=db, **first)
    fresh = crawler.estimate(oracle, seed=4, walkers=walkers, triangles=True, **limits)
    assert short.cost.steps <= first.get("steps", 1000)
    assert crawler.resume(db, source=oracle, **limits)["nodes"] == fresh["nodes"]
    assert crawler.replay(db, triangles=True).estimates == fresh.estimates
