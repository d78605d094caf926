import random

import networkx as nx
import pytest

import crawler
import oracles
from tests.helpers import Lists, damaged, lesmis_lists


def attributed():
    graph = nx.powerlaw_cluster_graph(1500, 3, 0.6, seed=2)
    for node, data in graph.nodes(data=True):
        data.update(age=node % 50 - 10, kind="hub" if graph.degree[node] > 5 else "plain")
    return graph


def truths(graph):
    kinds, ages = (nx.get_node_attributes(graph, name) for name in ("kind", "age"))
    alike = sum(kinds[u] == kinds[v] for u, v in graph.edges)
    hubs = list(kinds.values()).count("hub")
    return {
        "mean_degree": 2 * graph.number_of_edges() / len(graph),
        "triangles": sum(nx.triangles(graph).values()) / 3,
        "transitivity": nx.transitivity(graph),
        "clustering": nx.average_clustering(graph),
        "mean(age)": sum(ages.values()) / len(graph),
        "total(age)": sum(ages.values()),
        "share(kind=hub)": hubs / len(graph),
        "total(kind=hub)": hubs,
        "mean(inverse)": sum(1 / degree for _, degree in graph.degree) / len(graph),
        "mean(alike)": alike / graph.number_of_edges(),
        "total(alike)": alike,
    }


MEASURES = {
    "triangles": True,
    "mean": "age",
    "share": "kind",
    "node_functions": {"inverse": lambda node: 1 / len(node.neighbours)},
    "edge_functions": {"alike": lambda u, v: u["kind"] == v["kind"]},
}


def test_every_quantity_is_exact_on_an_exhausted_graph():
    graph = attributed()
    result = crawler.estimate(graph, budget=10_000, seed=1, **MEASURES)
    assert (result.verdict, result.stop_reason) == ("exact", "exhausted")
    for name, truth in truths(graph).items():
        assert result[name].low == result[name].high == pytest.approx(truth), name
    for least, most, share in result.distributions["degree"]:
        assert share.value == pytest.approx(sum(least <= d <= most for _, d in graph.degree) / 1500)


@pytest.mark.parametrize("method", ["rw", "nbrw", "mh"])
def test_every_quantity_converges_on_a_long_walk(method):
    graph = attributed()
    result = crawler.estimate(graph, method=method, steps=2e6, seed=1, **MEASURES)
    for name, truth in truths(graph).items():
        assert result[name].value == pytest.approx(truth, rel=0.03), name
    assert sum(result.sample.weights) == pytest.approx(result["nodes"].value)


def test_intervals_of_every_quantity_cover():
    graph = attributed()
    oracle, exact = oracles.MemoryOracle(graph), truths(graph)
    options = {"method": "induced-edges", "budget": 400, **MEASURES}
    results = [crawler.estimate(oracle, seed=seed, **options) for seed in range(50)]
    for name, truth in exact.items():
        assert sum(r[name].low <= truth <= r[name].high for r in results) >= 43, name


@pytest.mark.parametrize("private", [0, 40])
@pytest.mark.parametrize("options", [{"budget": 5000}, {"method": "nbrw", "steps": 1e6}])
def test_a_directed_graph_with_both_lists(private, options):
    rng = random.Random(1)
    graph = nx.gnm_random_graph(400, 1500, seed=1, directed=True)
    graph.add_edges_from([(v, u) for u, v in graph.edges if rng.random() < 0.3])
    hidden = rng.sample(range(1, 400), private)
    readable = graph.subgraph(set(graph) - set(hidden))
    target = readable.subgraph(nx.node_connected_component(readable.to_undirected(), 0))
    result = crawler.estimate(oracles.MemoryOracle(graph, private=hidden), 0, seed=1, **options)
    exact = {
        "nodes": len(target),
        "edges": target.to_undirected().number_of_edges(),
        "arcs": target.number_of_edges(),
        "reciprocity": nx.reciprocity(target),
    }
    for name, truth in exact.items():
        assert result[name].value == pytest.approx(truth, rel=1e-9 if "budget" in options else 0.02)
    listed = bool(private) and result.verdict != "exact"
    whole = graph if listed else target
    for side, degrees in (("in", whole.in_degree), ("out", whole.out_degree)):
        law = result.distributions[f"{'listed_' * listed}{side}_degree"]
        for least, most, share in law:
            truth = sum(least <= degrees[node] <= most for node in target) / len(target)
            assert share.value == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("directions", [("out",), ("out", "in")])
def test_the_mutual_network_of_a_directed_graph(directions):
    lists, network = damaged(lesmis_lists(), "Valjean", 0.3, 0, seed=1)
    oracle = oracles.MemoryOracle(nx.DiGraph(lists), directions=directions)
    result = crawler.estimate(oracle, "Valjean", links="mutual", budget=500)
    assert (result["nodes"].value, result["edges"].value) == (len(network), len(network.edges))
    assert "mutual links" in result.target


def test_one_way_answers_are_never_taken_as_undirected():
    lists, network = damaged(lesmis_lists(), "Valjean", 0.3, 0.1, seed=1)
    result = crawler.estimate(Lists(lists), "Valjean", budget=500, triangles=True)
    assert result["edges"] == crawler.Estimate.exact(len(network.edges))
    assert "mutual links" in result.target
    assert "not listed back" in str(result)
    assert "Private or deleted" in str(result)
    assert result["triangles"].value == sum(nx.triangles(network).values()) / 3
    assert result["clustering"].value == pytest.approx(nx.average_clustering(network))
    partial = crawler.estimate(Lists(lists), "Valjean", budget=45, triangles=True, seed=1)
    assert ("triangles" in partial, "listed_triangles" in partial) == (False, True)
    listed = sum(len(lists[node]) for node in network) / len(network)
    assert result["listed_mean_degree"].value == pytest.approx(listed)


def test_a_measure_that_cannot_be_had_costs_no_result():
    result = crawler.estimate(attributed(), budget=300, mean=["kind", "height"], seed=1)
    assert "'kind' has no mean" in str(result)
    assert "attributes seen: age, kind" in str(result)
    assert result["nodes"].value > 300


def test_a_faulty_function_fails_before_the_crawl_is_paid_for():
    oracle = Lists(lesmis_lists())
    with pytest.raises(oracles.InputError, match="failed on 'Valjean' with KeyError"):
        crawler.estimate(oracle, "Valjean", node_functions={"age": lambda node: node["age"]})
    assert oracle.asked == ["Valjean"]


def test_a_function_that_fails_later_costs_no_result():
    functions = {"odd": lambda node: 1 / (node.degree - 1), "none": lambda node: None}
    result = crawler.estimate("lesmis", "Valjean", budget=99, node_functions=functions)
    assert result["nodes"].value == 77
    assert "ZeroDivisionError" in str(result)
    assert "'none' has no value" in str(result)


def test_triangles_of_a_multigraph_are_refused():
    with pytest.raises(oracles.InputError, match="simple graphs"):
        crawler.estimate(nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 0)]), triangles=True)


def test_draws_that_all_agree_are_not_exact():
    result = crawler.estimate(nx.random_regular_graph(4, 5000, seed=1), method="rw", budget=300)
    assert result["mean_degree"].low < 4 < result["mean_degree"].high


def test_a_few_private_leaves_do_not_lift_the_interval_above_the_truth():
    oracle = oracles.MemoryOracle(nx.star_graph(1000), private=range(1, 1001, 20))
    found = [crawler.estimate(oracle, 0, budget=30, seed=seed)["nodes"] for seed in range(60)]
    assert sum(one.low <= 951 <= one.high for one in found) >= 56


@pytest.mark.parametrize("budget", [500, 5000])
def test_the_mean_of_a_rare_attribute_gets_an_honest_interval(budget):
    graph = nx.barabasi_albert_graph(20_000, 3, seed=1)
    ages = {node: 60 if node % 400 == 50 else 20 for node in range(50, 20_000, 100)}
    nx.set_node_attributes(graph, ages, "age")
    oracle = oracles.MemoryOracle(graph)
    found = [crawler.estimate(oracle, budget=budget, mean="age", seed=s) for s in range(25)]
    means = [result["mean(age)"] for result in found if "mean(age)" in result]
    assert sum(one.low <= 30 <= one.high for one in means) >= 0.88 * len(means) > 15
