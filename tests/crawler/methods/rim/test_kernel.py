import itertools

import numpy as np
import pytest

import crawler
import oracles
from crawler.estimators.rim_tours.visits import TOUR, VISIT
from crawler.methods.rim import kernel
from crawler.methods.rim.frontier import Frontier
from crawler.methods.rim.tuning import Tuning, first_averages
from crawler.walking.known import KnownGraph


def tours_from_one_moment(graph, private, answers, steps):
    """Tours that all see the first `answers` answers, though every list is there to be walked."""
    known = KnownGraph([0])
    frontier = Frontier(known)
    while (node := len(known.answered)) < known.node_count:
        name = known.names.ids[node]
        known.add(node, [] if name in private else graph.listed(graph.index(name)))
        frontier.catch_up()
        if node + 1 == answers:
            rim, totals = frontier.rim.copy(), frontier.totals.copy()
    tours, visits = np.zeros(steps + 1, TOUR), np.zeros(steps, VISIT)
    clock, walkers = np.array([(1, 0, 0)], kernel.CLOCK), np.zeros(1, kernel.WALKER)
    state = known.nodes, known.arcs, frontier.marks, rim, totals, Tuning().as_record()
    state += first_averages(), clock, walkers
    kernel.advance(*state, tours, visits, np.zeros(steps, np.int64), 0, steps)
    return known, frontier.marks, tours[: clock[0]["tours"]], visits


@pytest.mark.parametrize(
    ("spec", "private"),
    [
        ("pa:nodes=900,links=3", ()),
        ("pa:nodes=900,links=3", range(9, 900, 5)),
        ("digraph:nodes=900,degree=8,reciprocity=0.7", ()),
    ],
)
def test_each_node_outside_the_core_counts_once_a_tour_on_average(spec, private):
    graph = oracles.load_graph(spec)
    known, marks, tours, visits = tours_from_one_moment(graph, private, 200, 1_000_000)
    counted = np.bincount(
        visits["node"], tours["home"][visits["tour"]] * visits["share"], known.node_count
    ) / len(tours)

    links = "mutual" if graph.directed else None
    assert len(known.joined()) == crawler.truth(graph, 0, private=private, links=links)["nodes"]
    outside = known.joined()[marks["closed_at"][known.joined()] > 200]
    assert len(outside) > 400
    assert not np.delete(counted, outside).any()
    assert counted[outside] == pytest.approx(1, abs=0.5)
    for alike in np.array_split(outside[np.argsort(known.nodes["degree"][outside])], 4):
        assert counted[alike].mean() == pytest.approx(1, abs=0.02)


def test_many_walkers_wait_for_as_many_different_nodes(drive):
    turns = itertools.islice(drive("pa:nodes=20000", seed=1, walkers=32), 100, 1500)
    assert np.mean([len(set(wanted)) for _, wanted in turns]) > 31


def test_reading_the_estimates_does_not_change_the_walk(drive):
    def asked(read):
        turns = itertools.islice(drive("pa:nodes=3000", seed=2, triangles=read), 200)
        for method, wanted in turns:
            if read:
                method.size(), method.sample()
            yield wanted

    assert list(asked(True)) == list(asked(False))
