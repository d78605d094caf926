import csv
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from typer.testing import CliRunner

from crawler.cli.app import build_app
from crawler.lab.poster import reproduction
from crawler.lab.simulation import simulate
from oracles import InputError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(build_app(), line, catch_exceptions=False).stdout


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_plan(run, tmp_path):
    starts = "--start Valjean --start Gavroche --start Marius"
    plan = json.loads(run(f"plan lesmis {starts} --epsilon 5 --json --stationary law.csv"))
    assert (plan["degree"], plan["edges"]["steps"], plan["nodes"]["steps"]) == (71, 75269, 14108)
    assert sum(float(row["discrete"]) for row in read_csv(tmp_path / "law.csv")) == pytest.approx(1)
    assert "best of all 73,150 sets" in run("plan lesmis --supernode 3")


def test_simulate_prints_and_writes_what_the_library_gives(run, tmp_path):
    grid = "--method tours,dtrw --budget 20 --budget 4e1 --runs 10 --workers 1"
    printed = json.loads(run(f"simulate lesmis {grid} --json --out study --plot error.svg"))
    study = simulate("lesmis", method=["tours", "dtrw"], budget=[20, 40], runs=10, workers=1)
    assert printed == study.to_dict()
    assert len(read_csv(tmp_path / "study/runs.csv")) == len(study.runs())
    assert len(list(tmp_path.glob("study/*.png"))) == 6
    assert {path.name for path in tmp_path.iterdir()} == {"study", "error.svg"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("simulate g.csv --csv g.csv", "would be overwritten"),
        ("simulate g.csv --plot error.doc", ".png"),
        ("simulate g.csv --csv nowhere/table.csv", "cannot write"),
        ("simulate g.csv --budget 1,000", "thousands"),
        ("simulate g.csv --budget lots", "whole number"),
        ("plan g.csv --stationary g.csv", "would be overwritten"),
        ("poster --out g.csv", "not a folder"),
        ("poster --out new --question why", "scaling or supernode"),
        ("poster --out new --graph g.csv", "goes with --question supernode"),
    ],
)
def test_bad_input_is_refused_before_any_work(run, tmp_path, line, cause):
    (tmp_path / "g.csv").write_text("1,2\n2,3\n")
    with pytest.raises(InputError, match=cause):
        run(line)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["1,2\n2,3\n"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_repeating_a_stopped_command_continues_the_study(run, tmp_path, stop):
    line = "simulate lesmis --method dtrw --steps 500000 --runs 200 --json"
    main = "import signal; from crawler.cli.app import main\n"
    main += "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    with subprocess.Popen([sys.executable, "-c", main, *line.split(), "--workers", "2"]) as study:
        while not any(path.stat().st_size > 2000 for path in tmp_path.iterdir()):
            assert study.poll() is None
            time.sleep(0.005)
        workers = psutil.Process(study.pid).children()
        study.send_signal(stop)
        assert study.wait() == (130 if stop == signal.SIGINT else -stop)
    left = psutil.wait_procs(workers, timeout=1)[1]
    assert len(workers) >= 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
    continued = CliRunner().invoke(build_app(), line)
    assert ": 0 of 200" not in continued.stderr
    unbroken = simulate("lesmis", method="dtrw", steps=500_000, runs=200, workers=1)
    assert json.loads(continued.stdout) == unbroken.to_dict()
    assert not list(tmp_path.iterdir())


def test_poster_sets_simulated_return_times_beside_the_exact(run, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduction, "TABLE_STEPS", 150_000)
    text = run("poster --out . --runs 30 --workers 1")
    rows = [row for table in (1, 2, 3, 4) for row in read_csv(tmp_path / f"table{table}.csv")]
    assert [int(row["steps"]) for row in rows[2:4]] == [10_035_726, 23_654]
    assert len(rows) == 14
    for row in rows:
        assert float(row["simulated_mean"]) == pytest.approx(float(row["mean"]), rel=0.04)
        assert float(row["simulated_variance"]) == pytest.approx(float(row["variance"]), rel=0.08)
    assert "4 nodes and 5 edges to 3 nodes and 4 edges" in text
    assert {path.stem for path in tmp_path.glob("*.png")} == {"figure1", "figure2", "toy"}


def test_the_supernode_question(run, tmp_path):
    run("poster --out . --question supernode --graph pa:nodes=120 --runs 5 --workers 1")
    best, hubs, *_ = read_csv(tmp_path / "triples.csv")
    assert (best["rank"], best["steps"], hubs["steps"]) == ("1", "68800", "75269")
    sized = [row for row in read_csv(tmp_path / "supernodes.csv") if row["size"] == "3"]
    assert len(sized) == 4
    assert int(sized[0]["steps"]) == min(int(row["steps"]) for row in sized)


def test_the_scaling_question(run, tmp_path):
    text = run("poster --out . --question scaling --largest 10000 --runs 4 --workers 1")
    small, large = (row for row in read_csv(tmp_path / "scaling.csv") if "Erd" in row["family"])
    assert 5 < int(large["poster_steps"]) / int(small["poster_steps"]) < 15
    assert float(large["default_queries"]) < float(large["poster_queries"])
    assert text.count("default, queries") == 3
