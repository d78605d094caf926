"""A crawl's log, served back by the mock."""

import shutil
from pathlib import Path

import networkx as nx
import pytest

import crawler
import oracles
from crawler.testing import mock_of
from oracles import InputError, MockApi, NodeUnavailable, OracleError, Page
from oracles.mock.behaviour import DIALECTS
from oracles.mock.recording import Recording

GRAPH = nx.relabel_nodes(nx.gnp_random_graph(200, 0.03, seed=1, directed=True), "u{}".format)
GRAPH.add_edges_from((f"u{n}", "u0") for n in range(1, 30))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """A crawl that read u0, a node that it found private, and one that it never asked about."""
    db, asked = tmp_path_factory.mktemp("log") / "crawl.db", []

    class Source:
        traits = oracles.Traits(directions=("out", "in"))

        async def page(self, node, direction, cursor):
            asked.append(node)
            if asked[2:3] == [node]:
                raise NodeUnavailable(node)
            return oracles.Page([*(GRAPH.succ if direction == "out" else GRAPH.pred)[node]])

    crawler.estimate(Source(), "u0", budget=70, seed=1, db=db)
    return (
        db,
        asked[2],
        next(n for node in asked[:1:-1] for n in GRAPH.succ[node] if n not in asked),
    )


async def whole_list(oracle, node, direction):
    pages = [await oracle.page(node, direction, None)]
    while pages[-1].cursor:
        pages.append(await oracle.page(node, direction, pages[-1].cursor))
    return [other for page in pages for other in page.ids]


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_a_log_is_served_in_any_dialect_and_what_it_lacks_is_an_error(log, dialect):
    db, private, unread = log
    async with mock_of(db, dialect=dialect, page_size=7) as api, api.oracle() as oracle:
        shown = [n for n in GRAPH.pred["u0"] if n != private or dialect != "bluesky"]
        assert await whole_list(oracle, api.node_id("u0"), "in") == [*map(api.node_id, shown)]
        with pytest.raises(OracleError, match="never fetched") as raised:
            await oracle.page(api.node_id(unread), "out", None)
        assert not isinstance(raised.value, NodeUnavailable)
        if dialect not in ("mastodon", "mediawiki"):  # these give an empty list
            with pytest.raises(NodeUnavailable):
                await oracle.page(api.node_id(private), "out", None)


@pytest.mark.parametrize(
    "dialect", ["bluesky", "gitea", "github", "github-graphql", "mastodon", "openalex"]
)
def test_the_same_crawl_of_the_served_log_gives_the_same_result(dialect, tmp_path):
    settings = {"max_requests": 80, "seed": 3}
    with MockApi("followers:nodes=3000,directed=1", dialect=dialect, private_share=0.05) as api:
        start = api.start
        first = crawler.estimate(api.oracle(), start, db=tmp_path / "log.db", **settings)
    with mock_of(tmp_path / "log.db", dialect=dialect) as api:
        again = crawler.estimate(api.oracle(), api.start, **settings)
        assert "--seed 3 --max-requests 80" in api.command
    assert (again.start, again.estimates) == (first.start, first.estimates)


async def test_a_list_that_was_read_in_part_is_never_served_as_whole(tmp_path):
    with MockApi(nx.star_graph(50), page_size=10) as api:
        await crawler.estimate_async(
            api.oracle(), 0, method="rim-tours", max_requests=2, db=tmp_path / "log.db"
        )
    async with mock_of(tmp_path / "log.db") as api, api.oracle() as oracle:
        first = await oracle.page(0, "any", None)
        page = await oracle.page(0, "any", first.cursor)
        assert (first.ids, page.ids) == ([*range(1, 11)], [*range(11, 21)])
        with pytest.raises(OracleError, match="entry 21 of the list"):
            await oracle.page(0, "any", page.cursor)


def test_a_released_log_is_served(tmp_path):
    db = shutil.copy(Path(__file__).parents[2] / "fixtures/logs/format-0001.db", tmp_path)
    assert mock_of(db, run=1).graph.node_count == len(crawler.open_run(db, 1).graph())


def test_a_store_is_a_graph_and_options_for_graphs_do_not_apply_to_a_log(log, tmp_path):
    oracles.import_graph("lesmis", tmp_path / "store.db")
    assert mock_of(tmp_path / "store.db").graph.link_count == 254
    for source, options in [
        (log[0], {"churn": 0.1}),
        (log[0], {"directed": True}),
        ("lesmis", {"run": 1}),
    ]:
        with pytest.raises(InputError, match=next(iter(options))):
            mock_of(source, **options)


async def test_pages_read_out_of_turn_keep_their_places_and_the_gaps_stay_unknown():
    recording = Recording("pages", oracles.Traits(), ["a"], {})
    pages = {0: Page([1, 2], "on", total=7), 3: Page([7]), 9: Page([])}
    recording.add_list("a", "any", pages)
    recording.add_list(1, "any", {0: Page([9], "on"), 1: None, 2: Page(["a"])})
    recording.add_lookup(2, {"any": 40, "attributes": {"city": "Oslo"}})
    async with MockApi(recording, api="seek_lookup", page_size=2) as api, api.oracle() as oracle:
        last = await oracle.page_at("a", "any", 3)
        assert (last.ids, last.cursor, last.total) == ([7], None, 7)
        assert await whole_list(oracle, 1, "any") == ["a"]
        assert await oracle.counts(["a", 1, 2, 7]) == {"any": [7, 1, 40, None]}
        with pytest.raises(OracleError, match="entry 3 of the list"):
            await oracle.page_at("a", "any", 1)
