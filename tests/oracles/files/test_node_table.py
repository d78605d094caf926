import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from oracles import InputError, load_graph

LINKS = [(1, 2), (2, 3)]
EXPECTED = {"age": [30.5, None, 7], "zip": ["007", "NA", "12"], "bot": [True, False, None]}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "nodes.csv").write_bytes(text.encode())
        return load_graph(LINKS, attributes=tmp_path / "nodes.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "id,age,zip,bot\n1,30.5,007,true\n2,NA,NA,false\n3,7,12,\n",
        "\ufeffPeople;;;\r\n\r\nage;Id;zip;bot\r\n7;3;12\r\n30,5;1;007;TRUE\r\n;2;NA;FALSE\r\n",
        "who\tage\tzip\tbot\n1\t30.5\t007\tTrue\n2\t\tNA\tFalse\n3\t7\t12\n3\t7\t12\n",
        ",id,age,zip,bot\n0,1,30.5,007,True\n1,2,,NA,False\n2,3,7.0,12,\n",
    ],
)
def test_text_tables(read, text):
    assert read(text).attributes == EXPECTED


def test_typed_tables(tmp_path):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"id": [1, 2, 3], **EXPECTED})
    pyarrow.parquet.write_table(pa.table({"id": [1, 2, 3], **EXPECTED}), tmp_path / "nodes.pq")
    rows = frame.set_index("id")
    for table in [frame, rows, rows.to_dict("index"), tmp_path / "nodes.pq"]:
        assert load_graph(LINKS, attributes=table).attributes == EXPECTED


def test_a_frames_plain_index_beats_a_column_that_happens_to_hold_ids():
    pd = pytest.importorskip("pandas")
    graph = load_graph([(0, 1), (1, 2)], attributes=pd.DataFrame({"rank": np.array([2, 0, 1])}))
    assert graph.attributes == {"rank": [2, 0, 1]}


def test_gaps_are_noted(read):
    graph = read("id,age\n1,30\n9,40\n")
    assert graph.attributes_of(0) == {"age": 30}
    assert graph.attributes_of(1) == {}
    assert "Ignored 1 row" in graph.notes[-2]
    assert "no row for 2 nodes" in graph.notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column of ids"),
        ("1,30\n2,40\n", "header"),
        ("id,age\n8,30\n", "names a node"),
        ("id,age\n1,30\n1,31\n", "two rows"),
        ("id,age,age\n1,30,31\n", "twice"),
        ("id,town\n1,Paris, Texas\n", "line 2"),
    ],
)
def test_bad_tables(read, text, message):
    with pytest.raises(InputError, match=f"nodes.csv: .*{message}"):
        read(text)


def test_one_word_among_numbers_is_pointed_out(tmp_path):
    rows = "".join(f"{n},{n}\n" for n in range(1, 20))
    (path := tmp_path / "nodes.csv").write_text(f"id,age\n0,about 30\n{rows}")
    assert "'about 30'" in load_graph("path:nodes=20", attributes=path).notes[-1]
