import networkx as nx
import pytest

import crawler
import oracles
from oracles import Page, Traits
from tests.helpers import lists_of

LISTS = lists_of(nx.star_graph(40))


class Batched:
    traits = Traits(name="batched", page_size=100, pages_batch=20, counts_batch=20)

    def __init__(self, most=20, failing=(), dies_at=None):
        self.most, self.failing, self.dies_at, self.sent = most, failing, dies_at, []

    def _send(self, nodes):
        if len(self.sent) == self.dies_at:
            self.dies_at = None
            raise oracles.OracleError("the token expired")
        self.sent.append(list(nodes))
        if len(nodes) > self.most:
            raise oracles.BatchTooLarge

    async def page(self, node, direction, cursor):
        self._send([node])
        return Page(LISTS[node])

    async def pages(self, nodes, direction):
        self._send(nodes)
        odd = {7: None} | dict.fromkeys(self.failing, oracles.RequestFailed())
        return [odd.get(node, Page(LISTS[node])) for node in nodes]

    async def counts(self, nodes):
        self._send(nodes)
        return {"any": [None if node == 7 else 1 for node in nodes]}


async def read_all(walker):
    leaves = await walker.neighbours(walker.starts[0])
    walker.report(counted=sum(count or 0 for count in await walker.counts(leaves)))
    await walker.neighbours_of(leaves)


def crawl(oracle, **options):
    result = crawler.estimate(oracle, 0, method=read_all, **options)
    assert (result.verdict, result["nodes"].value, result["counted"].value) == ("exact", 40, 39)
    return result


def test_a_batch_is_one_request_and_one_nodes_failure_spoils_no_other():
    oracle = Batched(failing=[3])
    assert crawl(oracle).cost.requests == 1 + 2 + 2 + 1
    assert [3] in oracle.sent


def test_a_batch_that_is_too_heavy_is_split():
    oracle = Batched(most=5)
    assert crawl(oracle).cost.requests == len(oracle.sent) <= 1 + (8 + 4) + (8 + 3)


def test_batches_grow_again_after_a_stray_fault():
    class Stray(Batched):
        async def pages(self, nodes, direction):
            self.most = 1 if len(self.sent) < 7 else 20
            return await super().pages(nodes, direction)

    oracle = Stray()
    crawl(oracle)
    assert max(map(len, oracle.sent[8:])) > len(oracle.sent[8])


@pytest.mark.parametrize("dies_at", range(1, 5))
def test_no_batch_or_lookup_is_paid_for_twice(tmp_path, dies_at):
    db, oracle, unbroken = tmp_path / "log.db", Batched(dies_at=dies_at), Batched()
    with pytest.raises(oracles.OracleError, match="token"):
        crawl(oracle, db=db)
    resumed = crawler.resume(db, source=oracle, method=read_all)
    assert resumed.estimates == crawl(unbroken).estimates == crawler.replay(db).estimates
    assert oracle.sent == unbroken.sent
    assert crawl(Batched(), db=db, reuse=1).cost.requests == 0
