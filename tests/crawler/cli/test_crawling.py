import json
import signal
import socket
import subprocess
import sys
import time

import pytest

import crawler
from oracles.mock.mock_api import MockApi
from tests.helpers import COMMAND, walkcensus


def test_estimate_resume_replay_runs_and_export(tmp_path):
    def printed(*words):
        return json.loads(walkcensus(*words, "--json", cwd=tmp_path, check=True).stdout)

    first = printed(
        "estimate", "lesmis", "--start", "Napoleon", "--method", "tours", "--budget", "9"
    )
    assert (first["run"], first["stop_reason"], first["cost"]["queries"]) == (1, "budget", 9)
    assert first["estimates"]["nodes"]["high"] is None
    whole = printed("resume", "--budget", "100")
    assert whole["estimates"]["edges"] == {
        "value": 254,
        "low": 254,
        "high": 254,
        "standard_error": 0,
    }
    assert printed("replay")["estimates"] == whole["estimates"]
    assert printed("runs")["runs"][0]["cost"]["requests"] == 77
    assert "exhausted" in walkcensus("runs", cwd=tmp_path).stdout
    for name in walkcensus("export", cwd=tmp_path, check=True).stdout.split():
        assert (tmp_path / name).stat().st_size > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["estimate", "lesmis", "--start", "Nobody"], "'Nobody' is unknown"),
        (["estimate", "lesmis", "--epsilon", "0"], "epsilon must be"),
        (["estimate", "missing.txt"], "missing.txt"),
        (["estimate", "empty.txt"], "empty.txt"),
        (["estimate", "lesmis", "--db", "no/such/folder.db"], "cannot use the log"),
        (["estimate"], "give a source"),
        (["replay"], "there is no log"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, words, message):
    (tmp_path / "empty.txt").touch()
    done = walkcensus(*words, cwd=tmp_path)
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert (done.returncode in (1, 2), done.stdout) == (True, "")
    assert message in line


def test_a_dead_server_gets_one_line(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/{{node}}"
        done = walkcensus("estimate", url, "--start", "a", cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "gave up" in line


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_crawl_resumes_to_the_same_result(tmp_path, sent):
    with MockApi("pa:nodes=5000", latency=0.005) as api:
        words = ["estimate", api.source, "--start", "7", "--budget", "300", "--seed", "1"]
        crawl = subprocess.Popen(
            [*COMMAND, *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True
        )
        while api.requests < 50 and crawl.poll() is None:
            time.sleep(0.005)
        crawl.send_signal(sent)
        said = crawl.communicate()[1]
        if sent != signal.SIGKILL:
            assert (crawl.returncode, said.split(": ")[-1]) == (130, "walkcensus resume 1\n")
        (row,) = crawler.runs(tmp_path / "walkcensus.db")
        assert row["status"] == ("killed" if sent == signal.SIGKILL else "interrupted")
        assert 49 <= crawler.replay(tmp_path / "walkcensus.db").cost.queries < 300
        resumed = json.loads(walkcensus("resume", "--json", cwd=tmp_path, check=True).stdout)
        assert 0 <= api.requests - 300 <= (sent == signal.SIGKILL)
    unbroken = crawler.estimate(api.memory, 7, budget=300, seed=1)
    assert resumed["estimates"] == unbroken.to_dict()["estimates"]


def test_help_imports_nothing_heavy():
    code = "from crawler.cli.app import build_app; import sys; build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "sqlalchemy", "aiohttp", "networkx", "asyncio"} & set(loaded)
