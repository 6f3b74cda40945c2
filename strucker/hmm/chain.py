"""Likelihoods and expected counts of a hidden Markov chain, whatever it emits."""

from typing import Literal, NamedTuple

import numpy as np

from strucker._ext.log_chain import log_forward, smooth
from strucker._ext.simd.forward_backward import RAREST, STATE_PADDING, forward_backward
from strucker._ext.simd.gaussians import relative_densities
from strucker.data.ragged import row_sums
from strucker.engine.aligned import aligned_copy, aligned_zeros


class Emissions(NamedTuple):
    """Position t has the probabilities `table[rows[t]]`. Without `rows`, row t holds its log densities."""

    table: np.ndarray
    rows: np.ndarray | None = None


class Expectations(NamedTuple):
    """Counts have a layer for each sequence, or one for all. Those of densities always share one."""

    log_likelihoods: np.ndarray
    starts: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray


class Chain:
    def __init__(self, start: np.ndarray, transitions: np.ndarray) -> None:
        self.start, self.transitions = start, transitions
        self.n_states = len(start)
        self._width = -(-self.n_states // STATE_PADDING) * STATE_PADDING
        self._padded_chain = aligned_copy(start, self._width), aligned_copy(transitions, self._width)
        self._can_scale = transitions.min() >= RAREST

    def seconds_per_position(self) -> float:
        return (8e-9 + 1.2e-10 * self._width**2) * (1 if self._can_scale else 20)

    def expect(
        self, emissions: Emissions, offsets: np.ndarray, counted: Literal["each", "pooled"] | None
    ) -> Expectations:
        layers = {"each": len(offsets) - 1, "pooled": 1, None: 0}[counted]
        table, rows = emissions
        log_likelihoods = np.full(len(offsets) - 1, np.nan)
        counts = [
            aligned_zeros(layers, 1, self._width),
            aligned_zeros(layers, self.n_states, self._width),
            aligned_zeros(min(layers, 1) if rows is None else layers, len(table), self._width),
        ]
        if self._can_scale and offsets[-1]:
            self._run_scaled(emissions, offsets, log_likelihoods, counts if counted else [])
        found = Expectations(log_likelihoods, *(part[..., : self.n_states] for part in counts))
        if np.isnan(log_likelihoods).any():
            self._run_in_logs(emissions, offsets, found)
        return found

    def _run_scaled(
        self, emissions: Emissions, offsets: np.ndarray, out: np.ndarray, counts: list[np.ndarray]
    ) -> None:
        table, rows = emissions
        if rows is not None:
            table = aligned_copy(table, self._width)
            return forward_backward(*self._padded_chain, table, rows, offsets, out, *counts)
        peaks, shares = np.empty(len(table)), np.empty((len(table), self._width))
        relative_densities(table, peaks, shares)
        forward_backward(
            *self._padded_chain, shares, np.arange(len(table), dtype=np.int32), offsets, out, *counts
        )
        out += row_sums(peaks, offsets)

    def _run_in_logs(self, emissions: Emissions, offsets: np.ndarray, found: Expectations) -> None:
        """Fill in the sequences that scaling has left."""
        table, rows = emissions
        with np.errstate(divide="ignore"):
            start, transitions = np.log(self.start), np.log(self.transitions)
            table = np.ascontiguousarray(table if rows is None else np.log(table))
        rows = np.arange(len(table), dtype=np.int32) if rows is None else rows
        for item in np.flatnonzero(np.isnan(found.log_likelihoods)).tolist():
            own = rows[offsets[item] : offsets[item + 1]]
            posteriors, steps = np.empty((len(own), self.n_states)), np.zeros_like(transitions)
            found.log_likelihoods[item] = log_forward(start, transitions, table, own, posteriors)
            if len(found.starts) and len(own) and np.isfinite(found.log_likelihoods[item]):
                smooth(transitions, posteriors, steps)
                starts, transition_counts, row_counts = (part[min(item, len(part) - 1)] for part in found[1:])
                starts += posteriors[0]
                transition_counts += steps
                np.add.at(row_counts, own, posteriors)
