import pytest

import crawler
import oracles
from tests.helpers import Lists, Paged, lesmis_lists, scale_free_lists

LISTS = scale_free_lists(1000)


def test_reused_answers_are_not_asked_for_again(tmp_path):
    db, first, second = tmp_path / "log.db", Paged(LISTS, 7), Paged(LISTS, 7)
    crawler.estimate(first, 0, budget=300, seed=1, db=db)
    result = crawler.estimate(second, 0, budget=300, seed=2, db=db, reuse=1)
    assert not set(first.sent) & set(second.sent)
    assert result.cost.reused == 300 - len({node for node, _ in second.sent}) > 50
    assert result.estimates == crawler.estimate(Paged(LISTS, 7), 0, budget=300, seed=2).estimates
    assert crawler.replay(db).estimates == result.estimates


def test_nothing_is_reused_unasked(tmp_path):
    oracle = Lists(LISTS)
    for _ in range(2):
        crawler.estimate(oracle, 0, budget=50, seed=1, db=tmp_path / "log.db")
    assert len(oracle.asked) == 100


def test_an_offline_run_needs_no_source(tmp_path):
    db = tmp_path / "log.db"
    crawler.estimate(Lists(lesmis_lists()), "Valjean", budget=100, db=db)
    result = crawler.estimate(db=db, offline=True, method="dtrw", epsilon=5, seed=1)
    assert result.cost.requests == 0
    assert result["edges"].value == pytest.approx(254, abs=7)


def test_an_offline_run_names_the_node_it_lacks_and_can_go_on_online(tmp_path):
    db, oracle = tmp_path / "log.db", Lists(LISTS)
    crawler.estimate(oracle, 0, budget=50, seed=1, db=db)
    with pytest.raises(
        oracles.OracleError, match=r"offline, and needs \d+, which was never fetched"
    ):
        crawler.estimate(oracle, 0, budget=200, seed=2, db=db, reuse=1, offline=True)
    assert len(oracle.asked) == 50
    assert crawler.resume(db, source=oracle).cost.queries == 200
    assert len(oracle.asked) == len(set(oracle.asked))


def test_a_changed_file_is_not_mixed_into_a_run(tmp_path):
    db, edges = tmp_path / "log.db", tmp_path / "edges.txt"
    edges.write_text("1 2\n2 3\n3 4\n4 5\n")
    crawler.estimate(edges, 1, budget=2, db=db)
    edges.write_text("1 2\n2 3\n3 4\n4 1\n")
    with pytest.raises(oracles.InputError, match="not the same"):
        crawler.resume(db, budget=5)
    with pytest.raises(oracles.InputError, match="not the same"):
        crawler.estimate(edges, 1, db=db, reuse=1)


def test_another_network_is_refused_and_a_moved_one_is_not(tmp_path):
    db, other = tmp_path / "log.db", scale_free_lists(300) | {0: [298, 299]}
    first = crawler.estimate(Lists(LISTS), 0, budget=50, seed=1, db=db)
    for source in (Paged(other, 5), "lesmis"):
        with pytest.raises(oracles.InputError, match="not the same"):
            crawler.resume(db, source=source, budget=100)
        with pytest.raises(oracles.InputError, match="not the same"):
            crawler.estimate(source, 0, db=db, reuse=1)
    with pytest.raises(oracles.InputError, match="may be of different networks"):
        crawler.estimate(Lists(other), 0, db=db, reuse="all")
    assert crawler.open_run(db).result == first
    moved = crawler.resume(db, source=Paged(LISTS, 1000), budget=100)
    assert moved.estimates == crawler.estimate(Lists(LISTS), 0, budget=100, seed=1).estimates


def test_lists_cut_at_max_degree_are_reused(tmp_path):
    options = {"start": 500, "budget": 200, "max_degree": 20, "seed": 1, "db": tmp_path / "log.db"}
    first = crawler.estimate(Paged(LISTS, 5), **options)
    assert crawler.estimate(offline=True, **options).estimates == first.estimates


def test_a_node_that_was_left_out_is_not_reused_as_private(tmp_path):
    db = tmp_path / "log.db"
    assert crawler.estimate("lesmis", "Myriel", leave_out="Valjean", db=db)["nodes"].value == 10
    assert crawler.estimate("lesmis", "Myriel", db=db, reuse="all")["nodes"].value == 77


def test_a_custom_oracles_log_can_be_used_offline_again_and_again(tmp_path):
    db = tmp_path / "log.db"
    crawler.estimate(Lists(lesmis_lists()), "Valjean", db=db)
    for _ in range(3):
        assert crawler.estimate(db=db, offline=True)["edges"].value == 254
