"""Graphs laid out so that any two can be walked together. `_ext/simd/product_matrix.pxd` names the parts."""

from typing import Any, TypedDict

import numpy as np

from strucker._ext.simd.product_graph import sum_walks, walk_slopes
from strucker._ext.walks import edge_keys
from strucker.data.ragged import lengths_of, row_sums
from strucker.engine.config import thread_count
from strucker.engine.memory import check_memory
from strucker.kernels.graph.adjacency import owners
from strucker.kernels.graph.base import refuse_hours
from strucker.kernels.graph.walks import Series, Walks, product_costs

_WILD = np.uint64(1)  # no label has this code
_REMEDY = "Use RandomWalkKernel with a small max_length, or node_label=None and edge_label=None."


class Rules(TypedDict):
    """What unequal labels score. `is_uniform` promises that all walks start and stop with weight 1."""

    node_mismatch: float
    edge_mismatch: float
    is_uniform: bool


class ProductLayout:
    """Nodes sorted into groups, and edges into bundles, by the labels that must be equal."""

    def __init__(self, walks: Walks, rules: Rules, series: Series) -> None:
        X = self._graphs = walks.graphs
        self._walks, self._rules, self._series = walks, rules, series
        self._keys = np.zeros_like(X.node_labels) if rules["node_mismatch"] else X.node_labels
        self._owners = owners(X.n_nodes)
        order = np.lexsort((self._keys, self._owners))
        firsts = _run_starts(self._keys[order], self._owners[order])
        self._first_groups = np.searchsorted(firsts, X.node_offsets)
        groups = owners(lengths_of(firsts))
        self._groups, self._ranks = np.empty_like(order), np.empty(len(order), np.int32)
        self._groups[order] = groups - self._first_groups[self._owners]
        self._ranks[order] = np.arange(len(order)) - firsts[groups]
        can_move = (row_sums(walks.weights, X.neighbor_offsets) > 0).astype(float)
        self._node_records = (
            _records(self._keys[order[firsts[:-1]]], firsts),
            _records(*(field[order] for field in (X.node_labels, walks.starts, walks.stops, can_move))),
        )
        self.arrays = self._with_edges(owners(X.degrees), X.targets())
        self._n_pairs = row_sums(lengths_of(firsts) * (lengths_of(firsts) + 4.0), self._first_groups)
        self._check_memory()
        refuse_hours(self.costs() ** 2, "walking it together with itself", _REMEDY)

    def reversed_arrays(self) -> tuple:
        X = self._graphs
        return self._with_edges(X.targets(), owners(X.degrees)) if X.directed.any() else self.arrays

    def costs(self) -> np.ndarray:
        return product_costs(self._graphs, self._n_pairs, self._series)

    def sums(self, other: "ProductLayout", rows: np.ndarray, columns: np.ndarray) -> tuple[Any, Any]:
        """The values of the listed pairs of graphs, and the powers of 2 that they are to be multiplied by."""
        values, exponents = self._run(sum_walks, other.arrays, rows, columns, 2)
        return values, exponents.astype(np.int64)

    def slopes(self, reverse: tuple, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The four sums of `walk_slopes` for the listed pairs."""
        return self._run(walk_slopes, reverse, rows, columns, 4)

    def _run(
        self, routine: Any, other: tuple, rows: np.ndarray, columns: np.ndarray, width: int
    ) -> np.ndarray:
        out = np.zeros((len(rows), width))
        routine(self.arrays, other, rows, columns, self._rules, self._series, out)
        for pair in np.flatnonzero(np.isnan(out[:, 1 if routine is sum_walks else 0]))[:1]:
            raise ArithmeticError(
                f"The sum over the walks of items {rows[pair]} and {columns[pair]} does not converge in "
                "float64. Give long walks less weight: lower decay, or raise stop_probability."
            )
        return out.T

    def _with_edges(self, sources: np.ndarray, targets: np.ndarray) -> tuple:
        X, labels, weights = self._graphs, self._graphs.edge_labels, self._walks.weights
        if self._rules["edge_mismatch"]:
            # Any two edges score the mismatch value in a wild bundle, and equal ones the rest in their own.
            sources, targets, weights = (np.tile(field, 2) for field in (sources, targets, weights))
            labels = np.concatenate([labels, np.full_like(labels, _WILD)])
        keys = np.empty_like(labels)
        edge_keys(self._keys[sources], labels, self._keys[targets], keys)
        order = np.lexsort((sources, keys, self._owners[sources]))
        sources, targets, keys = sources[order], targets[order], keys[order]
        stars = _run_starts(keys, sources)
        first_stars = _run_starts(keys[stars[:-1]], self._owners[sources[stars[:-1]]])
        heads = stars[first_stars[:-1]]
        first_bundles = np.searchsorted(self._owners[sources[heads]], np.arange(len(X) + 1))
        ends = self._groups[sources[heads]], self._groups[targets[heads]]
        return (
            _records(self._first_groups, first_bundles, (~X.directed).astype(np.int64), self._walks.shifts),
            *self._node_records,
            _records(keys[heads], first_stars, *ends, (labels[order[heads]] == _WILD).astype(np.int64)),
            stars,
            _records(self._ranks[sources], self._ranks[targets], weights[order]),
        )

    def _check_memory(self) -> None:
        # By Cauchy-Schwarz, no two graphs have more pairs of nodes than the larger has with itself.
        graph = self._n_pairs.argmax()
        check_memory(
            self._n_pairs[graph]
            * (40 if self._rules["is_uniform"] else 72)
            * min(thread_count(), len(self._n_pairs)),
            f"Walking together the {self._n_pairs[graph]:,.0f} matching pairs of nodes of item {graph}",
            _REMEDY,
        )


def _run_starts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The offsets of the runs in which neither array changes."""
    is_start = np.ones(len(first) + 1, bool)
    is_start[1:-1] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    return np.flatnonzero(is_start)


def _records(*fields: np.ndarray) -> np.ndarray:
    """An array of C structs. A spare one at the end gives even an empty array an address."""
    records = np.zeros(max(map(len, fields)) + 1, [("", field.dtype) for field in fields])
    for number, field in enumerate(fields):
        records[f"f{number}"][: len(field)] = field
    return records
