"""Logs that earlier releases wrote still open, replay and resume, whatever the walks do now."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from alembic import command, config
from sqlalchemy import MetaData, create_engine, select

import crawler
import oracles
from crawler.log import database
from crawler.log.schema import REVISION
from crawler.methods.rim.walk import RimWalk
from tests.helpers import Lists, Paged, lesmis_lists, scale_free_lists

FOLDER = Path(__file__).parents[3] / "fixtures" / "logs"


@pytest.fixture(params=sorted(FOLDER.glob("format-*.db")), ids=lambda path: path.name)
def db(request, tmp_path):
    return shutil.copy(request.param, tmp_path)


@pytest.fixture
def old_log(any_db, tmp_path):
    return lambda name: copied(name, any_db, tmp_path)


def copied(name, any_db, tmp_path):
    """A log of format 0001, in SQLite or copied row by row into PostgreSQL."""
    if "://" not in str(any_db):
        return shutil.copy(FOLDER / name, any_db)
    source = create_engine(f"sqlite:///{shutil.copy(FOLDER / name, tmp_path)}")
    target, tables, settings = create_engine(database._url(any_db)), MetaData(), config.Config()
    tables.reflect(source)
    settings.set_main_option("script_location", "crawler.log:migrations")
    with source.connect() as old, target.begin() as new:
        settings.attributes["connection"] = new
        command.upgrade(settings, "0001")
        for table in (t for t in tables.sorted_tables if t.name != "walkcensus_version"):
            new.execute(table.insert(), old.execute(select(table)).mappings().all())
    source.dispose(), target.dispose()
    return any_db


@pytest.fixture
def retuned(monkeypatch):
    return lambda: monkeypatch.setattr(RimWalk, "tuning", RimWalk.tuning._replace(along_rim=0.6))


def test_the_latest_format_is_recorded():
    assert (FOLDER / f"format-{REVISION}.db").exists()


def require_whole(db):
    rows = crawler.runs(db)
    assert {"killed", "max_requests", "budget", "steps", "tours"} <= {row["status"] for row in rows}
    for row in rows:
        record, replayed = crawler.open_run(db, row["run"]), crawler.replay(db, row["run"])
        assert len(record.table("steps")) == row["cost"]["steps"] == replayed.cost.steps
        assert len(record.table("requests")) == row["cost"]["requests"]
        if logged := record.run.result:
            assert replayed.cost == replace(logged.cost, requests=0)
            for name in logged.estimates.keys() & {"nodes", "edges", "mean_degree"}:
                assert replayed[name].value == pytest.approx(logged[name].value, rel=1e-9)


def test_every_run_replays_step_for_step(db, retuned):
    retuned()
    require_whole(db)


def test_the_first_format_migrates_whole(old_log):
    first_format = old_log("format-0001.db")
    require_whole(first_format)
    assert crawler.replay(first_format, 7, triangles=True)["triangles"].value > 0
    longer = crawler.resume(first_format, 7, budget=900)
    source, options = "communities:nodes=3000,communities=3,degree=6", {"seed": 1, "budget": 900}
    assert longer["nodes"] == crawler.estimate(source, 2384, method="rim-tours", **options)["nodes"]
    assert longer.cost.requests == 900


def test_a_run_of_the_first_format_resumes_in_the_middle_of_a_list(old_log):
    db, rest, unbroken = old_log("mid-list-0001.db"), *(Paged(lesmis_lists(), 5) for _ in "ab")
    resumed = crawler.resume(db, source=rest, max_requests=1000)
    expected = crawler.estimate(unbroken, "Myriel", method="rim-tours", seed=1, budget=50)
    assert rest.sent[0][1] is not None
    assert rest.sent == unbroken.sent[22:]
    assert (resumed.estimates, resumed.cost) == (expected.estimates, expected.cost)


def test_runs_resume(db):
    rows = [row for row in crawler.runs(db) if row["method"] == "auto"]
    for row in (row for row in rows if row["source"].lower().startswith("lesmis")):
        result = crawler.resume(db, row["run"], source="lesmis", budget=100)
        assert (result["edges"].value, result.cost.queries) == (254, 77)
    assert "killed" not in {row["status"] for row in crawler.runs(db)}


def test_a_log_that_cannot_be_written_opens_and_is_left_as_it_is(db, monkeypatch):
    folder, before = Path(db).parent, Path(db).read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: folder not in (path, Path(path).parent))
    assert crawler.replay(db, 7, triangles=True)["nodes"].value == pytest.approx(3000, rel=0.1)
    with pytest.raises(oracles.InputError, match="read-only"):
        crawler.resume(db, 7, budget=900)
    assert (list(folder.iterdir()), Path(db).read_bytes()) == ([Path(db)], before)


@pytest.mark.parametrize("walkers", [1, 4])
def test_a_log_outlives_a_change_to_its_walk(tmp_path, retuned, walkers):
    db, oracle = tmp_path / "log.db", Lists(scale_free_lists(3000))
    first = crawler.estimate(oracle, 0, budget=600, seed=1, walkers=walkers, db=db)
    steps = crawler.open_run(db).table("steps")
    retuned()
    assert (
        crawler.estimate(Lists(oracle.lists), 0, budget=600, seed=1, walkers=walkers).estimates
        != first.estimates
    )
    assert crawler.replay(db).estimates == first.estimates
    assert crawler.write_report(db, out=tmp_path / "page.html").stat().st_size
    assert crawler.resume(db, source=oracle)["nodes"].value == pytest.approx(
        first["nodes"].value, rel=0.01
    )
    for budget in (900, 1200):
        resumed = crawler.resume(db, source=oracle, budget=budget)
        assert len(oracle.asked) == len(set(oracle.asked)) == resumed.cost.queries == budget
        assert "from the 600 answers already paid for" in str(resumed)
    assert resumed["nodes"].low < 3000 < resumed["nodes"].high < 3500
    assert crawler.replay(db).estimates == resumed.estimates
    assert crawler.open_run(db).table("steps").slice(0, len(steps)) == steps


def test_a_damaged_run_spoils_no_other_and_a_failed_resume_erases_nothing(tmp_path):
    db = tmp_path / "log.db"
    results = [crawler.estimate("lesmis", budget=30, seed=1, db=db) for _ in range(3)]
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE runs SET settings = '{' WHERE id = 1")
        connection.execute("DELETE FROM answers WHERE run = 2 AND query = 9")
    assert [row["status"] for row in crawler.runs(db)] == ["damaged", "budget", "budget"]
    for run in (1, 2):
        with pytest.raises(database.LogError, match="damaged"):
            crawler.resume(db, run, budget=60)
    assert crawler.open_run(db, 2).result == results[1]
