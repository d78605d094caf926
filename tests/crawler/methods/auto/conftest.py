import numpy as np
import pytest

import oracles
from crawler.methods.auto.method import RimTours
from crawler.settings import Settings
from crawler.walking.known import KnownGraph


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
        method, pending = RimTours(known, Settings(**settings), "rim-tours", False), {}
        for wanted in method.run():
            if wanted:
                yield method, wanted
                pending |= dict.fromkeys(wanted)
                oldest = next(iter(pending))
                del pending[oldest]
                answer(oldest)

    return drive
