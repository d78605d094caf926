import json
import math
import pickle
import sys

import networkx as nx
import pytest
from typer.testing import CliRunner

from crawler import estimate, simulate
from crawler.cli.app import build_app
from crawler.lab.user_code import UserCode, named_methods
from oracles import InputError, MemoryOracle

WALK = """
from walk_helpers import FACTOR, weight

async def mine(walker, shift=0, label="a"):
    node = walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        walker.step(node, weight=weight(around))
        walker.report(triangles=467 * FACTOR + shift)
        node = around[walker.random.integers(len(around))]
"""
HELPERS = "FACTOR = {}\ndef weight(around):\n    return 1 / len(around)\n"


async def lazy(walker, stay=0.0):
    node, largest = walker.starts[0], 0
    while True:
        around = await walker.neighbours(node)
        walker.step(node, weight=1 / len(around))
        walker.report(largest=(largest := max(largest, len(around))))
        if walker.random.random() >= stay:
            node = around[walker.random.integers(len(around))]


@pytest.fixture
def walk_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mine.py").write_text(WALK)
    (tmp_path / "walk_helpers.py").write_text(HELPERS.format(1))
    yield tmp_path / "mine.py"
    sys.modules.pop("walk_helpers", None)


def test_a_walk_is_swept_beside_a_method_and_its_reports_are_scored():
    study = simulate(
        "lesmis",
        method=[lazy, "nbrw"],
        params={"stay": [0, 0.5]},
        steps=200,
        runs=3,
        workers=2,
        truth={"largest": lambda graph: max(dict(nx.degree(graph)).values())},
    )
    assert [cell.label for cell in study.outcomes] == ["lazy(stay=0)", "lazy(stay=0.5)", "nbrw"]
    assert all(s.truth == 36 and math.isnan(s.coverage) for (s,) in study.lines["largest"].values())
    rows = [row for row in study.runs() if row["param_stay"] == 0.5]
    assert len(rows) == 12
    for row in rows:
        settings = {"method": lazy, "params": {"stay": 0.5}, "steps": 200, "seed": row["seed"]}
        assert estimate(MemoryOracle("lesmis"), **settings)[row["quantity"]].value == row["value"]


def test_a_walk_in_a_file_from_the_command_line(walk_file):
    line = "simulate lesmis --method mine.py:mine --steps 50 --runs 2 --workers 1 --json"
    line += " --param shift=0,467 --param label=b"
    printed = CliRunner().invoke(build_app(), line, catch_exceptions=False).stdout
    rows = [row for row in json.loads(printed)["summary"] if row["quantity"] == "triangles"]
    assert [(r["param_shift"], r["param_label"], r["bias"]) for r in rows] == [
        (0, "b", 0),
        (467, "b", 1),
    ]


def test_a_journal_forgets_a_walk_that_has_been_edited(walk_file):
    settings = {"quantity": "triangles", "steps": 50, "runs": 2, "workers": 1, "journal": "runs"}
    simulate("lesmis", method="mine.py:mine", **settings)
    saved = (walk_file.parent / "runs").read_bytes()
    assert simulate("lesmis", method="mine.py:mine", **settings).scores[0].bias == 0
    assert (walk_file.parent / "runs").read_bytes() == saved
    walk_file.write_text(WALK.replace("467", "934"))
    assert simulate("lesmis", method="mine.py:mine", **settings).scores[0].bias == 1


def test_a_worker_needs_neither_the_file_nor_its_neighbours(walk_file):
    sent = pickle.dumps(UserCode(named_methods("mine.py:mine"), {}))
    (walk_file.parent / "walk_helpers.py").unlink()
    del sys.modules["walk_helpers"]
    assert pickle.loads(sent).walks["mine"].__globals__["weight"]([1, 2]) == 0.5


def test_walks_of_one_name_are_told_apart():
    def make():
        async def nbrw(walker): ...

        return nbrw

    assert list(named_methods([make(), "nbrw", make()])) == ["nbrw 2", "nbrw", "nbrw 3"]
    with pytest.raises(InputError, match="name or an async function"):
        named_methods([5])
