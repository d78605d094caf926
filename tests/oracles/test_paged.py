import networkx as nx
import numpy as np
import pytest

from oracles import InputError, MemoryOracle, NodeUnavailable, OracleError, load_graph
from oracles.churn import STAGES, Churn
from oracles.paged import ORDERS, Offer, OrderedLists, PagedMemoryOracle, reported_counts

HUBS = load_graph("pa:nodes=3000")
ARCS = load_graph("digraph:nodes=400")


async def read(oracle, node, direction):
    pages = [await oracle.page(node, direction, None)]
    while pages[-1].cursor:
        pages.append(await oracle.page(node, direction, pages[-1].cursor))
    return pages


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("graph", [HUBS, ARCS])
async def test_pages_add_up_to_the_list_by_cursor_and_by_number(graph, order):
    oracle = PagedMemoryOracle(graph, Offer("seek_inline", page_size=7, order=order))
    for direction in oracle.traits.directions:
        lists = graph.reversed if direction == "in" else graph
        for node in (0, 5, 399):
            pages = await read(oracle, node, direction)
            whole = (await MemoryOracle(graph).page(node, direction)).ids
            assert sorted(each for page in pages for each in page.ids) == whole
            for number, page in enumerate(pages):
                assert page == await oracle.page_at(node, direction, number)
                assert page.total == len(whole)
                assert page.listed_counts[direction] == lists.degrees[page.ids].tolist()


def test_a_first_page_is_a_fair_sample_only_when_shuffled():
    def tilt(order):
        lists = OrderedLists(HUBS, order)
        logs = [np.log(HUBS.degrees[lists.of(node, "any")]) for node in range(200)]
        return np.mean([each[:5].mean() - each.mean() for each in logs])

    assert tilt("newest") < -0.2 < -0.08 < tilt("shuffled") < 0.08 < 0.2 < tilt("oldest")
    assert (np.diff(HUBS.degrees[OrderedLists(HUBS, "degree").of(5, "any")]) <= 0).all()


async def test_only_what_is_offered_can_be_had():
    plain = PagedMemoryOracle(HUBS)
    page = await plain.page(int(HUBS.degrees.argmax()))
    assert (len(page.ids), page.total, page.listed_counts) == (100, None, None)
    for call in (plain.page_at(0, "any", 1), plain.counts([0]), plain.pages([0], "any")):
        with pytest.raises(OracleError, match="does not offer"):
            await call
    with pytest.raises(InputError, match="api must be one of"):
        Offer("seek_everything")


async def test_lookups_batches_attributes_and_private_nodes():
    graph = nx.path_graph(4)
    nx.set_node_attributes(graph, {0: "a", 1: "b", 2: "c", 3: "d"}, "tag")
    oracle = PagedMemoryOracle(graph, Offer("lookup_batch", attributes_in="lookup"), private=[2])
    assert await oracle.counts([1, 2]) == {"any": [2, None], "attributes": [{"tag": "b"}, None]}
    assert await oracle.pages([2, 3], "any") == [None, await oracle.page(3)]
    with pytest.raises(NodeUnavailable, match="private"):
        await oracle.page(2)
    listing = PagedMemoryOracle(graph, Offer(attributes_in="lists"))
    assert (await listing.page(0)).listed_attributes == [{"tag": "b"}]


def test_errors_in_the_counts():
    lengths = np.full(20_000, 1000)
    high = reported_counts(lengths, high=0.04)
    assert (high.min(), high.max(), round(high.mean())) == (1000, 1040, 1020)
    assert np.mean(reported_counts(lengths, nonsense=0.3) != 1000) == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("graph", [HUBS, ARCS])
def test_churn_moves_its_share_of_links_at_both_their_ends(graph):
    lists = OrderedLists(graph, churn=Churn(graph, 0.2))

    def arcs(direction, stage):
        nodes = range(graph.node_count)
        return {(a, b) for a in nodes for b in lists.of(a, direction, stage).tolist()}

    out, back = ("out", "in") if graph.directed else ("any", "any")
    first, halfway = arcs(out, 0), arcs(out, STAGES // 2)
    assert halfway == {(b, a) for a, b in arcs(back, STAGES // 2)}
    assert len(first - halfway) / len(first) == pytest.approx(0.1, abs=0.02)
    assert len(halfway) == pytest.approx(len(first), rel=0.03)


async def test_under_churn_a_node_that_leaves_is_replaced():
    churn = Churn(HUBS, 0.1)
    gone = np.flatnonzero(churn.replaced_at <= STAGES).tolist()
    assert len(gone) == pytest.approx(300, rel=0.2)
    oracle = PagedMemoryOracle(HUBS, Offer(page_size=None)).changing(churn, requests=1)
    await oracle.page(gone[0])
    with pytest.raises(NodeUnavailable):
        await oracle.page(gone[0])
    for neighbour in (await oracle.page(f"{gone[0]}+")).ids:
        assert f"{gone[0]}+" in (await oracle.page(neighbour)).ids
