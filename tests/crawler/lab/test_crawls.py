import gc

import networkx as nx
import pytest

from crawler.lab.crawls import Crawls
from crawler.lab.world import Pager
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from oracles import MemoryOracle

PRIVATE = {"private": ["Javert", "Myriel", "Eponine"]}
DOUBLED = nx.MultiGraph([*nx.wheel_graph(30).edges, *nx.path_graph(40).edges])
SOURCES = [
    ("lesmis", {}, ["Valjean"], 3500),
    ("lesmis", PRIVATE, ["Valjean", "Gavroche"], 3500),
    ("digraph:nodes=40,degree=5,reciprocity=0.6", {"directions": ["out"]}, [0], 2000),
    ("digraph:nodes=60,degree=3", {}, [0], 2000),
    (DOUBLED, {}, [0], 2500),
]


@pytest.mark.parametrize("method", ["dtrw", "ctrw"])
@pytest.mark.parametrize(("graph", "options", "start", "steps"), SOURCES)
async def test_sharing_lists_between_runs_changes_no_outcome(
    method, graph, options, start, steps, monkeypatch
):
    """The steps are about what reading every list takes, so that some runs do and some do not."""
    oracle = Pager(MemoryOracle(graph, **options), 4)
    arguments = oracle, Settings(method=method, start=start, steps=steps), ["nodes", "edges"]
    afresh = [await Crawls(*arguments).outcome(seed) for seed in range(100)]
    walk_again, stood = Crawls._walk_again, []

    def watched(*given):
        stood.append(walk_again(*given))
        return stood[-1]

    monkeypatch.setattr(Crawls, "_walk_again", watched)
    shared = Crawls(*arguments)
    assert [await shared.outcome(seed) for seed in range(100)] == afresh
    assert any(stood)
    assert not all(stood)


@pytest.mark.parametrize("method", ["auto", "induced-edges", "tours"])
async def test_a_finished_crawl_is_freed_without_the_garbage_collector(method):
    """Full collections are so rare that a long study would fill the memory first."""
    crawls = Crawls(MemoryOracle("lesmis"), Settings(method=method, budget=40), ["nodes"])
    await crawls.outcome(0)
    gc.collect()
    gc.disable()
    try:
        before = known_graphs()
        await crawls.outcome(1)
        assert known_graphs() == before
    finally:
        gc.enable()


def known_graphs():
    return sum(type(each) is KnownGraph for each in gc.get_objects())
