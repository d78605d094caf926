import networkx as nx
import numpy as np
import pytest

from oracles import InputError, generators, load_graph
from oracles.components import summarise


@pytest.mark.parametrize("kind", ["pa", "er", "smallworld", "communities", "digraph"])
def test_seeded_with_a_mean_degree_of_ten(kind):
    graph = load_graph(f"{kind}:nodes=2e4,seed=1")
    assert graph.node_count == 20_000
    assert graph.degrees.mean() == pytest.approx(10, rel=0.06 if graph.directed else 0.01)
    assert graph.fingerprint == load_graph(f"{kind}:nodes=20000,seed=1").fingerprint
    assert graph.fingerprint != load_graph(f"{kind}:nodes=20000,seed=2").fingerprint


def test_preferential_attachment_has_its_exact_degree_law():
    graph = generators.preferential_attachment(100_000, links=3)
    degrees = np.arange(3, 8)
    law = 2 * 3 * 4 / (degrees * (degrees + 1) * (degrees + 2))
    assert np.bincount(graph.degrees)[degrees] / 100_000 == pytest.approx(law, abs=0.005)
    assert summarise(graph)["components"] == 1


@pytest.mark.parametrize("nodes", [6, 7])
def test_erdos_renyi_can_reach_every_pair(nodes):
    assert generators.erdos_renyi(nodes, nodes - 1).link_count == nodes * (nodes - 1) // 2


def test_mixing_rewiring_and_reciprocity():
    graph = generators.planted_communities(20_000, mixing=0.2)
    ((a, b),) = graph.pairs()
    community = np.array(graph.attributes["community"])
    assert np.mean(community[a] != community[b]) == pytest.approx(0.2, abs=0.01)
    ((a, b),) = generators.small_world(20_000, rewire=0.2).pairs()
    assert np.mean((a - b + 5) % 20_000 > 10) == pytest.approx(0.2, abs=0.01)
    graph = generators.heavy_tailed_digraph(20_000, reciprocity=0.6)
    assert 2 * graph.mutual.link_count / graph.link_count == pytest.approx(0.6, abs=0.01)
    assert graph.degrees.max() > 500


@pytest.mark.parametrize("kind", ["followers", "audiences"])
def test_the_directed_form_has_the_same_links(kind):
    arcs, edges = (load_graph(f"{kind}:nodes=5000,directed={flag}") for flag in ("true", 0))
    assert arcs.directed
    assert arcs.undirected.fingerprint == edges.fingerprint
    assert arcs.reversed.degrees.max() > 3 * np.quantile(arcs.degrees, 0.999)


def test_followers_have_celebrities_and_languages():
    graph = generators.followers(30_000, mixing=0.2, friends=0)
    assert graph.degrees.max() > 3000
    assert np.median(graph.degrees) < 20
    assert np.mean(graph.degrees <= 3) == pytest.approx(0.11, abs=0.03)
    language = np.array(graph.attributes["language"])
    ((a, b),) = graph.pairs()
    by_chance = ((np.bincount(language) / 30_000) ** 2).sum()
    assert np.mean(language[a] != language[b]) == pytest.approx(0.2 * (1 - by_chance), abs=0.05)


def test_most_of_an_audience_has_one_link():
    graph = generators.audiences(10_000)
    assert np.mean(graph.degrees == 1) == pytest.approx(np.exp(-0.5), abs=0.03)
    assert summarise(graph)["components"] == 1


def test_farms_and_fans_hang_on_their_ties():
    ((a, b),) = generators.farms(1000, count=3, size=100, ties=4).pairs()
    assert np.sum((a < 700) & (b >= 700)) == 12
    degrees = generators.celebrity(1000, fans=600, ties=20).degrees
    assert (degrees[-1], np.sum(degrees[399:] == 1)) == (620, 600)


def test_regular_graphs():
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4))
    assert generators.grid(12, width=4).fingerprint == load_graph(lattice).fingerprint
    assert generators.star(6).fingerprint == load_graph(nx.star_graph(5)).fingerprint
    assert generators.path(6).fingerprint == load_graph(nx.path_graph(6)).fingerprint


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("pa:", "give the size"),
        ("pa:n=5", "nodes, links, seed"),
        ("pa:nodes=2.5", "whole number"),
        ("pa:nodes=inf", "whole number"),
        ("er:nodes=10,degree=x", "a number"),
        ("pa:nodes=3", "less than nodes"),
        ("pa:nodes=1e12", "at most"),
        ("er:nodes=1e12,degree=1e-9", "at most"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(InputError, match=message):
        load_graph(spec)
