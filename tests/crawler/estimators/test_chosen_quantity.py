import pytest

import crawler
import oracles
from crawler.settings import Settings


@pytest.fixture(scope="module")
def network():
    graph = oracles.load_graph("followers:nodes=20000")
    return oracles.MemoryOracle(graph), crawler.truth(graph)


def test_a_run_stops_when_the_named_share_is_known_that_closely(network):
    (oracle, truth), name = network, "share(language=0)"
    found = [crawler.estimate(oracle, seed=s, epsilon=0.08, epsilon_on=name) for s in range(4)]
    finer = crawler.estimate(oracle, seed=0, epsilon=0.05, epsilon_on=name)
    assert found[0].cost.queries < finer.cost.queries < 10_000
    for result in found:
        assert result.stop_reason == "epsilon"
        assert result[name].high - result[name].low < 0.16
        assert result[name].value == pytest.approx(truth[name], abs=0.08)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("edges", {}),
        ("listed_clustering", {"triangles": True}),
        ("mean(posts | lang=de & age>5)", {"mean": ("posts",), "where": ("lang=de & age>5",)}),
        ("quantile(posts, 0.9)", {"quantile": ("posts:0.9",)}),
        ("total(created>2023)", {"where": ("created>2023",)}),
        ("mixing(lang: de, en)", {"mixing": ("lang",)}),
    ],
)
def test_naming_a_quantity_asks_for_it(name, expected):
    named = {"epsilon": "5%", "epsilon_on": name}
    assert Settings(**named) == Settings(**named, **expected)
    assert all(getattr(Settings(**named), key) == value for key, value in expected.items())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon_on": "size"}, "not the name of an estimate"),
        ({"epsilon_on": "edges", "budget": 99}, "needs an `epsilon`"),
        ({"epsilon_on": "share(language=de)"}, r"does not yield: try share\(language="),
    ],
)
def test_a_quantity_that_cannot_come_never_runs_on(network, options, message):
    with pytest.raises(oracles.InputError, match=message):
        crawler.estimate(network[0], seed=1, **options)
