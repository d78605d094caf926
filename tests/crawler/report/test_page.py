import asyncio
import contextlib
import html
import os
import re
import subprocess
import sys

import matplotlib
import pytest

import crawler
import oracles
from crawler.formatting import number
from crawler.log import schema
from crawler.log.database import Database
from crawler.report import excerpts
from oracles.errors import InputError
from oracles.http.profile import token_variable
from oracles.mock.mock_api import MockApi
from tests.helpers import Lists, Paged, damaged, lesmis_lists, scale_free_lists, walkcensus

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture
def db(tmp_path):
    return tmp_path / "log.db"


def words(page):
    """A page's text, which must show no number that has gone wrong."""
    source = page.read_text(encoding="utf-8")
    text = " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", source)).split())
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def report(db, **options):
    return words(crawler.write_report(db, out=db.with_suffix(".html"), **options))


@pytest.mark.parametrize("method", ["auto", "dtrw", "ctrw", "mh"])
def test_every_method(logged, db, method):
    result = logged(lesmis_lists(), "Myriel", method=method, budget=12).result
    text = report(db)
    for name, found in result.estimates.items():
        assert f"{name} {found.written()[0]} {found.interval()}" in text
    for title in ("against queries.", "Discovery.", "Where time went.", "Latency.", "The crawl."):
        assert title in text


def test_an_exact_run_with_the_truth(logged, db):
    logged("lesmis", "Valjean")
    text = report(db, truth=crawler.truth("lesmis"))
    for part in ("Exact:", "edges 254 exact 254", "truth, 77", "Gavroche 22", "Tour lengths."):
        assert part in text


def test_further_measures_reach_the_page_and_its_methods_paragraph(logged, db):
    logged("followers:nodes=3000", None, budget=400)
    measures = {"triangles": True, "by": "language", "median": "degree", "top": 3}
    result, text = crawler.replay(db, **measures), report(db, **measures)
    assert f"triangles {result['triangles'].written()[0]}" in text
    assert result["median(degree | language=0)"].brief() in text
    assert "{} {:,}".format(*result.top.nodes[0]) in text
    for part in ("Nodes by language.", "could have been missed", "Woodruff, R. S. (1952)"):
        assert part in text
    assert " ".join(crawler.methods_text(db, **measures).split()) in text
    assert "400 neighbour lists in 400 requests" in text


def test_a_source_that_pages_is_reported_in_requests_and_hours(logged, db):
    oracle = Paged(scale_free_lists(), 10)
    oracle.traits = oracles.Traits(page_size=10, rates=((1000, 7200.0),))
    logged(oracle, 0, max_requests=500)
    text = report(db)
    assert "requests 500 60 min at the source's rate" in text
    assert "Nodes against requests." in text
    assert "against queries" not in text


def test_one_query_is_a_lower_bound(logged, db):
    logged("lesmis", "Valjean", budget=1)
    text = report(db)
    assert "Lower bound only" in text
    assert "nodes ≥ 1 no upper bound" in text


def test_a_run_of_mostly_free_steps_is_plotted_against_steps_too(logged, db):
    count = logged("lesmis", "Valjean", method="dtrw", steps=20_000).cost.tours
    text = report(db)
    assert "Edges against steps." in text
    assert f"Tour lengths. {count:,} tours;" in text


@pytest.mark.parametrize(
    ("most", "said"), [(1000, "tours in the first 1,000 steps;"), (1, "No tour ended in the first")]
)
def test_a_caption_says_when_only_some_tours_were_read(logged, db, monkeypatch, most, said):
    monkeypatch.setattr(excerpts, "MOST_STEPS", most)
    logged("lesmis", "Valjean", method="dtrw", steps=5000)
    assert said in report(db)


def test_a_directed_source_with_private_nodes(logged, db):
    graph = oracles.load_graph("digraph:nodes=150")
    logged(oracles.MemoryOracle(graph, private=range(20, 40)), 1, budget=200)
    text = report(db)
    for part in ("Listed in-degree distribution.", "reciprocity", "private or left out"):
        assert part in text


def test_the_token_stays_out(logged, db, monkeypatch):
    with MockApi("lesmis", token="s3cret-t0ken") as api:
        monkeypatch.setenv(token_variable(api.source), "s3cret-t0ken")
        api.fail_next(None, "error")
        logged(api.oracle(), "Myriel", budget=3)
    assert "The commonest setbacks" in report(db)
    assert "s3cret" not in db.with_suffix(".html").read_text(encoding="utf-8")


def test_an_anonymous_copy_names_nobody(logged, db, tmp_path):
    lists, _ = damaged(lesmis_lists(), "Valjean", 0.1, 0.1, seed=1)
    logged(lists, "Valjean")
    crawler.export(db, anonymous=tmp_path / "copy.db")
    text = report(tmp_path / "copy.db")
    assert "The crawl." in text
    assert not [name for name in lists if name in text]


@pytest.mark.parametrize(
    ("error", "fail_at", "expected"),
    [
        (None, 0, ["the start has not been read", "This run failed", "the token expired"]),
        (None, 3, ["This run failed", "the token expired", "Lower bound only"]),
        (asyncio.CancelledError(), 60, ["This run was interrupted", "Nodes against requests"]),
    ],
)
def test_a_run_that_broke_off(db, error, fail_at, expected):
    with pytest.raises((oracles.OracleError, asyncio.CancelledError, KeyboardInterrupt)):
        crawler.estimate(Paged(lesmis_lists(), 5, fail_at, error), "Valjean", db=db, seed=1)
    text = report(db)
    assert [part for part in expected if part not in text] == []


def test_a_run_whose_requests_ran_out_within_its_start(db):
    with contextlib.suppress(oracles.OracleError):
        crawler.estimate(Paged(lesmis_lists(), 5), "Valjean", db=db, max_requests=2, method="nbrw")
    assert "whose list is not yet read" in report(db)
    assert "because the budget of requests" in report(db)


def test_a_killed_run_is_replayed_if_short_and_else_provisional(logged, db, monkeypatch):
    result = logged(scale_free_lists(), 0, budget=300).result
    with Database(db) as database, database.transaction() as connection:
        connection.execute(schema.runs.update().values(stop_reason=None, result=None))
    text = report(db)
    assert "This run was killed" in text
    assert "Degree distribution." in text
    monkeypatch.setattr(excerpts, "MOST_QUERIES_REPLAYED", 100)
    text = report(db)
    assert "Provisional: the estimates last logged, after 300 queries" in text
    assert f"nodes {number(result['nodes'].value)}" in text


def test_a_run_that_is_still_going_is_not_disturbed(db):
    texts = []

    class Watched(Lists):
        async def neighbours(self, node):
            if len(self.asked) == 100:
                await asyncio.sleep(1.1)  # long enough for the run to save its estimates
            if len(self.asked) in (0, 110):
                texts.append(await asyncio.to_thread(report, db))
            return await super().neighbours(node)

    result = crawler.estimate(Watched(scale_free_lists()), 0, budget=150, seed=1, db=db)
    assert all("This run is still going" in text for text in texts)
    assert "No estimate" in texts[0]
    assert "Provisional" in texts[1]
    assert result.estimates == crawler.replay(db).estimates


def test_the_page_is_the_same_under_any_matplotlib_settings(logged, db):
    logged("lesmis", "Valjean", budget=5)
    page = crawler.write_report(db, out=db.with_suffix(".html"))
    plain = page.read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        crawler.write_report(db, out=page)
        assert matplotlib.rcParams == before
    assert page.read_bytes() == plain


def test_no_other_file_is_overwritten(logged, db, tmp_path):
    logged("lesmis", "Valjean", budget=1)
    mine = tmp_path / "mine.html"
    mine.write_text('<!doctype html><meta name="generator" content="walkcensus report">')
    (tmp_path / "link.html").symlink_to(mine)
    before = {path: path.read_bytes() for path in (db, mine)}
    refused = dict.fromkeys(("log.db", "mine.html", "link.html"), "is not a walkcensus report")
    for name, cause in (refused | {".": "is a folder", "no/x.html": "no folder"}).items():
        with pytest.raises(InputError, match=cause):
            crawler.write_report(db, out=tmp_path / name)
    assert before == {path: path.read_bytes() for path in before}


def test_the_command_needs_no_pyplot_and_writes_one_file(logged, tmp_path):
    for budget in (3, 4):
        logged("lesmis", "Valjean", budget=budget)
    before = set(tmp_path.iterdir())
    check = "import atexit, sys; atexit.register(lambda: print('matplotlib.pyplot' in sys.modules))"
    code = f"{check}; from crawler.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "report", "1", "--db", "log.db"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "tkagg", "DISPLAY": ""},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "walkcensus-run-1.html\nFalse\n")
    (page,) = set(tmp_path.iterdir()) - before
    assert "queries 3 " in words(page)


def test_the_demo_ends_with_a_report_that_marks_the_truth(tmp_path):
    done = walkcensus("demo", "--nodes", 2000, "--budget", 150, cwd=tmp_path)
    page = tmp_path.resolve() / "walkcensus-run-1.html"
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(f"{page}\n")
    assert "truth, 2,000" in words(page)
