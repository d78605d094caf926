import networkx as nx
import numpy as np
import pytest

from crawler.theory.truth import truth
from oracles import InputError


def by_networkx(graph):
    return {
        "nodes": len(graph),
        "edges": graph.number_of_edges(),
        "mean_degree": 2 * graph.number_of_edges() / len(graph),
        "triangles": sum(nx.triangles(graph).values()) / 3,
        "transitivity": nx.transitivity(graph),
        "clustering": nx.average_clustering(graph),
    }


@pytest.mark.parametrize("seed", range(5))
def test_the_readable_component_of_the_start(seed):
    graph = nx.powerlaw_cluster_graph(80, 2, 0.5, seed=seed)
    private = range(0, 60, 3)
    readable = graph.subgraph(set(graph) - set(private))
    target = readable.subgraph(max(nx.connected_components(readable), key=len))
    assert len(target) < len(graph)
    assert dict(truth(graph, private=private)) == pytest.approx(by_networkx(target))
    assert dict(truth(graph, max(target), private=private)) == pytest.approx(by_networkx(target))


@pytest.mark.parametrize("links", ["both", "mutual"])
def test_a_directed_graph(links):
    arcs = nx.gnp_random_graph(60, 0.15, seed=1, directed=True)
    graph = arcs.to_undirected(reciprocal=links == "mutual")
    target = graph.subgraph(max(nx.connected_components(graph), key=len))
    kept = nx.DiGraph([arc for arc in arcs.edges if target.has_edge(*arc)])
    expected = {"arcs": kept.number_of_edges(), "reciprocity": nx.reciprocity(kept)}
    assert dict(truth(arcs, links=links)) == pytest.approx(by_networkx(target) | expected)


def test_parallel_links_are_edges_but_make_no_more_triangles():
    values = truth(nx.MultiGraph([(0, 1), (0, 1), (1, 2), (2, 0)]))
    assert (values["edges"], values["triangles"], values["clustering"]) == (4, 1, 1)


def test_a_private_start_is_refused():
    with pytest.raises(InputError, match="'Valjean' is private"):
        truth("lesmis", "Valjean", private=["Valjean"])


def test_attributes_of_the_target_alone():
    graph = nx.Graph([(0, 1), (1, 2), (2, 3)])
    nx.set_node_attributes(graph, {0: 10, 1: 30, 3: 99}, "age")
    nx.set_node_attributes(graph, {0: "shop", 1: "club", 3: "shop"}, "kind")
    values = truth(graph, private=[3])
    assert (values["mean(age)"], values["total(age)"]) == (20, 40)
    assert (values["share(kind=shop)"], values["total(kind=shop)"]) == (1 / 3, 1)
    assert not any(name in values for name in ("mean(kind)", "share(kind=zoo)", "mean(height)"))


@pytest.mark.parametrize("seed", range(3))
def test_measures_agree_with_networkx_and_numpy(seed):
    graph, rng = nx.powerlaw_cluster_graph(90, 2, 0.3, seed=seed), np.random.default_rng(seed)
    ages, kinds = rng.integers(18, 80, 90), rng.choice(["a", "b", "c"], 90)
    nx.set_node_attributes(graph, dict(enumerate(ages.tolist())), "age")
    nx.set_node_attributes(graph, dict(enumerate(kinds.tolist())), "kind")
    values = truth(graph, where="age>40", by="kind", mean="age")
    ends = nx.attribute_mixing_dict(graph, "kind")["a"]
    expected = {
        "total(age>40)": (ages > 40).sum(),
        "mean(age | age>40 & kind=b)": ages[(ages > 40) & (kinds == "b")].mean(),
        "quantile(age, 0.9)": np.quantile(ages, 0.9, method="inverted_cdf"),
        "assortativity": nx.degree_assortativity_coefficient(graph),
        "assortativity(kind)": nx.attribute_assortativity_coefficient(graph, "kind"),
        "mixing(kind: a, b)": ends["b"] / sum(ends.values()),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)
