import itertools

import numpy as np
import pytest

import crawler
import oracles


@pytest.mark.parametrize("private", [(), range(9, 5000, 5)])
def test_weights_add_up_to_the_estimates_and_lie_on_what_is_proved(drive, private):
    turns = drive("pa:nodes=5000,links=3", private, seed=3, triangles=True)
    method, _ = next(itertools.islice(turns, 600, None))
    sample, size, known = method.sample(), method.size(), method.known

    assert sample.weights[0].sum() == pytest.approx(size["nodes"].value)
    assert sample.arc_weights[0].sum() == pytest.approx(2 * size["edges"].value)
    assert sample.weights.sum(axis=1) == pytest.approx(size["nodes"].value, rel=0.1)
    assert (sample.weights[0] > 0).all()
    assert known.nodes["joined"][sample.nodes].all()
    assert known.confirmed(sample.arcs).all()


def test_means_are_unbiased_and_their_intervals_cover():
    graph = oracles.load_graph("digraph:nodes=4000,degree=6").undirected
    oracle, truth = oracles.MemoryOracle(graph), crawler.truth(graph)
    true = {
        name: truth[name] for name in ("mean_degree", "triangles", "transitivity", "clustering")
    }
    true["mean(small)"] = np.mean(truth.network.degrees < 6)
    small = {"small": lambda node: node.degree < 6}
    results = [
        crawler.estimate(oracle, budget=600, seed=seed, triangles=True, node_functions=small)
        for seed in range(80)
    ]
    for name, value in true.items():
        found = [result[name] for result in results]
        assert np.mean([e.value for e in found]) == pytest.approx(value, rel=0.04), name
        assert np.mean([e.low <= value <= e.high for e in found]) >= 0.88, name
        assert np.median([e.high - e.low for e in found]) < 7 * np.std([e.value for e in found])


def test_a_network_too_large_to_size_still_gives_its_means():
    graph = oracles.load_graph("communities:nodes=200000,communities=2,mixing=0.5")
    result = crawler.estimate(oracles.MemoryOracle(graph), budget=200, seed=1, share="community")
    assert result.verdict == "lower bound"
    for name, true in (("mean_degree", 10), ("share(community=0)", 0.5)):
        assert true / 3 < result[name].low < true < result[name].high < true * 2
