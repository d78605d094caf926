import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles import InputError, csr, load_graph
from oracles.components import largest_component, summarise

PAIRS = st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), min_size=1, max_size=70)


def lists(graph):
    return {graph.name(i): graph.listed(i) for i in range(graph.node_count)}


def expected_lists(graph):
    return {a: sorted(b for _, b in graph.edges(a) if a != b) for a in graph}


def test_lists_views_and_components_agree_with_networkx(monkeypatch):
    monkeypatch.setattr(csr, "BLOCK", 16)

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(PAIRS)
    def check(pairs):
        arcs = nx.DiGraph(pairs)
        graph = load_graph(pairs, directed=True)
        mutual = arcs.to_undirected(reciprocal=True)
        assert lists(graph) == expected_lists(arcs)
        assert lists(graph.reversed) == expected_lists(arcs.reverse())
        assert (
            lists(graph.undirected) == lists(load_graph(pairs)) == expected_lists(nx.Graph(pairs))
        )
        assert lists(graph.mutual) == expected_lists(mutual)
        assert lists(load_graph(pairs, multigraph=True)) == expected_lists(nx.MultiGraph(pairs))
        for is_mutual, truth in [(False, nx.Graph(pairs)), (True, mutual)]:
            largest = max(sorted(map(sorted, nx.connected_components(truth))), key=len)
            assert graph.names[largest_component(graph, mutual=is_mutual)].tolist() == largest
        for read in (graph, load_graph(pairs), load_graph(pairs, multigraph=True)):
            rest = nx.restricted_view(nx.Graph(pairs), [], list(nx.Graph(pairs).edges(min(arcs))))
            largest = max(sorted(map(sorted, nx.connected_components(rest))), key=len)
            assert read.names[largest_component(read, without=frozenset([0]))].tolist() == largest
        assert summarise(graph)["components"] == nx.number_weakly_connected_components(arcs)

    check()


@pytest.mark.parametrize("others", [[3, 900], ["x", "007"]])
def test_ids_are_opaque(others):
    graph = load_graph([(7, other) for other in others])
    assert graph.index(7) == graph.index("7") == graph.index(np.int64(7))
    assert graph.find("007") in (None, 2)
    assert [graph.find(name) for name in (8, -1, "07", "٧", 2**70, "", None)] == [None] * 7
    with pytest.raises(InputError, match="no node 'y'"):
        graph.index("y")


def test_the_fingerprint_follows_the_content_alone():
    pairs = [(1, 2), (2, 3)]
    graph = load_graph(pairs)
    assert graph.fingerprint == load_graph([(3, 2), (1, 2), (2, 1)]).fingerprint
    others = [
        load_graph([(1, 2), (2, 4)]),
        load_graph([(1, 2), (1, 3)]),
        load_graph(pairs, multigraph=True),
        load_graph(pairs, attributes={1: {"age": 3}}),
    ]
    assert len({other.fingerprint for other in [graph, *others]}) == 5


def test_a_used_graph_pickles():
    graph = load_graph("star:nodes=5")
    assert graph.index(3) == 3
    assert lists(pickle.loads(pickle.dumps(graph))) == lists(graph)
