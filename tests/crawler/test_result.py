import csv
from dataclasses import replace

import networkx as nx
import pytest

import crawler

NAMES = ["a|b", "50% & $x_1$", "<i>*no*</i>", "=1+1"]


@pytest.fixture(scope="module")
def result():
    graph = nx.barabasi_albert_graph(2000, 3, seed=1)
    nx.set_node_attributes(graph, {node: NAMES[node % 4] for node in graph}, "team")
    return crawler.estimate(graph, budget=400, seed=1, by="team", median="degree")


def test_tables_keep_text_as_text(result):
    markdown, latex = result.to_table("markdown"), result.to_table("latex")
    assert all(text in markdown for text in (r"a\|b", r"\<i>\*no\*\</i>"))
    assert all(text in latex for text in (r"a\textbar{}b", r"50\% \& \$x\_1\$"))
    assert "<i>" not in result._repr_html_()
    assert result[f"total(team={NAMES[0]})"].brief() in markdown


def test_csv_json_and_the_dataframe_agree(result):
    frame, data = result.to_dataframe(), result.to_dict()["estimates"]
    rows = {row["quantity"]: row for row in csv.DictReader(result.to_table("csv").splitlines())}
    assert list(frame.index) == list(rows) == list(data)
    for name in ("nodes", "mean_degree", "share(team=a|b)"):
        error = data[name]["standard_error"]
        assert error == frame.standard_error[name] == float(rows[name]["standard_error"])
        assert 2 * error < result[name].high - result[name].low < 12 * error


def test_warnings_and_what_could_be_missed_are_shown(result):
    doubtful = replace(result, warnings=["Many lists have 200 ids."], unseen_links=37.2)
    for text in (str(doubtful), doubtful._repr_html_()):
        assert "Warning: Many lists have 200 ids." in text
        assert "A part joined by fewer than about 37 links could have been missed." in text


def test_a_certain_median_is_not_called_exact_and_close_ends_are_told_apart():
    assert crawler.Estimate(4, 4, 4).interval() == "4 to 4"
    assert crawler.Estimate(2017.4, 2017.2, 2017.7).brief() == "2,017.4 (2,017.2 to 2,017.7)"
