"""The neighbourhoods and paths of graph kernels."""

import numpy as np

from strucker.data.graphs import Graphs
from strucker.data.ragged import offsets_of, row_sums
from strucker.engine.memory import check_memory
from strucker.kernels.patterns.base import Occurrences, Patterns
from strucker.kernels.patterns.notation import Notation


class GraphPatterns(Patterns):
    def places(self, X: Graphs) -> np.ndarray:
        return X.node_offsets


class Neighborhoods(GraphPatterns):
    """Each node has an entry for each round of Weisfeiler-Lehman colouring."""

    def occurrences(self, X: Graphs) -> Occurrences:
        return Occurrences(self.kernel.colors(X).ravel(), X.node_offsets * (self.kernel.n_iter + 1))

    def names(self, X: Graphs, entries: np.ndarray) -> list[str]:
        notation = Notation(X)
        places = (divmod(entry, self.kernel.n_iter + 1) for entry in entries.tolist())
        return [f"r{radius} {notation.neighborhood(node, radius)}" for node, radius in places]

    def spread(self, X: Graphs, values: np.ndarray) -> np.ndarray:
        """A colour's value goes in equal parts to the colours it was made of, down to the labels."""
        rounds, targets = values.reshape(-1, self.kernel.n_iter + 1).T, X.targets()
        carried = rounds[-1]
        for earlier in rounds[-2::-1]:
            parts = carried / (X.degrees + 1)
            carried = earlier + parts + np.bincount(targets, np.repeat(parts, X.degrees), len(parts))
        return carried


class Paths(GraphPatterns):
    """Each node has an entry for each node of its graph."""

    def occurrences(self, X: Graphs) -> Occurrences:
        offsets = offsets_of(X.n_nodes**2)
        check_memory(48 * offsets[-1], f"Listing {offsets[-1]:,} pairs of nodes", "Use smaller graphs.")
        return Occurrences(self._joined(X, "keys").astype(np.uint64, copy=False), offsets)

    def names(self, X: Graphs, entries: np.ndarray) -> list[str]:
        notation, (starts, targets) = Notation(X), self._layout(X)
        sources, distances = np.searchsorted(starts, entries, "right") - 1, self._joined(X, "distances")
        return [
            f"{notation.node(source)} ..{distance:.12g}.. {notation.node(target)}"
            for source, distance, target in zip(sources, distances[entries], targets[entries], strict=True)
        ]

    def spread(self, X: Graphs, values: np.ndarray) -> np.ndarray:
        """Half to each end."""
        starts, targets = self._layout(X)
        return (row_sums(values, starts) + np.bincount(targets, values, len(X.degrees))) / 2

    def readings(self, X: Graphs, size: int) -> np.ndarray:
        """An undirected path is read from both ends."""
        (starts, targets), entries = self._layout(X), np.arange(size)
        sources = np.repeat(np.arange(len(X.degrees)), np.diff(starts))
        backward = starts[targets] + sources - np.repeat(X.node_offsets[:-1], X.n_nodes**2)
        backward = np.where(np.repeat(X.directed, X.n_nodes**2), entries, backward)
        return np.column_stack([entries, backward])[entries <= backward]

    def _joined(self, X: Graphs, field: str) -> np.ndarray:
        return np.concatenate([getattr(paths, field) for paths in self.kernel.paths(X)])

    def _layout(self, X: Graphs) -> tuple[np.ndarray, np.ndarray]:
        """Where each source's entries start, and each entry's target."""
        sizes = np.repeat(X.n_nodes, X.n_nodes)
        starts = offsets_of(sizes)
        shifts = np.repeat(X.node_offsets[:-1], X.n_nodes) - starts[:-1]
        return starts, np.arange(starts[-1]) + np.repeat(shifts, sizes)
