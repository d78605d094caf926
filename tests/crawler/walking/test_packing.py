import numpy as np
import pytest
from scipy.stats import chisquare

from crawler.walking import path, tours
from crawler.walking.chunks import CHUNK_STEPS
from crawler.walking.known import KnownGraph
from crawler.walking.tour_kernel import MEAN_CLOCK
from crawler.walking.walkers import RULES, long_walk
from tests.helpers import HUBS, damaged, lesmis_lists

LISTS, NETWORK = damaged(lesmis_lists(), "Valjean", 0.2, 0.1, seed=3)


def begun(starts):
    known = KnownGraph(starts)
    for node, name in enumerate(starts):
        known.add(node, LISTS[name])
    return known


def answer(known, wanted):
    if wanted:
        known.add(wanted[0], LISTS[known.names.ids[wanted[0]]] or [])


def walked(rule, walkers, steps):
    known = begun(["Valjean"])
    trail = path.Path(known)
    for wanted in long_walk(known, trail, rule, walkers, 5, steps):
        answer(known, wanted)
    return known, trail


@pytest.mark.parametrize("rule", RULES)
def test_a_path_unpacks_to_its_steps(rule):
    known, trail = walked(rule, 3, CHUNK_STEPS + 1000)
    parts = [path.unpack(known, trail.chunk(number)) for number in (0, 1)]
    arcs, streams, refused = map(np.concatenate, zip(*parts, strict=True))
    assert (arcs | refused.astype(int) << 32 | streams << 33 == trail.entries[: trail.steps]).all()


@pytest.mark.parametrize("rule", RULES)
def test_walks_have_their_stationary_law_despite_dead_links(rule):
    known, trail = walked(rule, 1, 3_000_000)
    members = [known.names[name] for name in NETWORK]
    visits = np.bincount(known.arcs["source"][trail.arcs[::1000]], minlength=known.node_count)
    chances = known.nodes["degree"][members] ** (rule != "metropolis")
    assert visits[members].sum() == visits.sum()
    assert chisquare(visits[members], visits.sum() * chances / chances.sum()).pvalue > 0.001


def test_tours_unpack_to_the_tours_that_were_scored():
    known = begun([name for name in HUBS if LISTS[name]])
    home = tours.Home(known, known.starts)
    walk = tours.Tours(known, home, 9, MEAN_CLOCK, 1, recording=True)
    chunks = {}
    for wanted in walk.run(2 * CHUNK_STEPS + 77, 2**62, pauses=True):
        answer(known, wanted)
        if not wanted:
            number = (walk.steps - 1) // CHUNK_STEPS
            chunk = walk.chunk(number)
            assert chunk.continues(chunks.get(number, chunk))
            chunks[number] = chunk
    drawn = np.concatenate([tours.unpack(known, chunk).arcs for chunk in chunks.values()])
    moved = known.confirmed(drawn)
    arrivals = np.where(moved, known.arcs["target"][drawn], known.arcs["source"][drawn])
    assert len(drawn) == walk.steps
    assert np.isin(arrivals, home.nodes).sum() == walk.count
    assert moved.sum() == walk.groups[:, 1].sum() + walk.open_tour[0]
    assert len(chunks[0].data) < CHUNK_STEPS * 0.6
