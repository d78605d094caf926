import asyncio
import csv
import gc
import json
import math
import re

import networkx as nx
import numpy as np
import pytest

from crawler import plot_style
from crawler.api import estimate
from crawler.lab.experiment import Experiment
from crawler.lab.simulation import simulate as simulate_anywhere
from crawler.theory.planning import plan
from crawler.walking.known import KnownGraph
from oracles import InputError, MemoryOracle

HUBS = ["Valjean", "Gavroche", "Marius"]
SMALL = {"method": "tours", "budget": 30, "runs": 12}


def simulate(graph="lesmis", **settings):
    return simulate_anywhere(graph, **{"workers": 1} | settings)


@pytest.mark.parametrize(("method", "quantity"), [("dtrw", "edges"), ("ctrw", "nodes")])
def test_simulated_errors_agree_with_the_exact_theory(method, quantity):
    study = simulate(method=method, start=["Valjean", HUBS], steps=20_000, runs=300)
    assert len(study.lines[quantity]) == 2
    for (score,) in study.lines[quantity].values():
        exact = getattr(plan("lesmis", score.cell.start, epsilon=5), quantity)
        deviation = 5 / 1.96 * math.sqrt(exact.steps / 20_000) / exact.value
        assert score.truth == exact.value
        assert score.rmse == pytest.approx(deviation, rel=0.15)
        assert abs(score.bias) < 3.5 * deviation / math.sqrt(300)
        assert score.coverage > 0.9


def test_any_run_can_be_repeated_by_estimate_from_its_seed():
    rows = simulate(method=["tours", "dtrw"], budget=[20, 40], runs=5, quantity="edges").runs()
    assert len(rows) == 20
    assert len({row["seed"] for row in rows}) == 5
    for row in rows:
        settings = {name: row[name] for name in ("method", "budget", "seed")}
        result = estimate(MemoryOracle("lesmis"), **settings)
        assert (row["value"], row["high"]) == (result["edges"].value, result["edges"].high)
        assert (row["queries"], row["steps_taken"]) == (result.cost.queries, result.cost.steps)


def test_the_seed_decides_the_numbers_and_the_workers_do_not():
    alone = simulate(**SMALL).runs()
    assert simulate(**SMALL, workers=2).runs() == alone
    assert simulate(**SMALL, seed=1).runs() != alone


@pytest.mark.parametrize("workers", [1, 2])
def test_inside_a_notebooks_running_loop(workers):
    async def cell():
        return simulate(**SMALL, workers=workers).runs()

    assert asyncio.run(cell()) == simulate(**SMALL).runs()


def test_with_no_limit_budgets_rise_until_the_precision_is_reached():
    study = simulate("pa:nodes=1000", method="tours", quantity="edges", precision="40%", runs=60)
    *short, last = study.scores
    assert [score.cell.budget for score in study.scores][:2] == [50, 100]
    assert last.error_bound <= 0.4 < min(score.error_bound for score in short)
    (need,) = study.needs()
    assert short[-1].mean_queries < need.queries <= last.mean_queries
    assert "tours needs about" in str(study)


@pytest.mark.parametrize(
    ("graph", "settings"),
    [
        ("lesmis", {"private": "20%"}),
        ("lesmis", {"private": ["Valjean"], "start": ["Napoleon", "Marius", "Napoleon+Marius"]}),
        ("digraph:nodes=150", {}),
        ("digraph:nodes=150", {"links": "mutual", "private": 0.1}),
        ("digraph:nodes=150", {"out_only": True}),
    ],
)
def test_the_truth_is_what_an_exhaustive_crawl_finds(graph, settings):
    study = simulate(graph, method="tours", budget=1000, runs=3, **settings)
    assert {(score.rmse, score.coverage) for score in study.scores} == {(0, 1)}
    assert "private" not in settings or study.scores[0].truth not in (77, 150)


def test_pages_cost_requests_and_change_no_estimate():
    whole, paged = (
        simulate(method="tours", budget=77, runs=2, page_size=n, order="id") for n in (None, 5)
    )
    pages = sum(math.ceil(degree / 5) for _, degree in nx.les_miserables_graph().degree)
    assert (whole.scores[0].mean_requests, paged.scores[0].mean_requests) == (77, pages)
    assert [row["value"] for row in paged.runs()] == [row["value"] for row in whole.runs()]
    capped = simulate(method="tours", max_requests=40, runs=5, page_size=5)
    assert {row["requests"] for row in capped.runs()} == {40}


def test_a_journal_repeats_no_finished_run_even_after_a_torn_write(tmp_path, monkeypatch):
    journal, made, crawl = tmp_path / "journal", [], Experiment.crawl
    expected = simulate(**SMALL).runs()

    def counting(experiment, cell, runs):
        made.extend(runs if cell.budget else [])
        return crawl(experiment, cell, runs)

    simulate(**SMALL | {"runs": 5}, journal=journal)
    journal.write_bytes(journal.read_bytes() + b'\n["cut off", [[5, [1')
    monkeypatch.setattr(Experiment, "crawl", counting)
    for _ in range(2):
        assert simulate(**SMALL, journal=journal).runs() == expected
        assert made == list(range(5, 12))


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"private": 0.1}, {"page_size": 3}, {"graph": "pa:nodes=99"}]
)
def test_a_journal_lends_nothing_to_a_different_study(change, tmp_path):
    simulate(**SMALL, journal=tmp_path / "journal")
    fresh = simulate(**SMALL | change).runs()
    assert simulate(**SMALL | change, journal=tmp_path / "journal").runs() == fresh


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (path := tmp_path / "thesis.txt").write_text("Chapter 1")
    with pytest.raises(InputError, match="not a study's journal"):
        simulate(**SMALL, journal=path)
    assert path.read_text() == "Chapter 1"


def test_tables_and_plots_hold_the_scores_and_names_stay_text(tmp_path):
    name = "=$\\bad$<b>"
    graph = nx.relabel_nodes(nx.les_miserables_graph(), {"Valjean": name})
    study = simulate(graph, method="tours", start=name, budget=[5, 40], runs=20, quantity="nodes")
    rmse = [score.rmse for score in study.scores]
    study.to_csv(tmp_path / "summary.csv")
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert [(row["start"], float(row["rmse"])) for row in rows] == [("'" + name, e) for e in rmse]
    assert study.to_dataframe()["rmse"].tolist() == rmse
    assert len(study.to_dataframe(runs=True)) == 40
    assert json.loads(json.dumps(study.to_dict(), allow_nan=False))["summary"][0]["budget"] == 5
    assert "<b>" not in study._repr_html_()
    figure, (left, right) = plot_style.panels(2)
    np.testing.assert_array_equal(study.plot(ax=left).lines[0].get_ydata(), rmse)
    assert study.plot_spread(ax=right).lines[0].get_xdata()[0] == 77
    figure.savefig(tmp_path / "names.png")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "guess"}, "guess"),
        ({"start": "Nobody"}, "no node 'Nobody'"),
        ({"start": "Valjean", "private": ["Valjean"]}, "private"),
        ({"budget": [10, 0]}, "budget must be at least 1"),
        ({"runs": 0}, "runs"),
        ({"private": 20}, "share below 1"),
        ({"precision": "none"}, "precision"),
        ({"quantity": "diameter"}, "quantity must be one of"),
        ({"method": "dtrw", "quantity": "nodes"}, "dtrw estimates none of nodes"),
        ({"confidence": 95}, "confidence"),
        ({"api": "graphql"}, "api must be one of"),
        ({"counts_high": 0.04}, "an API that has counts"),
        ({"churn": "1%", "budget": None, "steps": 99}, "churn is spread over"),
        ({"rate": "fast"}, "not a rate"),
        ({"median": "age"}, "lesmis has no attribute .age."),
        ({"params": {"jump": 1}}, "no walk in this study has a parameter"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        simulate(**SMALL | settings, journal=tmp_path / "journal")
    assert not list(tmp_path.iterdir())


def test_quantities_beyond_size_are_asked_for_and_scored():
    names = ["clustering", "triangles", "share(community=2)", "mean(community)"]
    graph = "communities:nodes=200,communities=4"
    study = simulate(graph, method="nbrw", quantity=names, budget=200, runs=2)
    assert [(score.quantity, score.rmse) for score in study.scores] == [(n, 0) for n in names]


def test_supernodes_apply_only_to_the_methods_that_make_tours():
    study = simulate(method=["nbrw", "tours"], supernode=[0, 3], budget=40, runs=1)
    assert [cell.label for cell in study.outcomes] == [
        "nbrw",
        "tours",
        "tours (SuperNode of 3, hubs)",
    ]


def test_on_a_paging_source_requests_rise_and_the_advice_is_in_hours():
    study = simulate(
        "pa:nodes=600",
        method="tours",
        api="cursor",
        page_size=4,
        quantity="edges",
        precision="50%",
        rate="10/s,300/5m",
        runs=20,
    )
    assert [(s.cell.max_requests, s.cell.budget) for s in study.scores][:2] == [
        (50, None),
        (100, None),
    ]
    (need,) = study.needs()
    assert need.hours == pytest.approx(need.requests / 3600)
    assert re.search(r"tours needs [a-z ]+ [\d,]+ requests \(\d+ min", str(study))


def test_each_source_in_a_grid_is_what_its_label_says():
    study = simulate(
        method="tours", api=["cursor", "inline"], counts_high=[0, "4%"], max_requests=20, runs=1
    )
    assert {cell.label: (cell.offer.api, cell.offer.counts_high) for cell in study.outcomes} == {
        "tours, cursor API": ("cursor", 0),
        "tours, inline API": ("inline", 0),
        "tours, inline API, counts up to 4% high": ("inline", 0.04),
    }
    assert "Source: 100 ids to a page, newest first." in study.notes


def test_churn_begins_anew_in_every_run():
    settings = {"graph": "pa:nodes=500", "method": "tours", "budget": 150, "runs": 6}
    study = simulate(**settings, churn=[0, "20%"], order="id")
    still, changing = study.outcomes.values()
    assert still == next(iter(simulate(**settings).outcomes.values())) != changing
    assert simulate(**settings, churn=[0, "20%"], order="id", workers=2).runs() == study.runs()


def test_several_graphs_give_the_rows_that_each_gives_alone(tmp_path):
    graphs = ["lesmis", "pa:nodes=99"]
    study = simulate(graphs, **SMALL, quantity="nodes")
    alone = [simulate(graph, **SMALL, quantity="nodes") for graph in graphs]
    assert study.runs() == alone[0].runs() + alone[1].runs()
    assert "nodes of pa:nodes=99: truly 99" in str(study)
    named = simulate({"ring": nx.cycle_graph(9), "rows": [(1, 2), (2, 3)]}, **SMALL)
    assert [(s.cell.graph, s.truth) for s in named.scores[::2]] == [("ring", 9), ("rows", 3)]


@pytest.mark.parametrize("directed", [0, 1])
def test_every_measure_is_scored_and_an_exhaustive_crawl_has_no_error(directed):
    study = simulate(
        f"followers:nodes=150,degree=4,languages=3,directed={directed}",
        method="auto",
        budget=400,
        runs=2,
        workers=2,
        where="joined>2014",
        by="language",
        median=["in_degree" if directed else "degree"],
        assortativity=True,
        mixing="language",
        top=10,
        statistics={"spread": lambda frame, weights: np.cov(frame["degree"], aweights=weights)},
        node_functions={"reach": lambda node: len(node.neighbours) + node["joined"]},
        edge_functions={"gap": lambda u, v: abs(u.degree - v.degree)},
    )
    named = {
        "spread",
        "top(10)",
        "mixing(language: 0, 1)",
        "mean(reach | joined>2014)",
        "mean(gap)",
    }
    assert named <= study.lines.keys() == next(iter(study.truths.values())).keys()
    assert {score.rmse for score in study.scores} == {0}


def test_the_top_nodes_are_scored_by_how_many_are_found():
    graph = nx.barabasi_albert_graph(1000, 2, seed=1)
    tenth = sorted(degree for _, degree in graph.degree)[-10]
    rows = simulate(graph, method="auto", quantity="top(10)", budget=60, runs=6).runs()
    for row in rows:
        listed = estimate(MemoryOracle(graph), budget=60, seed=row["seed"], top=10).top.nodes
        assert row["value"] == sum(graph.degree(node) >= tenth for node, _ in listed)
    assert len({row["value"] for row in rows}) > 1


@pytest.mark.parametrize(
    "settings", [{"method": "auto"}, {"method": "auto", "api": "lookup"}, {"method": "tours"}]
)
def test_a_finished_crawl_is_freed_without_the_garbage_collector(settings):
    """Full collections are so rare that a long study would fill the memory first."""
    gc.disable()
    try:
        before = sum(type(each) is KnownGraph for each in gc.get_objects())
        simulate("pa:nodes=2000", **settings, max_requests=100, runs=2)
        assert sum(type(each) is KnownGraph for each in gc.get_objects()) <= before
    finally:
        gc.enable()
