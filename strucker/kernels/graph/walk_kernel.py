"""What the kernels that compare walks share: the choice between counting walks and product graphs."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from strucker.data.graphs import Graphs
from strucker.engine.counts import Counts
from strucker.engine.products import CountIndex
from strucker.engine.threads import map_chunks
from strucker.engine.tiles import Work
from strucker.kernels.graph.base import GraphKernel
from strucker.kernels.graph.product_graph import ProductLayout, Rules
from strucker.kernels.graph.walks import (
    ENDLESS,
    Series,
    Walks,
    count_lengths,
    count_sequences,
    matching_pairs,
    product_costs,
)
from strucker.kernels.normalization import NormalizedKernel

_QUERY_SECONDS = 0.02  # worth spending on a few queries, to spare the many graphs they meet a second layout


class _Features(NamedTuple):
    counts: Counts
    scales: np.ndarray  # each graph's true values are 2 to this power times as large


@dataclass
class _Attempts:
    found: Any = None
    seconds: float = 0
    next_try: float = -1


class WalkKernel(GraphKernel, NormalizedKernel):
    """A sum over all pairs of walks of equal length, computed in the cheapest of three exact ways.

    Without labels, walks are counted by length. Short labelled ones are counted by their sequence of labels.
    Otherwise each pair of graphs is walked together.
    """

    @abstractmethod
    def walks(self, X: Graphs) -> Walks: ...

    @abstractmethod
    def length_weights(self) -> Series: ...

    @abstractmethod
    def rules(self) -> Rules: ...

    @abstractmethod
    def check_graphs(self, X: Graphs) -> None:
        """Raise for a graph on which the kernel is not defined."""

    def raw_work(self, X: Graphs, Y: Graphs) -> Work:
        for side in (X, Y):
            side.cached(self, "checked", partial(self.check_graphs, side))
        by_length = self._are_alike(X, Y)
        smaller, larger = sorted((X, Y), key=lambda side: len(side.degrees))
        half = self._costs(X).sum() * self._costs(Y).sum() / 2
        if not (
            self._features(larger, by_length, half)
            and self._features(smaller, by_length, half + _QUERY_SECONDS)
        ):
            return self._product_work(X, Y)
        rows, columns = (self._attempts(side, by_length).found for side in (X, Y))
        work = Y.cached(self, f"index {by_length}", lambda: CountIndex(columns.counts)).product(rows.counts)
        x_scales, y_scales = rows.scales - self._scales(X), columns.scales - self._scales(Y)
        if not (x_scales.any() or y_scales.any()):
            return work
        return work.then(lambda i, j, tile: np.ldexp(tile, x_scales[i, None] + y_scales[j], out=tile))

    def _product_work(self, X: Graphs, Y: Graphs) -> Work:
        x, y, x_scales, y_scales = self.layout(X), self.layout(Y), self._scales(X), self._scales(Y)
        own = self.raw_diagonal(X) if X is Y else np.empty(0)

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            # Of a square on the diagonal, only the pairs below it are new.
            has_square = X is Y and rows.start >= columns.start and rows.stop == columns.stop
            is_new = np.tri(len(out), out.shape[1], out.shape[1] - (len(out) + 1) * has_square, bool)
            i, j = np.add(is_new.nonzero(), [[rows.start], [columns.start]], order="C")
            values, exponents = x.sums(y, i, j)
            out[is_new] = np.ldexp(values, exponents - x_scales[i] - y_scales[j])
            if has_square:
                square = out[:, -len(out) :]
                np.copyto(square, square.T, where=~is_new[:, -len(out) :])
                np.fill_diagonal(square, own[rows])

        return Work(fill, x.costs(), y.costs(), height=1, width=1)

    def raw_diagonal(self, X: Graphs) -> np.ndarray:
        values, exponents = self._own_sums(X)
        with np.errstate(over="ignore"):
            return np.ldexp(values, exponents - 2 * self._scales(X))

    def log_scales(self, X: Graphs) -> np.ndarray | None:
        scales = self._scales(X)
        return scales * np.log(2) if scales.any() else None

    def layout(self, X: Graphs) -> ProductLayout:
        return X.cached(
            self, "layout", lambda: ProductLayout(self.walks(X), self.rules(), self.length_weights())
        )

    def _scales(self, X: Graphs) -> np.ndarray:
        return self._own_sums(X)[1] // 2 if self.normalize else np.zeros(len(X), np.int64)

    def _own_sums(self, X: Graphs) -> tuple[np.ndarray, np.ndarray]:
        def compute() -> tuple[np.ndarray, np.ndarray]:
            X.cached(self, "checked", lambda: self.check_graphs(X))
            if features := self._features(X, self._are_alike(X, X), 0):
                return features.counts.self_values, 2 * features.scales
            layout, every = self.layout(X), np.arange(len(X))
            parts = map_chunks(
                lambda some: layout.sums(layout, every[some], every[some]), layout.costs() ** 2
            )
            values, exponents = map(np.concatenate, zip(*parts, strict=True))
            return values, exponents

        return X.cached(self, "own sums", compute)

    def _are_alike(self, X: Graphs, Y: Graphs) -> bool:
        """Whether all nodes have one label and all edges one, which is as good as having none."""

        def extremes(X: Graphs) -> list[set[int]]:
            return [{own.min(), own.max()} if len(own) else set() for own in (X.node_labels, X.edge_labels)]

        x, y = (side.cached(self, "label extremes", partial(extremes, side)) for side in (X, Y))
        return len(x[0] | y[0]) <= 1 and len(x[1] | y[1]) <= 1

    def _costs(self, X: Graphs) -> np.ndarray:
        return X.cached(self, "costs", lambda: product_costs(X, matching_pairs(X), self.length_weights()))

    def _attempts(self, X: Graphs, by_length: bool) -> _Attempts:
        return X.cached(self, f"features {by_length}", _Attempts)

    def _features(self, X: Graphs, by_length: bool, seconds: float) -> _Features | None:
        """The counts of walks, once they are cheaper than the product graphs of all calls so far.

        `seconds` is what those of this call would take.
        """
        attempts = self._attempts(X, by_length)
        attempts.seconds += seconds
        if not attempts.found and attempts.seconds > attempts.next_try:
            attempts.next_try = np.inf if by_length else 4 * attempts.seconds
            # Another thread may have succeeded meanwhile.
            attempts.found = self._count(X, by_length, attempts.seconds) or attempts.found
        return attempts.found

    def _count(self, X: Graphs, by_length: bool, seconds: float) -> _Features | None:
        series = self.length_weights()
        if not by_length and series["max_length"] == ENDLESS:
            return None
        sizes = X.n_nodes + X.n_edges + 1.0
        allowance = 0 if by_length else seconds + (self._costs(X) ** 2).sum()  # and those for the self values
        failed: list[slice] = []

        def count(some: slice) -> tuple[Counts, np.ndarray] | None:
            if failed:
                return None
            walks = self.walks(X[some])
            if by_length:
                part = count_lengths(walks, series)
            else:
                counts = count_sequences(walks, series, allowance, sizes[some].sum() / sizes.sum())
                part = None if counts is None else (counts, np.zeros(len(counts), np.int64))
            if part is None:
                failed.append(some)
            return part

        parts = [part for part in map_chunks(count, sizes * (5e-8 if by_length else 5e-7)) if part]
        if failed:
            return None
        counts, scales = zip(*parts, strict=True)
        return _Features(Counts.concatenate(counts), np.concatenate(scales, dtype=np.int64))
