import random
import sqlite3
from contextlib import closing

import pytest

from oracles import InputError, MemoryOracle, NodeUnavailable, load_graph, open_source

INDEXES = 'CREATE INDEX a ON "my links" ("from"); CREATE INDEX b ON "my links" ("to");'


def database(path, rows, kind="", indexes=INDEXES):
    with closing(sqlite3.connect(path)) as connection, connection:
        columns = f'id INTEGER PRIMARY KEY, "to" {kind}, "from" {kind}'
        connection.executescript(f'CREATE TABLE "my links" ({columns}); {indexes}')
        connection.executemany('INSERT INTO "my links" ("from", "to") VALUES (?, ?)', rows)
    return path


@pytest.mark.parametrize("options", [{}, {"directed": True}, {"multigraph": True}], ids=str)
@pytest.mark.parametrize("indexes", [INDEXES, ""], ids=["indexed", "bare"])
@pytest.mark.parametrize(
    ("kind", "nodes"),
    [
        ("INTEGER", [-4, 0, 7, 10, 2**62, 3, 5]),
        ("REAL", [1, 2, 3, 10, 11]),
        ("TEXT COLLATE NOCASE", ["ann", "Ann", "7", "007", "x'; --", "9" * 20]),
        ("", [7, "7", "007", 12, "12", "bob"]),
    ],
)
async def test_a_table_answers_as_its_graph_does(tmp_path, options, indexes, kind, nodes):
    rng = random.Random(1)
    rows = [(rng.choice(nodes), rng.choice(nodes)) for _ in range(20)]
    path = database(tmp_path / "own.db", [*rows, (nodes[0], None)], kind, indexes)
    before = path.read_bytes()
    oracle, memory = open_source(path, table="My Links", **options), MemoryOracle(rows, **options)
    for node in memory.graph.names.tolist():
        for direction in memory.traits.directions:
            pages = [await each.page(node, direction, None) for each in (oracle, memory)]
            assert list(map(str, pages[0].ids)) == list(map(str, pages[1].ids))
    for unknown in ("0007", "ANN", "-" + "9" * 19):
        with pytest.raises(NodeUnavailable):
            await oracle.neighbours(unknown)
    assert oracle.default_start(1, None) == memory.default_start(1, None)
    assert load_graph(path, table="my links", **options).fingerprint == memory.graph.fingerprint
    assert any("no index" in note for note in oracle.traits.notes) == (not indexes)
    assert path.read_bytes() == before


def test_the_name_changes_with_the_database(tmp_path):
    path = database(tmp_path / "own.db", [(1, 2)])
    traits = open_source(path, table="my links", columns="to,from").traits
    assert open_source(**traits.recipe).traits == traits
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute('UPDATE "my links" SET "to" = 3')
    assert open_source(**traits.recipe).traits.name != traits.name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "links"}, "no table 'links'.*my links"),
        ({"table": "my links", "columns": "a,b"}, "no column 'a'.*'from'"),
        ({"table": "my links", "delimiter": ","}, "`delimiter` does not apply"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        open_source(database(tmp_path / "own.db", [(1, 2)]), **options)
