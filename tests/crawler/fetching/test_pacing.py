import asyncio
import random
import time

import pytest

import crawler
from crawler.fetching.pacing import LONGEST_WAIT, Allowance, Pacer
from oracles import Page, Quota, Traits
from oracles.mock import MockApi
from tests.helpers import Lists, scale_free_lists

LISTS = scale_free_lists(500)
GRAPH = "pa:nodes=2000,links=5,seed=1"


class Timed(Lists):
    traits = Traits(name="timed", rates=((10, 0.3),))

    async def neighbours(self, node):
        self.asked.append(time.time())
        return self.lists[node]


@pytest.mark.parametrize("walkers", [1, 16])
def test_the_rate_holds_across_a_resume_and_a_new_run(tmp_path, walkers):
    oracle, db = Timed(LISTS), tmp_path / "log.db"
    crawler.estimate(oracle, 0, budget=18, walkers=walkers, db=db)
    crawler.resume(db, source=oracle, budget=29)
    crawler.estimate(oracle, 0, budget=15, walkers=walkers, db=db)
    times = oracle.asked
    assert len(times) == 44
    assert min(later - first for first, later in zip(times, times[10:], strict=False)) >= 0.29


@pytest.mark.parametrize("dialect", ["plain", "mastodon"])
async def test_reply_headers_alone_keep_many_walkers_within_the_allowance(dialect, tmp_path):
    async with MockApi(GRAPH, dialect=dialect, rate="10/0.2s", latency=0.005) as api:
        oracle, db = api.oracle(rate="none"), tmp_path / "log.db"
        await crawler.estimate_async(oracle, api.start, budget=38, walkers=32, db=db)
        await crawler.resume_async(db, budget=60)
    assert api.requests >= 60
    assert api.counts["throttled"] == 0


async def test_replies_that_overtake_each_other_never_overdraw_a_quota():
    rng, left = random.Random(1), 100
    pacer = Pacer((), (), 0.0, lambda _: None)

    async def ask():
        nonlocal left
        await pacer.admit()
        sent_at = time.time()
        await asyncio.sleep(rng.uniform(0, 0.005))
        left -= 1
        reply = Page([], quota=Quota(max(left, 0), 3600))
        await asyncio.sleep(rng.uniform(0, 0.02))
        pacer.settle(reply, sent_at, time.time())

    tasks = [asyncio.create_task(ask()) for _ in range(150)]
    async with asyncio.timeout(20):
        while left > 0 or pacer.in_flight:
            await asyncio.sleep(0.01)
    await asyncio.sleep(0.05)
    for task in tasks:
        task.cancel()
    assert left == 0


def test_an_absurd_wait_ends_after_a_day():
    assert Pacer((), (), 0.0, print).hold(1e12) <= time.time() + LONGEST_WAIT
    allowance = Allowance()
    allowance.note(Page([], quota=Quota(0, 1e12)), 0.0, 0.0)
    assert (allowance.room(1.0), allowance.room(LONGEST_WAIT)) == (0, 1)


@pytest.mark.parametrize(("concurrency", "most"), [(None, 8), (3, 3)])
def test_requests_in_flight_are_bounded(concurrency, most):
    oracle = Lists(LISTS, jitter=0.002)
    oracle.traits = Traits(concurrency=concurrency)
    crawler.estimate(oracle, 0, budget=150, walkers=8, seed=1)
    assert oracle.most_in_flight == most
