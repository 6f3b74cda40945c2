from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_score

from strucker import KernelSVC, PropagationKernel, check_kernel, read


def literal(kernel, graph):
    points, shifts = kernel.projections(kernel.encode([graph]))
    T = nx.to_numpy_array(graph, weight=kernel.edge_weight)
    T += np.diag(T.sum(axis=1) == 0)
    T /= T.sum(axis=1, keepdims=True)
    return Counter(
        (step, grid, *cell)
        for step in range(kernel.n_iter + 1)
        for node in np.floor(np.tensordot(np.linalg.matrix_power(T, step), points, 1) + shifts)
        for grid, cell in enumerate(node)
    )


@pytest.mark.parametrize("attributes", [None, "vector"])
@pytest.mark.parametrize(("label", "weight"), [("label", None), (None, "weight")])
@pytest.mark.parametrize(("match", "combine"), [("product", lambda a, b: a * b), ("min", min)])
def test_equals_the_definition(mixed_graphs, attributes, label, weight, match, combine):
    kernel = PropagationKernel(attributes, 3, n_grids=3, label_bin_width=1, match=match, normalize=None)
    kernel.set_params(node_label=label, edge_weight=weight).fit(mixed_graphs)
    counts = [literal(kernel, graph) for graph in mixed_graphs]
    expected = [[sum(combine(x[key], y[key]) for key in x) / 3 for y in counts[:7]] for x in counts]
    np.testing.assert_allclose(kernel(mixed_graphs, mixed_graphs[:7]), expected)


def single_node(value):
    graph = nx.Graph()
    graph.add_node(0, vector=value)
    return graph


def test_nearer_attributes_share_more_cells():
    X = [single_node(value) for value in (0, 0.1, 0.5, 3)]
    row = PropagationKernel("vector", n_grids=200).fit(X)(X)[0]
    assert row[0] == 1 > row[1] > row[2] > row[3] >= 0


def test_units_and_constant_attributes_do_not_matter():
    values = np.column_stack([np.random.default_rng(0).normal(size=(20, 2)), np.full(20, 0.1)])
    X, Y = ([single_node(row) for row in rows] for rows in (values, values * [1e6, 1e-3, 7] + 5))
    np.testing.assert_allclose(PropagationKernel("vector").fit(X)(X), PropagationKernel("vector").fit(Y)(Y))


def test_unlabelled_nodes_take_their_degree():
    assert PropagationKernel(n_iter=0, normalize=None)([nx.path_graph(4)], [nx.star_graph(3)]) == 2


def test_attributes_need_a_fit_of_the_same_width(mixed_graphs):
    kernel = PropagationKernel("vector")
    with pytest.raises(NotFittedError):
        kernel(mixed_graphs)
    with pytest.raises(ValueError, match="at least one node"):
        kernel.fit([nx.Graph()])
    check_kernel(kernel, mixed_graphs)
    with pytest.raises(ValueError, match="fitted on 3"):
        kernel.fit(mixed_graphs)([single_node(1)])


def test_attributes_lift_enzymes(public_data):
    data = read(public_data / "graphs/ENZYMES")
    folds = StratifiedKFold(2, shuffle=True, random_state=0)
    labels, both = (
        cross_val_score(KernelSVC(PropagationKernel(name, n_grids=4), C=10), data.X, data.y, cv=folds).mean()
        for name in (None, "attributes")
    )
    assert both > labels + 0.05


def test_rounding_errors_of_a_constant_attribute_are_no_feature():
    X = [nx.path_graph(3), nx.path_graph(3)]
    for graph, value in zip(X, (0.3, 0.1 + 0.2), strict=True):
        nx.set_node_attributes(graph, value, "charge")
    np.testing.assert_allclose(PropagationKernel("charge").fit(X)(X), 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [2.0**900, 2.0**-900])
def test_attributes_of_any_size_are_standardised(mixed_graphs, unit):
    X = PropagationKernel("vector").encode(mixed_graphs)
    scaled = replace(X, attributes=unit * X.attributes)
    K, expected = (PropagationKernel("vector").fit(batch)(batch) for batch in (scaled, X))
    np.testing.assert_array_equal(K, expected)
