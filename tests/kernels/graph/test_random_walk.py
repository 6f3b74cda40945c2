import math
import tracemalloc
from decimal import Decimal

import networkx as nx
import numpy as np
import pytest
import scipy.linalg

from strucker import RandomWalkKernel
from strucker.kernels.graph import walk_kernel

P2, P3 = nx.path_graph(2), nx.path_graph(3)
SERIES = [(0.3, 0, "geometric"), (0.3, 4, "geometric"), (0.7, 5, "exponential")]
SERIES += [(0.02, None, "geometric"), (0.4, None, "exponential")]


def literal(product, decay, max_length, series):
    equal_nodes, W = product
    W = decay * W[np.ix_(equal_nodes, equal_nodes)]
    if max_length is not None:
        divisor = math.factorial if series == "exponential" else lambda _: 1
        return sum(np.linalg.matrix_power(W, n).sum() / divisor(n) for n in range(max_length + 1))
    return (np.linalg.inv(np.eye(len(W)) - W) if series == "geometric" else scipy.linalg.expm(W)).sum()


@pytest.fixture(params=["counts", "product graph"])
def method(request, monkeypatch):
    monkeypatch.setattr(walk_kernel, "product_costs", lambda *_: np.ones(1))
    if request.param == "product graph":
        monkeypatch.setattr(walk_kernel.WalkKernel, "_features", lambda *_: None)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("series", SERIES)
@pytest.mark.parametrize(("label", "weight"), [("label", None), ("label", "weight"), (None, "weight")])
def test_equals_the_definition(mixed_graphs, dense_product, series, label, weight):
    X, Y = mixed_graphs, mixed_graphs[3:8]
    expected = [[literal(dense_product(x, y, label, weight), *series) for y in Y] for x in X]
    kernel = RandomWalkKernel(*series, node_label=label, edge_label=label, edge_weight=weight, normalize=None)
    np.testing.assert_allclose(kernel(X, Y), expected, rtol=1e-10)
    np.testing.assert_allclose(kernel(X)[:, 3:8], expected, rtol=1e-10)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("series", [(0.01, 3, "geometric"), (0.008, None, "geometric")])
@pytest.mark.parametrize("directed", [False, True])
def test_dense_signed_graphs_equal_the_definition(dense_product, series, directed):
    rng = np.random.default_rng(0)
    X = [nx.gnp_random_graph(n, 0.6, seed=n, directed=directed) for n in (9, 14, 21)]
    for graph in X:
        nx.set_node_attributes(graph, {node: int(node % 3 > 0) for node in graph}, "label")
        nx.set_edge_attributes(graph, {edge: rng.uniform(-0.5, 1) for edge in graph.edges}, "weight")
    expected = [[literal(dense_product(x, y, "label", "weight"), *series) for y in X] for x in X]
    np.testing.assert_allclose(
        RandomWalkKernel(*series, edge_weight="weight", normalize=None)(X), expected, 1e-10
    )


def test_values_worked_by_hand():
    finite, infinite = RandomWalkKernel(0.1, 2, normalize=None), RandomWalkKernel(0.1, None, normalize=None)
    np.testing.assert_allclose(finite([P2, P3]), [[4.44, 6.92], [6.92, 10.96]])
    with_isolated_node = nx.disjoint_union(P2, nx.empty_graph(1))
    np.testing.assert_allclose(infinite([P2, with_isolated_node]), np.array([[40, 58], [58, 85]]) / 9)
    np.testing.assert_allclose(infinite([nx.path_graph(3, nx.DiGraph)]), 9.41)
    np.testing.assert_allclose(infinite([nx.complete_graph(4)]), 160)
    assert finite(["CC"], ["NN"]) == infinite(["CC"], ["NN"]) == 0


@pytest.mark.parametrize("decay", [0.1, 1 / 16, 0.5])
def test_divergence_names_the_worst_graph_and_the_limit(decay):
    kernel = RandomWalkKernel(decay, None)
    with pytest.raises(ValueError, match=r"item 1.*below 1/16 = 0\.0625"):
        kernel([nx.complete_graph(4), nx.complete_graph(5), P3])
    assert kernel.decay == decay


@pytest.mark.parametrize(
    ("graph", "radius"),
    [
        (nx.star_graph(900), 30),
        (nx.cycle_graph(900, nx.DiGraph), 1),
        (nx.star_graph(900).to_directed(), 30),
        (nx.DiGraph([(0, 0), (0, 1), (0, 2), (1, 2)]), 1),
    ],
)
def test_the_limit_is_sharp(graph, radius):
    assert RandomWalkKernel(0.99 / radius**2, None, normalize=None)([graph]) > len(graph) ** 2
    with pytest.raises(ValueError, match=f"below 1/{radius**2} "):
        RandomWalkKernel(1.01 / radius**2, None)([graph])


def test_the_limit_is_sharp_where_eigenvalues_crowd():
    comb = nx.path_graph(3000)
    comb.add_edges_from((node, 3000 + node) for node in range(3000))
    with pytest.raises(ValueError, match=r"radius, 2\.41421,"):  # 1 + sqrt(2)
        RandomWalkKernel(0.2, None)([comb])
    ring = nx.cycle_graph(1000, nx.DiGraph)
    ring.add_edge(0, 500)  # cycles of 1000 and 501 edges, so that r^-1000 + r^-501 = 1
    assert RandomWalkKernel(0.99, None, normalize=None)([ring]) > 1000**2
    with pytest.raises(ValueError, match=r"radius, 1\.00096,"):
        RandomWalkKernel(1, None)([ring])


def test_a_solver_that_fails_is_reported(monkeypatch):
    monkeypatch.setattr(RandomWalkKernel, "check_graphs", lambda *_: None)
    with pytest.raises(ArithmeticError, match="items 0 and 0 does not converge"):
        RandomWalkKernel(10, None)(["CCO"])


def test_an_acyclic_graph_allows_any_decay():
    graph = nx.transitive_closure(nx.path_graph(40, nx.DiGraph))
    expected = sum(5.0**n * math.comb(40, n + 1) ** 2 for n in range(40))
    np.testing.assert_allclose(RandomWalkKernel(5, None, normalize=None)([graph]), expected)


@pytest.mark.parametrize("gap", [1e-3, 1e-7])
def test_a_decay_just_below_the_limit(gap):
    kernel = RandomWalkKernel((1 - gap) / 16, None, normalize=None)
    np.testing.assert_allclose(kernel([nx.complete_graph(5)]), 25 / gap, rtol=1e-15 / gap + 1e-11)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("normalize", ["cosine", "tanimoto"])
def test_normalised_values_never_overflow(normalize):
    # A complete graph has n (n - 1)^l walks, so k(Kn, Km) = n m exp((n - 1)(m - 1)).
    X = [nx.complete_graph(n) for n in (30, 29, 3)]
    logs = np.array([[np.log(len(x) * len(y)) + (len(x) - 1) * (len(y) - 1) for y in X] for x in X])
    own = logs.diagonal()
    cosines = np.exp(logs - np.add.outer(own, own) / 2)
    tanimotos = cosines / (2 * np.cosh(np.subtract.outer(own, own) / 2) - cosines)
    expected = cosines if normalize == "cosine" else tanimotos
    kernel = RandomWalkKernel(1, None, "exponential", normalize=normalize)
    np.testing.assert_allclose(kernel(X), expected, rtol=1e-9, atol=1e-20)
    np.testing.assert_allclose(kernel(X[2:], X), expected[2:], rtol=1e-9, atol=1e-20)
    with pytest.raises(OverflowError):
        kernel.set_params(normalize=None)(X)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize(("size", "decay"), [(1e100, 0.1), (1e200, 1e-300), (1e40, 1e300), (1e-200, 1e300)])
@pytest.mark.parametrize("directed", [False, True])
def test_normalised_values_survive_any_size_of_weight(size, decay, directed):
    paths = [[size, 1, 2], [size, 3], [2 * size, size, size], [size, -size], [1, 2]]
    X = [np.diag(weights, 1) + np.diag(weights, -1) * (not directed) for weights in paths]
    exact = [np.vectorize(Decimal)(A * 1.0) for A in X]
    counts = np.array([[np.linalg.matrix_power(A, n).sum() for n in range(5)] for A in exact])
    K = counts * [Decimal(decay) ** n for n in range(5)] @ counts.T
    own = K.diagonal()
    for normalize, divisor in [
        ("cosine", np.sqrt(np.outer(own, own))),
        ("tanimoto", np.add.outer(own, own) - K),
    ]:
        kernel = RandomWalkKernel(decay, 4, edge_weight="weight", normalize=normalize)
        np.testing.assert_allclose(kernel(X), (K / divisor).astype(float), atol=1e-11)


def test_what_float64_or_a_lifetime_cannot_hold_is_refused():
    with pytest.raises(ValueError, match=r"item 1: .*float64 cannot hold"):
        RandomWalkKernel(edge_weight="weight")([np.eye(2), np.diag([1e300, 1], 1)])
    bridged = np.diag([1e300, 1e-250, 1e300], 1)  # rescaled, the middle weight is 0
    with pytest.raises(ValueError, match=r"item 0: .*float64 cannot hold"):
        RandomWalkKernel(edge_weight="weight")([bridged])
    with pytest.raises(ValueError, match=r"item 1: .*lower decay to 1e\+04"):
        RandomWalkKernel(1e5, None, "exponential")([P2, nx.complete_graph(11)])


def test_walks_are_counted_only_once_that_pays(mixed_graphs):
    kernel = RandomWalkKernel(max_length=3)
    Y = kernel.encode(mixed_graphs)
    first = kernel(mixed_graphs[:1], Y)
    assert not kernel._attempts(Y, False).found
    kernel(Y[np.zeros(2000, int)], Y)
    assert kernel._attempts(Y, False).found
    np.testing.assert_allclose(kernel(mixed_graphs[:1], Y), first, atol=1e-12)


def test_an_unlabelled_query_against_labelled_graphs(mixed_graphs):
    plain = nx.complete_graph(12)
    nx.set_node_attributes(plain, "C", "label")
    for kernel in (RandomWalkKernel(edge_label=None), RandomWalkKernel(9, 60, edge_label=None)):
        X = [plain, *mixed_graphs]
        np.testing.assert_allclose(kernel(X[:1], X), kernel(X)[:1], atol=1e-12)


@pytest.mark.parametrize(("max_length", "n_labels"), [(6, 1), (None, 1), (6, 3)])
def test_a_long_path_takes_little_memory(max_length, n_labels):
    path = nx.path_graph(30_000)
    nx.set_node_attributes(path, {node: node % n_labels for node in path}, "label")
    kernel = RandomWalkKernel(0.1, max_length)
    X = kernel.encode([path, path.subgraph(range(90))])
    tracemalloc.start()
    K = kernel(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e8
    assert 0.99 < K[0, 1] < 1
