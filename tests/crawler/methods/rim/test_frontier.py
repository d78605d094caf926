import itertools

import numpy as np
import pytest

from crawler.estimators.rim_tours.visits import CLOSED, RIM, UNSEEN
from crawler.methods.rim.frontier import TIERS, Frontier, zone


def listings_by_the_core(known):
    arcs = known.arcs[: known.arc_count]
    targets = arcs["target"][known.nodes["joined"][arcs["source"]] != 0]
    listings = np.bincount(targets, minlength=known.node_count)
    return np.where(known.nodes["asked"][: known.node_count], 0, listings)


@pytest.mark.parametrize("seed", range(4))
def test_zones_tiers_and_totals_match_the_known_graph_then_and_later(drive, seed):
    spec = f"digraph:nodes=300,degree=8,reciprocity=0.5,seed={seed}"
    frontier, history = None, []
    for method, _ in itertools.islice(drive(spec, range(3, 300, 7), seed=seed, walkers=3), 200):
        known = method.known
        frontier = frontier or Frontier(known)
        frontier.catch_up()
        total, listings = frontier.totals[0], listings_by_the_core(known)
        nodes = known.nodes[: known.node_count]

        for level in range(TIERS):
            members = frontier.rim[total["ends"][level + 1] : total["ends"][level]]
            assert sorted(members) == np.flatnonzero(listings >> level == 1).tolist()
        arcs = np.flatnonzero(known.confirmed(np.arange(known.arc_count)))
        ends = np.count_nonzero(nodes["joined"][known.arcs["source"][arcs]])
        assert (total["core"], 2 * total["core_links"]) == (len(known.joined()), ends)
        assert total["listings"] == listings.sum()
        closed = (nodes["joined"] != 0) | (nodes["asked"] & (nodes["degree"] == 0))
        history.append(np.select([closed, listings > 0], [CLOSED, RIM], UNSEEN).tolist())

    assert len(history) > 100
    for time, zones in list(enumerate(history, 1))[::10]:
        assert [zone(mark, time) for mark in frontier.marks[: len(zones)]] == zones
