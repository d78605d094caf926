import itertools
import time

import pytest

import crawler
from crawler.fetching import sender
from oracles import HttpOracle, OracleError, RequestFailed, Throttled
from oracles.mock import MockApi
from tests.helpers import Lists, lesmis_lists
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
