"""Gaussian weights between points, block by block, and the bandwidths that predict best."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.spatial import KDTree
from sklearn.utils import gen_batches

from strucker._ext.simd.distances import sum_squares
from strucker._ext.simd.smoothing import gaussian_weights
from strucker.engine import threads
from strucker.engine.distances import as_panels

T = TypeVar("T")
# Receives the weights of a block of queries, and the index of the training items that its columns stand for.
Reducer = Callable[[np.ndarray, Any], np.ndarray]

_BLOCK_CELLS = 2**17  # stays in the cache from the distances to the weighted sums
_PAIR_SECONDS = 2e-9
FARTHEST = 1e150  # in bandwidths; squares of more would overflow
_TREE_DIMENSIONS, _TREE_POINTS, _TREE_BLOCK = 6, 2048, 128
_LOG_SPAN = np.log(1e-5), np.log(1e3)  # of a bandwidth, relative to the spread of the data
_LOG_STEP = np.log(2)  # of the grid from which a search starts


def _map_blocks(function: Callable[[slice], T], n_rows: int, height: int, row_seconds: float) -> list[T]:
    pieces = ((rows, height * row_seconds) for rows in gen_batches(n_rows, height))
    return threads.run(function, pieces, n_rows * row_seconds, "Smoothing")


def _height(n_columns: int) -> int:
    return max(_BLOCK_CELLS // n_columns, 4)


class Points:
    """Training vectors, measured in bandwidths."""

    def __init__(self, scaled: np.ndarray) -> None:
        self.values = scaled
        self.row_seconds = len(scaled) * (_PAIR_SECONDS + 1e-10 * scaled.shape[1])
        self._panels = as_panels(scaled)

    def squares(self, queries: np.ndarray) -> np.ndarray:
        out = np.empty((len(queries), len(self.values)))
        sum_squares(queries, self._panels, out)
        return out

    def weights(self, queries: np.ndarray) -> np.ndarray:
        weights = self.squares(queries)
        gaussian_weights(weights, 0.5, weights)
        return weights

    def reduce(self, reducer: Reducer, queries: np.ndarray, negligible: float) -> np.ndarray:
        """Join `reducer` over the queries. Weights below `negligible` times the largest may be left out."""
        queries = np.clip(queries, -FARTHEST, FARTHEST)
        n_points, n_features = self.values.shape
        is_large = n_points >= _TREE_POINTS and len(queries) >= _TREE_BLOCK
        if negligible and is_large and n_features <= _TREE_DIMENSIONS:
            return self._reduce_nearby(reducer, queries, negligible)
        parts = _map_blocks(
            lambda rows: reducer(self.weights(queries[rows]), slice(None)),
            len(queries),
            _height(n_points),
            self.row_seconds,
        )
        return np.concatenate(parts)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.values, balanced_tree=False)

    def _reduce_nearby(self, reducer: Reducer, queries: np.ndarray, negligible: float) -> np.ndarray:
        """Queries that lie together share one ball, outside which every weight is negligible for each."""
        tree, order = self._tree, KDTree(queries, _TREE_BLOCK // 2).indices

        def reduce_group(rows: slice) -> np.ndarray:
            group = queries[order[rows]]
            center = group.mean(axis=0)
            reach = np.sqrt(tree.query(group)[0] ** 2 - 2 * np.log(negligible))
            radius = (reach + np.linalg.norm(group - center, axis=1)).max() * (1 + 1e-9)
            columns: Any = slice(None)
            near = self
            if tree.query_ball_point(center, radius, return_length=True) < 0.6 * len(self.values):
                columns = np.array(tree.query_ball_point(center, radius))
                near = Points(self.values[columns])
            blocks = gen_batches(len(group), _height(len(near.values)))
            return np.concatenate([reducer(near.weights(group[block]), columns) for block in blocks])

        parts = np.concatenate(_map_blocks(reduce_group, len(queries), _TREE_BLOCK, self.row_seconds))
        return parts[np.argsort(order)]


class LeaveOneOut:
    """The squared error of predicting each of the items `held_out` from all the others."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray, held_out: np.ndarray) -> None:
        centered = targets - np.average(targets, axis=0, weights=weights)
        # With a unit variance, the optimiser's tolerances mean the same for any targets.
        self._targets = centered / (np.sqrt(np.average((centered**2).sum(axis=1), weights=weights)) or 1)
        self._moments = weights[:, None] * np.column_stack([np.ones(len(targets)), self._targets])
        self._held_out = held_out
        self._shares = weights[held_out] / weights[held_out].sum()

    def best_bandwidth(self, squares: np.ndarray) -> float:
        """One bandwidth, from the squared distances of the held-out items to all. They are overwritten."""
        spread = np.sqrt(max(squares.mean(), 0)) or 1.0
        # A few far items inflate the mean, so the grid also reaches down to the scale of the rest.
        bulk = 2 * np.sqrt(np.quantile(squares[:: len(squares) // 64 + 1], 0.8))

        def error(log_bandwidth: float) -> float:
            rate = 0.5 / (spread * np.exp(log_bandwidth)) ** 2
            return sum(self._over_blocks(lambda rows: self._residuals(squares[rows], rate, rows)[0]))

        start = _best_on_grid(error, min(bulk / spread, 1) or 1)
        bounds = start - _LOG_STEP, start + _LOG_STEP
        return float(spread * np.exp(minimize_scalar(error, bounds=bounds, options={"xatol": 1e-3}).x))

    def best_bandwidths(self, X: np.ndarray) -> np.ndarray:
        """A bandwidth for each feature. The error has local minima, so a grid chooses the start."""
        spreads = _spreads(X)
        standard = np.ascontiguousarray((X - np.median(X, axis=0)) / spreads)

        def common_error(log_bandwidth: float) -> float:
            points = Points(standard / np.exp(log_bandwidth))
            return sum(self._over_blocks(lambda rows: self._residuals_at(points, rows)[0]))

        def error_and_slope(log_bandwidths: np.ndarray) -> tuple[float, Any]:
            points = Points(standard / np.exp(log_bandwidths))
            powers = np.hstack([points.values, points.values**2])
            errors, slopes = zip(
                *self._over_blocks(lambda rows: self._slope(points, powers, rows)), strict=True
            )
            total = sum(errors) + 1e-12
            return np.log(total), sum(slopes) / total

        start = np.full(X.shape[1], _best_on_grid(common_error))
        options = {"ftol": 1e-6, "gtol": 1e-5, "maxiter": 60}
        best = minimize(error_and_slope, start, jac=True, bounds=[_LOG_SPAN] * len(start), options=options)
        return spreads * np.exp(best.x)

    def _over_blocks(self, function: Callable[[slice], T]) -> list[T]:
        n_items = len(self._targets)
        return _map_blocks(function, len(self._held_out), _height(n_items), n_items * 2 * _PAIR_SECONDS)

    def _residuals_at(self, points: Points, rows: slice) -> tuple[Any, ...]:
        return self._residuals(points.squares(points.values[self._held_out[rows]]), 0.5, rows)

    def _residuals(self, squares: np.ndarray, rate: float, rows: slice) -> tuple[Any, ...]:
        """The block's share of the error, its weights and their sums, its predictions and its residuals."""
        items = self._held_out[rows]
        squares[np.arange(len(items)), items] = np.inf
        weights = np.empty_like(squares)
        gaussian_weights(squares, rate, weights)
        sums = weights @ self._moments
        totals = sums[:, :1]
        means = sums[:, 1:] / totals
        residuals = means - self._targets[items]
        return self._shares[rows] @ np.vecdot(residuals, residuals), weights, totals, means, residuals

    def _slope(self, points: Points, powers: np.ndarray, rows: slice) -> tuple[float, np.ndarray]:
        # d mean_i / d log h_f is the weighted mean over j of (y_j - mean_i) (z_if - z_jf)^2.
        error, weights, totals, means, residuals = self._residuals_at(points, rows)
        pulls = residuals * (2 * self._shares[rows, None] / totals)
        weights *= np.column_stack([-np.vecdot(pulls, means), pulls]) @ self._moments.T
        first, second = np.hsplit(weights @ powers, 2)
        # Each row of weights now sums to 0, so the term in z_if^2 drops out.
        return error, (second - 2 * points.values[self._held_out[rows]] * first).sum(axis=0)


def _spreads(X: np.ndarray) -> np.ndarray:
    """Each feature's standard deviation or, if a few far values inflate that, the range of the rest."""
    deviations = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    low, high = np.quantile(X, [0.05, 0.95], axis=0)
    is_more_than_rounding = high - low > 1e-12 * deviations
    return np.where(is_more_than_rounding, np.minimum(high - low, deviations), deviations)


def _best_on_grid(error: Callable[[float], float], finest_scale: float = 1) -> float:
    """The best log bandwidth on a grid, and the widest among equals."""
    return min(np.arange(np.log(8), np.log(4e-4 * finest_scale), -_LOG_STEP), key=error)
