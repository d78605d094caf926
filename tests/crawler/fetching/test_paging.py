"""The ways in which paging has gone wrong for other crawlers' users."""

import asyncio
import itertools

import networkx as nx
import pytest
from aiohttp import web

import crawler
from crawler.fetching import listing
from oracles import HttpOracle, OracleError
from oracles.mock import MockApi
from tests.helpers import COMMAND
from tests.scripted import scripted, status


async def crawl(reply, **settings):
    async with scripted(reply) as server:
        return await crawler.estimate_async(server.url + "/{node}", "hub", budget=99, **settings)


def star(hub):
    """`hub(page)` replies for the centre, and every other node lists just the centre."""

    def reply(request):
        return hub(int(request.query.get("p", 0))) if request.path == "/hub" else leaf

    leaf = {"neighbours": ["hub"]}
    return reply


async def test_a_reset_in_a_long_list_repeats_one_page():
    async with MockApi(nx.star_graph(50), page_size=1) as api:
        api.fail_next(*[None] * 30, "reset", None, "cut")
        result = await crawler.estimate_async(api.oracle(), 0, budget=1, method="rim-tours")
    assert api.requests == result.cost.requests == 52


async def test_a_kill_in_a_list_of_a_thousand_pages_repeats_one_page(tmp_path):
    pages = []

    async def hub(page):
        pages.append(page)
        if len(pages) == 600:
            process.kill()
            await process.wait()
        return {"neighbours": [page], "next": f"?p={page + 1}" if page < 999 else None}

    async with scripted(star(hub)) as server:
        words = ["estimate", server.url + "/{node}", "--start=hub", "--budget=5", "--quiet"]
        words.append("--method=rim-tours")
        process = await asyncio.create_subprocess_exec(*COMMAND, *words, cwd=tmp_path)
        assert await process.wait() == -9
        result = await crawler.resume_async(tmp_path / "walkcensus.db")
    assert pages == [*range(600), *range(599, 1000)]
    assert result.cost.queries == 5


@pytest.mark.parametrize(
    ("hub", "message"),
    [
        (lambda page: {"neighbours": [1], "next": "?p=1"}, "loops"),
        (lambda page: {"neighbours": [page], "next": f"?p={(page + 1) % 3}"}, "loops"),
        (lambda page: status(302, Location="/hub"), "loops"),
        (lambda page: {"neighbours": [1], "next": f"?p={page + 1}"}, "no new id"),
        (lambda page: {"neighbours": [page], "next": f"?p={page + 1}"}, "runs past 200 ids"),
        (lambda page: status(404) if page else {"neighbours": [1], "next": "?p=1"}, "broke off"),
        (lambda page: {"friends": [2]} if page else {"neighbours": [1], "next": "?p=1"}, "shape"),
    ],
)
async def test_a_list_that_never_ends_well_stops_the_run(hub, message, monkeypatch):
    monkeypatch.setattr(listing, "MOST_IDS", 200)
    with pytest.raises(OracleError, match=message):
        await crawl(star(hub), method="rim-tours" if "200 ids" in message else "auto")


async def test_a_list_that_shifts_while_it_is_read_has_no_double_links():
    pages = [[1, 2], [], [2, 3], [3, "1", "hub"]]
    result = await crawl(star(lambda p: {"neighbours": pages[p], "next": p < 3 and f"?p={p + 1}"}))
    assert (result["nodes"].value, result["edges"].value) == (4, 3)


async def test_an_expired_cursor_begins_the_list_again():
    asked = itertools.count()

    def hub(page):
        if next(asked) == 1:
            return status(410)
        return {"neighbours": [page], "next": None if page else "?p=1"}

    assert (await crawl(star(hub)))["nodes"].value == 3


async def test_a_node_that_is_deleted_mid_list_or_redirects_to_nothing_is_unavailable():
    first = iter([{"neighbours": ["hub"], "next": "?p=1"}])
    replies = {
        "/hub": lambda: {"neighbours": ["stays", "deleted", "moved"]},
        "/stays": lambda: {"neighbours": ["hub"]},
        "/deleted": lambda: next(first, status(404)),
        "/moved": lambda: status(301, Location="/nowhere"),
        "/nowhere": lambda: web.Response(status=404),
    }
    result = await crawl(lambda request: replies[request.path]())
    assert (result.verdict, result["nodes"].value) == ("exact", 2)


async def test_max_degree_stops_paging_a_giant():
    def reply(request):
        page = int(request.query.get("p", 0))
        if request.path == "/giant":
            return {"neighbours": [f"fan{page}"], "next": f"?p={page + 1}"}
        return {"neighbours": ["giant", "leaf"] if request.path == "/hub" else ["hub"]}

    result = await crawl(reply, max_degree=5)
    assert (result["nodes"].value, result.cost.requests) == (2, 8)


async def test_a_profiles_count_is_not_taken_for_the_degree():
    async with MockApi("lesmis", dialect="mastodon") as api:
        result = await crawler.estimate_async(api.oracle(), api.start, budget=200)
    assert result["mean_degree"].value == pytest.approx(2 * 254 / 77)


async def test_attributes_of_one_way_neighbours_add_no_nodes_to_the_mutual_network():
    async with MockApi(nx.DiGraph([(0, 1), (1, 0), (0, 2), (3, 0)]), dialect="github") as api:
        result = await crawler.estimate_async(api.oracle(), "0", links="mutual", budget=20)
    assert (result["nodes"].value, result["edges"].value) == (2, 1)


async def test_huge_ids_are_names_and_not_indices():
    ids = [2**63, 2**63 + 1, 10**25, str(10**25), "007", 7]
    async with scripted(star(lambda _: {"neighbours": ids})) as server:
        result = await crawler.estimate_async(HttpOracle(server.url + "/{node}"), "hub", budget=9)
    assert result["nodes"].value == 6
    assert {request.path[1:] for request in server.seen} == {"hub", *map(str, ids)}
