from collections import Counter

import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.estimators.bounds import floor
from crawler.walking.known import UNCHECKED, KnownGraph
from crawler.walking.names import Names

LISTS = st.lists(st.lists(st.integers(0, 7), max_size=9), min_size=8, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(LISTS, st.booleans(), st.randoms(use_true_random=False))
def test_agrees_with_networkx_after_every_answer(lists, multigraph, rng):
    known = KnownGraph([0], multigraph)
    counts = [Counter(ids if multigraph else set(ids)) for ids in lists]
    asked = []
    while waiting := [name for name in known.names.ids if name not in asked]:
        asked.append(rng.choice(waiting))
        known.add(known.names[asked[-1]], lists[asked[-1]])
        mutual = nx.MultiGraph()
        mutual.add_nodes_from(asked)
        for u in asked:
            for v in asked:
                mutual.add_edges_from([(u, v)] * min(counts[u][v], counts[v][u]) * (u < v))
        component = mutual.subgraph(nx.node_connected_component(mutual, 0))
        assert {known.names.ids[node] for node in known.joined()} == set(component)
        assert known.proved() == (len(component), component.number_of_edges())
        assert known.exhausted == all(v in asked for u in component for v in lists[u])
    twins = known.arcs["twin"][: known.arc_count]
    assert UNCHECKED not in twins
    assert (twins[twins] == np.arange(len(twins))).all()


def test_listed_nodes_count_as_proved_only_while_no_link_is_dead():
    known = KnownGraph([0])
    known.add(0, range(1, 100))
    assert floor(known, "nodes", 1000) == 1
    for leaf in range(1, 40):
        known.add(leaf, [0])
    assert 90 < floor(known, "nodes", 100) < 100
    assert (floor(known, "nodes", 1000), floor(known, "edges", 1000)) == (100, 99)
    known.add(40, [])
    assert (floor(known, "nodes", 1000), floor(known, "edges", 1000)) == (40, 39)


def test_ids_are_opaque():
    names = Names()
    ids = [7, "7", "007", 2**70, str(2**70), "-3", -3, " 7", "٧", 7]
    assert names.numbers(ids).tolist() == [0, 0, 1, 2, 2, 3, 3, 4, 5, 0]
    assert names.ids == [7, "007", 2**70, "-3", " 7", "٧"]
