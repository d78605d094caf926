"""Files as other programs write them. Each text is our own, in the manner of its program."""

import gzip
import json
import zipfile

import networkx as nx
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles import InputError, load_graph

PATH = {"a": "b", "b": "a c", "c": "b"}
ARCS = {"a": "b", "b": "c", "c": ""}
NUMBERED = {"1": "2", "2": "1 3", "3": "2", "4": ""}
NODES = '<node id="a"/><node id="b"/><node id="c"/>'
EDGES = '<edge source="a" target="b"/><edge source="b" target="c"/>'


def lists(graph):
    return {str(n): " ".join(map(str, graph.listed(i))) for i, n in enumerate(graph.names)}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_graph(tmp_path / name, **options)

    return read


def graphml(body, keys="", kind="undirected"):
    space = 'xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y"'
    return f'<graphml {space}>{keys}<graph edgedefault="{kind}">{body}</graph></graphml>'


def gexf(nodes=NODES, edges=EDGES, top="", space="http://gexf.net/1.3", kind="undirected"):
    graph = f'<graph defaultedgetype="{kind}">{top}<nodes>{nodes}</nodes><edges>{edges}</edges>'
    return f'<?xml version="1.0"?>\n<gexf xmlns="{space}">{graph}</graph></gexf>'


def node_link(nodes, ends, **more):
    links = [{"source": a, "target": b} for a, b in ends]
    return json.dumps({"nodes": nodes, "links": links, **more})


TEXTS = {
    "old.gexf": (gexf(space="http://www.gephi.org/gexf"), PATH),
    "gephi.gexf": (gexf(space="http://www.gexf.net/1.3", kind="directed"), ARCS),
    "own-type.gexf": (gexf(edges=EDGES.replace("/>", ' type="mutual"/>'), kind="directed"), PATH),
    "nested.gexf": (gexf('<node id="a"><nodes><node id="b"/></nodes></node><node id="c"/>'), PATH),
    "prefixed.xml": (
        graphml(NODES + EDGES).replace("<", "<g:").replace("<g:/", "</g:").replace("s=", "s:g="),
        PATH,
    ),
    "group.graphml": (
        graphml(
            '<node id="a" yfiles.foldertype="folder"><graph><node id="b"/><node id="c"/>'
            '<edge source="b" target="c"/></graph></node><edge source="a" target="b"/>',
            kind="directed",
        ),
        ARCS,
    ),
    "mixed.graphml": (
        graphml(NODES + EDGES.replace("/>", ' directed="true"/>', 1)),
        {"a": "b", "b": "c", "c": "b"},
    ),
    "empty-end.graphml": (graphml(NODES + EDGES + '<edge source="c" target=""/>'), PATH),
    "words.gml": (
        'Creator "x"\ngraph\n[\n# a note\nnode [ id a ] node [ id b ] node [ id c ]\n'
        "edge [ source a target b w -Inf ] edge [ source b target c ] directed 1 ]",
        ARCS,
    ),
    "title.net": ('Our club\n\n*Vertices 4\n*Note x\ny\n*Edges :1 "met"\n1 2\n2 3\n', NUMBERED),
    "two-mode.net": (
        '*Vertices 3 1\n1 "b"\n2 "a"\n3 "c"\n*Matrix\n1 2.5 3.5\n*Vector v\n*Vertices 3\n7\n8\n9\n',
        PATH,
    ),
    "plain.graph": ("% a path\n4 2\n2\n1 3\n2\n\n", NUMBERED),
    "weights.metis": ("4 2 011 2\n9 9 2 7\n9 9 1 7 3 8\n9 9 2 8\n9 9\n", NUMBERED),
    "ring.graph": ("3 3\n2 3\n1 3\n1 2\n", {"1": "2 3", "2": "1 3", "3": "1 2"}),
    "edges.graph": ("1 2\n2 3\n4 4\n", NUMBERED),
    "spaces.adjlist": ("# friends\n2 1 3\n4\n", NUMBERED),
    "colons.adjlist": ("1: 2\n2: 1, 3\n4:\n", NUMBERED),
    "gephi.adjlist": ("b; a ;c\n", PATH),
    "d3.json": (node_link([{"name": n} for n in "abc"], [(0, 1), (1, 2)]), PATH),
    "ids.json": (node_link([{"id": n} for n in "1234"], [(1, 2), (2, 3)]), NUMBERED),
    "cytoscape.cyjs": (json.dumps(nx.cytoscape_data(nx.DiGraph(["ab", "bc"]))), ARCS),
    "vis.json": ('{"edges": [{"from": "a", "to": "b"}, {"from": "c", "to": "b"}]}', PATH),
    "apoc.csv": (
        '"_id","_labels","born","_start","_end","_type"\n"a",":P","1964",,,\n"b",":P","",,,\n'
        '"c",":Film","",,,\n,,,"a","b","KNOWS"\n,,,"b","c","SAW"\n',
        ARCS,
    ),
    "unpacked.txt.gz": ("a b\nb c\n", PATH),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_each_program_s_file_gives_its_graph(read, name, mark, line_end):
    text, expected = TEXTS[name]
    assert lists(read(name, mark + text.replace("\n", line_end))) == expected


def test_any_graph_survives_each_format(tmp_path):
    def write_metis(graph, path):
        rows = [[len(graph), graph.size()], *([n + 1 for n in graph[at]] for at in sorted(graph))]
        path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    writers = {
        "g.graphml": nx.write_graphml,
        "g.gexf": nx.write_gexf,
        "g.gml": nx.write_gml,
        "g.net": nx.write_pajek,
        "networkx.txt": nx.write_adjlist,
        "g.json": lambda g, path: path.write_text(node_link([{"id": n} for n in g], g.edges)),
        "g.graph": write_metis,
        "g.mtx": lambda g, path: scipy.io.mmwrite(path, nx.to_numpy_array(g), symmetry="symmetric"),
    }

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.integers(1, 12), st.floats(0, 1), st.integers(0, 99))
    def check(size, density, seed):
        original = nx.gnp_random_graph(size, density, seed)
        expected = load_graph(original)
        for name, write in writers.items():
            write(original, tmp_path / name)
            graph = load_graph(tmp_path / name)
            assert graph.offsets.tolist() == expected.offsets.tolist(), name
            assert graph.targets.tolist() == expected.targets.tolist(), name

    check()


def test_odd_attributes_never_cost_the_graph(read):
    keys = (
        '<key id="n" for="node" attr.name="age" attr.type="int"><default>1</default></key>'
        '<key id="n" for="edge" attr.name="weight" attr.type="string"/>'
        '<key id="t" for="node" attr.name="bot" attr.type="boolean"/>'
    )
    nodes = (
        '<node id="a"><data key="n"> 30\n</data><data key="t"> True </data></node>'
        '<node id="b"><data key="n">null</data><data key="labels">:Member</data></node>'
        '<node id="c"><data key="g"><y:Shape><y:NodeLabel>Cy<y:Model/></y:NodeLabel></y:Shape>'
        "</data></node>"
    )
    assert read("g.graphml", graphml(nodes + EDGES, keys)).attributes == {
        "age": [30, None, 1],
        "bot": [True, None, None],
        "labels": [None, ":Member", None],
        "label": [None, None, "Cy"],
    }
    top = '<attributes class="node"><attribute id="0" title="x" type="double"/></attributes>'
    nodes = "".join(
        f'<node id="{node}"><attvalues><attvalue for="0" value="{value}"/></attvalues></node>'
        for node, value in zip("abc", ["[1, 2]", "-INF", "2.5"], strict=True)
    )
    assert read("g.gexf", gexf(nodes, top=top)).attributes == {"x": [None, None, 2.5]}
    gml = 'graph [ node [ id 0 x NaN s "&#233;]" ] node [ id 1 x 2 s "a" s "b" p [ x 9 ] ] ]'
    assert read("g.gml", gml).attributes == {"s": ["é]", None], "x": [None, 2]}
    nodes = [{"id": 0, "x": float("nan"), "s": "\ud83d"}, {"id": 1, "x": [1], "s": None}]
    assert read("g.json", node_link(nodes, [(0, 1)])).attributes == {"s": ["?", None]}
    assert read("g.csv", TEXTS["apoc.csv"][0]).attributes["born"] == [1964, None, None]


def test_links_that_name_no_listed_node_are_noted(read):
    edges = EDGES + '<edge source="c" target=""/><edge source="c" target="d"/>'
    notes = " ".join(read("g.graphml", graphml(NODES + edges)).notes)
    assert "Skipped 1 link with an empty end" in notes
    assert "1 node such as 'd'" in notes


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", "# ann\nbob 1\ncy 2\n# bob\ncy 3\n", "LGL"),
        ("g.txt", "1 Ann\n2 Bob\n#\n1 2\n", "TGF"),
        ("g.txt", "DL n=5\nformat=edgelist1\ndata:\n1 2\n", "UCINET DL"),
        ("g.txt", "/* made by a tool */\ndigraph G {\n a -> b\n}\n", "DOT"),
        ("g.txt", "c flows\np max 3 2\na 1 2 1\n", "DIMACS"),
        ("g.adjlist", "#x\n# GMT now\n# \na 1\nb {}\nb 0\n", "multiline adjacency list"),
        ("g.sif", "a pp b\nb pp c\n", "SIF"),
        ("g.graphml", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("g.json", '{"a": ["b"]}', "JSON has no"),
        ("g.txt", '{"a": 1}\n{"a": 2}\n', "JSON Lines"),
        ("g.json", "[" * 100_000, "too deeply"),
        ("g.graphml", graphml(NODES + "</graph><graph>" + EDGES), "several graphs"),
        ("g.gexf", gexf(edges=EDGES.replace('="', '="n')), "does not list"),
        ("g.graphml", graphml(NODES + "<hyperedge/>"), "hyperedges"),
        ("g.gml", "graph [ node [ id 1 ] ] graph [ node [ id 2 ] ]", "2 graphs"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n*Network b\n*Vertices 2\n", "second Pajek network"),
        ("g.graph", "4 3\n2\n1 3\n", "METIS header gives 4 nodes and 3 edges"),
        ("g.graph", "2 1\n2\n5\n", "not among the 2"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n%2 2 1\n2 1\n", "size line"),
        ("g.xlsx", "a,b\n", "workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_read_is_refused_by_its_name(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_the_user_s_word_beats_a_suffix(read):
    assert lists(read("g.sif", "a pp b\nb pp c\n", columns="1,3")) == PATH
    assert lists(read("g.csv", "b,a,c\n", file_format="adjlist")) == PATH


def test_workbooks(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(path := tmp_path / "g.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 1, row)
        return path

    links = [["Who met whom"], [], ["Vertex 1", "Vertex 2"], [1, 2], [2, "3"], [4, 4]]
    path = write(Vertices=[["id", "age"], [1, 30], [2, 41.5]], Edges=links)
    graph = load_graph(path, attributes=path)
    assert (lists(graph), graph.attributes) == (NUMBERED, {"age": [30, 41.5, None, None]})
    assert lists(load_graph(write(Sheet1=[], Sheet2=links))) == NUMBERED
    with pytest.raises(InputError, match=r"'May', 'June'.*`table`"):
        load_graph(write(May=[["x", "y"]], June=links))
    assert lists(load_graph(path, table="june")) == NUMBERED
    with pytest.raises(InputError, match="lost digits"):
        load_graph(write(Edges=[[1, 1234567890123456789], [1, 2]]))


@pytest.mark.parametrize(
    ("name", "head", "unit"), [("g.txt.gz", b"1 2\n", b"1 3\n"), ("g.gml.gz", b"graph [", b"    ")]
)
def test_a_small_file_may_not_unpack_to_gigabytes(read, name, head, unit):
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(name, gzip.compress(head) + gzip.compress(unit * 2**20) * 1000)


def test_nor_may_an_archive_or_a_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "g.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 15_000_000)
    ones = pa.repeat(1, 3_000_000)
    pyarrow.parquet.write_table(pa.table({"a": ones, "b": ones}), tmp_path / "g.parquet")
    for name in ("g.xlsx", "g.parquet"):
        with pytest.raises(InputError, match="limit"):
            load_graph(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 150000000\n*Edges\n1 2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n190000000 190000000 1\n2 1\n",
        "190000000 1\n2\n1\n",
    ],
)
def test_a_header_may_not_announce_millions_of_nodes_without_links(read, text):
    with pytest.raises(InputError, match="limit is 5,000,000 nodes without a link"):
        read("g.graph", text)
