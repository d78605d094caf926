import itertools
import json

import networkx as nx
import numpy as np
import pytest

from crawler.theory import laplacian, search
from crawler.theory.planning import plan
from oracles import InputError, load_graph

HUBS = ["Valjean", "Gavroche", "Marius"]
POSTER = [
    ("Valjean", 36, 369.553, 259_630, 8.417, 23_654),
    ("Myriel", 10, 23_241.0, 4_535_557, 442.89, 345_728),
    ("Napoleon", 1, 514_248.4, 10_035_726, 10_781.43, 841_613),
    ("Gavroche", 22, 936.340, 402_005, 30.742, 52_794),
    ("Marius", 19, 1_005.773, 372_932, 33.354, 49_470),
    (HUBS, 71, 54.972, 75_269, 2.576, 14_108),
]


@pytest.mark.parametrize(("start", "degree", "discrete", "for_m", "continuous", "for_n"), POSTER)
def test_every_figure_of_the_posters_tables(start, degree, discrete, for_m, continuous, for_n):
    result = plan("lesmis", start, epsilon=5)
    assert (result.degree, result.edges.steps, result.nodes.steps) == (degree, for_m, for_n)
    assert result.edges.variance == pytest.approx(discrete, rel=2e-5)
    assert result.nodes.variance == pytest.approx(continuous, rel=2e-5)
    assert result.edges.alpha == pytest.approx(degree * discrete, rel=2e-5)


def first_step_moments(graph, members, clock):
    """The textbook way: contract, then solve for the first and second moments in turn."""
    rest = [v for v in graph if v not in members]
    links = nx.to_numpy_array(graph, members + rest, weight=None)
    merge = np.eye(len(rest) + 1)[[0] * len(members) + list(range(1, len(rest) + 1))]
    links = merge.T @ links @ merge
    links[0, 0] = 0
    degrees = links.sum(axis=1)
    onward = links / degrees[:, None]
    onward[:, 0] = 0
    hold = np.ones(len(links)) if clock == "edges" else 1 / degrees
    square = hold**2 * (2 if clock == "nodes" else 1)
    first = np.linalg.solve(np.eye(len(links)) - onward, hold)
    second = np.linalg.solve(np.eye(len(links)) - onward, square + 2 * hold * (onward @ first))
    return first[0], second[0] - first[0] ** 2


def random_multigraph(seed, nodes=25):
    rng = np.random.default_rng(seed)
    graph = nx.MultiGraph(nx.random_labeled_tree(nodes, seed=seed))
    graph.add_edges_from((a, b) for a, b in rng.integers(nodes, size=(30, 2)).tolist() if a != b)
    graph.add_edges_from(list(graph.edges())[::4])
    return graph


@pytest.mark.parametrize("dense_nodes", [0, 2000])
@pytest.mark.parametrize("seed", range(6))
def test_moments_match_first_step_equations_on_multigraphs(seed, dense_nodes, monkeypatch):
    monkeypatch.setattr(laplacian, "DENSE_NODES", dense_nodes)
    graph, members = random_multigraph(seed), list(range(1 + seed))
    result = plan(graph, members)
    for clock in ("edges", "nodes", "nodes_mean_holding"):
        exact = getattr(result, clock)
        assert (exact.mean, exact.variance) == pytest.approx(
            first_step_moments(graph, members, clock)
        )


def test_a_long_path_has_the_gamblers_ruin_variance():
    length = 20_000
    result = plan(f"path:nodes={length + 1}", 0)
    assert result.edges.mean == 2 * length
    assert result.edges.variance == pytest.approx(4 * length * (length - 1) * (2 * length - 1) / 3)


def test_a_certain_return_time_needs_one_tour():
    edges = plan("star:nodes=50").edges
    assert (edges.variance, edges.tours, edges.steps) == (0, 1, 2)


def test_relative_epsilon_and_other_confidences():
    result = plan("lesmis", "Valjean", epsilon="10%", confidence=0.99)
    assert (result.edges.epsilon, result.nodes.epsilon) == pytest.approx((25.4, 7.7))
    assert result.edges.steps == pytest.approx(259_630 * (5 / 25.4 * 2.576 / 1.96) ** 2, abs=1)


def test_stationary_laws():
    result = plan("lesmis")
    assert result.start == ["Valjean"]
    assert result.stationary_law("edges")["Myriel"] == pytest.approx(10 / 508)
    assert result.stationary_law("nodes")["Myriel"] == pytest.approx(1 / 77)
    assert (result.edges.stationary, result.nodes.stationary) == pytest.approx((36 / 508, 1 / 77))


def test_only_the_components_of_the_starts_count():
    graph = nx.disjoint_union(nx.cycle_graph(5), nx.complete_graph(4))
    assert plan(graph, 6).edges.value == 6
    assert plan(graph).edges.value == 5
    assert plan(graph, [0, 6, "6"]).edges.variance == pytest.approx(
        first_step_moments(graph, [0, 6], "edges")[1]
    )


@pytest.mark.parametrize("quantity", ["edges", "nodes"])
def test_the_search_finds_what_trying_every_set_finds(quantity):
    graph = load_graph(random_multigraph(1, nodes=10))
    steps = {
        members: getattr(plan(graph, members, epsilon=0.1), quantity).steps
        for members in itertools.combinations(range(10), 3)
    }
    best = plan(graph, supernode=3, minimise=quantity, epsilon=0.1)
    assert best.search.exhaustive
    assert getattr(best, quantity).steps == min(steps.values())


@pytest.mark.parametrize(("limit", "value"), [("MOST_SETS", 0), ("DENSE_NODES", 0)])
def test_the_short_cuts_for_large_networks_find_the_best_triple(limit, value, monkeypatch):
    best = plan("lesmis", supernode=3, epsilon=5)
    assert best.edges.steps < 75_269
    monkeypatch.setattr(search, limit, value)
    quick = plan("lesmis", supernode=3, epsilon=5)
    assert not quick.search.exhaustive
    assert set(quick.start) == set(best.start)
    assert json.loads(json.dumps(quick.to_dict()))["search"]["sets_tried"] < 73_150


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start": "nobody"}, "no node 'nobody'"),
        ({"start": "alone"}, "no link"),
        ({"start": ["a", "b"]}, "whole network"),
        ({"epsilon": 0}, "epsilon"),
        ({"confidence": 95}, "confidence"),
        ({"supernode": 2}, "from 1 to 1"),
        ({"minimise": "time"}, "edges or nodes"),
        ({"links": "out"}, "both or mutual"),
    ],
)
def test_bad_input_names_its_cause(settings, cause):
    graph = nx.Graph([("a", "b")])
    graph.add_node("alone")
    with pytest.raises(InputError, match=cause):
        plan(graph, **settings)
