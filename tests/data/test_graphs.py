import tracemalloc
from dataclasses import replace

import joblib
import networkx as nx
import numpy as np
import pytest
import scipy.sparse

from strucker import WeisfeilerLehmanKernel
from strucker.data import molecules
from strucker.data.graphs import GraphEncoder

encode = GraphEncoder()
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def path_with(*attributes):
    graph = nx.path_graph(len(attributes))
    nx.set_node_attributes(graph, dict(enumerate(attributes)))
    return graph


def assert_all_alike(X, **parameters):
    K = WeisfeilerLehmanKernel(normalize=None, **parameters)(X)
    np.testing.assert_array_equal(K, np.full(K.shape, K[0, 0]))


def test_every_unlabelled_form_is_the_same_graph():
    with_stored_zero = scipy.sparse.coo_array(([1, 1, 1, 1, 0], ([0, 1, 1, 2, 0], [1, 0, 2, 1, 2])))
    view = nx.path_graph(5).subgraph([1, 2, 3])
    decorated = path_with({"pos": (0, 1)}, {"id": 3}, {"bipartite": 0})
    matrices = [PATH, PATH.tolist(), 2.5 * PATH, PATH > 0, scipy.sparse.csr_matrix(PATH), with_stored_zero]
    assert_all_alike([nx.path_graph(3), nx.from_numpy_array(PATH), view, decorated, *matrices])


def test_every_labelled_form_is_the_same_graph():
    graph = path_with({"label": 1}, {"label": 2}, {"label": 1})
    labels = [[1, 2, 1], np.array([1, 2, 1]), [1.0, 2.0, True], {2: 1, 1: 2, 0: 1}]
    assert_all_alike([graph, (scipy.sparse.csr_array(PATH), labels[0]), *((PATH, each) for each in labels)])


def test_a_molecule_is_the_same_however_it_is_written():
    Chem = pytest.importorskip("rdkit.Chem")
    phenol, kekule = Chem.MolFromSmiles("c1ccccc1O"), Chem.MolFromSmiles("c1ccccc1O")
    Chem.Kekulize(kekule, clearAromaticFlags=True)
    from_block = Chem.MolFromMolBlock(Chem.MolToMolBlock(Chem.AddHs(phenol)), removeHs=False)
    smiles = ["Oc1ccccc1", " C1=CC=CC=C1O\n", "[H]OC1=CC=CC=C1", "[2H]Oc1ccccc1"]
    assert_all_alike([*smiles, phenol, kekule, Chem.AddHs(phenol), from_block])
    assert "('O', 1, 1, 0, 0, 0)" in encode(smiles).vocabulary.spellings
    assert WeisfeilerLehmanKernel(0, node_label="element", normalize=None)(["CCO"], ["C=C"]) == 4
    assert_all_alike(["*C", Chem.MolFromMolBlock(Chem.MolToMolBlock(Chem.MolFromSmiles("*C")))])


@pytest.mark.parametrize(
    "smiles", ["N#CC(=O)c1ccco1", "N->[Pt]<-N", "CC~C", "[Mo]$[Mo]", "C=C" * 300, "[Na+]"]
)
def test_bonds_are_those_of_rdkit(smiles):
    molecule = pytest.importorskip("rdkit.Chem").MolFromSmiles(smiles)
    graph = nx.Graph()
    graph.add_nodes_from((atom.GetIdx(), {"element": atom.GetSymbol()}) for atom in molecule.GetAtoms())
    for bond in molecule.GetBonds():
        graph.add_edge(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), label=str(bond.GetBondType()))
    assert_all_alike([smiles, graph], node_label="element")


def test_molecules_can_be_shared_among_workers(monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.setattr(molecules, "_PART_SIZE", 2)
    smiles, kernel = ["CCO", "C", "c1ccccc1", "N", "CC=O"], WeisfeilerLehmanKernel()
    with joblib.parallel_config("threading", n_jobs=2):
        batch = encode(smiles)
        with pytest.raises(ValueError, match="item 5: 'CC O'"):
            encode([*smiles, "CC O", "C C"])
    np.testing.assert_array_equal(kernel(batch), kernel(smiles))


@pytest.mark.parametrize("smiles", ["C1CC", "CC O", "CCé", "N(C)(C)(C)(C)C"])
def test_bad_smiles(smiles, capfd):
    pytest.importorskip("rdkit")
    with pytest.raises(ValueError, match=r"item 1: .* not a valid SMILES"):
        encode(["C", smiles])
    assert not capfd.readouterr().err


def test_direction_loops_and_weights():
    batch = GraphEncoder(edge_weight="weight")([[[3, 2], [0, 0]], [[0, 2], [1, 0]], [[0, 2], [2, 0]]])
    assert batch.directed.tolist() == [True, True, False]
    assert batch.neighbors.tolist() == [0, 1, 1, 0, 1, 0]
    assert batch.weights.tolist() == [3, 2, 2, 1, 2, 2]


def test_attributes_that_another_parameter_names_are_no_labels():
    batch = GraphEncoder(node_attributes="x")([path_with({"x": [1, 2]}, {"x": (3, 4)})])
    assert batch.attributes.tolist() == [[1, 2], [3, 4]]
    assert not batch.node_labels.any()


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (path_with({"atom": "C"}, {"atom": "O"}), r"present: 'atom'.*node_label=None"),
        (path_with({"label": "C"}, {}), r"1 of its nodes lack.*node_label=None"),
        (nx.Graph([(0, 1, {"bond": 1})]), r"present: 'bond'.*edge_label=None"),
        (path_with({"label": float("nan")}), "NaN cannot be a label"),
        (path_with({"label": ("C", np.nan)}), "NaN cannot be a label"),
        (path_with({"label": [1]}), "not list"),
        (np.ones((2, 3)), "must be square"),
        ([[0, np.nan], [1, 0]], "NaN or infinity"),
        ((PATH, ["C"]), "3 nodes but 1 labels"),
        ((PATH, {1: "C", 2: "C", 3: "O"}), "row numbers 0 to 2"),
        (None, "not this NoneType"),
    ],
)
def test_errors_name_the_item(item, message):
    with pytest.raises(ValueError, match=f"item 1: .*{message}"):
        encode([nx.path_graph(2), item])


@pytest.mark.parametrize(
    ("value", "message"),
    [(None, "lack the attribute"), ("far", "finite"), (np.inf, "finite"), ([1, 2], "finite")],
)
def test_bad_weights(value, message):
    with pytest.raises(ValueError, match=f"item 1: .*{message}"):
        GraphEncoder(edge_weight="w")([nx.Graph([(0, 1, {} if w is None else {"w": w})]) for w in (1, value)])


def test_the_edges_of_a_matrix_have_only_weights():
    with pytest.raises(ValueError, match=r"item 0: .*lack the attribute 'length'.*present: 'weight'"):
        GraphEncoder(edge_weight="length")([PATH])


@pytest.mark.parametrize("X", [nx.path_graph(3), "CCO", PATH, scipy.sparse.csr_array(PATH), np.zeros((3, 1))])
def test_anything_but_a_list_is_refused(X):
    with pytest.raises(ValueError, match="pass a list"):
        encode(X)


def test_damaged_batches_are_invalid():
    batch = encode([PATH, PATH])
    assert batch.is_valid()
    assert not replace(batch, neighbors=batch.neighbors + np.int32(1)).is_valid()
    assert not replace(batch, degrees=batch.degrees * np.int32(2)).is_valid()
    assert not replace(batch, node_offsets=np.array([0, 7, 6])).is_valid()
    assert not replace(batch, edge_labels=batch.edge_labels[1:]).is_valid()


def test_labels_without_an_order_are_refused():
    with pytest.raises(ValueError, match="item 0: its labels must be a list"):
        encode([(PATH, {"C", "N", "O"})])


def test_weights_that_nobody_reads_take_no_dictionaries():
    matrix = np.random.default_rng(0).random((200, 200))
    tracemalloc.start()
    encode([matrix])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * matrix.size
    assert len(set(GraphEncoder(edge_label="weight")([matrix[:3, :3]]).edge_labels)) == 9
