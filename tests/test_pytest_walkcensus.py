import shutil
import subprocess
import sys
from pathlib import Path

USERS_TEST = """
from urllib.request import ProxyHandler, build_opener

def test_mine(mock_api):
    api = mock_api("lesmis", page_size=2)
    reply = build_opener(ProxyHandler({})).open(api.source.format(node="Napoleon"))
    assert b"Myriel" in reply.read()
    assert api.requests == 1
"""


def test_a_user_gets_the_fixture_even_with_a_module_called_crawler(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TEST)
    (tmp_path / "crawler.py").touch()
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_the_fixture_serves_a_log(mock_api, tmp_path):
    db = shutil.copy(Path(__file__).parents[1] / "fixtures/logs/format-0001.db", tmp_path)
    assert mock_api(db, run=1, dialect="github").graph.label.startswith("run 1 of")
