import asyncio
import json
import math

import networkx as nx
import numpy as np
import pytest

import crawler
import oracles
from oracles.paged import Offer, PagedMemoryOracle
from tests.helpers import Lists, Paged, lesmis_lists, scale_free_lists, walkcensus

LISTS = scale_free_lists(1500)
MEAN_DEGREE = sum(map(len, LISTS.values())) / 1500


async def simple(walker):
    node = walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        walker.step(node, weight=1 / len(around))
        node = around[walker.random.integers(len(around))]


async def metropolis(walker, lazy=0.0):
    node = walker.starts[0]
    while True:
        around = await walker.neighbours(node)
        drawn = around[walker.random.integers(len(around))]
        odds = len(around) / len(await walker.neighbours(drawn))
        if walker.random.random() < (1 - lazy) * min(odds, 1):
            node = drawn
        walker.step(node, weight=1)


@pytest.mark.parametrize("walk", [simple, metropolis])
def test_weights_give_sizes_means_and_shares_without_bias(walk):
    small = {"small": lambda node: node.degree <= 3}
    result = crawler.estimate(
        Lists(LISTS), 0, method=walk, steps=60_000, seed=1, node_functions=small
    )
    truths = {
        "nodes": 1500,
        "mean_degree": MEAN_DEGREE,
        "mean(small)": np.mean([len(others) <= 3 for others in LISTS.values()]),
    }
    for name, truth in truths.items():
        assert result[name].low <= truth <= result[name].high < 1.15 * truth
    assert (result.method, result.stop_reason, result.cost.steps) == (
        walk.__name__,
        "steps",
        60_000,
    )


def test_a_walk_is_logged_resumed_and_replayed_without_its_code(tmp_path):
    db, oracle = tmp_path / "log.db", Paged(LISTS, 7)
    options = {"method": metropolis, "params": {"lazy": 0.1}, "seed": 4}
    crawler.estimate(oracle, 0, budget=100, db=db, **options)
    with pytest.raises(oracles.InputError, match="give it as `method` again"):
        crawler.resume(db, source=oracle, budget=300)
    resumed = crawler.resume(db, source=oracle, budget=300, method=metropolis)
    unbroken = crawler.estimate(Paged(LISTS, 7), 0, budget=300, **options)
    assert len(oracle.sent) == len(set(oracle.sent))
    assert (resumed.estimates, resumed.cost, resumed.notes) == (
        unbroken.estimates,
        unbroken.cost,
        unbroken.notes,
    )
    assert crawler.replay(db).estimates == resumed.estimates
    steps = crawler.open_run(db).table("steps").to_pydict()
    assert len(steps["step"]) == resumed.cost.steps
    assert all(
        u == v or int(v) in LISTS[int(u)]
        for u, v in zip(steps["source"], steps["target"], strict=True)
    )
    assert crawler.write_report(db, out=tmp_path / "page.html").stat().st_size


def test_an_edited_walk_carries_on_with_the_answers_paid_for(tmp_path):
    db, oracle = tmp_path / "log.db", Lists(LISTS)
    first = crawler.estimate(oracle, 0, method=simple, budget=150, seed=1, db=db)
    resumed = crawler.resume(db, source=oracle, method=metropolis, budget=400)
    assert len(oracle.asked) == len(set(oracle.asked)) == 400
    assert "The walk has changed" in str(resumed)
    assert len(crawler.open_run(db).table("steps")) == resumed.cost.steps > first.cost.steps
    assert crawler.replay(db).estimates == resumed.estimates
    again = crawler.resume(db, source=oracle, method=metropolis, budget=500)
    assert "from the 150 answers" in str(again)
    assert len(oracle.asked) == len(set(oracle.asked)) == 500


def test_the_latest_reports_stand_even_on_a_network_read_whole(tmp_path):
    async def counting(walker):
        for count, node in enumerate(await walker.neighbours(walker.starts[0])):
            walker.report(count=count, mean_degree=crawler.Estimate(3, 2, math.inf))
            await walker.neighbours(node)

    result = crawler.estimate(nx.star_graph(9), 0, method=counting, db=tmp_path / "log.db")
    assert (result["count"].value, result["nodes"].value) == (8, 10)
    assert result["mean_degree"] == crawler.Estimate(3, 2, math.inf)
    assert crawler.replay(tmp_path / "log.db").estimates == result.estimates


@pytest.mark.parametrize("together", ["gather", "neighbours_of"])
def test_asks_made_together_are_in_flight_together_and_repeat_exactly(together):
    async def rings(walker):
        ring = walker.starts
        while True:
            if together == "gather":
                lists = await asyncio.gather(*map(walker.neighbours, ring))
            else:
                lists = await walker.neighbours_of(ring)
            await asyncio.sleep(0.001)
            ring = list(dict.fromkeys(other for around in lists for other in around))[:60]
            for node in ring:
                walker.step(node)

    slow, prompt = Lists(LISTS, jitter=0.002), Lists(LISTS)
    for oracle in (slow, prompt):
        result = crawler.estimate(oracle, 900, method=rings, budget=50, walkers=8)
    assert slow.asked == prompt.asked
    assert (slow.most_in_flight, result.cost.queries) == (8, 50)


def test_the_richer_asks_cost_one_request_each():
    graph, seen = nx.star_graph(250), {}
    offer = Offer(
        api="seek_lookup_batch", page_size=100, order="id", counts_batch=25, pages_batch=50
    )

    async def browse(walker):
        hub = walker.starts[0]
        seen["last"] = await walker.page(hub, 2)
        seen["counts"] = await walker.counts(seen["last"].ids)
        seen["firsts"] = await walker.first_pages(seen["last"].ids)
        seen["whole"] = await walker.neighbours(hub)

    result = crawler.estimate(PagedMemoryOracle(graph, offer), 0, method=browse)
    assert seen["last"] == (tuple(range(201, 251)), False, 250)
    assert seen["counts"] == [1] * 50
    assert {page.ids for page in seen["firsts"]} == {(0,)}
    assert seen["whole"] == tuple(range(1, 251))
    assert (result.stop_reason, result.cost.requests) == ("finished", 3 + 2 + 1)


def test_directions_and_private_nodes():
    seen = {}

    async def look(walker):
        for direction in ("any", "out", "in"):
            seen[direction] = set(await walker.neighbours("a", direction))
        seen["private"] = await walker.neighbours("c")

    graph = nx.DiGraph(["ab", "ba", "ac", "da"])
    crawler.estimate(oracles.MemoryOracle(graph, private=["c"]), "a", method=look)
    assert seen == {"any": set("bcd"), "out": set("bc"), "in": set("bd"), "private": ()}


async def stray(walker):
    await walker.neighbours("Nobody")


async def weightless(walker):
    walker.step(walker.starts[0], weight=math.nan)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": stray}, "'Nobody', which is not a start"),
        ({"method": weightless}, "must be 0 or more"),
        ({"method": lambda walker: None}, "a name or an async function"),
        ({"method": simple, "params": {"lazy": 1}}, "unexpected keyword argument 'lazy'"),
        ({"method": metropolis, "params": {"lazy": object()}}, "must be numbers, text or lists"),
        ({"params": {"lazy": 1}}, "for a walk of your own"),
        ({"method": "missing.py:mine"}, "there is no file missing.py"),
    ],
)
def test_a_faulty_walk_is_named(options, message):
    with pytest.raises(oracles.InputError, match=message):
        crawler.estimate(Lists(lesmis_lists()), "Valjean", **options)


def test_a_walk_that_raises_loses_no_answer(tmp_path):
    async def brittle(walker):
        await walker.neighbours_of(await walker.neighbours(walker.starts[0]))
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        crawler.estimate(Lists(lesmis_lists()), "Myriel", method=brittle, db=tmp_path / "log.db")
    record = crawler.open_run(tmp_path / "log.db")
    assert (record.status, record.cost.queries) == ("failed", 11)


MINE = """
open("loaded", "a").close()

class Api:
    async def neighbours(self, node):
        return [(int(node) + 1) % 50, (int(node) - 1) % 50]

async def mine(walker, stride=0):
    node = walker.starts[0]
    while True:
        node = (await walker.neighbours(node))[stride]
        walker.step(node, weight=1)
"""


def test_the_command_line_loads_only_what_is_typed(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    words = ["--method", "mine.py:mine", "--json"]
    first = walkcensus(
        "estimate",
        "mine.py:Api",
        "--start=0",
        "--param",
        "stride=1",
        "--budget=9",
        *words,
        cwd=tmp_path,
    )
    assert json.loads(first.stdout)["cost"]["queries"] == 9
    (tmp_path / "loaded").unlink()
    with pytest.raises(oracles.InputError, match="must be given again"):
        crawler.resume(tmp_path / "walkcensus.db", budget=99)
    assert crawler.replay(tmp_path / "walkcensus.db").method == "mine"
    assert not (tmp_path / "loaded").exists()
    rest = walkcensus("resume", "--source=mine.py:Api", "--budget=99", *words, cwd=tmp_path)
    assert json.loads(rest.stdout)["estimates"]["nodes"]["value"] == 50
