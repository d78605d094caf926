import asyncio
import sqlite3
import subprocess
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import crawler
import oracles
from crawler.log import database, schema
from tests.helpers import COMMAND, Lists, Paged, scale_free_lists

LISTS = scale_free_lists(1000)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_the_migrations_build_the_declared_schema(any_db):
    with database.Database(any_db, create=True) as log, log.transaction() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": schema.VERSION_TABLE}
        )
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_log_resumes_replays_and_exports(any_db, tmp_path):
    odd = {0: "nul\0", 1: "Éponine 😀", 2: 2**70}
    lists = {odd.get(u, u): [odd.get(v, v) for v in LISTS[u]] for u in LISTS}
    options = {"start": odd[1], "seed": 2**63 + 5, "walkers": 3}
    crawler.estimate(Paged(lists, 9), budget=60, db=any_db, **options)
    resumed = crawler.resume(any_db, source=Paged(lists, 9), budget=150)
    assert resumed.estimates == crawler.estimate(Paged(lists, 9), budget=150, **options).estimates
    assert crawler.replay(any_db).estimates == resumed.estimates
    assert len(crawler.export(any_db, out=tmp_path / "out")) == 7
    crawler.export(any_db, anonymous=tmp_path / "shared.db")
    assert crawler.replay(tmp_path / "shared.db").estimates == resumed.estimates
    (row,) = crawler.runs(any_db)
    assert (row["status"], row["cost"]["requests"]) == ("budget", resumed.cost.requests)


async def test_a_run_has_one_owner(any_db):
    slow = Lists(LISTS, jitter=0.01)
    task = asyncio.create_task(crawler.estimate_async(slow, 0, budget=900, db=any_db))
    while len(slow.asked) < 5:
        await asyncio.sleep(0.01)
    with pytest.raises(oracles.InputError, match="run 1 is in use"):
        await crawler.resume_async(any_db, source=slow)
    (row,) = crawler.runs(any_db)
    assert row["status"] == "running"
    assert row["cost"]["queries"] >= 4
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


def test_processes_share_a_new_log(any_db):
    words = [*COMMAND, "estimate", "pa:nodes=20000", "--budget", "4000", "--db", any_db, "--seed"]
    crawls = [subprocess.Popen([*words, seed], stdout=subprocess.DEVNULL) for seed in "123"]
    assert [crawl.wait() for crawl in crawls] == [0, 0, 0]
    for run in (1, 2, 3):
        assert (
            crawler.replay(any_db, run).estimates == crawler.open_run(any_db, run).result.estimates
        )


def test_a_password_is_never_shown(postgres_server):
    with pytest.raises(database.LogError, match="does not exist") as caught:
        crawler.runs(postgres_server("missing"))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("kind", ["text", "sqlite"])
def test_a_file_that_is_not_ours_is_left_alone(tmp_path, kind):
    path = tmp_path / "precious.db"
    if kind == "text":
        path.write_text("1 2\n" * 500)
    else:
        execute(path, "CREATE TABLE diary (entry TEXT)")
    before = path.read_bytes()
    with pytest.raises(oracles.InputError, match="not a walkcensus log"):
        crawler.estimate("lesmis", db=path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_reading_creates_nothing_and_a_bad_start_leaves_no_run(tmp_path):
    db = tmp_path / "log.db"
    with pytest.raises(oracles.InputError, match="there is no log"):
        crawler.replay(db)
    assert not db.exists()
    with pytest.raises(oracles.InputError):
        crawler.estimate("lesmis", "Nobody", db=db)
    assert crawler.runs(db) == []
    assert list(tmp_path.iterdir()) == [db]


def test_a_log_from_a_later_release_is_refused(tmp_path):
    crawler.estimate("lesmis", db=tmp_path / "log.db")
    execute(tmp_path / "log.db", "UPDATE walkcensus_version SET version_num = '9999'")
    with pytest.raises(oracles.InputError, match="later walkcensus"):
        crawler.runs(tmp_path / "log.db")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE chunks SET data = zeroblob(length(data)) WHERE number = 1",
        """UPDATE answers SET ids = '["Valjean"]' WHERE node = '"Marius"'""",
        "DELETE FROM answers WHERE query = 40",
        "DELETE FROM chunks",
        "UPDATE answers SET ids = '[' WHERE query = 40",
        "UPDATE runs SET settings = json_set(settings, '$.seed', 2)",
    ],
)
def test_replay_notices_damage(tmp_path, damage):
    crawler.estimate(
        "lesmis", "Valjean", method="dtrw", steps=600_000, seed=1, db=tmp_path / "log.db"
    )
    execute(tmp_path / "log.db", damage)
    with pytest.raises(database.LogError, match=r"damaged|lacks answers"):
        crawler.replay(tmp_path / "log.db")


def test_a_locked_log_stops_the_run_cleanly(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.05)
    db, options = tmp_path / "log.db", {"start": 0, "budget": 80, "seed": 1}

    class Locking(Lists):
        async def neighbours(self, node):
            if len(self.asked) == 30:
                self.rival = sqlite3.connect(db)
                self.rival.execute("BEGIN IMMEDIATE")
            return await super().neighbours(node)

    oracle = Locking(LISTS)
    with pytest.raises(database.LogError, match="locked"):
        crawler.estimate(oracle, db=db, **options)
    oracle.rival.close()
    resumed = crawler.resume(db, source=oracle)
    assert len(oracle.asked) == 81
    assert resumed.estimates == crawler.estimate(Lists(LISTS), **options).estimates


def test_a_full_disk_stops_the_run_cleanly(tmp_path):
    resource = pytest.importorskip("resource")
    db, words = (
        tmp_path / "log.db",
        ["lesmis", "--method", "dtrw", "--seed", "1", "--steps", "30000000"],
    )
    full = subprocess.run(
        [*COMMAND, "estimate", *words, "--db", db],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6_000_000, 6_000_000)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1].startswith("walkcensus: cannot use the log")
    assert "Traceback" not in full.stderr
    assert 0 < crawler.replay(db).cost.steps < 3e7
    assert (
        crawler.resume(db)["edges"]
        == crawler.estimate("lesmis", method="dtrw", seed=1, steps=3e7)["edges"]
    )
