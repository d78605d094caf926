import json
import math
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import crawler
import oracles
from oracles.paged import Offer, PagedMemoryOracle


class Accounts:
    """An oracle over a graph, whose lists may describe the nodes in them."""

    def __init__(self, graph, described=False, private=(), kinds=()):
        self.lists = {node: list(graph[node]) for node in graph}
        self.data, self.described, self.private = dict(graph.nodes(data=True)), described, private
        self.traits = oracles.Traits(local=True, kinds=kinds)

    async def page(self, node, direction, cursor):
        if node in self.private:
            raise oracles.NodeUnavailable(node)
        ids = self.lists[node]
        listed = [self.data[other] for other in ids] if self.described else None
        return oracles.Page(ids, None, self.data[node], listed)


@cache
def network(size):
    graph, rng = nx.barabasi_albert_graph(size, 4, seed=1), np.random.default_rng(1)
    for node, data in graph.nodes(data=True):
        hub = graph.degree[node] > 6
        data["lang"] = str(rng.choice(["en", "de", "fr"], p=[0.4 + hub / 4, 0.5 - hub / 4, 0.1]))
        data["bot"], data["age"] = bool(rng.random() < 0.2), float(rng.normal(30 + 9 * hub, 5))
        data["created"] = f"{2021 + node * 5 // size}-06-01T12:00:00Z"
        data["wealth"] = float(rng.pareto(1.2))
    frame = pd.DataFrame.from_dict(dict(graph.nodes(data=True)), orient="index")
    return graph, frame.assign(degree=pd.Series(dict(graph.degree)))


MEASURES = {"where": "created>2022", "by": "lang", "share": "bot", "mean": "age"}
MEASURES |= {"median": ["age", "degree"], "quantile": "age:0.9"}


def truths(frame):
    new = frame[frame.created >= "2023"]
    german = new[new.lang == "de"]
    return {
        "total(created>2022)": len(new),
        "share(created>2022)": len(new) / len(frame),
        "share(bot=True | created>2022)": new.bot.mean(),
        "total(lang=de | created>2022)": len(german),
        "share(lang=de | created>2022)": len(german) / len(new),
        "total(bot=True | created>2022 & lang=de)": german.bot.sum(),
        "mean(age | created>2022 & lang=de)": german.age.mean(),
        "total(age | created>2022)": new.age.sum(),
        "median(age | created>2022)": np.quantile(new.age, 0.5, method="inverted_cdf"),
        "median(degree | created>2022)": np.quantile(new.degree, 0.5, method="inverted_cdf"),
        "quantile(age, 0.9 | created>2022)": np.quantile(new.age, 0.9, method="inverted_cdf"),
    }


def link_truths(graph):
    mixing = nx.attribute_mixing_dict(graph, "lang")
    return {
        "assortativity": nx.degree_assortativity_coefficient(graph),
        "assortativity(lang)": nx.attribute_assortativity_coefficient(graph, "lang"),
        "mixing(lang: de, en)": mixing["de"]["en"] / sum(mixing["de"].values()),
    }


def runs(oracle, count, start=0, budget=400, **measures):
    return [
        crawler.estimate(oracle, start, budget=budget, seed=s, **measures) for s in range(count)
    ]


def held(results, name, truth):
    return np.mean([r[name].low <= truth <= r[name].high for r in results])


def error(results, name, truth):
    return math.sqrt(np.mean([(r[name].value - truth) ** 2 for r in results]))


def test_every_question_is_exact_on_a_network_read_whole():
    graph, frame = network(400)
    result = crawler.estimate(
        graph, budget=999, assortativity=True, mixing="lang", top=3, **MEASURES
    )
    for name, truth in (truths(frame) | link_truths(graph)).items():
        assert result[name].low == result[name].high == pytest.approx(truth), name
    assert dict(result.top.nodes) == dict(frame.degree.nlargest(3))
    assert result.top.missing == 0
    assert result.groups.cells["de"]["mean(age)"] == "mean(age | created>2022 & lang=de)"
    assert crawler.Result.from_dict(json.loads(json.dumps(result.to_dict()))) == result


@pytest.mark.parametrize("described", [False, True])
def test_intervals_cover_and_estimates_are_centred(described):
    graph, frame = network(3000)
    results = runs(Accounts(graph, described), 20, assortativity=True, mixing="lang", **MEASURES)
    for name, truth in (truths(frame) | link_truths(graph)).items():
        assert held(results, name, truth) >= 0.85, name
        assert np.mean([result[name].bounded for result in results]) >= 0.8, name
        bias = np.mean([result[name].value for result in results]) - truth
        assert abs(bias) <= 0.75 * error(results, name, truth), name


def test_attributes_in_lists_are_counted():
    graph, frame = network(3000)
    plain, listed = (runs(Accounts(graph, given), 15, share="lang") for given in (False, True))
    name, truth = "share(lang=de)", (frame.lang == "de").mean()
    assert error(listed, name, truth) < 0.6 * error(plain, name, truth)
    oracle = Accounts(graph, described=True)
    result = crawler.estimate(oracle, 0, budget=1500, seed=1, share="lang")
    seen = {other for node in result.sample.nodes for other in graph[node]}
    assert result["total(lang=de)"].low >= 0.99 * (frame.lang[list(seen)] == "de").sum()


def test_listed_nodes_that_are_private_are_not_counted():
    graph, frame = network(3000)
    hidden = set(frame.index[frame.lang == "fr"][1::2]) - {0}
    results = runs(Accounts(graph, True, hidden), 12, share="lang")
    truth = (frame.lang.drop(hidden) == "fr").sum()
    assert held(results, "total(lang=fr)", truth) >= 0.9
    assert np.mean([r["total(lang=fr)"].value for r in results]) == pytest.approx(truth, rel=0.2)


def test_a_skewed_mean_is_covered_and_the_far_tail_is_tight():
    graph, frame = network(3000)
    results = runs(Accounts(graph), 30, mean=["wealth", "age"], where="degree>=1")
    assert held(results, "mean(wealth | degree>=1)", frame.wealth.mean()) >= 0.9
    assert all(result["mean(age | degree>=1)"].bounded for result in results)
    for result in results:
        least, most, share = result.distributions["degree"][-1]
        assert share.high * 3000 < frame.degree.between(least, most).sum() + 15


def test_the_top_says_how_many_it_misses():
    graph, frame = network(3000)
    least = frame.degree.nlargest(30).min()
    tops = [result.top for result in runs(Accounts(graph), 10, top=30)]
    missed = np.mean([sum(degree < least for _, degree in top.nodes) for top in tops])
    assert missed / 2 < np.mean([top.expected_missing for top in tops]) < 2.5 * missed


def test_each_side_of_a_two_sided_network_is_sized():
    rng = np.random.default_rng(1)
    stars = zip(
        rng.integers(2500, size=7000), (rng.random(7000) ** 2 * 400).astype(int), strict=True
    )
    graph = nx.Graph((f"user:{user}", f"repo:{repo}") for user, repo in stars)
    graph = graph.subgraph(nx.node_connected_component(graph, "repo:0"))
    results = runs(Accounts(graph, kinds=("user", "repo")), 12, "repo:0", by="kind")
    for kind in ("user", "repo"):
        truth = sum(node.startswith(kind) for node in graph)
        assert held(results, f"nodes({kind})", truth) >= 0.9
        assert error(results, f"nodes({kind})", truth) < 0.15 * truth
    assert set(results[0].groups.cells) == {"user", "repo"}


def test_an_empty_subgroup_has_a_small_size_and_no_mean():
    result = runs(Accounts(network(3000)[0]), 1, where="lang=xx", mean="age")[0]
    assert (result["total(lang=xx)"].value, result["total(lang=xx)"].low) == (0, 0)
    assert 1 < result["total(lang=xx)"].high < 100
    assert "'age' has no value for a node with lang=xx" in str(result)


def test_a_list_that_was_cut_short_gives_only_a_least_degree(tmp_path):
    oracle = PagedMemoryOracle("followers:nodes=20000", Offer("cursor", page_size=20))
    degrees, db = oracle.graph.degrees, tmp_path / "log.db"
    result = crawler.estimate(oracle, max_requests=600, seed=1, mean="degree", top=5, db=db)
    assert result["mean(degree)"].high == math.inf
    assert (result.top.by, result.top.missing > 0.5) == ("degree, at least", True)
    hubs = crawler.replay(db, where="degree>=1000")["total(degree>=1000)"]
    assert hubs.low <= (degrees >= 1000).sum() <= hubs.high
    record = crawler.open_run(db)
    assert (
        len(nx.node_connected_component(record.graph(), result.start[0])) == record.known.node_count
    )


def test_an_arc_counts_only_if_both_ends_list_it_that_way():
    class Redirects:
        traits = oracles.Traits(directions=("out", "in"))

        async def page(self, node, direction, cursor):
            lists = {"out": {"a": "b", "b": "c", "c": ""}, "in": {"a": "b", "b": "a", "c": "b"}}
            return oracles.Page(list(lists[direction][node]))

    result = crawler.estimate(Redirects(), "a", budget=99)
    assert (result["arcs"].value, result["reciprocity"].value) == (2, 0)
