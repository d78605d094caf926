"""Whatever a walk asks for, latency and failures change nothing, and nothing is paid for twice."""

import asyncio
import random

import networkx as nx
import pytest

import crawler
import oracles
from oracles import Page, Traits


class Rich:
    """Offers what `rng` picks. It fails once, in place of request number `fail_at`."""

    def __init__(self, seed, jitter=0.0, fail_at=None):
        rng = random.Random(seed)
        directed = rng.random() < 0.5
        self.graph = nx.gnp_random_graph(70, 0.1, seed=seed, directed=directed)
        self.size, self.jitter, self.fail_at, self.sent = rng.choice([2, 5]), jitter, fail_at, []
        self.traits = Traits(
            name="rich",
            directions=("out", "in") if directed else ("any",),
            page_size=rng.choice([None, self.size]),
            numbered_pages=rng.random() < 0.5,
            counts_batch=rng.choice([None, 4]),
            pages_batch=rng.choice([None, 3]),
        )

    async def _send(self, what):
        if len(self.sent) == self.fail_at:
            self.fail_at = None
            raise oracles.OracleError("the token expired")
        self.sent.append(what)
        await asyncio.sleep(random.uniform(0, self.jitter))

    def _list(self, node, direction):
        return list(self.graph.pred[node] if direction == "in" else self.graph[node])

    def _page(self, node, direction, number):
        ids, end = self._list(node, direction), (number + 1) * self.size
        more = str(number + 1) if end < len(ids) else None
        return None if node % 13 == 12 else Page(ids[end - self.size : end], more, total=len(ids))

    async def page_at(self, node, direction, number):
        await self._send([(node, direction, number)])
        if page := self._page(node, direction, number):
            return page
        raise oracles.NodeUnavailable(node)

    async def page(self, node, direction, cursor):
        return await self.page_at(node, direction, int(cursor or 0))

    async def pages(self, nodes, direction):
        await self._send([(node, direction, 0) for node in nodes])
        return [self._page(node, direction, 0) for node in nodes]

    async def counts(self, nodes):
        await self._send([])
        return {d: [len(self._list(node, d)) for node in nodes] for d in self.traits.directions}


async def erratic(walker):
    rng, met = walker.random, list(walker.starts)

    async def one(kind, nodes, side, number):
        if kind == 0:
            return await walker.neighbours(nodes[0])
        if kind == 1:
            return (await walker.page(nodes[0], number, side)).ids
        if kind == 2:
            return [n for page in await walker.first_pages(nodes, side) for n in page.ids]
        await walker.counts(nodes)
        return ()

    while True:
        plans = [
            (
                rng.integers(4),
                rng.choice(met, 4).tolist(),
                str(rng.choice(walker.traits.directions)),
                int(rng.integers(3)),
            )
            for _ in range(4)
        ]
        for ids in await asyncio.gather(*(one(*plan) for plan in plans)):
            met += ids
        walker.step(met[-1])
        walker.report(met=len(met))


@pytest.mark.parametrize("method", [erratic, "auto"])
@pytest.mark.parametrize("seed", range(12))
def test_a_broken_slow_run_is_the_unbroken_one(tmp_path, seed, method):
    rng, db = random.Random(seed), tmp_path / "log.db"
    options = {"method": method, "budget": 45, "seed": seed, "walkers": rng.choice([1, 5])}
    prompt = Rich(seed)
    expected = crawler.estimate(prompt, 0, **options)
    slow = Rich(seed, 0.001, rng.randrange(len(prompt.sent)))
    with pytest.raises(oracles.OracleError, match="token"):
        crawler.estimate(slow, 0, db=db, **options)
    found = crawler.resume(db, source=slow, method=method)
    assert found.estimates == expected.estimates == crawler.replay(db).estimates
    assert (found.notes, found.cost.steps) == (expected.notes, expected.cost.steps)
    pages = [page for request in slow.sent for page in request]
    assert len(pages) == len(set(pages))
    assert len({page[:2] for page in pages}) == found.cost.queries <= 45
