import networkx as nx
import pytest

import crawler
import oracles

GRAPH = nx.barabasi_albert_graph(3000, 4, seed=1)


class Profiles:
    """Lists give a handle. A lookup of 25 nodes gives their degrees and a language."""

    def __init__(self, counts_batch=25):
        self.traits = oracles.Traits(name="profiles", counts_batch=counts_batch)
        self.pages, self.lookups = 0, []

    async def page(self, node, direction, cursor):
        self.pages += 1
        ids = list(GRAPH[node])
        return oracles.Page(ids, listed_attributes=[{"handle": f"u{n}"} for n in ids])

    async def counts(self, nodes):
        self.lookups.append(nodes)
        languages = [{"lang": "de" if node % 4 == 0 else "en"} for node in nodes]
        return {"any": [GRAPH.degree[node] for node in nodes], "attributes": languages}


OPTIONS = {"start": 0, "seed": 1, "method": "rim-tours"}


@pytest.mark.parametrize("limit", [{"budget": 500}, {"max_requests": 530}])
def test_attributes_are_bought_in_batches_within_the_limit_and_the_log(tmp_path, limit):
    oracle, db = Profiles(), tmp_path / "log.db"
    result = crawler.estimate(oracle, share="lang", db=db, **OPTIONS, **limit)
    assert result.cost.requests == oracle.pages + len(oracle.lookups) <= 530
    assert len(oracle.lookups) <= oracle.pages / 25 + 2
    assert result["share(lang=de)"].low < 0.25 < result["share(lang=de)"].high < 0.4
    assert result["share(lang=de)"].value + result["share(lang=en)"].value == pytest.approx(1)
    assert crawler.replay(db).estimates == result.estimates
    if "budget" in limit:
        assert crawler.estimate(Profiles(), **OPTIONS, **limit)["nodes"] == result["nodes"]


def test_a_resume_buys_what_a_new_measure_lacks_and_nothing_twice(tmp_path):
    oracle, db = Profiles(), tmp_path / "log.db"
    crawler.estimate(oracle, budget=200, db=db, **OPTIONS)
    assert not oracle.lookups
    crawler.resume(db, source=oracle, budget=300, share="lang")
    result = crawler.resume(db, source=oracle, budget=400)
    bought = [node for batch in oracle.lookups for node in batch]
    assert len(bought) == len(set(bought)) == 400
    whole = crawler.estimate(Profiles(), budget=400, share="lang", **OPTIONS)
    assert result.estimates == whole.estimates


def test_lookups_find_top_nodes_that_were_never_read():
    least = sorted(dict(GRAPH.degree).values())[-30]
    plain, helped = (
        crawler.estimate(Profiles(batch), budget=400, top=30, **OPTIONS).top.nodes
        for batch in (None, 25)
    )
    assert sum(degree >= least for _, degree in plain) < 28 <= sum(d >= least for _, d in helped)


@pytest.mark.parametrize(("batch", "seen"), [(None, "handle"), (25, "handle, lang")])
def test_an_attribute_that_never_comes_stops_the_run_early_and_resumably(tmp_path, batch, seen):
    oracle, db = Profiles(batch), tmp_path / "log.db"
    with pytest.raises(oracles.InputError, match=rf"'language' \(attributes seen: {seen}\)"):
        crawler.estimate(oracle, budget=200, share="language", db=db, **OPTIONS)
    assert oracle.pages + len(oracle.lookups) <= 12
    result = crawler.resume(db, source=oracle)
    assert result.cost.queries == 200
    assert len(oracle.lookups) <= 3
    assert "Not estimated" in str(result)
