"""One Plan 7 profile, and its arrangement for the vectorised recurrence."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_banded

from strucker._ext.simd.plan7 import N_LANES, N_STEP_SUMS, profile_scores
from strucker.data.alphabets import Alphabet
from strucker.data.sequences import Sequences
from strucker.engine.threads import map_chunks
from strucker.hmm.base import checked_array, checked_probabilities, logit_gradient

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
        self._occupancy = np.maximum(self._solve_occupancy(), _NEVER)
        self._fragments = np.arange(n, 0, -1)  # that begin at each node
        self._set_coefficients(self._occupancy / (self._occupancy @ self._fragments), background)

    def seconds(self, batch: Sequences, passes: int) -> np.ndarray:
        """Each sequence's rough cost, for work that takes as long as some forward passes."""
        return passes * (1.5e-8 + 1.5e-9 * self._n_stripes) * (batch.lengths + 10)

    def log_odds(self, batch: Sequences) -> np.ndarray:
        parts = map_chunks(lambda chunk: self._run(batch[chunk]), self.seconds(batch, 1), "Profile scores")
        return np.concatenate([[], *parts])

    def differentiate(self, batch: Sequences, scores: np.ndarray) -> np.ndarray:
        """Fill in the scores of the emissions and, if there is room, the transitions. Return the log-odds."""
        seconds = self.seconds(batch, 3 if scores.shape[1] == self.emissions.size else 8)
        parts = map_chunks(lambda chunk: self._write(batch[chunk], scores[chunk]), seconds, "Fisher scores")
        return np.concatenate([[], *parts])

    def expected_counts(self, batch: Sequences, weights: np.ndarray) -> np.ndarray:
        """Summed over the sequences, for each node: its emissions, then the transitions that lead to it."""
        scores = np.empty((len(batch), self.emissions.size))
        _, visits, steps = self._count(batch, scores)
        emissions = (weights @ scores).reshape(self.n_nodes, -1)
        emissions += self.emissions * (weights @ visits)[:, None]
        return np.hstack([np.maximum(emissions, 0), (weights @ steps).T])

    def _write(self, batch: Sequences, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] == self.emissions.size:
            return self._run(batch, scores, np.empty((len(batch), self.n_nodes)))
        log_odds, visits, counts = self._count(batch, scores)
        self._add_entry_terms(counts, visits - counts[MM] - counts[IM] - counts[DM])
        counts = counts.transpose(1, 2, 0)
        parts = [logit_gradient(counts[..., group], self.steps[:-1, group]) for group in STEP_GROUPS]
        np.concatenate(parts, axis=1, out=scores[:, self.emissions.size :])
        return log_odds

    def _run(self, batch: Sequences, *results: np.ndarray) -> np.ndarray:
        log_odds = np.empty(len(batch))
        model = self._nodes, self._delete_exits, self._odds, self.emissions, self._shares
        profile_scores(*model, batch.letters, batch.offsets, log_odds, *results)
        return log_odds

    def _solve_occupancy(self) -> np.ndarray:
        """The chance that a path through the whole profile uses each match state."""
        t = self.steps[:-1]
        self._persistence = t[1:, MM] + t[1:, MI] - t[1:, DM]
        return _recur(self._persistence, np.append(t[0, MM] + t[0, MI], t[1:, DM]))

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
        self._nodes = np.ascontiguousarray(np.stack([*striped, carried], axis=1))
        self._delete_exits = self._stripe(later_exits / delete_unit[1:])
        log_ratios = np.log(np.maximum(self.emissions, 1e-300) / np.maximum(background, _NEVER))
        odds = np.exp(self._shares @ log_ratios.T) * self._shares.any(axis=1, keepdims=True)
        self._odds = self._stripe(odds * entries * match_unit)

    def _count(self, batch: Sequences, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fill in the emission scores. Return log-odds, visits, and uses of transition x item x node."""
        visits = np.empty((len(batch), self.n_nodes))
        sums = np.zeros((len(batch), self._n_stripes, N_STEP_SUMS, N_LANES))
        log_odds = self._run(batch, scores, visits, sums)
        by_node = sums.transpose(2, 0, 3, 1).reshape(N_STEP_SUMS, len(sums), self._n_stripes * N_LANES)
        mm, mi, md, ii, dm, dd = by_node[..., : self.n_nodes - 1]
        factors = {name: values[:-1] for name, values in self._coefficients.items()}
        counts = np.zeros((7, len(sums), self.n_nodes))
        # Every insertion that opens also closes.
        counts[:, :, 1:] = mm * factors["MM"], mi, md, mi, ii * factors["II"], dm, dd * factors["DD"]
        return log_odds, visits, counts

    def _add_entry_terms(self, counts: np.ndarray, entries: np.ndarray) -> None:
        """Transitions also set the occupancies, and those set the chance to enter at each node."""
        occupancy, t = self._occupancy, self.steps[:-1]
        direct = np.where(occupancy > 1e-9, entries / occupancy, 0)  # below that, `entries` is rounding error
        direct -= np.outer(entries.sum(axis=1), self._fragments / (occupancy @ self._fragments))
        slopes = _recur(self._persistence[::-1], direct.T[::-1])[::-1].T
        in_match = np.append(1, occupancy[:-1])
        for step, chance in (MM, in_match), (MI, in_match), (DM, 1 - in_match):
            counts[step] += slopes * (chance * t[:, step])

    def _stripe(self, values: np.ndarray) -> np.ndarray:
        """Turn the last axis, of nodes, into stripes x lanes."""
        padded = np.zeros((*values.shape[:-1], self._n_stripes * N_LANES))
        padded[..., : self.n_nodes] = values
        return np.ascontiguousarray(padded.reshape(*values.shape[:-1], N_LANES, -1).mT)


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
