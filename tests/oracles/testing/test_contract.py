import asyncio
import random

import networkx as nx
import pytest

from oracles import MemoryOracle, Page, Traits
from oracles.testing import check_oracle
from tests.helpers import Lists, Paged, lesmis_lists

LISTS = lesmis_lists()


@pytest.mark.parametrize(
    ("oracle", "start"),
    [
        (Lists(LISTS), "Valjean"),
        (Paged(LISTS, 5), "Valjean"),
        (MemoryOracle(nx.gnp_random_graph(30, 0.2, seed=1, directed=True)), 0),
    ],
)
async def test_sound_oracles_pass(oracle, start):
    assert await check_oracle(oracle, start) is None


class Blocking:
    def neighbours(self, node):
        return LISTS[node]


class Shuffled:
    async def neighbours(self, node):
        return random.sample(LISTS[node], len(LISTS[node]))


class SharedState:
    async def neighbours(self, node):
        self.node = node
        await asyncio.sleep(0)
        return LISTS[self.node]


class EmptyForMissing:
    async def neighbours(self, node):
        return LISTS.get(node, [])


class Paging:
    def __init__(self, page, **traits):
        self.reply, self.traits = page, Traits(**traits)

    async def page(self, node, direction, cursor):
        return self.reply


@pytest.mark.parametrize(
    ("oracle", "rule"),
    [
        (object(), "needs neighbours"),
        (Blocking(), "async def"),
        (Shuffled(), "changed order"),
        (SharedState(), "beside others"),
        (EmptyForMissing(), "must raise NodeUnavailable"),
        (Paged(LISTS, 5), "raise NodeUnavailable for a missing node"),
        (Lists({"Valjean": "Javert"}), "list of ids"),
        (Lists({"Valjean": [1.0]}), "str or int"),
        (Lists({"Valjean": []}), "must have neighbours"),
        (Lists(LISTS | {"Javert": ["Fantine"]}), "does not list it back"),
        (Paging(["a"]), "must return an oracles.Page"),
        (Paging(Page(["a"], "again")), "does not end"),
        (Paging(Page(["a"], 2)), "cursor must be text"),
        (Paging(Page(["a"], None, {"at": object()})), "JSON data"),
        (Paging(Page(["a"], None, None, [{}, {}])), "one entry for each id"),
        (Paging(Page(["a"]), directions=("in",)), "directions"),
    ],
)
async def test_each_broken_rule_is_named(oracle, rule):
    with pytest.raises(AssertionError, match=rule):
        await check_oracle(oracle, "Valjean", unavailable=["nobody"])
