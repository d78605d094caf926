import subprocess
import sys

import pytest
from distributed import Client, LocalCluster

from crawler.lab.simulation import simulate
from crawler.lab.study_journal import StudyJournal

STUDY = {"method": ["dtrw", "tours"], "steps": 300_000, "private": 0.1, "runs": 60}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and two worker processes that nothing restarts."""
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
        command += ["--host", "127.0.0.1", "--nthreads", "2", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)]
        workers = {name: subprocess.Popen([*command, "--name", name]) for name in ("a", "b")}
        try:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
                yield address, client, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_busy_worker_gives_the_local_numbers(cluster, monkeypatch):
    address, client, workers = cluster
    local = simulate("lesmis", **STUDY, workers=1)
    add, done, done_at_kill = StudyJournal.add, [], []

    def add_then_kill(journal, cell, batch):
        add(journal, cell, batch)
        done.extend(batch)
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if len(done) >= 4 and busy and not done_at_kill:
            workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
            done_at_kill.append(len(done))

    monkeypatch.setattr(StudyJournal, "add", add_then_kill)
    remote = simulate("lesmis", **STUDY, dask=address)
    assert 0 < done_at_kill[0] < len(done) == 120
    assert [worker.poll() is None for worker in workers.values()].count(True) == 1
    assert remote.runs() == local.runs()

    async def unimportable(walker, hop=0):
        node = walker.starts[0]
        while True:
            around = await walker.neighbours(node)
            walker.step(node, weight=1 / len(around))
            node = around[(walker.random.integers(len(around)) + hop) % len(around)]

    own = {"method": unimportable, "params": {"hop": [0, 1]}, "steps": 100, "runs": 2}
    assert simulate("lesmis", **own, dask=address).runs() == simulate("lesmis", **own).runs()
