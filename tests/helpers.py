"""Oracles and graphs that several test modules use."""

import asyncio
import random
import subprocess
import sys

import networkx as nx

import oracles

METHODS = [
    "auto",
    "tours",
    "dtrw",
    "ctrw",
    "rw",
    "nbrw",
    "mh",
    "neighbour-collisions",
    "induced-edges",
]
HUBS = ["Valjean", "Gavroche", "Marius"]
COMMAND = [sys.executable, "-c", "from crawler.cli.app import main; main()"]


class Lists:
    """A custom oracle over a dict of lists, which notes what it is asked. None means private."""

    def __init__(self, lists, jitter=0.0):
        self.lists, self.asked, self.jitter = lists, [], jitter
        self.in_flight = self.most_in_flight = 0

    async def neighbours(self, node):
        self.asked.append(node)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        if self.jitter:
            await asyncio.sleep(random.uniform(0, self.jitter))
        self.in_flight -= 1
        if self.lists.get(node) is None:
            raise oracles.NodeUnavailable(node)
        return self.lists[node]


class Paged:
    """The same by the page. It raises `error` in place of request number `fail_at`."""

    def __init__(self, lists, size, fail_at=None, error=None):
        self.lists, self.size, self.sent = lists, size, []
        self.fail_at, self.error = fail_at, error or oracles.OracleError("the token expired")

    async def page(self, node, direction, cursor):
        if len(self.sent) == self.fail_at:
            self.fail_at = None
            raise self.error
        self.sent.append((node, cursor))
        begin = int(cursor or 0)
        end = begin + self.size
        more = end < len(self.lists[node])
        return oracles.Page(self.lists[node][begin:end], str(end) if more else None)


def lists_of(graph):
    return {node: [other for _, other in graph.edges(node)] for node in graph}


def lesmis_lists():
    return lists_of(nx.les_miserables_graph())


def scale_free_lists(nodes=3000):
    return lists_of(nx.powerlaw_cluster_graph(nodes, 3, 0.5, seed=1))


def damaged(lists, start, dropped, private, seed):
    """Lists with a share of arcs dropped and of nodes private, and the network left to estimate."""
    rng = random.Random(seed)
    kept = {
        node: None
        if node != start and rng.random() < private
        else [other for other in others if rng.random() >= dropped]
        for node, others in lists.items()
    }
    mutual = nx.Graph((u, v) for u in kept for v in kept[u] or () if u in (kept[v] or ()))
    return kept, mutual.subgraph(nx.node_connected_component(mutual, start))


def walkcensus(*arguments, cwd, **options):
    words = [*COMMAND, *map(str, arguments)]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=300, **options)
