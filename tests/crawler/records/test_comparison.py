import json
from itertools import combinations

import pytest

import crawler
import oracles
from tests.helpers import walkcensus


def test_growth_is_found_and_an_unchanged_network_seldom_seems_to_change():
    small, large = (oracles.MemoryOracle(f"pa:nodes={nodes}") for nodes in (3000, 4500))
    before = [crawler.estimate(small, budget=500, seed=seed, by="degree") for seed in range(14)]
    same = [crawler.compare(*pair) for pair in combinations(before, 2)]
    assert sum(bool(comparison.changed) for comparison in same) <= 0.07 * len(same)
    after = [crawler.estimate(large, budget=500, seed=seed) for seed in range(20, 28)]
    grown = [crawler.compare(*pair) for pair in zip(before, after, strict=False)]
    assert all("grew" in str(comparison) for comparison in grown)
    assert sum(c["nodes"].ratio.low <= 1.5 <= c["nodes"].ratio.high for c in grown) >= 7
    assert sum(c["nodes"].difference.low <= 1500 <= c["nodes"].difference.high for c in grown) >= 7


def test_a_lower_bound_leaves_the_change_open():
    first = crawler.estimate("grid:nodes=10000", budget=100, seed=1)
    comparison = crawler.compare(first, crawler.estimate("grid:nodes=10000", budget=200, seed=2))
    assert not comparison["nodes"].difference.bounded
    assert "nodes" not in comparison.changed
    assert "only a lower bound" in str(comparison)
    with pytest.raises(oracles.InputError, match="only to logged runs"):
        crawler.compare(first, first, triangles=True)


def test_the_command_compares_across_logs_with_further_measures(tmp_path):
    crawler.estimate("lesmis", budget=99, db=tmp_path / "a.db")
    crawler.estimate("pa:nodes=154", budget=999, db=tmp_path / "b.db")
    done = walkcensus(
        "compare", "1", "b.db:1", "--db", "a.db", "--triangles", "--json", cwd=tmp_path
    )
    found = json.loads(done.stdout)
    assert found["changes"]["nodes"]["ratio"] == {
        "value": 2,
        "low": 2,
        "high": 2,
        "standard_error": 0,
    }
    assert found["changes"]["triangles"]["before"]["value"] == pytest.approx(467)
    assert "nodes" in found["changed"]
