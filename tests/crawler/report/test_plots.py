import io
import math
import warnings
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot

import crawler
from crawler.report import excerpts, plots
from crawler.report.crawl_drawing import MOST_NODES, drawn_part
from oracles.errors import InputError
from tests.helpers import HUBS, Lists, lesmis_lists, lists_of, scale_free_lists


def drawn(ax, label):
    (artist,) = (a for a in ax.get_children() if str(a.get_label()).startswith(label))
    return artist


def read_at_most(monkeypatch, answers):
    for name in ("MOST_ANSWERS", "FIRST_ANSWERS"):
        monkeypatch.setattr(excerpts, name, answers)


def covers(band, x, y):
    return any(path.contains_point((x, y)) for path in band.get_paths())


def test_each_plot_makes_its_own_axes_or_takes_those_given(logged, ax):
    record = logged(lesmis_lists(), "Valjean", by="degree")
    for name in sorted(set(plots.__all__) - {"changes"}):
        made = getattr(plots, name)(record)
        assert made is pyplot.gca()
        assert made.has_data()
        pyplot.close(made.figure)
        ax.clear()
        assert getattr(plots, name)(record, ax) is ax
    assert not pyplot.get_fignums()


def test_the_band_is_open_exactly_where_the_interval_was(logged, ax):
    record = logged(scale_free_lists(), 0, method="nbrw", budget=600)
    plots.estimate(record, ax, truth=3000)
    history = [(moment.queries, moment.estimates["nodes"]) for moment in record.history]
    assert drawn(ax, "estimate").get_xydata().tolist() == [[q, e.value] for q, e in history]
    assert drawn(ax, "truth").get_ydata()[0] == 3000
    assert {math.isinf(found.high) for _, found in history[1:-1]} == {True, False}
    top = ax.get_ylim()[1]
    for queries, found in history[1:-1]:
        assert covers(drawn(ax, "no upper"), queries, 0.999 * top) == math.isinf(found.high)
        assert covers(drawn(ax, "95%"), queries, 1.001 * found.low) == math.isfinite(found.high)


def test_what_a_run_lacks_is_refused_by_name(logged):
    record = logged(lesmis_lists(), "Valjean", method="dtrw", steps=500)
    with pytest.raises(InputError, match="tracked edges, not 'nodes'"):
        plots.estimate(record, quantity="nodes")
    with pytest.raises(InputError, match="requests or steps"):
        plots.estimate(record, against="time")
    with pytest.raises(InputError, match="no distribution 'degree'"):
        plots.degrees(record, name="degree")


def test_exact_degrees_lie_on_the_truth(logged, ax):
    degrees = [degree for _, degree in nx.les_miserables_graph().degree]
    plots.degrees(logged(lesmis_lists(), "Valjean"), ax, truth=degrees)
    points = drawn(ax, "exact").get_xydata()
    assert points == pytest.approx(drawn(ax, "truth").get_xydata())
    assert points[0] == pytest.approx([1, degrees.count(1) / 77])
    assert points[4] == pytest.approx([40**0.5, sum(5 <= d <= 8 for d in degrees) / 77 / 4])


@pytest.mark.parametrize("most", [30, 10**6])
def test_discovery_counts_the_ids_met(logged, ax, monkeypatch, most):
    read_at_most(monkeypatch, most)
    oracle = Lists(scale_free_lists())
    curve = drawn(plots.discovery(logged(oracle, 5, budget=200), ax), "ids met").get_xydata()
    assert curve[-1, 0] == 200
    for queries, met in curve:
        assert met == len({5}.union(*(oracle.lists[node] for node in oracle.asked[: int(queries)])))


@pytest.mark.parametrize("settings", [{}, {"supernode": 3}])
def test_tour_lengths_are_those_of_the_export(logged, ax, settings):
    record = logged(lesmis_lists(), HUBS[0], method="dtrw", steps=300_000, **settings)
    lengths = record.table("tours")["steps"].to_numpy()
    assert len(lengths) == record.cost.tours
    plots.tour_lengths(record, ax)
    for least, share in drawn(ax, "tours").get_xydata():
        assert share == pytest.approx(np.mean(lengths >= least))
    for least, share in drawn(ax, "their steps").get_xydata():
        assert share == pytest.approx(lengths[lengths >= least].sum() / lengths.sum())


@pytest.mark.parametrize("walkers", [1, 8])
def test_the_default_method_has_tours_too(logged, walkers):
    record = logged(scale_free_lists(), 0, budget=500, walkers=walkers)
    counts = excerpts.tour_counts(record)
    assert record.cost.tours - walkers <= counts.total() <= record.cost.tours
    assert 0.8 * record.cost.steps < sum(counts.elements()) <= record.cost.steps


def test_a_long_run_gives_its_first_tours(logged, monkeypatch):
    read_at_most(monkeypatch, 1000)
    record = logged(scale_free_lists(), 0, method="tours", budget=2500)
    counts, lengths = excerpts.tour_counts(record), record.table("tours")["steps"].to_pylist()
    assert 0 < counts.total() < len(lengths)
    assert counts == Counter(lengths[: counts.total()])


@pytest.mark.parametrize(
    "graph", [nx.complete_graph(150), nx.star_graph(5000), nx.gnm_random_graph(2000, 20_000, 1)]
)
def test_the_drawing_is_bounded_and_shows_only_real_links(logged, graph):
    record = logged(lists_of(graph), 0, budget=140)
    part, ids = drawn_part(record), np.array(record.known.names.ids)
    assert 30 < len(part.nodes) <= MOST_NODES
    assert len(part.links) < 1000
    assert all(graph.has_edge(*link) for link in ids[part.nodes[part.links]])
    assert len(np.unique(part.places.round(3), axis=0)) == len(part.nodes)


def test_starts_that_lie_apart_are_drawn_side_by_side(logged):
    graph = nx.disjoint_union(nx.cycle_graph(8), nx.cycle_graph(8))
    part = drawn_part(logged(lists_of(graph), [0, 8]))
    assert len(part.links) == 16
    assert np.linalg.norm(np.diff(part.places[part.links], axis=1), axis=2).min() > 0.1


def test_names_are_not_mathematics_and_need_no_missing_glyph(awkward_run, ax):
    with warnings.catch_warnings(action="error"):
        plots.drawing(awkward_run, ax).figure.savefig(io.BytesIO(), format="png")
    labels = {text.get_text() for text in ax.texts}
    assert {r"$\frac{$", "$x^2$"} <= labels
    assert any(label.startswith(r"\u5317\u4eac") for label in labels)
    assert max(map(len, labels)) <= 18


def test_a_result_in_a_notebook_keeps_names_as_text(awkward_run):
    html = crawler.replay(awkward_run.db)._repr_html_()
    assert "<table" in html
    assert "&lt;img src=x" in html
    assert "<img" not in html
    assert "mathjax_ignore" in html
