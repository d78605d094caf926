import asyncio
import itertools
import time

import pytest

import crawler
from crawler.fetching import sender
from oracles import HttpOracle, InputError, OracleError, Quota, RequestFailed, Throttled, Traits
from oracles.mock import MockApi
from tests.helpers import Lists, Paged, lesmis_lists
from tests.scripted import scripted, status


class Moody(Lists):
    """Meets each request with the next of `moods`: an error, or None for an answer."""

    def __init__(self, moods):
        super().__init__(lesmis_lists())
        self.moods, self.times = iter(moods), []

    async def neighbours(self, node):
        self.times.append(time.time())
        if mood := next(self.moods, None):
            raise mood
        return await super().neighbours(node)


def test_back_off_grows_and_is_jittered():
    def pauses():
        trouble = sender._Retries()
        return [trouble.add(0.0, None) for _ in range(30)]

    first = pauses()
    assert all(later > earlier for earlier, later in zip(first[:8], first[2:], strict=False))
    assert max(first) <= 90
    assert first != pauses()


@pytest.mark.parametrize("error", [Throttled(wait=0.3), RequestFailed(wait=0.3)])
def test_a_wait_that_was_asked_for_outlasts_a_restart(error, tmp_path):
    oracle, db = Moody([None, error]), tmp_path / "log.db"
    assert crawler.estimate(oracle, "Valjean", max_requests=2, db=db).stop_reason == "max_requests"
    crawler.resume(db, source=oracle, max_requests=3)
    assert oracle.times[2] - oracle.times[1] >= 0.3


def test_a_long_outage_stops_the_run_with_its_cause_and_loses_nothing(tmp_path):
    oracle = Moody(itertools.chain([None] * 9, itertools.repeat(RequestFailed("HTTP 502"))))
    settings = {"budget": 30, "seed": 1}
    with pytest.raises(OracleError, match=r"gave up after \d+ tries.*HTTP 502"):
        crawler.estimate(oracle, "Valjean", patience=0.2, db=tmp_path / "log.db", **settings)
    oracle.moods = iter(())
    resumed = crawler.resume(tmp_path / "log.db", source=oracle)
    assert resumed.estimates == crawler.estimate(Moody(()), "Valjean", **settings).estimates
    assert len(oracle.asked) == 30


def test_time_spent_throttled_is_not_an_outage():
    oracle = Moody([None, RequestFailed(), Throttled(wait=0.6), RequestFailed()])
    assert crawler.estimate(oracle, "Valjean", budget=5, patience=0.5).cost.requests == 8


def test_endless_throttling_ends_too():
    with pytest.raises(OracleError, match="gave up after 10 tries"):
        crawler.estimate(Moody(itertools.repeat(Throttled(wait=0.01))), "Valjean", patience=0)


@pytest.mark.parametrize("walkers", [1, 8])
async def test_max_requests_counts_retries_and_is_never_passed(walkers):
    async with MockApi("lesmis", dialect="bluesky", page_size=5, faults=0.2, hang=0) as api:
        settings = {"max_requests": 60, "walkers": walkers}
        result = await crawler.estimate_async(api.oracle(), api.start, **settings)
    assert result.cost.requests == api.requests == 60


async def test_githubs_403_is_waited_out_or_is_final_as_its_body_says():
    replies = iter(
        [
            status(403, {"message": "You have exceeded a secondary rate limit"}, Retry_After=0),
            status(403, {"message": "Maximum number of login attempts exceeded"}),
        ]
    )
    async with scripted(lambda _: next(replies)) as server:
        with pytest.raises(OracleError, match="login attempts"):
            await crawler.estimate_async(HttpOracle("github", base_url=server.url), "octocat")
    assert len(server.seen) == 2


def test_a_wait_beyond_the_patience_stops_the_run_and_holds_up_no_later_one(tmp_path):
    db = tmp_path / "log.db"
    for error, options in [
        (RequestFailed(wait=86_400), {}),
        (Throttled(wait=86_400), {"patience": 2}),
    ]:
        oracle = Moody([None, error])
        with pytest.raises(OracleError, match="wait of 86,400 s"):
            crawler.estimate(oracle, "Valjean", db=db, **options)
        assert crawler.resume(db, source=oracle).verdict == "exact"


async def test_a_spent_quota_holds_up_only_its_own_account(tmp_path):
    class Keyed(Paged):
        def __init__(self, account):
            super().__init__(lesmis_lists(), 50)
            self.traits = Traits(name="keyed", account=account)

        async def page(self, *asked):
            page = await super().page(*asked)
            return page._replace(quota=Quota(0 if self.traits.account == "free" else 999, 3600))

    db, waits = tmp_path / "log.db", []
    await crawler.estimate_async(Keyed("free"), "Valjean", budget=1, db=db)
    again = crawler.resume_async(db, source=Keyed("free"), budget=9, progress=waits.append)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(again, 0.5)
    assert max(progress.waiting for progress in waits) > 3000
    assert (await crawler.resume_async(db, source=Keyed("paid"), budget=99)).verdict == "exact"


def test_a_budget_in_credits_is_kept_across_a_resume(tmp_path):
    class Priced(Paged):
        traits = Traits(name="priced", unit="credits")

        def price(self, kind, direction, nodes):
            return 10 if kind == "page" else 1

    db, oracle = tmp_path / "log.db", Priced(lesmis_lists(), 5)
    crawler.estimate(oracle, "Valjean", max_credits=100, seed=1, db=db)
    result = crawler.resume(db, source=oracle, max_credits=250)
    spent = sum(1 if cursor else 10 for _, cursor in oracle.sent)
    assert (result.stop_reason, result.cost.credits) == ("max_credits", spent)
    assert 240 < spent <= 250
    with pytest.raises(InputError, match="a unit of its own"):
        crawler.estimate("lesmis", max_credits=5)


def test_later_pages_keep_to_their_own_rate():
    class Timed(Paged):
        traits = Traits(later_page_rates=((2, 0.1),))

        async def page(self, node, direction, cursor):
            times.extend([time.time()] * bool(cursor))
            return await super().page(node, direction, cursor)

    times = []
    crawler.estimate(Timed(lesmis_lists(), 5), "Valjean", method="rim-tours", budget=1)
    assert len(times) == 7
    assert min(later - first for first, later in zip(times, times[2:], strict=False)) >= 0.1


def test_an_id_past_the_limit_is_refused():
    for name in ("x" * 2049, 10**2048):
        with pytest.raises(OracleError, match="more than 2,048 characters"):
            crawler.estimate(Lists({"a": ["b", name]}), "a")
