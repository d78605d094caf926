import csv
from itertools import pairwise

import networkx as nx
import pytest

import crawler
import oracles
from oracles.mock.mock_api import MockApi
from oracles.paged import Offer, PagedMemoryOracle
from tests.helpers import HUBS, Lists, Paged, damaged, lesmis_lists

NAMES = ["=1+1", "@SUM(A1)", "-2+3", "+x", "-5", "007", 'a "b", <c> & d', "Éponine", "two\nlines"]


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_steps_follow_links_and_tours_add_up(tmp_path):
    db, graph = tmp_path / "log.db", nx.les_miserables_graph()
    result = crawler.estimate(
        Paged(lesmis_lists(), 10), HUBS, method="dtrw", tours=500, seed=1, db=db
    )
    crawler.export(db, out=tmp_path)
    steps, tours, queries = (rows(tmp_path / f"{n}.csv") for n in ("steps", "tours", "queries"))
    assert [int(step["step"]) for step in steps] == list(range(result.cost.steps))
    assert all(graph.has_edge(step["source"], step["target"]) for step in steps)
    for step, following in pairwise(steps):
        assert step["target"] == following["source"] or {
            step["target"],
            following["source"],
        } <= set(HUBS)
    assert (len(tours), sum(int(tour["steps"]) for tour in tours)) == (500, len(steps))
    assert {q["node"]: int(q["listed"]) for q in queries}.items() <= dict(graph.degree).items()
    assert sum(int(query["requests"]) for query in queries) == result.cost.requests


def test_stays_and_refusals_are_logged(tmp_path):
    lists, network = damaged(lesmis_lists(), "Valjean", 0.1, 0.1, seed=1)
    crawler.estimate(
        Lists(lists), "Valjean", method="mh", steps=3000, seed=1, db=tmp_path / "log.db"
    )
    steps = crawler.open_run(tmp_path / "log.db").table("steps").to_pylist()
    assert {step["outcome"] for step in steps} == {"moved", "stayed", "refused"}
    for step in steps:
        assert (step["outcome"] == "stayed") != network.has_edge(step["source"], step["drawn"])
        assert step["target"] == step["drawn" if step["outcome"] == "moved" else "source"]


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph, nx.DiGraph])
def test_the_crawled_graph_is_the_graph(tmp_path, kind):
    graph = kind()
    nx.add_cycle(graph, NAMES)
    graph.add_edge(NAMES[1], NAMES[0])
    nx.set_node_attributes(graph, {name: {"size": len(name), "note": name} for name in NAMES})
    crawler.estimate(graph, budget=100, db=tmp_path / "log.db")
    crawler.export(tmp_path / "log.db", out=tmp_path)
    for flag in ("queried", "confirmed"):
        nx.set_node_attributes(graph, True, flag)
    for copy in (
        nx.read_graphml(tmp_path / "graph.graphml"),
        crawler.open_run(tmp_path / "log.db").graph(),
    ):
        assert type(copy) is kind
        assert dict(copy.nodes(data=True)) == dict(graph.nodes(data=True))
        assert (nx.to_numpy_array(copy, NAMES) == nx.to_numpy_array(graph, NAMES)).all()
    sample = rows(tmp_path / "sample.csv")
    safe = {f"'{name}" for name in NAMES[:4]} | set(NAMES[4:])
    assert {row["node"] for row in sample} == {row["note"] for row in sample} == safe
    assert {row["weight"] for row in sample} == {"1"}
    assert len(rows(tmp_path / "edges.csv")) == graph.number_of_edges()


def test_the_default_methods_tours_hold_all_its_steps(tmp_path):
    result = crawler.estimate("pa:nodes=3000", budget=300, seed=1, db=tmp_path / "log.db")
    tours = crawler.open_run(tmp_path / "log.db").table("tours").to_pydict()
    assert (tours["tour"][0], sum(tours["steps"])) == (0, result.cost.steps)


def test_nothing_is_overwritten(tmp_path):
    crawler.estimate("lesmis", db=tmp_path / "log.db")
    (tmp_path / "edges.csv").write_text("mine")
    for options in ({"out": tmp_path}, {"anonymous": tmp_path / "edges.csv"}):
        with pytest.raises(oracles.InputError, match="exists"):
            crawler.export(tmp_path / "log.db", **options)
    assert (tmp_path / "edges.csv").read_text() == "mine"
    crawler.export(tmp_path / "log.db", out=tmp_path, only="edges", force=True)
    assert len(rows(tmp_path / "edges.csv")) > 100


def test_an_anonymous_copy_names_nobody_and_replays(tmp_path):
    graph = nx.les_miserables_graph()
    nx.set_node_attributes(graph, "confidential", "diagnosis")
    with MockApi(graph, page_size=5, private=["Javert"], faults=0.1, fault_kinds="error") as api:
        result = crawler.estimate(
            api.oracle(), "Valjean", budget=50, seed=1, share="diagnosis", db=tmp_path / "log.db"
        )
        crawler.resume(tmp_path / "log.db", leave_out="Javert")
    crawler.export(tmp_path / "log.db", anonymous=tmp_path / "shared.db")
    content = (tmp_path / "shared.db").read_bytes()
    for word in [*graph, "confidential", "diagnosis", "127.0.0.1"]:
        assert word.encode() not in content
    copy = crawler.replay(tmp_path / "shared.db")
    assert (copy["nodes"], copy["edges"]) == (result["nodes"], result["edges"])
    assert crawler.open_run(tmp_path / "shared.db").cost == result.cost


def test_kept_attributes_replay_to_the_same_numbers_and_rare_values_are_warned_of(tmp_path):
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(1500, 3, seed=1), "person{}".format)
    for number, (_, data) in enumerate(graph.nodes(data=True)):
        data.update(lang="tlh" if number == 1 else "de" if number % 3 else "en", diagnosis="flu")
    oracle = PagedMemoryOracle(graph, Offer("inline", 20, attributes_in="lists"))
    db, shared = tmp_path / "log.db", tmp_path / "shared.db"
    result = crawler.estimate(oracle, max_requests=400, seed=1, share=["lang", "diagnosis"], db=db)
    with pytest.raises(oracles.InputError, match="attributes seen: diagnosis, lang"):
        crawler.export(db, anonymous=shared, keep="lang,age")
    with pytest.warns(UserWarning, match="'lang' has 1 value .* 'tlh'"):
        crawler.export(db, anonymous=shared, keep="lang")
    assert not any(word in shared.read_bytes() for word in (b"person", b"diagnosis", b'"flu"'))
    kept = {name: found for name, found in result.estimates.items() if "diagnosis" not in name}
    assert crawler.replay(shared).estimates == kept
