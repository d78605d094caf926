import json
from pathlib import Path

from typer.testing import CliRunner

from crawler.cli.app import build_app

GRAPHS = Path(__file__).parents[3] / "fixtures" / "graphs"


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False).stdout


def test_info_counts_a_directed_file():
    summary = json.loads(run("info", GRAPHS / "follows.csv", "--json"))
    counts = ["nodes", "edges", "arcs", "components", "repeats_merged", "self_links_dropped"]
    assert [summary[name] for name in counts] == [8, 7, 10, 2, 1, 1]
    assert summary["largest_component"] == {"nodes": 6, "edges": 6}
    assert summary["largest_mutual_component"] == {"nodes": 4, "edges": 3}
    assert "arcs" not in json.loads(run("info", GRAPHS / "follows.csv", "--no-directed", "--json"))


def test_a_store_has_the_info_of_its_file(tmp_path):
    source = [GRAPHS / "follows.csv", "--attributes", GRAPHS / "follows-nodes.csv"]
    assert "8 nodes and 10 arcs" in run("import", *source, tmp_path / "g.db")
    text = run("info", tmp_path / "g.db")
    assert text == run("info", *source)
    assert "age (number), team (text)" in text
    assert "Dropped 1 self-link." in text
