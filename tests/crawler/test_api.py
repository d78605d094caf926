import json
import math
import pickle

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from tests.helpers import METHODS, Lists, lesmis_lists, lists_of, scale_free_lists


def test_every_public_name_exists():
    for package in (crawler, oracles):
        assert all(getattr(package, name) is not None for name in package.__all__)


async def test_the_blocking_call_works_inside_a_running_loop():
    assert crawler.estimate(Lists(lesmis_lists()), "Valjean", budget=99)["nodes"].value == 77


def test_the_library_writes_no_file_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert crawler.estimate("lesmis").run is None
    assert not list(tmp_path.iterdir())


def test_with_no_options_a_run_says_how_it_stops_and_what_its_seed_was():
    oracle = Lists(scale_free_lists())
    result = crawler.estimate(oracle, 0)
    assert "No stop was given" in str(result)
    assert result.stop_reason == "exhausted"  # it fits in the default budget
    assert crawler.estimate(oracle, 0, seed=result.seed) == result


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.star_graph(30), nx.cycle_graph(25)])
def test_a_budget_alone_ends_when_nothing_is_left(method, graph):
    result = crawler.estimate(graph, 0, method=method, budget=1000, seed=1)
    assert (result.stop_reason, result.cost.queries) == ("exhausted", len(graph))
    if method not in ("dtrw", "ctrw"):
        assert result.verdict == "exact"
        assert result["edges"] == crawler.Estimate.exact(len(graph.edges))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [1, 2, 5, 30])
def test_tiny_budgets_give_honest_bounds(method, budget):
    lists = scale_free_lists()
    result = crawler.estimate(Lists(lists), 77, method=method, budget=budget, seed=1)
    truth = {"nodes": 3000, "edges": sum(map(len, lists.values())) / 2}
    for name in truth.keys() & result.estimates.keys():
        assert budget - 1 <= result[name].low <= truth[name] <= result[name].high
    assert (
        crawler.Result.from_dict(json.loads(json.dumps(result.to_dict(), allow_nan=False)))
        == result
    )


def test_a_walk_that_cannot_finish_ends_at_the_cap():
    result = crawler.estimate("lesmis", "Napoleon", method="dtrw", epsilon=0.01, seed=1)
    assert (result.stop_reason, result.cost.steps) == ("step_cap", 10**8)
    assert result.forecast.amount == pytest.approx(1.21 * 10_035_726 * 500**2, rel=0.3)


def test_ids_go_back_to_the_oracle_as_it_gave_them():
    lists = {"a": [1, "1", "a", "007", np.int64(2)], 1: ("a",), "007": {"a", 2**70}, 2: iter(["a"])}
    result = crawler.estimate(Lists(lists | {2**70: ["007"]}), "a", budget=10)
    assert (result["nodes"].value, result["edges"].value) == (5, 4)


def test_options_for_reading_a_file_are_keyword_arguments_too(tmp_path):
    (tmp_path / "arcs.txt").write_text("1 2\n2 1\n2 3\n")
    assert crawler.estimate(tmp_path / "arcs.txt", directed=True)["arcs"].value == 3
    with pytest.raises(oracles.InputError, match="directed applies only"):
        crawler.estimate(Lists({}), 1, directed=True)


def test_max_degree_leaves_giants_out_and_says_so():
    graph = nx.les_miserables_graph()
    small = graph.subgraph(node for node in graph if graph.degree[node] <= 20)
    result = crawler.estimate(Lists(lists_of(graph)), "Marius", max_degree=20, budget=100)
    assert result["nodes"].value == len(nx.node_connected_component(small, "Marius"))
    assert "more than 20 are left out (2 met)" in str(result)


def test_a_result_survives_pickling_and_keeps_text_as_text():
    name = "<script>\x1b[2J"
    result = crawler.estimate(Lists({name: ["b"], "b": [name]}), name)
    assert pickle.loads(pickle.dumps(result)) == result
    assert "<script>" not in result._repr_html_()
    assert "\x1b" not in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "Nobody"}, "'Nobody' is unknown or private"),
        ({"start": "Hermit"}, "'Hermit' has no neighbours"),
        ({"start": ()}, "give a start"),
        ({"start": [1.5]}, "must be a str or an int"),
        ({"start": ["Valjean", "Marius"], "budget": 1}, "budget is too small"),
        ({"epsilon": 0}, "epsilon must be"),
        ({"epsilon": "-2%"}, "epsilon must be"),
        ({"epsilon": math.nan}, "epsilon must be"),
        ({"epsilon": 0.05}, "for a share, write 5%"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"confidence": 95}, "confidence must lie between"),
        ({"walkers": 10**6}, "walkers must be at most"),
        ({"method": "magic"}, "unknown method 'magic'"),
        ({"method": "rw", "tours": 5}, "tours applies only"),
        ({"method": "dtrw", "triangles": True}, "estimates only size"),
        ({"reuse": 1}, "need the db"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(oracles.InputError, match=message):
        crawler.estimate(
            Lists(lesmis_lists() | {"Hermit": ["Hermit"]}), **{"start": "Valjean"} | options
        )


@pytest.mark.parametrize("reply", ["bob", 5, [None], [1.0], [("a", "b")], [True]])
def test_a_reply_that_is_no_list_of_ids_is_no_answer(reply):
    with pytest.raises(oracles.OracleError, match="'a'"):
        crawler.estimate(Lists({"a": reply}), "a")
