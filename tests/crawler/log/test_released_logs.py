"""Logs that earlier releases wrote still open, replay and resume."""

import shutil
from pathlib import Path

import pytest

import crawler
from crawler.log.schema import REVISION

FOLDER = Path(__file__).parents[3] / "fixtures" / "logs"


@pytest.fixture(params=sorted(FOLDER.glob("*.db")), ids=lambda path: path.name)
def db(request, tmp_path):
    return shutil.copy(request.param, tmp_path)


def test_the_latest_format_is_recorded():
    assert (FOLDER / f"format-{REVISION}.db").exists()


def test_every_run_replays_step_for_step(db):
    rows = crawler.runs(db)
    assert {"killed", "max_requests", "budget", "steps", "tours"} <= {row["status"] for row in rows}
    for row in rows:
        record, replayed = crawler.open_run(db, row["run"]), crawler.replay(db, row["run"])
        assert len(record.table("steps")) == row["cost"]["steps"] <= replayed.cost.steps
        assert len(record.table("requests")) == row["cost"]["requests"]
        for name, logged in record.result.estimates.items():  # an estimator may improve
            assert 0.999 * logged.low <= replayed[name].value <= 1.001 * logged.high


def test_runs_resume(db):
    rows = [row for row in crawler.runs(db) if row["method"] == "auto"]
    for row in (row for row in rows if row["source"].lower().startswith("lesmis")):
        result = crawler.resume(db, row["run"], source="lesmis", budget=100)
        assert (result["edges"].value, result.cost.queries) == (254, 77)
    assert "killed" not in {row["status"] for row in crawler.runs(db)}
