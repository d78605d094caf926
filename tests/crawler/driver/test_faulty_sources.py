"""Sources that answer with status 200 and are wrong."""

import random
import sqlite3
from contextlib import closing

import networkx as nx
import pytest

import crawler
import oracles
from oracles import Page, Traits
from tests.helpers import Lists, Paged, damaged, lesmis_lists, scale_free_lists

LISTS = scale_free_lists(600)
EDGES = sum(map(len, LISTS.values())) / 2


def sizes(result):
    return result.verdict, result["nodes"].value, result["edges"].value


class Outage(Lists):
    """Gives `blank` for the requests whose numbers are in `during`."""

    def __init__(self, during, blank, lists=LISTS):
        super().__init__(lists)
        self.during, self.blank = during, blank

    async def neighbours(self, node):
        if len(self.asked) not in self.during:
            return await super().neighbours(node)
        self.asked.append(node)
        if self.blank is None:
            raise oracles.NodeUnavailable(node)
        return self.blank


@pytest.mark.parametrize("walkers", [1, 8])
@pytest.mark.parametrize("blank", [[], None])
@pytest.mark.parametrize("begins", [1, 200])
def test_an_outage_stops_the_run_and_a_resume_is_the_unbroken_run(tmp_path, begins, blank, walkers):
    db, oracle = tmp_path / "log.db", Outage(range(begins, 10**9), blank)
    options = {"budget": 400, "seed": 1, "walkers": walkers}
    with pytest.raises(oracles.OracleError, match="as in an outage"):
        crawler.estimate(oracle, 500, db=db, **options)
    assert len(oracle.asked) < begins + 40
    assert crawler.replay(db).verdict != "exact"
    oracle.during = ()
    assert (
        crawler.resume(db, source=oracle).estimates
        == crawler.estimate(Lists(LISTS), 500, **options).estimates
    )


@pytest.mark.parametrize("blank", [[], None])
@pytest.mark.parametrize("length", [2, 3, 4])
def test_a_short_outage_is_put_right_without_stopping(length, blank):
    found = crawler.estimate(Outage(range(400, 400 + length), blank), 500, budget=900, seed=1)
    assert sizes(found) == ("exact", 600, EDGES)


def test_empty_lists_that_come_at_random_are_asked_for_again():
    during = set(random.Random(1).sample(range(1, 900), 90))
    assert sizes(crawler.estimate(Outage(during, []), 500, budget=900, seed=1)) == (
        "exact",
        600,
        EDGES,
    )


def test_an_outage_in_the_middle_of_a_list_does_not_cut_it_short(tmp_path):
    class Failing(Paged):
        down = True

        async def page(self, node, direction, cursor):
            page = await super().page(node, direction, cursor)
            broken = [at for at, (_, later) in enumerate(self.sent) if later and at > 300]
            return Page([]) if self.down and broken else page

    db, oracle = tmp_path / "log.db", Failing(LISTS, 4)
    with pytest.raises(oracles.OracleError, match="outage"):
        crawler.estimate(oracle, 500, method="rim-tours", budget=900, seed=1, db=db)
    oracle.down = False
    assert sizes(crawler.resume(db, source=oracle)) == ("exact", 600, EDGES)


def test_an_outage_that_is_already_in_a_log_is_neither_replayed_nor_reused(tmp_path):
    db = tmp_path / "log.db"
    private = {node: others if node < 100 else None for node, others in LISTS.items()}
    crawler.estimate(Lists(LISTS), 0, budget=300, method="nbrw", seed=1, db=db)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE answers SET ids = NULL WHERE query >= 200")
    assert sizes(crawler.estimate(Lists(LISTS), 0, budget=900, db=db, reuse=1)) == (
        "exact",
        600,
        EDGES,
    )
    assert sizes(crawler.resume(db, 1, source=Lists(LISTS), budget=900)) == ("exact", 600, EDGES)
    assert crawler.estimate(Lists(private), 0, budget=900, seed=1).verdict == "exact"


def test_private_nodes_are_no_outage():
    lists, left = damaged(LISTS, 0, 0, 0.3, seed=2)
    oracle = Lists(lists)
    result = crawler.estimate(oracle, 0, budget=900, seed=1)
    assert sizes(result) == ("exact", len(left), left.size())
    assert len(oracle.asked) <= result.cost.queries + 5


@pytest.mark.parametrize("typed", ["VALJEAN", " Valjean", "Madeleine"])
@pytest.mark.parametrize("page_size", [4, 50])
def test_a_start_under_another_id_is_the_same_node(typed, page_size, tmp_path):
    lists = lesmis_lists()
    oracle = Paged(lists | {typed: lists["Valjean"]}, page_size)
    result = crawler.estimate(oracle, typed, seed=1, db=tmp_path / "log.db")
    assert sizes(result) == sizes(crawler.replay(tmp_path / "log.db")) == ("exact", 77, 254)
    assert result.start == ["Valjean"]


def test_a_start_that_nobody_lists_back_is_not_a_network_of_one():
    lists = lesmis_lists()
    result = crawler.estimate(Lists(lists | {"Stranger": ["Valjean"]}), "Stranger")
    assert result.verdict == "lower bound"
    assert "goes by another id" in result.warnings[0]


@pytest.mark.parametrize("old_names", ["redirect", "are gone"])
def test_nodes_renamed_during_a_crawl_never_count_twice_in_an_exact_result(old_names, tmp_path):
    class Renaming:
        calls = 0

        async def page(self, node, direction, cursor):
            self.calls += 1
            late, number = self.calls > 100, int(node.lstrip("r"))
            names = [f"r{n}" if late and n % 20 == 0 else str(n) for n in LISTS[number]]
            stale = late and number % 20 == 0 and node[0] != "r"
            if stale and old_names == "are gone":
                raise oracles.NodeUnavailable(node)
            return Page(names, renamed=f"r{number}" if stale else None)

    result = crawler.estimate(Renaming(), "501", budget=2000, seed=1, db=tmp_path / "log.db")
    assert (result.verdict, result["nodes"].value) == ("exact", 600)
    assert crawler.replay(tmp_path / "log.db").estimates == result.estimates


def test_capped_lists_give_no_confident_size():
    capped = {node: others[:25] for node, others in LISTS.items()}
    for budget in (300, 900):
        result = crawler.estimate(Lists(capped), 500, budget=budget, seed=1)
        assert result.verdict == "lower bound"
        assert result["nodes"].low <= 600
        assert "No list is longer than 25" in result.warnings[0]


def test_a_directed_network_read_as_undirected_is_named_and_can_be_asked_for():
    graph = nx.gnp_random_graph(60, 0.3, seed=1, directed=True)
    oracle = Lists({node: list(graph.successors(node)) for node in graph})
    assert "the network is directed" in crawler.estimate(oracle, 0, seed=1).warnings[0]
    mutual = graph.to_undirected(reciprocal=True)
    assert sizes(crawler.estimate(oracle, 0, links="mutual")) == ("exact", 60, mutual.size())


class TwoLists:
    traits = Traits(directions=("out", "in"))

    def __init__(self, out, inward):
        self.lists = {"out": out, "in": inward}

    async def page(self, node, direction, cursor):
        return Page(list(self.lists[direction].get(node, "")))


def test_an_arc_counts_only_in_a_direction_that_both_ends_list():
    out, inward = {"a": "b", "b": "c", "c": "a"}, {"a": "cb", "b": "a", "c": "b"}
    assert crawler.estimate(TwoLists(out, inward), "a")["arcs"].value == 3


def test_the_notes_agree_with_the_target():
    out = {"a": "bcdefg", "b": "c", "c": "d", "d": "e", "e": "f", "f": "g", "g": "b"}
    inward = {v: "".join(u for u in out if v in out[u]) for v in "abcdefg"} | {"g": "f"}
    text = str(crawler.estimate(TwoLists(out, inward), "a"))
    assert "links in either direction" in text
    assert "only one of their ends lists" in text
    assert "mutual" not in text


def test_nodes_that_a_list_marks_as_hidden_cost_nothing():
    class Marking(Paged):
        async def page(self, node, direction, cursor):
            page = await super().page(node, direction, cursor)
            return page._replace(listed_unavailable=[n for n in page.ids if n == "Javert"])

    oracle = Marking(lesmis_lists(), 50)
    result = crawler.estimate(oracle, "Valjean")
    assert (*sizes(result), len(oracle.sent)) == ("exact", 76, 237, 76)
    assert "mark 1 node as hidden" in str(result)


def test_a_list_that_the_source_says_it_cut_is_never_exact():
    class Cutting(Paged):
        async def page(self, node, direction, cursor):
            return (await super().page(node, direction, cursor))._replace(
                truncated=node == "Myriel"
            )

    result = crawler.estimate(Cutting(lesmis_lists(), 50), "Valjean")
    assert (result.verdict, len(result.warnings)) == ("lower bound", 1)
