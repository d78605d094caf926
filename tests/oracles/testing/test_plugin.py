import subprocess
import sys

USERS_TEST = """
from urllib.request import urlopen

def test_mine(mock_api):
    api = mock_api("lesmis", page_size=2)
    assert b"Myriel" in urlopen(api.source.format(node="Napoleon")).read()
    assert api.requests == 1
"""


def test_a_user_gets_the_fixture_by_installing_the_package(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TEST)
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
