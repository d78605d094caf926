"""A run is a function of its lists, seed and settings."""

import asyncio
import dataclasses

import networkx as nx
import pytest

import crawler
import oracles
from oracles.mock.mock_api import MockApi
from tests.helpers import METHODS, Lists, Paged, damaged, lesmis_lists, scale_free_lists

LISTS = scale_free_lists(1500)


def outcome(result, db=None):
    steps = db and crawler.open_run(db, result.run).table("steps").to_pydict()
    cost = dataclasses.replace(result.cost, requests=0, reused=0)
    return result.estimates, result.distributions, cost, result.stop_reason, steps


@pytest.mark.parametrize("walkers", [1, 8])
@pytest.mark.parametrize("method", METHODS)
def test_memory_store_http_and_replay_agree(tmp_path, method, walkers):
    edges, db = tmp_path / "graph.txt", tmp_path / "log.db"
    nx.write_edgelist(nx.Graph(LISTS), edges, data=False)
    oracles.import_graph(edges, tmp_path / "store.db")
    method = "rim-tours" if method == "auto" else method  # auto walks otherwise on pages
    options = {"method": method, "budget": 120, "seed": 7, "walkers": walkers, "db": db}
    memory = crawler.estimate(edges, **options)
    store = crawler.estimate(tmp_path / "store.db", **options)
    with MockApi(edges, page_size=10) as api:
        http = crawler.estimate(api.oracle(), memory.start, **options)
        assert http.cost.requests == api.requests > 120
    edges.unlink()
    expected = outcome(memory, db)
    assert len(expected[-1]["step"]) == memory.cost.steps
    for other in (store, http, crawler.replay(db, memory.run), crawler.replay(db)):
        assert outcome(other, db) == expected


@pytest.mark.parametrize("stop", [{"budget": 200}, {"epsilon": "30%"}, {"steps": 300}])
@pytest.mark.parametrize("method", ["auto", "tours", "nbrw"])
def test_latency_changes_nothing_and_queries_are_what_the_oracle_saw(method, stop):
    lists, _ = damaged(LISTS, 0, 0.05, 0.1, seed=1)
    prompt, slow = Lists(lists), Lists(lists, jitter=0.001)
    options = {"start": [0], "method": method, "seed": 3, "walkers": 12, **stop}
    first, second = (crawler.estimate(oracle, **options) for oracle in (prompt, slow))
    assert outcome(first) == outcome(second)
    assert first.cost.queries == len(set(slow.asked)) <= stop.get("budget", 1500)
    assert first.cost.queries <= second.cost.requests == len(slow.asked) < first.cost.queries + 30
    assert first.cost.steps <= stop.get("steps", 10**8)
    assert 1 < slow.most_in_flight <= 12


@pytest.mark.parametrize("walkers", [1, 8])
@pytest.mark.parametrize("method", METHODS)
def test_a_spent_budget_resumes_into_the_longer_run(tmp_path, method, walkers):
    db, oracle = tmp_path / "log.db", Lists(LISTS)
    options = {"start": 5, "method": method, "seed": 2, "walkers": walkers, "db": db}
    crawler.estimate(oracle, budget=90, **options)
    resumed = crawler.resume(db, source=oracle, budget=250)
    assert len(oracle.asked) == len(set(oracle.asked)) == resumed.cost.requests == 250
    assert outcome(resumed, db) == outcome(
        crawler.estimate(Lists(LISTS), budget=250, **options), db
    )


@pytest.mark.parametrize("method", ["auto", "dtrw"])
def test_a_failure_at_any_request_resumes_without_repeating_one(tmp_path, method):
    lists = lesmis_lists()
    options = {"start": "Valjean", "method": method, "seed": 1, "budget": 12}
    unbroken = Paged(lists, 5)
    expected = outcome(
        crawler.estimate(unbroken, db=tmp_path / "log.db", **options), tmp_path / "log.db"
    )
    for number in range(len(unbroken.sent)):
        oracle = Paged(lists, 5, fail_at=number)
        with pytest.raises(oracles.OracleError, match="token expired"):
            crawler.estimate(oracle, db=tmp_path / "log.db", **options)
        resumed = crawler.resume(tmp_path / "log.db", source=oracle)
        assert outcome(resumed, tmp_path / "log.db") == expected
        assert oracle.sent == unbroken.sent
        assert resumed.cost.requests == len(unbroken.sent) + 1


@pytest.mark.parametrize("walkers", [1, 6])
def test_max_requests_gives_a_resumable_prefix(tmp_path, walkers):
    db, oracle = tmp_path / "log.db", Paged(LISTS, 4)
    options = {"start": 9, "seed": 1, "budget": 100, "walkers": walkers, "db": db}
    cut = crawler.estimate(oracle, max_requests=50, **options)
    assert (cut.stop_reason, cut.cost.requests, len(oracle.sent)) == ("max_requests", 50, 50)
    assert outcome(crawler.replay(db)) == outcome(cut)
    resumed = crawler.resume(db, source=oracle, max_requests=10_000)
    unbroken = Paged(LISTS, 4)
    assert outcome(resumed, db) == outcome(crawler.estimate(unbroken, **options), db)
    assert sorted(oracle.sent, key=str) == sorted(unbroken.sent, key=str)


async def test_a_cancelled_run_keeps_the_answers_in_flight(tmp_path):
    db, oracle = tmp_path / "log.db", Lists(LISTS, jitter=0.005)
    options = {"start": 9, "seed": 1, "budget": 300, "walkers": 4}
    task = asyncio.create_task(crawler.estimate_async(oracle, db=db, **options))
    while len(oracle.asked) < 50:
        await asyncio.sleep(0.001)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    record = crawler.open_run(db)
    assert (record.status, record.cost.queries) == ("interrupted", len(oracle.asked))
    assert crawler.replay(db).estimates == record.result.estimates
    resumed = await crawler.resume_async(db, source=oracle)
    assert len(oracle.asked) == 300
    assert outcome(resumed) == outcome(crawler.estimate(Lists(LISTS), **options))


def test_a_new_stop_replaces_a_free_one_that_was_reached(tmp_path):
    db, options = tmp_path / "log.db", {"start": "Valjean", "method": "dtrw", "seed": 1}
    first = crawler.estimate("lesmis", epsilon=10, db=db, **options)
    assert outcome(crawler.resume(db)) == outcome(first)
    longer = crawler.resume(db, steps=700_000)
    assert outcome(longer) == outcome(crawler.estimate("lesmis", steps=700_000, **options))
    assert crawler.resume(db, epsilon=50).cost.steps >= 700_000
    assert crawler.replay(db).estimates == crawler.open_run(db).result.estimates
    with pytest.raises(oracles.InputError, match="budget cannot be less"):
        crawler.resume(db, budget=10)


@pytest.mark.parametrize("stop", [{}, {"budget": 100}, {"steps": 5000}])
@pytest.mark.parametrize("method", METHODS)
def test_logging_changes_nothing(tmp_path, method, stop):
    options = {"start": "Valjean", "method": method, "seed": 1, **stop}
    logged = crawler.estimate("lesmis", db=tmp_path / "log.db", **options)
    assert outcome(logged) == outcome(crawler.estimate("lesmis", **options))


def test_the_default_budget_outlives_a_new_epsilon(tmp_path):
    first = crawler.estimate("grid:nodes=40000", seed=1, db=tmp_path / "log.db")
    resumed = crawler.resume(tmp_path / "log.db", epsilon="1%")
    assert first.cost.queries == resumed.cost.queries == 10_000


def test_a_node_that_always_fails_can_be_left_out(tmp_path):
    class Stuck(Paged):
        async def page(self, node, direction, cursor):
            if node == "Javert" and cursor:
                raise TimeoutError
            return await super().page(node, direction, cursor)

    db, oracle = tmp_path / "log.db", Stuck(lesmis_lists(), 5)
    with pytest.raises(oracles.OracleError, match="asked about 'Javert'"):
        crawler.estimate(oracle, "Valjean", budget=100, patience=0, seed=1, db=db)
    resumed = crawler.resume(db, source=oracle, leave_out="Javert")
    assert (resumed["nodes"].value, resumed["edges"].value) == (76, 254 - 17)
    assert outcome(crawler.replay(db)) == outcome(resumed)


def test_attributes_are_the_same_live_and_logged(tmp_path):
    class Odd(Paged):
        async def page(self, node, direction, cursor):
            page = await super().page(node, direction, cursor)
            return page._replace(attributes={"kind": [(1, 2), float("nan"), "x"][node % 3]})

    db, options = tmp_path / "log.db", {"start": 0, "share": "kind", "seed": 1}
    crawler.estimate(Odd(LISTS, 50), budget=100, db=db, **options)
    resumed = crawler.resume(db, source=Odd(LISTS, 50), budget=200)
    assert outcome(resumed) == outcome(crawler.estimate(Odd(LISTS, 50), budget=200, **options))
