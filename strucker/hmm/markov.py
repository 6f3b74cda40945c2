"""Baum-Welch training and Fisher scores, for any kind of emission."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from scipy.special import xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from strucker._parameters import check_integer, check_number
from strucker.data.ragged import lengths_of, take_rows
from strucker.engine.config import thread_count
from strucker.engine.memory import check_memory
from strucker.engine.threads import PIECE_SECONDS, map_chunks
from strucker.hmm.base import GenerativeModel, checked_probabilities, logit_gradient, normalized
from strucker.hmm.chain import Chain, Emissions, Expectations

T = TypeVar("T")

MAX_STATES = 2000  # a position then takes half a millisecond in each round
_WAITING_COUNTS = 2**24


class Emitter:
    """The checked emission parameters of all states. `values` has a letter or frame for each position."""

    n_parameters: int
    seconds_per_position = 0.0
    bytes_per_state = 0  # at each position

    @abstractmethod
    def emissions(self, values: np.ndarray) -> Emissions: ...

    @abstractmethod
    def statistics(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """What training needs of pooled `Expectations.emissions`, in an array that adds up over sequences."""

    @abstractmethod
    def gradient(self, values: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each sequence's Fisher scores for the emissions."""

    @abstractmethod
    def score_units(self) -> np.ndarray: ...

    def log_prior(self, pseudocount: float) -> float:
        return 0.0


class HiddenMarkovModel(GenerativeModel):
    """A fully connected chain of hidden states. Subclasses say what the states emit."""

    n_states: int
    n_iter: int
    tol: float
    n_init: int
    pseudocount: float
    warm_start: bool
    random_state: Any
    startprob_: np.ndarray
    transmat_: np.ndarray
    _emission_attributes: ClassVar[tuple[str, ...]]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run Baum-Welch from `n_init` starts, and keep the likeliest result.

        Parameters
        ----------
        X : list of sequences
        y : ignored
        """
        batch = self.encoder()(X)
        if not batch.lengths.any():
            raise ValueError(f"{type(self).__name__} cannot be fitted: X has no sequence that is not empty.")
        if self.warm_start and self.__sklearn_is_fitted__():
            self._baum_welch(self._values(batch), batch.offsets)
        else:
            self.__dict__.update(vars(self._best_start(batch)))
        if self.tol and not self.converged_:
            warnings.warn(
                f"{type(self).__name__} has not converged after n_iter={self.n_iter} rounds. "
                "Raise n_iter or tol, or set tol=0 to run a fixed number of rounds.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def log_likelihoods(self, batch: Any) -> np.ndarray:
        values = self._values(batch)
        return np.concatenate(self._map(values, batch.offsets, None, lambda found, *_: found.log_likelihoods))

    def differentiate(self, batch: Any, scores: np.ndarray) -> np.ndarray:
        chain, emitter = self._chain(), self._emitter()

        def write(found: Expectations, chunk: slice, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            parts = [
                logit_gradient(found.starts, chain.start),
                logit_gradient(found.transitions, chain.transitions),
                emitter.gradient(values, offsets, found.emissions),
            ]
            np.concatenate(parts, axis=1, out=scores[chunk])
            return found.log_likelihoods

        return np.concatenate(self._map(self._values(batch), batch.offsets, "each", write))[:, None]

    def score_units(self) -> np.ndarray:
        return np.concatenate(
            [np.ones(self.n_states), np.ones(np.size(self.transmat_)), self._emitter().score_units()]
        )

    # What subclasses define.

    @abstractmethod
    def _emitter(self) -> Any: ...

    @abstractmethod
    def _values(self, batch: Any) -> np.ndarray: ...

    @abstractmethod
    def _start_emissions(self, batch: Any, random: np.random.RandomState) -> None: ...

    @abstractmethod
    def _updater(self, values: np.ndarray) -> Callable[[np.ndarray], None]:
        """The function that sets the emissions from the sum of `Emitter.statistics`."""

    # Training.

    def _best_start(self, batch: Any) -> Self:
        random = check_random_state(self.random_state)
        # Lasting states are the commoner structure, but every other start leaves that open.
        models = (self._trained(batch, 0.0 if number % 2 else 0.5, random) for number in range(self.n_init))
        return max(models, key=lambda model: model.score(batch)) if self.n_init > 1 else next(models)

    def _trained(self, batch: Any, stay: float, random: np.random.RandomState) -> Self:
        model, n = type(self)(**self.get_params()), self.n_states
        model.startprob_ = np.full(n, 1 / n)
        model.transmat_ = stay * np.eye(n) + (1 - stay) * random.dirichlet(np.full(n, 2.0), n)
        model._start_emissions(batch, random)
        model._baum_welch(model._values(batch), batch.offsets)
        return model

    def _baum_welch(self, values: np.ndarray, offsets: np.ndarray) -> None:
        update_emissions = self._updater(values)
        history: list[float] = []
        self.converged_ = False
        while len(history) < self.n_iter and not self.converged_:
            objective, starts, transitions, statistics = self._expect(values, offsets)
            history.append(objective)
            self.startprob_ = normalized(starts[0, 0] + self.pseudocount)
            self.transmat_ = normalized(transitions[0] + self.pseudocount)
            update_emissions(statistics)
            self.converged_ = has_converged(history, self.tol * len(values))
        self.history_, self.n_iter_ = np.array(history), len(history)

    def _expect(self, values: np.ndarray, offsets: np.ndarray) -> list[Any]:
        """The objective, then the summed starts, transitions and emission statistics."""
        emitter = self._emitter()

        def summarize(found: Expectations, chunk: slice, values: np.ndarray, offsets: np.ndarray) -> tuple:
            statistics = emitter.statistics(values, found.emissions[0])
            return found.log_likelihoods.sum(), found.starts, found.transitions, statistics

        total, *counts = map(sum, zip(*self._map(values, offsets, "pooled", summarize), strict=True))
        prior = sum(xlogy(self.pseudocount, part).sum() for part in (self.startprob_, self.transmat_))
        return [float(total + prior + emitter.log_prior(self.pseudocount)), *counts]

    # Shared parts.

    def _map(
        self,
        values: np.ndarray,
        offsets: np.ndarray,
        counted: Literal["each", "pooled"] | None,
        finish: Callable[[Expectations, slice, np.ndarray, np.ndarray], T],
    ) -> list[T]:
        """Run forward-backward on all threads, and hand each chunk's result, values and offsets on."""
        chain, emitter = self._chain(), self._emitter()

        def run(chunk: slice) -> T:
            own_offsets, positions = take_rows(offsets, chunk)
            found = chain.expect(emitter.emissions(values[positions]), own_offsets, counted)
            return finish(found, chunk, values[positions], own_offsets)

        seconds = lengths_of(offsets) * (chain.seconds_per_position() + emitter.seconds_per_position)
        n_parameters = chain.transitions.size + emitter.n_parameters
        if counted == "each":
            seconds += 1e-8 * n_parameters
        else:  # each chunk lays out every parameter anew, and its counts wait for those of the others
            most_chunks = max(_WAITING_COUNTS // n_parameters, 8)
            seconds *= min(1, most_chunks * PIECE_SECONDS / (seconds.sum() or 1))
        per_position = 16 * bool(counted) + emitter.bytes_per_state
        _check_room(lengths_of(offsets), per_position * chain.n_states)
        return map_chunks(run, seconds, "Forward-backward") or [run(slice(0, 0))]

    def _chain(self) -> Chain:
        n = self.n_states
        start = checked_probabilities(self.startprob_, "startprob_", (n,))
        return Chain(start, checked_probabilities(self.transmat_, "transmat_", (n, n)))

    def _copy_chain(self, model: Any) -> None:
        """Take the chain of a hmmlearn model, which leaves zeros in the row of a state that it never left."""
        self.startprob_ = np.array(model.startprob_, np.float64)
        self.transmat_ = normalized(np.array(model.transmat_, np.float64))
        self._chain(), self._emitter()

    def _check_parameters(self) -> None:
        check_integer(self, "n_states", high=MAX_STATES)
        check_integer(self, "n_iter")
        check_integer(self, "n_init")
        for name in ("tol", "pseudocount"):
            check_number(self, name, allow_zero=True)

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in ("startprob_", "transmat_", *self._emission_attributes))


def _check_room(lengths: np.ndarray, bytes_per_position: int) -> None:
    longest = int(lengths.max(initial=0))
    at_once = min(longest * thread_count(), int(lengths.sum()))
    what = f"Forward-backward on a sequence of {longest:,} positions"
    check_memory(at_once * bytes_per_position, what, "Split it, or use fewer states.")


def has_converged(history: list[float], tolerance: float) -> bool:
    """Whether the last gain is small. Small gains that grow mean a saddle point, not a maximum."""
    if not tolerance or len(history) < 3:
        return False
    before, last = history[-2] - history[-3], history[-1] - history[-2]
    return bool(last < tolerance and last <= max(before, 1e-13 * abs(history[-1])))
