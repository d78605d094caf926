import asyncio
import random
from dataclasses import replace

import networkx as nx
import pytest

from oracles import BatchTooLarge, MemoryOracle, Page, Traits
from oracles.paged import Offer, PagedMemoryOracle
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
        (Paging(["a"]), "type oracles.Page"),
        (Paging(Page(["a"], "again")), "does not end"),
        (Paging(Page(["a"], 2)), "cursor must be text"),
        (Paging(Page(["a"], None, {"at": object()})), "JSON data"),
        (Paging(Page(["a"], None, None, [{}, {}])), "one entry for each id"),
        (Paging(Page(["a"]), directions=("in",)), "directions"),
        (Paging(Page(["a"]), counts_batch=5), r"needs counts\(\)"),
        (Paging(Page(["a", "b"], "on"), page_size=1), "more than traits.page_size"),
        (Paging(Page(["a"], listed_unavailable=["b"])), "must be in ids"),
        (Paging(Page(["a"]), kinds=("user", "repo")), "kind:id"),
    ],
)
async def test_each_broken_rule_is_named(oracle, rule):
    with pytest.raises(AssertionError, match=rule):
        await check_oracle(oracle, "Valjean", unavailable=["nobody"])


def rich(**offer):
    offer = Offer("lookup_inline_seek_batch", page_size=5, **offer)
    return PagedMemoryOracle("lesmis", offer, private=["Javert"])


def spoiled(method, change, **traits):
    """An oracle with every ability, where `change(real method, *arguments)` stands in for one."""
    oracle = rich()
    real = getattr(oracle, method)
    setattr(oracle, method, lambda *arguments: change(real, *arguments))
    oracle.traits = replace(oracle.traits, **traits)
    return oracle


def with_fields(**fields):
    async def change(real, *arguments):
        return (await real(*arguments))._replace(**fields)

    return change


async def heavy(real, nodes, direction):
    if len(nodes) > 4:
        raise BatchTooLarge
    return await real(nodes, direction)


async def without_cursors(real, nodes, direction):
    return [page and page._replace(cursor=None) for page in await real(nodes, direction)]


async def without_unavailable(real, nodes, direction):
    return [page for page in await real(nodes, direction) if page]


async def test_an_oracle_with_every_ability_passes():
    assert await check_oracle(spoiled("pages", heavy), "Valjean", unavailable=["Javert"]) is None


async def test_counts_that_are_only_hints_must_be_declared():
    with pytest.raises(AssertionError, match="exact_counts=False"):
        await check_oracle(rich(counts_nonsense=0.5), "Valjean")
    await check_oracle(rich(counts_nonsense=0.5), "Valjean", exact_counts=False)


@pytest.mark.parametrize(
    ("oracle", "rule"),
    [
        (spoiled("page", with_fields(total=5)), "Page.total gives 5"),
        (spoiled("page", with_fields(total="36")), "whole number"),
        (spoiled("page", with_fields(listed_counts={"any": [1]})), "one count for each"),
        (spoiled("page", with_fields(listed_counts={"out": []})), "keys of Page.listed_counts"),
        (spoiled("page_at", lambda real, v, way, k: real(v, way, k + 1)), "page_at.. from 0"),
        (spoiled("page_at", with_fields(cursor="on")), "page_at.. from 0"),
        (spoiled("page_at", with_fields(page_count=1)), "page_count"),
        (spoiled("page_at", with_fields(ids=["x"]), sampled_pages=True), "sample must come"),
        (spoiled("counts", lambda real, nodes: real(sorted(nodes))), r"counts\(\) gives"),
        (spoiled("pages", lambda real, nodes, way: real(sorted(nodes), way)), "order asked"),
        (spoiled("pages", without_cursors), "with its cursor"),
        (spoiled("pages", without_unavailable), "one entry for each node"),
    ],
)
async def test_each_broken_ability_is_named(oracle, rule):
    with pytest.raises(AssertionError, match=rule):
        await check_oracle(oracle, "Valjean", unavailable=["Javert"])
