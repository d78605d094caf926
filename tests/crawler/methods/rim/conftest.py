import numpy as np
import pytest

import oracles
from crawler.estimators.rim_tours.estimator import RimTours
from crawler.methods.rim.walk import RimWalk
from crawler.settings import Settings
from crawler.walking.known import KnownGraph
from crawler.walking.trace import Trace


@pytest.fixture
def drive():
    """Yields the method, and the nodes that it wants, before each answer. Lists are out-lists."""

    def drive(spec, private=(), **settings):
        graph = oracles.load_graph(spec)
        known = KnownGraph([graph.name(int(np.argmax(graph.degrees)))])

        def answer(node):
            name = known.names.ids[node]
            known.add(node, [] if node and name in private else graph.listed(graph.index(name)))

        answer(0)
        parts = known, Trace(), Settings(**settings), oracles.Traits()
        method, pending = RimTours(*parts, "rim-tours"), {}
        for wanted in RimWalk(*parts, False).run():
            if wanted:
                yield method, wanted
                pending |= dict.fromkeys(wanted)
                oldest = next(iter(pending))
                del pending[oldest]
                answer(oldest)

    return drive
