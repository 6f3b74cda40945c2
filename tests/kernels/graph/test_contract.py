"""What holds for every graph kernel."""

import random

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone

from strucker import (
    KernelSVC,
    LaplacianSpectrumKernel,
    MarginalizedKernel,
    PropagationKernel,
    RandomWalkKernel,
    ShortestPathKernel,
    WeisfeilerLehmanKernel,
    check_kernel,
    load,
    read,
    save,
)

DEFAULTS = [
    LaplacianSpectrumKernel(),
    MarginalizedKernel(),
    PropagationKernel(),
    RandomWalkKernel(),
    ShortestPathKernel(),
]
KERNELS = [
    *DEFAULTS,
    PropagationKernel("vector", edge_weight="weight"),
    RandomWalkKernel(0.02, None, normalize="tanimoto"),
    ShortestPathKernel(edge_weight="weight"),
]


@pytest.fixture
def X(kernel, mixed_graphs):
    is_spectral = isinstance(kernel, LaplacianSpectrumKernel)
    return [graph.to_undirected() if is_spectral else graph for graph in mixed_graphs]


def renumbered(graph):
    shuffle = random.Random(0).sample
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    other = type(graph)()
    other.add_nodes_from((-node, data) for node, data in shuffle(nodes, len(nodes)))
    other.add_edges_from((-u, -v, data) for u, v, data in shuffle(edges, len(edges)))
    return other


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
class TestEveryKernel:
    def test_keeps_the_contract(self, kernel, X):
        check_kernel(kernel, X)

    def test_tiles_do_not_show(self, kernel, X, request):
        kernel = clone(kernel).fit(X)
        whole = kernel(X)
        request.getfixturevalue("tiny_pieces")
        np.testing.assert_allclose(kernel(X), whole, atol=1e-10)

    def test_renumbering_changes_nothing(self, kernel, X):
        kernel = clone(kernel).fit(X)
        np.testing.assert_allclose(kernel(list(map(renumbered, X)), X), kernel(X), atol=1e-10)

    def test_graphs_without_nodes_or_edges(self, kernel, X):
        kernel = clone(kernel).fit(X)
        for graph in (X[2], X[0].subgraph([0]).copy()):
            graph.clear_edges()
            assert kernel([graph], [graph]) == pytest.approx(1)

    def test_a_refitted_or_saved_model_equals_a_fresh_one(self, kernel, X, tmp_path):
        y = np.arange(len(X)) % 2
        model = KernelSVC(kernel).fit(X[:8], y[:8])
        model.predict(X)
        save(model.fit(X[8:], y[8:]), tmp_path / "model")
        expected = KernelSVC(clone(kernel)).fit(X[8:], y[8:]).decision_function(X)
        for same in (model, load(tmp_path / "model")):
            np.testing.assert_allclose(same.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["MUTAG", "NCI1", "PROTEINS_full", "ENZYMES", "IMDB-BINARY.zip"])
def test_defaults_keep_the_contract_on_public_data(public_data, name):
    X = list(read(public_data / "graphs" / name).X)
    for kernel in DEFAULTS:
        check_kernel(kernel, X[7 :: len(X) // 10])


def long_path(size):
    return scipy.sparse.diags_array([np.ones(size - 1)] * 2, offsets=[1, -1])


@pytest.mark.parametrize(
    ("kernel", "graph", "message"),
    [
        (WeisfeilerLehmanKernel(10**9), np.eye(2), "n_iter must be"),
        (WeisfeilerLehmanKernel(), scipy.sparse.coo_array((10**9, 10**9)), "1,000,000,000 nodes"),
        (PropagationKernel(n_grids=10**9), np.eye(2), "n_grids must be"),
        (ShortestPathKernel(edge_weight="weight"), long_path(300_000), "item 0: .* 2 h"),
        (
            LaplacianSpectrumKernel(laplacian="combinatorial", edge_weight="weight"),
            np.full((2, 2), 1e308),
            "float64",
        ),
        (ShortestPathKernel(edge_weight="weight"), 1e308 * long_path(3), "float64"),
    ],
)
def test_what_is_too_large_is_refused(kernel, graph, message):
    with pytest.raises(ValueError, match=message):
        kernel([graph])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [MarginalizedKernel, LaplacianSpectrumKernel, PropagationKernel])
def test_only_the_proportions_of_weights_count(kind):
    wheel = nx.to_numpy_array(nx.wheel_graph(5))
    X = [(size * wheel, [0, 1, 0, 1, 1]) for size in (1, 1e308, 1e-300)]
    np.testing.assert_allclose(kind(edge_weight="weight")(X), 1)
