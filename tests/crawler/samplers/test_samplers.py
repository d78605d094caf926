import networkx as nx
import pytest

import crawler
import oracles
from crawler.samplers.frontier_sampling import frontier
from crawler.subgraphs import SAMPLERS, graph_writer
from tests.helpers import Lists, Paged, lists_of, walkcensus

GRAPH = nx.relabel_nodes(nx.powerlaw_cluster_graph(800, 3, 0.3, seed=2), lambda n: f"é {n}")
LISTS = lists_of(GRAPH)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_sample_is_a_connected_induced_subgraph_of_readable_nodes(sampler):
    lists = {node: None if node.endswith("7") else others for node, others in LISTS.items()}
    found = crawler.sample(Lists(lists), "é 0", nodes=150, sampler=sampler, seed=1)
    assert len(found) == 150
    assert nx.is_connected(found)
    assert not any(node.endswith("7") for node in found)
    assert nx.utils.edges_equal(found.edges, GRAPH.subgraph(found).edges)
    again = crawler.sample(Lists(lists), "é 0", nodes=150, sampler=sampler, seed=1)
    assert list(again) == list(found)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_small_network_or_budget_leaves_the_sample_smaller(sampler):
    assert len(crawler.sample(nx.karate_club_graph(), nodes=500, sampler=sampler, seed=1)) == 34
    cut = crawler.sample(Paged(LISTS, 10), "é 500", sampler=sampler, max_requests=60, seed=1)
    assert (cut.graph["requests"], cut.graph["stop_reason"]) == (60, "max_requests")
    assert 0 < len(cut) <= 60


def test_breadth_first_takes_the_nearest_nodes():
    found = crawler.sample(GRAPH, "é 700", nodes=200, sampler="breadth-first", seed=1)
    distances = nx.single_source_shortest_path_length(GRAPH, "é 700")
    assert [distances[node] for node in found] == sorted(distances.values())[:200]


def test_frontier_samplings_weights_are_unbiased():
    found = crawler.estimate(GRAPH, method=frontier, steps=40_000, seed=1)["mean_degree"]
    assert found.low <= 2 * GRAPH.size() / 800 <= found.high < 1.1 * found.low


def test_a_directed_source_gives_its_arcs():
    graph = nx.gnp_random_graph(60, 0.1, seed=1, directed=True)
    found = crawler.sample(graph, nodes=30, seed=1)
    assert set(found.edges) == set(graph.subgraph(found).edges)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "csv"])
def test_a_written_sample_loads_again(tmp_path, suffix):
    graph = nx.path_graph(["a<b", "007", 'é,"x'])
    nx.set_node_attributes(graph, {"007": {"tags": [1], "my id": None, "n": 1}, "a<b": {"n": "x"}})
    graph_writer(tmp_path / f"out.{suffix}", False)(graph)
    assert crawler.estimate(tmp_path / f"out.{suffix}", "007")["edges"].value == 2
    with pytest.raises(oracles.InputError, match="exists"):
        graph_writer(tmp_path / f"out.{suffix}", False)


def test_the_command_writes_a_sample(tmp_path):
    words = ["sample", "lesmis", "--nodes=30", "--sampler=snowball", "--param", "names=2"]
    assert walkcensus(*words, cwd=tmp_path).returncode == 0
    assert len(nx.read_graphml(tmp_path / "sample.graphml")) == 30
