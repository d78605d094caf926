import math

import pytest

import crawler
from crawler.driver.stopping import StoppingRule, forecast
from crawler.estimators.base import Estimator
from crawler.result import Cost, Estimate
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace
from oracles import MemoryOracle, Traits
from oracles.paged import Offer, PagedMemoryOracle


class Scripted(Estimator):
    """Gives the interval that `script` names for the requests spent so far."""

    cost_unit = "requests"

    def __init__(self, script, links, **settings):
        known = KnownGraph([0])
        known.add(0, [1])
        super().__init__(known, Trace(), Settings(**settings), Traits(), "scripted")
        self.script, self.links = script, links

    def size(self):
        return {"nodes": self.script(self.known.replies)}

    def unseen_links(self):
        return self.links and self.links(self.known.replies)


def cost_of_stop(script, links=None, **settings):
    estimator = Scripted(script, links, **settings)
    rule = StoppingRule(estimator)
    for estimator.known.replies in range(20_000):
        if rule.reason():
            return estimator.known.replies
    return math.inf


def tight(value):
    return Estimate(value, 0.99 * value, 1.01 * value)


@pytest.mark.parametrize("before", [Estimate.at_least(10), Estimate(50_000, 30_000, 70_000)])
def test_an_interval_must_hold_while_the_cost_doubles(before):
    assert 1000 <= cost_of_stop(lambda n: before if n < 500 else tight(80_000), epsilon="5%") < 1400


def test_an_interval_that_narrows_within_the_earlier_ones_stops_at_once():
    wide = Estimate(50_000, 20_000, 90_000)
    assert 500 <= cost_of_stop(lambda n: wide if n < 500 else tight(80_000), epsilon="5%") <= 650


def test_a_small_network_is_given_the_cost_of_reading_it_and_no_more():
    assert 2000 < cost_of_stop(lambda _: tight(500), epsilon="5%") < 2400
    assert cost_of_stop(lambda _: tight(5000), epsilon="5%") < 50
    assert cost_of_stop(lambda _: tight(5000)) > 10_000


def test_only_the_default_stop_waits_until_few_links_could_hide_a_part():
    def links(spent):
        return 300_000 / spent

    assert 3000 <= cost_of_stop(lambda _: tight(50_000), links) < 3500
    assert cost_of_stop(lambda _: tight(50_000), links, epsilon="5%") < 50


def test_a_forecast_exceeds_what_is_spent_when_most_lists_lead_nowhere():
    oracle = MemoryOracle("digraph:nodes=20000,reciprocity=0.05", directions=["out"])
    result = crawler.estimate(oracle, 5, seed=407146360)
    assert result["nodes"].high < result.cost.queries < result.forecast.amount / 1.5


def test_a_forecast_comes_true_and_is_in_requests_if_the_source_pages():
    oracle = PagedMemoryOracle("pa:nodes=30000", Offer(api="cursor", page_size=30))
    options = {"method": "rim-tours", "seed": 1, "epsilon": "4%"}
    forecast = crawler.estimate(oracle, budget=1500, **options).forecast
    assert forecast.unit == "requests"
    spent = crawler.estimate(oracle, **options).cost.requests
    assert spent / 2 < forecast.amount < spent * 2


def test_a_forecast_gives_the_hours_that_the_slowest_binding_rate_allows():
    estimator = Scripted(None, None, epsilon="5%")
    estimator.traits = Traits(rates=((10, 1), (1000, 3600), (100_000, 86_400 * 100)))
    found = forecast(estimator, {"nodes": Estimate(100, 90, 110)}, Cost(requests=2000))
    assert (found.amount, found.unit) == (12_000, "requests")  # (1.1 × 10/90 ÷ 5%)² times 2,000
    assert found.hours == pytest.approx(10)
