import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from strucker import LaplacianSpectrumKernel, check_kernel
from strucker.datasets import load_mutag
from strucker.kernels.graph import spectra


def literal(graph, descriptor, laplacian, weight):
    A = nx.to_numpy_array(graph, weight=weight)
    degrees = A.sum(axis=1)
    L = np.diag(degrees) - A
    if laplacian == "normalized":
        roots = np.sqrt(np.where(degrees > 0, degrees, 1))
        L /= np.outer(roots, roots)
    eigenvalues = np.linalg.eigvalsh(L)
    if descriptor == "eigenvalues":
        return np.pad(eigenvalues[::-1], (0, 30 - len(L)))
    return np.exp(-np.outer(eigenvalues, np.logspace(-2, 2, 250))).sum(axis=0) / max(len(L), 1)


@pytest.mark.parametrize("descriptor", ["heat", "eigenvalues"])
@pytest.mark.parametrize("laplacian", ["normalized", "combinatorial"])
@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize("eigenvalue_cost", [0, 1])
def test_equals_the_definition(mixed_graphs, descriptor, laplacian, weight, eigenvalue_cost, monkeypatch):
    monkeypatch.setattr(
        spectra, "_eigenvalue_seconds", lambda sizes: np.full(len(sizes), eigenvalue_cost + 1e-12)
    )
    X = [graph.to_undirected() for graph in mixed_graphs] * 2
    rows = np.array([literal(graph, descriptor, laplacian, weight) for graph in X])
    expected = np.exp(-cdist(rows, rows, "sqeuclidean") / (2 * 3**2))
    kernel = LaplacianSpectrumKernel(descriptor, laplacian, 3, edge_weight=weight)
    np.testing.assert_allclose(kernel(X), expected, atol=1e-11)
    np.testing.assert_allclose(kernel(X[:4], X), expected[:4], atol=1e-11)
    np.testing.assert_allclose(kernel(X[2:3], X[2:4]), expected[2:3, 2:4], atol=1e-11)


@pytest.mark.parametrize("normalize", [None, "tanimoto"])
def test_a_small_length_scale_keeps_the_contract(mixed_graphs, normalize):
    X = [graph.to_undirected() for graph in mixed_graphs] * 2
    check_kernel(LaplacianSpectrumKernel(length_scale=0.01, normalize=normalize), X)


def test_the_default_length_scale_separates_real_graphs():
    assert 0.3 < np.median(LaplacianSpectrumKernel()(load_mutag().X)) < 0.8


def test_directed_graphs_and_negative_weights_are_refused():
    with pytest.raises(ValueError, match=r"item 1.*directed"):
        LaplacianSpectrumKernel()([nx.path_graph(2), nx.path_graph(2, nx.DiGraph)])
    with pytest.raises(ValueError, match=r"item 0.*weight -1"):
        LaplacianSpectrumKernel(edge_weight="weight")([np.array([[0, -1], [-1, 0]])])


def test_a_large_graph_is_refused_with_its_cost():
    X = LaplacianSpectrumKernel().encode([nx.path_graph(2), nx.path_graph(30_000)])
    with pytest.raises(ValueError, match=r"item 1.*30,000.* s and 14\.4 GB.*n_probes"):
        LaplacianSpectrumKernel("eigenvalues")(X)
    with pytest.raises(ValueError, match=r"item 1.*30,000.*about \d\d s\..*n_probes"):
        LaplacianSpectrumKernel()(X)


@pytest.mark.parametrize("laplacian", ["normalized", "combinatorial"])
def test_the_series_is_exact_to_rounding(laplacian):
    """A cycle's eigenvalues reach both ends of the range that the series must cover."""
    eigenvalues = (1 - np.cos(2 * np.pi * np.arange(700) / 700)) * (1 if laplacian == "normalized" else 2)
    expected = np.exp(-np.outer(eigenvalues, np.logspace(-2, 2, 250))).mean(axis=0)
    [found] = LaplacianSpectrumKernel(laplacian=laplacian).descriptors([nx.cycle_graph(700)])
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("n_parallel", [1, 2])
def test_the_limit_counts_connected_nodes(n_parallel):
    triangle = nx.MultiGraph([(0, 1), (1, 2), (2, 0)] * n_parallel)
    many = nx.disjoint_union_all([triangle] * 50)
    np.testing.assert_allclose(LaplacianSpectrumKernel(max_nodes=3)([many], [triangle]), 1)


@pytest.mark.parametrize("laplacian", ["normalized", "combinatorial"])
@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(300, 2, seed=0), nx.complete_graph(21)])
def test_the_estimate_is_close_and_seeded(laplacian, graph):
    X = [nx.path_graph(5), graph]
    exact = LaplacianSpectrumKernel(laplacian=laplacian).descriptors(X)
    kernel = LaplacianSpectrumKernel(laplacian=laplacian, max_nodes=20, n_probes=20)
    estimate = kernel.descriptors(X)
    np.testing.assert_allclose(estimate[0], exact[0], atol=1e-13)
    assert 0 < np.abs(estimate[1] - exact[1]).max() < 3 * np.sqrt(2 / (len(graph) * 20))
    np.testing.assert_array_equal(kernel.descriptors(X[1:]), estimate[1:])
    assert (kernel.set_params(random_state=1).descriptors(X)[1] != estimate[1]).any()
