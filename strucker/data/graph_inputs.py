"""Every kind of graph that users pass, in one flat form."""

from collections.abc import Mapping, Set, Sized
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from strucker._ext.networkx_walk import flatten
from strucker._extras import is_instance
from strucker.data.graph_attributes import Attributes, Records
from strucker.data.molecules import as_molecule, atoms_and_bonds, atoms_of, is_molecule

_MOST_NODES = 10**8


class FlatGraph(NamedTuple):
    """The nodes in order, and the outgoing edges of each in turn."""

    nodes: list[Attributes]
    degrees: Any  # a buffer of int32, as is the next
    neighbors: Any
    edges: Records
    is_directed: bool = False


def is_networkx(item: object) -> bool:
    return is_instance(item, "networkx", "Graph")


def flat_graph(item: Any) -> FlatGraph:
    if is_networkx(item):
        # The public views wrap these dictionaries, and make the walk several times slower.
        return FlatGraph(*flatten(item._node, item._adj, item.is_multigraph()), item.is_directed())
    if isinstance(item, str) or is_molecule(item):
        molecule = as_molecule(item)
        return FlatGraph(*atoms_and_bonds(molecule, atoms_of(molecule)))
    if isinstance(item, tuple | list) and len(item) == 2 and np.ndim(item[0]) == 2:
        return _from_matrix(*item)
    return _from_matrix(item)


def _from_matrix(item: Any, labels: Any = None) -> FlatGraph:
    matrix = item if scipy.sparse.issparse(item) else np.asarray(item)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise TypeError(
            "a graph is a networkx graph, a SMILES string, an RDKit molecule, a square adjacency matrix "
            f"or (adjacency, node_labels), not this {type(item).__name__}."
        )
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, but its shape is {matrix.shape}.")
    if matrix.shape[0] > _MOST_NODES:  # an empty sparse matrix can have any shape
        raise ValueError(f"it has {matrix.shape[0]:,} nodes, and the limit is {_MOST_NODES:,}.")
    degrees, neighbors, weights, is_symmetric = (
        _sparse_entries(matrix) if scipy.sparse.issparse(matrix) else _dense_entries(matrix)
    )
    if not np.isfinite(weights).all():
        raise ValueError("its adjacency matrix holds NaN or infinity. Use 0 for a missing edge.")
    nodes = _label_data(labels, len(degrees))
    return FlatGraph(nodes, degrees.astype(np.int32), neighbors.astype(np.int32), weights, not is_symmetric)


def _dense_entries(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    is_edge = matrix != 0
    columns = np.broadcast_to(np.arange(len(matrix), dtype=np.int32), matrix.shape)
    return is_edge.sum(axis=1), columns[is_edge], matrix[is_edge], bool((matrix == matrix.T).all())


def _sparse_entries(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    matrix = scipy.sparse.csr_array(matrix, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    turned = matrix.tocsc()  # whose arrays are those of the transpose, by rows
    is_symmetric = all(
        np.array_equal(getattr(matrix, name), getattr(turned, name)) for name in ("indptr", "indices", "data")
    )
    return np.diff(matrix.indptr), matrix.indices, matrix.data, is_symmetric


def _label_data(labels: Any, size: int) -> list[Attributes]:
    if labels is None:
        return [{}] * size
    if isinstance(labels, Set) or not isinstance(labels, Sized):
        raise TypeError(f"its labels must be a list in the order of the rows, not a {type(labels).__name__}.")
    if len(labels) != size:
        raise ValueError(f"it has {size} nodes but {len(labels)} labels. Give one label for each node.")
    if isinstance(labels, Mapping):
        if set(labels) != set(range(size)):
            raise ValueError(f"the keys of its labels must be the row numbers 0 to {size - 1}.")
        labels = [labels[node] for node in range(size)]
    return [{"label": label} for label in labels]
