import bz2
import gzip
import lzma
import zipfile
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles import InputError, load_graph
from oracles.files import edge_list, interning

NAMED = {("ann", "bob"), ("bob", "cy"), ("ann", "cy"), ("cy", "dee")}
NUMBERED = {("1", "2"), ("2", "3"), ("1", "3"), ("3", "4")}


def links(graph):
    return {
        (str(graph.name(i)), str(other))
        for i in range(graph.node_count)
        for other in graph.listed(i)
        if graph.directed or str(graph.name(i)) < str(other)
    }


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "links.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_graph(path, **options)

    return read


def table(pairs, row, top="", bottom=""):
    rows = [row.format(a=a, b=b, n=n) for n, (a, b) in enumerate(sorted(pairs), 1)]
    return top + "".join(rows) + bottom


@pytest.mark.parametrize("pairs", [NAMED, NUMBERED], ids=["named", "numbered"])
@pytest.mark.parametrize(
    ("row", "top", "bottom"),
    [
        ("{a} {b}\n", "", ""),
        ("{a}\t{b}\r\n", "\ufeff", "\r\n\r\n"),
        ("{a},{b}\r", "", ""),
        ("  {a}   {b} \n", "", "   \n"),
        ("{a} {b}\t0.5 160000000{n}\n", "% comment\n", "# the end\n"),
        ("{a} {b}\n{b} {a}\n\n", "", ""),
        ('{a} {b} # row {n}, it\'s "fine"\n', "", ""),
        ("{a} {b} {{'weight': {n}, 'kind': 'x y'}}\n", "", ""),
        ("{a};{b};0,{n}\n", "sep=;\nSource;Target;Weight\n", ";;\n;;\n"),
        ("{a}|{b}\n", "from|to\n", ""),
        ("{a}, {b}\n", "node_1, node_2\n", ""),
        ('"{a}", "{b}"\n', '"src", "dst"\n', ""),
        ("{n},{b},x,{a}\n", "Id,TARGET,Label,source\n", ""),
        ("{n},{a},{b}\n", ",one,other\n", ""),
        ("{n},{a},{b}\n", ",0,1\n", ""),
        ('"{n}" "{a}" "{b}"\n', '"from" "to"\n', ""),
        ("{a},{b},\n", "Who knows whom,,\n,,\nsource,target,\n", ""),
        ("{a},{b}\n", "Exported,today\nRows,4\n\nSource,Target\n", ""),
        ("{a},{b},{n}\n", "A title\n\nwho,whom,strength\n", ""),
        ("{a},{b}\nsource,target\n", "source,target\n", ""),
        ("2024-01-0{n},{a},{b},{n}\n", "when,sender,recipient,bytes\n", ""),
        ("{n}.5 {a} {b}\n", "# time src dst\n", ""),
        ("{a}\t{b}\n", "#FromNodeId\tToNodeId\n", ""),
        ('{a},{b},"two\nlines, and ""more"""\n', "source,target,text\n", ""),
        (",{a},{b}\n", ",,\n,Source,Target\n", ""),
        ("{a} {b}\n", "4\n", ""),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(read, pairs, row, top, bottom):
    graph = read(table(pairs, row, top, bottom))
    assert links(graph) == pairs
    assert graph.fingerprint == read(table(pairs, "{a} {b}\n")).fingerprint


@pytest.mark.parametrize(
    "name",
    ["NA", "007", "nan", "0x1f", "-3", "+7", "C#", "#python", "50%", "Jon Snow", "Zoë", "1" * 20],
)
@pytest.mark.parametrize("top", ["", "source,target\n"])
def test_odd_names_survive(read, name, top):
    graph = read(f"{top}ann,7\nann,{name}\n{name},7\n{name},bob\n")
    assert {str(node) for node in graph.listed(graph.index(name))} == {"ann", "7", "bob"}
    assert graph.node_count == 4


@pytest.mark.parametrize("name", ["007", "0x7", "+7", "1" * 20, str(2**63), "NA"])
def test_odd_names_survive_among_numbers(read, name):
    graph = read(f"1 7\n7 2\n2 {name}\n")
    assert links(graph) == {("1", "7"), ("2", "7"), tuple(sorted(["2", name]))}


def test_quoted_names_hold_delimiters(read):
    graph = read('source,target\n"Snow, Jon","say ""hi"""\n')
    assert links(graph) == {("Snow, Jon", 'say "hi"')}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b\nc d\n", {("a", "b"), ("c", "d")}),
        ("u v\nv w\n", {("u", "v"), ("v", "w")}),
        ("node1 node2\nnode3 node4\n", {("node1", "node2"), ("node3", "node4")}),
        ("from to\nto be\n", {("from", "to"), ("be", "to")}),
        ("#a #b\n#b #c\n", {("#a", "#b"), ("#b", "#c")}),
        ("ann,bob,3\ncy,dee,4\n", {("ann", "bob"), ("cy", "dee")}),
        ("0,1\nann,bob\nbob,cy\n", {("ann", "bob"), ("bob", "cy")}),
        ("who whom\n1 2\n#2 3\n", {("1", "2")}),
        ("1 2\n2 3 0.5\n3 4\n", {("1", "2"), ("2", "3"), ("3", "4")}),
        ("1,2.0\n2,1e+05\n", {("1", "2"), ("100000", "2")}),
        ("Zoe\u0308,a\nZo\u00eb,b\na,b\n", {("Zo\u00eb", "a"), ("Zo\u00eb", "b"), ("a", "b")}),
        ("a b {}\n# a {}\n% b {}\n", {("a", "b"), ("#", "a"), ("%", "b")}),
        (
            "(0, 0) (0, 1)\n(0, 1) ((1, 'a'), 2)\n",
            {("(0, 0)", "(0, 1)"), ("((1, 'a'), 2)", "(0, 1)")},
        ),
        (":START_ID(User),:END_ID(Film)\n1,1\n1,2\n", {("L1", "R1"), ("L1", "R2")}),
        ("\ufeffsource,target\na,b\n\ufeffsource,target\nb,c\n", {("a", "b"), ("b", "c")}),
        ("1 2 1\n2 3 1\n3 1 1\n4 3 1\n", NUMBERED),
        ("% bip unweighted\n1 1\n1 2\n", {("L1", "R1"), ("L1", "R2")}),
    ],
)
def test_first_rows_and_spellings(read, text, expected):
    assert links(read(text)) == expected


def test_a_doubtful_first_row_is_settled_by_the_whole_file(read):
    middle = "".join(f"x{n},y{n}\n" for n in range(1000))
    assert ("ann", "bob") in links(read(f"ann,bob\n{middle}bob,x1\n"))
    with pytest.raises(InputError, match=r"line 1 .*`header_row"):
        read(f"ann,bob\n{middle}")
    assert read(f"ann,bob\n{middle}", header_row=True).link_count == 1000
    assert read(f"ann,bob\n{middle}", header_row=False).link_count == 1001


@pytest.mark.parametrize(
    ("text", "message", "options", "count"),
    [
        ("4 3\n1 2\n2 3\n3 4\n", "line 1 .*counts.*`header_row", {"skip_rows": 1}, 3),
        ("4 4\n0 1\n1 2\n2 3\n3 0\n", "line 1 .*counts", {"header_row": True}, 4),
        ("1600000001,1,2\n1600000009,2,3\n", "`columns", {"columns": "2,3"}, 2),
        (
            "".join(f"{n},{n // 2},{n + 9}\n" for n in range(40)),
            "`columns",
            {"columns": "2,3"},
            40,
        ),
        ("a knows b\nb knows c\n", "`columns", {"columns": "1,3"}, 2),
        ("2024-01-01,a,b\n2024-01-02,b,c\n", "`columns", {"columns": (2, 3)}, 2),
        ("n,who,whom\n1,a,b\n2,b,c\n", "'who'.*`columns", {"columns": "who,WHOM"}, 2),
        ("a,b\nb,c\nSnow, Jon,c\n", "line 3 .*quotes", {"columns": "1,2"}, 3),
        ("a:b\nb:c\n", "line 1 .*`delimiter", {"delimiter": ":"}, 2),
        ("a,Zoë\na,b\n".encode("cp1252"), "`encoding", {"encoding": "cp1252"}, 2),
        ("a,b\na,c\n".encode("utf-16"), "`encoding", {"encoding": "utf-16"}, 2),
    ],
)
def test_a_message_names_the_option_that_settles_it(read, text, message, options, count):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **options).link_count == count


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# nothing\n\n", "no links"),
        ("source,target\n", "no links"),
        ("user_id,other_id,time\n", "header"),
        ("1 2\n2 3\n3\n", "line 3"),
        ("1\t2\t5\n2\t\t5\n2\t3\t5\n", "line 2"),
        ('source,target,note\na,b,"open\nb,c,x\n', "quote"),
        ('source,target,note\na,c,x\na,b,"open\nb,c,x\n', "line 3 .*quote"),
        ("1 2 3 4 5\n2 3\n3 4\n", "line 1|adjacency"),
        ("0,1,1\n1,0,0\n1,0,0\n", "matrices"),
        (",a,b,c\na,0,2,1\nb,2,0,3\nc,1,3,0\n", "matrices"),
        ("New York Boston\nBoston Salem\nNew York Salem\n", "line 2|`columns"),
        ("source,target\n1.23457E+18,5\n", "lost digits"),
        ("1: 2 3\n2: 1\n3: 1\n", "separator"),
        ("source,target\n1,2\n#N/A,5\n", "#N/A"),
        ("source,target\n1,2\n2,3\nTotal,5\n", "Total"),
        ("<!DOCTYPE html><html>404</html>", "web page"),
        ("1 " * 600_000, "characters long"),
        ("".join(f"{n},{n % 3},{n + 4}\n" for n in range(100, 120)), "`columns"),
        ("".join(f"{n * 7 % 12} {(n + 1) % 12} {(n + 3) % 12}\n" for n in range(12)), "adjlist"),
        ("".join(f"{n},{n * 7 + 900},{n + 500}\n" for n in range(4)), "`columns"),
        ("".join(f"{n // 3 * 20 + 99} {n % 13} {n % 12}\n" for n in range(40)), "`columns"),
        ("1 -- 2\n2 -- 3\n", "`columns"),
        ("a\tpp\tb\nc\tpp\td\n", "`columns"),
        ("Id,Label,age\n1,Ann,30\n2,Bob,41\n", "`columns"),
        ("0 1 2\n1 2\n2 3 4\n3 4\n", "adjacency list"),
        ("5 5\n2 5\n1 3\n2 4\n3 5\n1 4\n", "METIS"),
        ("Ann Lee chess\nBob Roy choir\nAnn Lee choir\n", "names with spaces"),
        ('node,friends\n1,"[2, 3]"\n2,"[1, 3]"\n', "list of nodes"),
        ("a b\nb #\n# a\n", "called #"),
        (gzip.compress(b"1 2\n" * 1000, mtime=0)[:-9], "cut off"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_in_one_line(read, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert "links.txt" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "directed", "count"),
    [
        ("1 2\n2 1\n2 3\n", False, 2),
        ("% asym unweighted\n1 2\n2 1\n2 3\n", True, 3),
        ("# Directed graph: x.txt\n1 2\n2 1\n2 3\n", True, 3),
        ("# Directed graph: x.txt\n1 2\n2 1\n", False, 1),
        ("# Undirected graph: x.txt\n1 2\n2 3\n", False, 2),
        ("Source,Target,Type\na,b,Directed\nb,c,Undirected\n", True, 3),
        ("Source,Target,Type\na,b,Undirected\n", False, 1),
    ],
)
def test_declared_direction_is_kept(read, text, directed, count):
    graph = read(text)
    assert (graph.directed, graph.link_count) == (directed, count)


def test_what_is_left_out_is_noted(read):
    notes = " ".join(read("My title\nsource,target\na,b\n# 1 fan,b\nc,d\n").notes)
    assert "Skipped line 1 ('My title')" in notes
    assert "Skipped 1 comment among the links, from line 4" in notes
    assert "only the component of its start" in notes
    assert "component" not in " ".join(read("a,b\nb,c\n").notes)


def test_options_say_how_links_count(read):
    text = "1 2\n2 1\n1 2\n2 2\n2 3\n"
    plain = read(text)
    assert (plain.link_count, plain.repeats, plain.self_links) == (2, 2, 1)
    assert "simple undirected" in plain.notes[0]
    assert read(text, directed=True).link_count == 3
    assert read(text, multigraph=True).listed(0) == [2, 2, 2]
    assert ("L2", "R2") in links(read(text, two_sided=True))
    assert not read("% asym\n" + text, directed=False).directed
    with pytest.raises(InputError, match="says that it is undirected"):
        read("% sym\n" + text, directed=True)


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda b: pa.compress(b, "zstd", True)]
)
def test_compressed(read, pack):
    assert links(read(pack(table(NAMED, "{a} {b}\n").encode()))) == NAMED


def test_zip_with_a_readme(tmp_path):
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        archive.writestr("readme.html", "<html>")
        archive.writestr("g.edges", table(NAMED, "{a} {b}\n"))
    assert links(load_graph(tmp_path / "g.zip")) == NAMED


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(edge_list, "SAMPLE_ROWS", 3)
    monkeypatch.setattr(edge_list, "BLOCK_CHARACTERS", 20)
    monkeypatch.setattr(interning, "BATCH_BYTES", 50)


def test_line_numbers_hold_across_blocks(read, small_blocks):
    rows = "".join(f'{n},{n + 1},"a\nb"\n\n# c\n' + f"{n},0,c\n" * 6 for n in range(20))
    with pytest.raises(InputError, match="line 202 "):
        read(f"source,target,note\n{rows}5\n")


def test_ids_may_grow_from_small_numbers_to_long_ones_to_text(read, small_blocks):
    nodes = [*range(30, 0, -1), *range(2**40, 2**40 + 10), 5, "x", 2**40, 9]
    pairs = set(pairwise(map(str, nodes)))
    text = "".join(f"{a} {b}\n" for a, b in pairwise(nodes))
    assert links(read(text, directed=True)) == pairs


def test_any_quoted_names_survive_any_blocks(read, small_blocks):
    name = st.integers(0, 30).map(str) | st.text('ab07 ,;"#%é', min_size=1, max_size=4).map(
        lambda text: f"x{text}x"
    )

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(name, name), min_size=1, max_size=40), st.sampled_from(",;\t "))
    def check(pairs, delimiter):
        def cell(text):
            return '"' + text.replace('"', '""') + '"' if set(text) & set(' ,;"') else text

        rows = [delimiter.join(map(cell, pair)) for pair in [("source", "target"), *pairs]]
        graph = read("\n".join(rows), directed=True)
        assert links(graph) == {(a, b) for a, b in pairs if a != b}
        assert graph.node_count == len({node for pair in pairs for node in pair})

    check()
