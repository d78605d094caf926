import math

import pytest

from crawler.lab.cells import Cell
from crawler.lab.experiment import Outcome
from crawler.lab.scores import need, score


def outcome(*estimate, queries=10):
    return Outcome(0, 50, queries, 2 * queries, "budget", {"nodes": estimate} if estimate else {})


def test_each_measure_on_runs_worked_by_hand():
    runs = [outcome(110, 90, 130), outcome(80, 70, 90), outcome(100, 100, 100)]
    runs.append(outcome(130, 50, math.inf, queries=30))
    found = score(Cell("auto"), runs, "nodes", 100, confidence=0.6)
    assert found.bias == pytest.approx(0.05)
    assert found.rmse == pytest.approx(math.sqrt(0.14 / 4))
    assert found.error_bound == pytest.approx(0.2)
    assert (found.coverage, found.bounded) == (0.75, 0.75)
    assert found.half_width == pytest.approx(0.15)
    assert found.bounded_misses == pytest.approx(1 / 3)
    assert (found.mean_queries, found.mean_requests, found.mean_steps) == (15, 30, 50)


def test_a_run_without_an_estimate_counts_against_the_method():
    found = score(Cell("auto"), [outcome(100, 90, 110), outcome()], "nodes", 100, 0.95)
    assert (found.bias, found.coverage, found.error_bound) == (-0.5, 0.5, 1)


@pytest.mark.parametrize(
    ("errors", "relation", "queries"),
    [
        ([0.4, 0.2, 0.05], "about", math.sqrt(400 * 1600)),
        ([0.05, 0.2, 0.05], "about", math.sqrt(400 * 1600)),
        ([0.4, 0.2, 0], "at most", 1600),
        ([0.09, 0.05, 0.02], "at most", 100),
        ([0.4, 0.05, 0.2], "over", 1600),
    ],
)
def test_the_need_is_where_the_error_falls_below_the_precision_for_good(errors, relation, queries):
    scores = [
        score(Cell("auto", budget=q), [outcome(1 + error, 0, 9, queries=q)], "nodes", 1, 0.95)
        for q, error in zip([100, 400, 1600], errors, strict=True)
    ]
    found = need(scores[::-1], 0.1)
    assert found.relation == relation
    assert (found.queries, found.requests) == pytest.approx((queries, 2 * queries))
