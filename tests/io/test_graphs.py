import shutil

import networkx as nx
import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from strucker import ReadError, SkippedRecordWarning, read

TU = {
    "A": "1, 2\n2, 1\n4, 5\n5, 4\n5, 5\n",
    "graph_indicator": "1\n1\n1\n2\n2\n",
    "graph_labels": "1\n-1\n7\n",
    "node_labels": "0\n1\n2\n3\n4\n",
    "edge_labels": "5\n5\n6\n6\n7\n",
    "node_attributes": "0,1\n2,3\n4,5\n6,7\n8,9.5\n",
}


@pytest.fixture
def tu(write):
    def tu(**changes):
        paths = [write(f"set/S_{part}.txt", text) for part, text in (TU | changes).items()]
        return paths[0].parent

    return tu


@pytest.mark.parametrize("zipped", [False, True])
def test_tu_keeps_isolated_nodes_loops_and_empty_graphs(tu, zipped):
    folder = tu()
    data = read(shutil.make_archive(folder, "zip", folder.parent, "set") if zipped else folder)
    assert data.y.tolist() == [1, -1, 7]
    assert [dict(g.nodes(data="label")) for g in data.X] == [{0: 0, 1: 1, 2: 2}, {0: 3, 1: 4}, {}]
    assert [list(g.edges(data="label")) for g in data.X] == [[(0, 1, 5)], [(0, 1, 6), (1, 1, 7)], []]
    assert data.X[1].nodes[1]["attributes"].tolist() == [8, 9.5]
    assert not data.X[0].is_directed()


def test_tu_with_one_way_edges_and_interleaved_nodes(tu):
    graphs = read(tu(A="3,1\n2,4\n", graph_indicator="1\n2\n1\n2\n2\n", edge_labels="8\n9\n")).X
    assert [list(g.edges(data="label")) for g in graphs[:2]] == [[(1, 0, 8)], [(0, 1, 9)]]
    assert [label for _, label in graphs[1].nodes(data="label")] == [1, 3, 4]


def test_tu_keeps_a_label_for_each_direction(tu):
    graph = read(tu(edge_labels="5\n4\n6\n6\n7\n")).X[0]
    assert list(graph.edges(data="label")) == [(0, 1, 5), (1, 0, 4)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"A": "1,2\n\n2,6\n"}, r"S_A\.txt, line 3: nodes run from 1 to 5"),
        ({"A": "1,4\n"}, "two different graphs"),
        ({"A": "1,2\n\n1,x\n2,1\n"}, "line 3: '1,x' .* numbers only"),
        ({"A": "1,2\n2,1.5\n"}, "line 2: .* whole numbers"),
        ({"A": "1,2\n2\n"}, "line 2: '2' .* as many on each line"),
        ({"A": ""}, "is empty"),
        ({"node_labels": "0\n1\nC\n3\n4\n"}, "line 3: 'C'"),
        ({"graph_attributes": "0.5\n"}, "differ in their number of lines"),
        ({"node_labels": "1\n"}, "1 lines for 5 nodes"),
        ({"graph_labels": "1\n"}, "line 4: graphs run from 1 to 1"),
    ],
)
def test_tu_faults(tu, change, reason):
    with pytest.raises(ReadError, match=reason):
        read(tu(**change))


@pytest.mark.parametrize(
    ("old", "new"), [(", ", "\t"), (", ", " "), (", ", ";"), (", ", ".000e+00 "), ("\n", ",\r\n,\r\n")]
)
def test_tu_with_other_separators(tu, old, new):
    graphs = read(tu(A=TU["A"].replace(old, new))).X
    assert [list(graph.edges) for graph in graphs] == [[(0, 1)], [(0, 1), (1, 1)], []]


def test_tu_labels_may_be_words_and_a_target_missing(tu):
    with pytest.warns(SkippedRecordWarning, match="graph 2"):
        data = read(tu(node_labels="C\nN\nCl\nC\nC\n", graph_labels="1\nnan\n0\n"), on_error="skip")
    assert (data.y.tolist(), dict(data.X[0].nodes(data="label"))) == ([1, 0], {0: "C", 1: "N", 2: "Cl"})


def test_a_stray_graph_number_makes_no_graphs(write):
    write("set/S_A.txt", "1,1\n")
    with pytest.raises(ReadError, match="line 2: graphs run from 1 to 2"):
        read(write("set/S_graph_indicator.txt", "1\n999999999\n").parent)


def graphml(kind):
    graph = nx.path_graph(3)
    graph.graph.update(kind=kind, node_default={"label": "C"})
    graph.nodes[0]["label"] = "N"
    return "\n".join(nx.generate_graphml(graph))


def test_a_folder_of_graphml_files_survives_scikit_learn(write):
    paths = [write(f"graphs/{name}.graphml", graphml(name * 2)) for name in "abcd"]
    data = read(paths[0].parent, target="kind")
    assert (data.ids.tolist(), data.y.tolist()) == (list("abcd"), ["aa", "bb", "cc", "dd"])
    assert [label for _, label in data.X[0].nodes(data="label")] == ["N", "C", "C"]
    train, _ = train_test_split(np.asarray(data.X), test_size=1)
    assert [type(graph) for graph in train] == [nx.Graph] * 3


def test_every_graph_of_a_graphml_file_is_read(write):
    text = graphml("x")
    body = text[text.index("<graph ") : text.index("</graphml>")]
    assert read(write("g.graphml", text.replace(body, body * 2))).ids.tolist() == ["g:1", "g:2"]
    with pytest.raises(ReadError, match="cannot be read as GraphML"):
        read(write("g.graphml", text[:-30]))


NODES, EDGE = '<node id="a"/><node id="b"/>', '<edge source="a" target="b"/>'


def test_graphs_of_one_file_keep_their_own_ids_and_edges(write):
    edges = EDGE + EDGE.replace("/>", ' id="e"/>')
    text = f'<graphml><graph id="x">{NODES}{edges}</graph><graph id="y">{NODES}{EDGE}</graph></graphml>'
    data = read(write("g.graphml", text))
    assert (data.ids.tolist(), list(map(type, data.X))) == (["x", "y"], [nx.MultiGraph, nx.Graph])
    assert data.X[1].edges["a", "b"] == {}


def test_graphml_defaults_apply_to_every_domain(write):
    keys = (
        '<key id="0" attr.name="label" attr.type="string"><default>C</default></key>'
        '<key id="1" attr.name="note" attr.type="string" for="edge"><default/></key>'
        '<key id="2" attr.name="y" attr.type="int" for="graph"><default>7</default></key>'
    )
    data = read(write("g.graphml", f"<graphml>{keys}<graph>{NODES}{EDGE}</graph></graphml>"), target="y")
    assert (data.y.tolist(), data.X[0].nodes["a"]) == ([7], {"label": "C"})
    assert data.X[0].edges["a", "b"] == {"label": "C", "note": ""}


def test_graphml_parts_are_never_dropped(write):
    nested = f'<graphml><graph><node id="c"><graph>{NODES}{EDGE}</graph></node></graph></graphml>'
    grouped = nested.replace('id="c"', 'id="c" yfiles.foldertype="group"')
    assert list(read(write("g.graphml", grouped)).X[0]) == ["c", "a", "b"]
    twice = f"<graphml><graph>{NODES * 2}</graph></graphml>"
    for text, reason in ((nested, "nested"), (twice, "two nodes"), ("<graphml/>", "holds no graph")):
        with pytest.raises(ReadError, match=reason):
            read(write("g.graphml", text))
