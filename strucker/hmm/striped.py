"""One Plan 7 profile, and its arrangement for the vectorised recurrence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded

from strucker._ext.simd.plan7 import N_LANES, N_STEP_SUMS, profile_scores
from strucker.data.alphabets import Alphabet
from strucker.data.sequences import Sequences
from strucker.engine.aligned import aligned_copy, aligned_zeros
from strucker.engine.threads import map_chunks
from strucker.hmm.base import checked_array, checked_probabilities

MM, MI, MD, IM, II, DM, DD = range(7)
STEP_GROUPS = (slice(MM, IM), slice(IM, DM), slice(DM, None))  # the ways out of each kind of state

# What HMMER takes each ambiguity code for. Stops and gaps cannot be emitted by a match state.
_MEANINGS = {
    "protein": "B=DN J=IL O=K U=C X=ACDEFGHIKLMNPQRSTVWY Z=EQ",
    "dna": "R=AG Y=CT S=CG W=AT K=GT M=AC B=CGT D=AGT H=ACT V=ACG N=ACGT",
}
_NEVER = 1e-30  # stands in for probability 0 where it would be a divisor


@dataclass(frozen=True, eq=False)
class Profile:
    """`emissions` has a row for each match state. `transitions` starts with one more, for the begin state.

    The columns of `transitions` are HMMER's: MM, MI, MD, IM, II, DM and DD.
    """

    name: str
    emissions: np.ndarray
    transitions: np.ndarray
    background: np.ndarray

    def __len__(self) -> int:
        return len(self.emissions)

    def __repr__(self) -> str:
        return f"<profile {self.name!r} of {len(self)} nodes>"


class StripedProfile:
    """A profile configured as HMMER does for local, multi-hit search.

    Each state is counted in a unit of its own, chosen so that four of a node's nine coefficients are 1.
    The recurrence is then shorter, and no posterior changes.
    """

    def __init__(self, profile: Profile, alphabet: Alphabet) -> None:
        self.n_nodes = n = len(profile)
        self.emissions = checked_probabilities(profile.emissions, "emissions", (n, alphabet.size))
        self.steps = checked_array(profile.transitions, "transitions", (n + 1, 7))
        for group in STEP_GROUPS:
            checked_probabilities(self.steps[:, group], "transitions", self.steps[:, group].shape)
        background = checked_probabilities(profile.background, "background", (alphabet.size,))
        self._n_stripes = -(-n // N_LANES)
        self._shares = letter_shares(alphabet, background)
        self._set_coefficients(self._entries(), background)

    def seconds(self, batch: Sequences, passes: int) -> np.ndarray:
        """Each sequence's rough cost, for work that takes as long as some forward passes."""
        return passes * (1.5e-8 + 1.5e-9 * self._n_stripes) * (batch.lengths + 10)

    def log_odds(self, batch: Sequences) -> np.ndarray:
        parts = map_chunks(lambda chunk: self._run(batch[chunk]), self.seconds(batch, 1), "Profile scores")
        return np.concatenate([[], *parts])

    def differentiate(self, batch: Sequences, scores: np.ndarray) -> np.ndarray:
        """Fill in the scores of the emissions, and return the log-odds."""

        def write(chunk: slice) -> np.ndarray:
            return self._run(batch[chunk], scores[chunk], np.empty((chunk.stop - chunk.start, self.n_nodes)))

        return np.concatenate([[], *map_chunks(write, self.seconds(batch, 3), "Fisher scores")])

    def expected_counts(self, batch: Sequences, weights: np.ndarray) -> np.ndarray:
        """Summed over the sequences, for each node: its emissions, then the transitions that lead to it."""
        scores, visits = np.empty((len(batch), self.emissions.size)), np.empty((len(batch), self.n_nodes))
        sums = aligned_zeros(len(batch), self._n_stripes, N_STEP_SUMS, N_LANES)
        self._run(batch, scores, visits, sums)
        emissions = (weights @ scores).reshape(self.n_nodes, -1)
        emissions += self.emissions * (weights @ visits)[:, None]
        by_node = np.tensordot(weights, sums, 1).transpose(1, 2, 0).reshape(N_STEP_SUMS, -1)
        mm, mi, md, ii, dm, dd = by_node[:, : self.n_nodes]
        factors = self._coefficients
        # Every insertion that opens also closes.
        steps = np.column_stack([mm * factors["MM"], mi, md, mi, ii * factors["II"], dm, dd * factors["DD"]])
        return np.hstack([np.maximum(emissions, 0), np.vstack([np.zeros(7), steps[:-1]])])

    def _run(self, batch: Sequences, *results: np.ndarray) -> np.ndarray:
        log_odds = np.empty(len(batch))
        model = self._nodes, self._delete_exits, self._odds, self.emissions, self._shares
        profile_scores(*model, batch.letters, batch.offsets, log_odds, *results)
        return log_odds

    def _entries(self) -> np.ndarray:
        """The chance to begin at each node follows how often a path through all nodes matches there."""
        t = self.steps[:-1]
        occupancy = _recur(t[1:, MM] + t[1:, MI] - t[1:, DM], np.append(t[0, MM] + t[0, MI], t[1:, DM]))
        occupancy = np.maximum(occupancy, _NEVER)
        return occupancy / (occupancy @ np.arange(self.n_nodes, 0, -1))

    def _set_coefficients(self, entries: np.ndarray, background: np.ndarray) -> None:
        t = self.steps[1:].copy()
        t[-1] = 0  # the last node only exits
        next_entries = np.append(entries[1:], 1)
        delete_unit = np.append(np.maximum(t[:-1, DM], _NEVER) / entries[1:], [1, 1])
        to_delete = np.maximum(t[:, MD], _NEVER)
        match_unit = to_delete * delete_unit[1:]
        # A delete state exits by itself, or through any of those after it.
        later_exits = np.append(_recur(t[-2::-1, DD], np.ones(len(t)))[-2::-1], 0)
        self._coefficients = {
            "MM": t[:, MM] / next_entries / match_unit,
            "IM": t[:, MI] * t[:, IM] / next_entries / match_unit,
            "II": t[:, II],
            "DD": t[:, DD] * delete_unit[1:] / delete_unit[:-1],
            "EXIT": (1 + to_delete * later_exits) / match_unit,
        }
        striped = [self._stripe(values) for values in self._coefficients.values()]
        carried = np.cumprod(np.vstack([np.ones(N_LANES), striped[3][:-1]]), axis=0)
        self._nodes = aligned_copy(np.stack([*striped, carried], axis=1))
        self._delete_exits = self._stripe(later_exits / delete_unit[1:])
        log_ratios = np.log(np.maximum(self.emissions, 1e-300) / np.maximum(background, _NEVER))
        odds = np.exp(self._shares @ log_ratios.T) * self._shares.any(axis=1, keepdims=True)
        self._odds = self._stripe(odds * entries * match_unit)

    def _stripe(self, values: np.ndarray) -> np.ndarray:
        """Turn the last axis, of nodes, into stripes x lanes."""
        padded = aligned_copy(values, self._n_stripes * N_LANES)
        return aligned_copy(padded.reshape(*values.shape[:-1], N_LANES, -1).mT)


def _recur(factors: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """x[0] = terms[0] and x[k] = terms[k] + factors[k - 1] x[k - 1]."""
    bands = np.array([np.ones(len(terms)), np.append(-factors, 1)])  # SciPy 1.13 reads that corner
    return solve_banded((1, 0), bands, terms, check_finite=False)


def letter_shares(alphabet: Alphabet, background: np.ndarray) -> np.ndarray:
    """For each symbol, the weight of each letter's log-odds in its own."""
    shares = np.eye(len(alphabet.symbols), alphabet.size)
    for meaning in _MEANINGS[alphabet.name].split():
        letters = [alphabet.letters.index(letter) for letter in meaning[2:]]
        weights = np.maximum(background[letters], _NEVER)
        shares[alphabet.symbols.index(meaning[0]), letters] = weights / weights.sum()
    return shares
