"""Weighted walks, and their counts in single graphs."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from strucker._ext.walks import count_by_length, edge_keys, extend
from strucker.data.graphs import Graphs
from strucker.data.ragged import lengths_of, offsets_of
from strucker.engine.counts import Counts
from strucker.engine.memory import fits
from strucker.engine.products import ENTRY_SECONDS
from strucker.kernels.graph.adjacency import owners, row_maxima

ENDLESS = -1
_MOST_LENGTHS = 2**22
_SEQUENCE_SECONDS = 1.5e-8  # to extend one sequence by one edge
_STEP_SECONDS = 1e-4  # in Python, for each length


class Series(TypedDict):
    """Walks of length l count decay^l times, divided by l! if exponential."""

    decay: float
    max_length: int
    exponential: bool
    n_steps: int  # that a pair of graphs typically takes


@dataclass(frozen=True)
class Walks:
    """A walk weighs its first node's start, times its edges' weights, times its last node's stop."""

    graphs: Graphs
    weights: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    shifts: np.ndarray  # each graph's true weights are 2 to this power times as large


def count_lengths(walks: Walks, series: Series) -> tuple[Counts, np.ndarray] | None:
    """The total weight of each length, over 2 to a power for each graph. None if there are too many lengths.

    An endless series stops where the rest is provably below 1e-12 of the norm.
    """
    X = walks.graphs
    inputs = X.node_offsets, X.neighbor_offsets, X.neighbors, walks.weights, walks.starts, walks.stops
    scratch = np.empty((2, X.n_nodes.max() + 1))
    offsets, values, exponents = np.zeros(len(X) + 1, np.int64), np.empty(0), np.empty(0, np.int64)
    graph = 0
    while graph < len(X):
        if len(values) - offsets[graph] > _MOST_LENGTHS:
            return None
        room = 4 * len(values) + 64 * len(X)
        values, exponents = np.resize(values, room), np.resize(exponents, room)
        graph = count_by_length(
            *inputs, walks.shifts, dict(series), graph, scratch, offsets, values, exponents
        )
    rows, values, exponents = owners(lengths_of(offsets)), values[: offsets[-1]], exponents[: offsets[-1]]
    scales = row_maxima(exponents * (values != 0), offsets).astype(np.int64)
    keys = (np.arange(len(rows)) - offsets[rows] + 1).astype(np.uint64)
    return Counts(offsets, keys, np.ldexp(values, exponents - scales[rows])), scales


def matching_pairs(X: Graphs) -> np.ndarray:
    """How many ordered pairs of each graph's nodes have equal labels."""
    return Counts.of(X.node_labels | np.uint64(1), X.node_offsets).self_values


def product_costs(X: Graphs, n_pairs: np.ndarray, series: Series) -> np.ndarray:
    """For each graph a number, such that walking two together takes roughly their product in seconds."""
    return np.sqrt(
        series["n_steps"] * 1e-9 * (100 + n_pairs * (1 + X.n_edges / np.maximum(4 * X.n_nodes, 1)))
    )


def count_sequences(walks: Walks, series: Series, allowance: float, share: float) -> Counts | None:
    """The total weight of each sequence of labels, or None if that takes too long.

    These graphs may use `share` of the memory, and of `allowance` seconds.
    """
    X = walks.graphs
    growth = X.degrees.max(initial=0) * np.abs(walks.weights).max(initial=0) * series["decay"] ** 0.5
    if series["max_length"] * np.log2(max(growth, 1)) > 190:
        return None  # these counts are not rescaled
    targets, prefixes = X.targets(), np.empty(len(X.neighbors), np.uint64)
    edge_keys(np.repeat(X.node_labels, X.degrees), X.edge_labels, X.node_labels[targets], prefixes)
    by_node = Counts(np.arange(len(X.degrees) + 1), X.node_labels | np.uint64(1), walks.stops)
    allowance *= share
    parts, n_features = [], 0
    for length in range(1, series["max_length"] + 2):
        starts = np.repeat(walks.starts, lengths_of(by_node.offsets))
        parts.append(Counts.of(by_node.keys, by_node.offsets[X.node_offsets], by_node.values * starts))
        n_features += len(parts[-1].keys)
        offsets = offsets_of(lengths_of(by_node.offsets)[targets])[X.neighbor_offsets]
        if length > series["max_length"] or not offsets[-1]:
            break
        # Later steps seldom cost less than this one, so a hopeless count stops early.
        seconds = (
            offsets[-1] * _SEQUENCE_SECONDS + len(parts[-1].keys) * ENTRY_SECONDS + _STEP_SECONDS * share
        )
        is_hopeless = seconds * (series["max_length"] + 1 - length) > allowance
        if is_hopeless or not fits(200 * offsets[-1] + 200 * n_features / share):
            return None
        allowance -= seconds
        keys, values = np.empty(offsets[-1], np.uint64), np.empty(offsets[-1])
        weights = walks.weights * (series["decay"] / (length if series["exponential"] else 1)) ** 0.5
        extend(targets, prefixes, weights, by_node.offsets, by_node.keys, by_node.values, keys, values)
        by_node = Counts.of(keys, offsets, values)
    return Counts.added(parts)
