import os

from tests.helpers import walkcensus


def test_a_first_run_says_it_is_compiling_and_needs_no_writable_cache(tmp_path):
    nowhere = tmp_path / "file"
    nowhere.touch()
    only_there = {
        "NUMBA_CACHE_DIR": str(nowhere / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    done = walkcensus(
        "estimate", "lesmis", "--method", "rw", cwd=tmp_path, env=os.environ | only_there
    )
    assert (done.returncode, done.stderr.count("Compiling")) == (0, 1)
    assert "254  exact" in done.stdout
