import json
from collections import Counter

import networkx as nx
import pytest

from oracles import InputError, MemoryOracle, NodeUnavailable, Page, open_source

ARCS = nx.DiGraph([(1, 2), (2, 1), (2, 3), (3, 4), (8, 9)])


async def test_lists_and_attributes():
    graph = nx.Graph([(10, "b"), (10, 9)])
    graph.nodes[10].update(age=3, position=(1, 2), score=float("nan"))
    assert await MemoryOracle(graph).page("10", "any", None) == Page([9, "b"], None, {"age": 3})
    assert [type(node) for node in await MemoryOracle(ARCS).neighbours(2)] == [int, int]


async def test_private_nodes_are_listed_but_do_not_answer():
    oracle = MemoryOracle("path:nodes=3", private=["1"])
    assert await oracle.neighbours(0) == [1]
    for node in (1, 5):
        with pytest.raises(NodeUnavailable):
            await oracle.neighbours(node)


async def test_directions():
    oracle = MemoryOracle(ARCS)
    assert oracle.traits.directions == ("out", "in")
    assert [(await oracle.page(3, way, None)).ids for way in ("out", "in")] == [[4], [2]]
    assert open_source(ARCS, out_only=True).traits.directions == ("out",)
    with pytest.raises(InputError, match="undirected"):
        open_source("lesmis", out_only=True)


def test_the_default_start_is_uniform_over_the_largest_walkable_component():
    def starts(oracle, links=None):
        return Counter(oracle.default_start(seed, links) for seed in range(400))

    assert starts(MemoryOracle(ARCS)) == pytest.approx(dict.fromkeys([1, 2, 3, 4], 100), abs=30)
    assert set(starts(MemoryOracle(ARCS), "mutual")) == {1, 2}
    assert set(starts(MemoryOracle(ARCS, directions=["out"]))) == {1, 2}
    assert set(starts(MemoryOracle("path:nodes=6", private=[2]))) == {3, 4, 5}
    with pytest.raises(InputError, match="nowhere to start"):
        MemoryOracle(nx.empty_graph(3)).default_start(0, None)


def test_the_recipe_makes_the_oracle_again_and_the_name_shows_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.txt").write_text("1 2\n2 3\n")
    (tmp_path / "a.csv").write_text("id,age\n1,5\n")
    first = open_source("g.txt", directed=True, attributes="a.csv", out_only=True, private=[3])
    recipe = json.loads(json.dumps(dict(first.traits.recipe)))
    monkeypatch.chdir(tmp_path.parent)
    assert open_source(**recipe).traits == first.traits
    (tmp_path / "g.txt").write_text("1 2\n1 3\n")
    assert open_source(**recipe).traits.name != first.traits.name
    assert MemoryOracle(ARCS).traits.recipe is None


def test_an_option_for_another_kind_of_source_is_refused():
    assert open_source("lesmis", rate=None, timeout=30.0, out_only=False).traits.local
    with pytest.raises(InputError, match="`rate` does not apply to a graph"):
        open_source("lesmis", rate="1/s")
    with pytest.raises(InputError, match="`delimiter` does not apply to an API"):
        open_source("http://127.0.0.1:1/{node}", delimiter=",")
