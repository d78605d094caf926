import gzip
import subprocess
import sys

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse

from oracles import InputError, load_graph

LESMIS = nx.les_miserables_graph()
WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
}


def shape(graph):
    return graph.directed, {
        str(n): list(map(str, graph.listed(i))) for i, n in enumerate(graph.names)
    }


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("directed", [False, True])
def test_formats_give_the_graph_whatever_the_file_is_called(tmp_path, suffix, directed):
    original = nx.DiGraph(list(LESMIS.edges)) if directed else nx.Graph(LESMIS.edges)
    original.add_node("Nobody At All")
    path = tmp_path / f"g.{suffix}"
    WRITERS[suffix](original, path)
    (tmp_path / "download").write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes()))
    expected = shape(load_graph(original))
    assert shape(load_graph(path)) == shape(load_graph(tmp_path / "download")) == expected
    assert expected[0] == directed
    assert len(expected[1]) == 78


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_files_keep_attributes_and_merge_repeats(tmp_path, suffix):
    original = nx.MultiGraph([("a", "b"), ("a", "b"), ("b", "c")])
    original.nodes["a"]["age"] = 30
    WRITERS[suffix](original, path := tmp_path / f"g.{suffix}")
    assert load_graph(path).attributes["age"] == [30, None, None]
    assert load_graph(path).link_count == 2
    assert load_graph(path, multigraph=True).link_count == 3


def test_gml_with_repeats_and_shared_labels(tmp_path):
    nodes = 'node [ id 1 label "Zoë" ] node [ id 2 label "Zoë" ]'
    edge = "edge [ source 1 target 2 ]"
    (path := tmp_path / "g.gml").write_bytes(f"graph [ directed 1 {nodes} {edge} {edge} ]".encode())
    graph = load_graph(path)
    assert shape(graph) == (True, {"1": ["2"], "2": []})
    assert graph.attributes["label"] == ["Zoë", "Zoë"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*Arcs\n*Edges\n1 2 0.5\n", (False, {"1": ["2"], "2": ["1"], "3": []})),
        ("*Arcs\n1 2\n% c\n*Edges\n2 3\n", (True, {"1": ["2"], "2": ["3"], "3": ["2"]})),
        ("*Arcslist\n1 2 3\n*Partition x\n1\n", (True, {"1": ["2", "3"], "2": [], "3": []})),
        ("*Matrix\n0 1 0\n1 0 0\n0 0 0\n", (False, {"1": ["2"], "2": ["1"], "3": []})),
    ],
)
def test_pajek_sections(tmp_path, body, expected):
    (path := tmp_path / "g.net").write_text("*Vertices 3\n" + body)
    assert shape(load_graph(path)) == expected


def test_matrices(tmp_path):
    arcs = scipy.sparse.coo_array(([1.5, 2, 0], ([0, 1, 2], [1, 2, 0])), shape=(4, 4))
    assert shape(load_graph(arcs)) == (True, {"0": ["1"], "1": ["2"], "2": [], "3": []})
    both = scipy.sparse.csr_matrix(arcs + arcs.T)
    assert repr(load_graph(both)) == "<Graph graph: 4 nodes, 2 edges>"
    for symmetry in ("general", "symmetric"):
        scipy.io.mmwrite(path := tmp_path / "g.mtx", both, symmetry=symmetry)
        path.write_bytes(path.read_bytes()[1:].replace(b"\n", b"\r\n"))
        assert shape(load_graph(path)) == (
            False,
            {"1": ["2"], "2": ["1", "3"], "3": ["2"], "4": []},
        )


def test_tables_and_arrays(tmp_path):
    pd = pytest.importorskip("pandas")
    pairs = [(1, 2), (2, 30), (2**60 + 1, 1)]
    expected = shape(load_graph(nx.DiGraph(pairs)))
    a, b = map(list, zip(*pairs, strict=True))
    arrow = pa.table({"weight": [0.5] * 3, "Target": list(map(str, b)), "Source": a})
    pyarrow.parquet.write_table(arrow, tmp_path / "g.parquet")
    for source in [
        pairs,
        iter(pairs),
        np.array(pairs),
        np.array(pairs, np.uint64),
        np.array(pairs).astype(str),
        arrow,
        tmp_path / "g.parquet",
        pd.DataFrame(pairs),
        pd.DataFrame({"x": a, "y": np.array(b, float), "weight": 1}),
        pd.DataFrame({"to": pd.Categorical(b), "from": [1, "2", a[2]]}),
    ]:
        assert shape(load_graph(source, directed=True)) == expected


@pytest.mark.parametrize(
    ("kind", "count"), [(nx.Graph, 1), (nx.MultiGraph, 3), (nx.DiGraph, 2), (nx.MultiDiGraph, 3)]
)
def test_networkx_kinds(kind, count):
    graph = load_graph(kind([(1, "b"), (1, "b"), ("b", 1), (1, 1)]))
    assert (graph.link_count, graph.self_links) == (count, 1)
    assert graph.names.tolist() == [1, "b"]


def test_any_networkx_label_can_be_looked_up():
    graph = load_graph(nx.grid_2d_graph(2, 2))
    assert graph.listed(graph.index((0, 0))) == ["(0, 1)", "(1, 0)"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.txt", {}, "missing.txt: No such file"),
        (".", {}, "directory"),
        ("https://example.org/g.csv", {}, "not a URL"),
        ("lesmis", {"delimiter": ","}, "`delimiter` does not apply"),
        ("lesmis", {"directed": True}, "undirected"),
        ("lesmis", {"direted": True}, "direted is not an option"),
        (nx.Graph(), {}, "no nodes"),
        (42, {}, "int"),
        ([], {}, "no links"),
        (["ab", "bc"], {}, "pairs"),
        ([(1, 2), (2, None)], {}, "row 2"),
        (np.array([[1.0, 2.0], [2.0, np.nan]]), {}, "row 2"),
        (np.array([[1.0, 2.0**60]]), {}, "lose digits"),
        (np.ones((2, 9), int), {}, "shape"),
        (np.eye(3), {}, "matrices"),
        (scipy.sparse.eye_array(2, 3), {}, "square"),
    ],
)
def test_bad_sources(source, options, message):
    with pytest.raises(InputError, match=message):
        load_graph(source, **options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", "<graphml><graph>", "GraphML"),
        ("g.gexf", "", "GEXF"),
        ("g.gml", "graph [ node [ id 1 ]", "GML"),
        ("g.parquet", "1 2", "Parquet"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3"),
        ("g.net", "*Vertices 99999999999\n", "limit"),
        (
            "g.mtx",
            "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n",
            "announces 2 entries",
        ),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 9999999999\n", "it has 0"),
    ],
)
def test_broken_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_graph(tmp_path / name)


def test_a_small_list_needs_no_heavy_import(tmp_path):
    (path := tmp_path / "g.csv").write_text("source,target,type\na,b,Directed\n\nb,7,Directed\n")
    heavy = "{'pandas', 'numba', 'networkx', 'sqlalchemy', 'aiohttp'} & set(sys.modules)"
    code = f"import oracles, sys; oracles.open_source(sys.argv[1]).default_start; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "set()\n"
