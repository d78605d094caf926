import pytest

from oracles import HttpOracle


@pytest.fixture
def profile(tmp_path):
    """Makes the oracle for a profile's text. Without a server's URL, nothing may be sent."""

    def make(text, url="http://127.0.0.1:1", **options):
        path = tmp_path / "api.toml"
        path.write_text(text, "utf-8")
        return HttpOracle(path, base_url=url, **options)

    return make


@pytest.fixture(autouse=True)
def _private_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
