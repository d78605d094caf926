import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import pytest

from oracles import (
    InputError,
    MemoryOracle,
    NodeUnavailable,
    StoreOracle,
    WalkcensusError,
    import_graph,
    load_graph,
    open_source,
)
from oracles.sql import importing

FIXTURES = Path(__file__).parents[3] / "fixtures"


async def assert_same_answers(oracle, memory):
    for node in memory.graph.names.tolist():
        for direction in memory.traits.directions:
            assert await oracle.page(node, direction, None) == await memory.page(node, direction)
    for seed in range(20):
        for links in (None, "mutual"):
            assert oracle.default_start(seed, links) == memory.default_start(seed, links)


@pytest.mark.parametrize(
    "source",
    [
        "lesmis",
        "communities:nodes=3000,degree=3",
        "digraph:nodes=300",
        nx.MultiGraph([(7, "007"), (7, "007"), (2**70, 'it\'s "é"'), (7, 2**70)]),
    ],
    ids=str,
)
async def test_a_store_answers_as_its_graph_does(tmp_path, source):
    graph = import_graph(source, path := tmp_path / "a b?#%.db")
    oracle, memory = open_source(path), MemoryOracle(source)
    await assert_same_answers(oracle, memory)
    assert (oracle.traits.name, oracle.traits.notes) == (memory.traits.name, graph.notes)
    assert open_source(**oracle.traits.recipe).traits == oracle.traits
    assert load_graph(path).fingerprint == graph.fingerprint
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(NodeUnavailable):
        await oracle.neighbours("07")


async def test_the_store_of_format_1_opens():
    graphs = FIXTURES / "graphs"
    memory = MemoryOracle(graphs / "follows.csv", attributes=graphs / "follows-nodes.csv")
    oracle = StoreOracle(FIXTURES / "stores" / "format-1.db")
    await assert_same_answers(oracle, memory)
    assert await oracle.neighbours("ann") == ["007", "Zoë", "bob"]
    assert oracle.traits.name == memory.traits.name


def test_nothing_is_overwritten_but_a_store_on_request(tmp_path):
    (text := tmp_path / "g.txt").write_text("1 2\n")
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    for path in (text, other):
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a store"):
            import_graph("lesmis", path, overwrite=True)
        assert path.read_bytes() == before
    with pytest.raises(InputError, match=r"not a store.*`table`.*mine"):
        open_source(other)
    import_graph(text, store := tmp_path / "g.db")
    with pytest.raises(InputError, match="`overwrite`"):
        import_graph("lesmis", store)
    import_graph("lesmis", store, overwrite=True)
    assert load_graph(store).node_count == 77


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_import_leaves_things_as_they_were(tmp_path, monkeypatch, failure):
    import_graph("path:nodes=3", path := tmp_path / "g.db")

    def fail(*_):
        raise failure

    monkeypatch.setattr(importing, "_write_starts", fail)
    with pytest.raises((KeyboardInterrupt, WalkcensusError)):
        import_graph("lesmis", path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    assert load_graph(path).node_count == 3


def test_later_and_damaged_stores_are_refused(tmp_path):
    path = shutil.copy(FIXTURES / "stores" / "format-1.db", tmp_path / "g.db")
    (tmp_path / "cut.db").write_bytes(path.read_bytes()[:5000])
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade"):
        open_source(path)
    with pytest.raises(InputError, match="cannot be read"):
        open_source(tmp_path / "cut.db")


@pytest.mark.parametrize(
    "damage", ["UPDATE nodes SET links = '['", "DELETE FROM facts WHERE name = 'notes'"]
)
async def test_damage_inside_a_cell_is_named(tmp_path, damage):
    path = shutil.copy(FIXTURES / "stores" / "format-1.db", tmp_path / "g.db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(damage)
    with pytest.raises(InputError, match="is damaged"):
        load_graph(path)
    with pytest.raises(WalkcensusError, match="is damaged"):
        await open_source(path).neighbours("ann")


def test_a_store_is_not_read_another_way():
    path = FIXTURES / "stores" / "format-1.db"
    assert open_source(path, directed=True, out_only=True).traits.directions == ("out",)
    with pytest.raises(InputError, match="`multigraph` does not apply to a store"):
        open_source(path, multigraph=True)
