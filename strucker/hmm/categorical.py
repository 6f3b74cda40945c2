"""A hidden Markov model that emits letters."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np
from scipy.special import xlogy

from strucker.data.alphabets import alphabet_of
from strucker.data.labels import spell
from strucker.data.ragged import row_sums
from strucker.data.sequences import SequenceEncoder, Sequences
from strucker.engine.memory import check_memory
from strucker.hmm.base import checked_probabilities, logit_gradient, normalized
from strucker.hmm.chain import Emissions
from strucker.hmm.markov import Emitter, HiddenMarkovModel


class Letters(Emitter):
    """Values are columns of the emission matrix. Higher ones are ambiguous: every state emits them with 1."""

    def __init__(self, probabilities: np.ndarray, n_ambiguous: int) -> None:
        self.probabilities, self.n_parameters = probabilities, probabilities.size
        self._table = np.vstack([probabilities.T, np.ones((n_ambiguous, len(probabilities)))])

    def emissions(self, values: np.ndarray) -> Emissions:
        return Emissions(self._table, values)

    def statistics(self, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return counts[..., : self.probabilities.shape[1], :].mT

    def gradient(self, values: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return logit_gradient(self.statistics(values, counts), self.probabilities)

    def score_units(self) -> np.ndarray:
        return np.ones(self.probabilities.size)

    def log_prior(self, pseudocount: float) -> float:
        return xlogy(pseudocount, self.probabilities).sum()


class CategoricalHMM(HiddenMarkovModel):
    """A hidden Markov model of DNA, proteins or text (Rabiner 1989).

    P(x) is the sum over state paths s of start(s_1) emit(s_1, x_1) step(s_1, s_2) emit(s_2, x_2) ...
    It costs O(length x n_states^2). An ambiguous letter counts as missing. The Fisher scores are in the
    softmax logits of `startprob_`, `transmat_` and `emissionprob_`, in that order and row by row.

    Parameters
    ----------
    alphabet : {"dna", "rna", "protein", "text"}
    n_states : int
        At most 2,000.
    n_iter : int
        The most rounds of Baum-Welch for each start.
    tol : float
        Stop when a round gains less than this for each position. 0 runs exactly `n_iter` rounds.
    n_init : int
        The number of random starts.
    pseudocount : float
        Added to every expected count, so that nothing is impossible.
    warm_start : bool
        Train on from the present parameters, if there are any.
    random_state : int, RandomState or None

    Attributes
    ----------
    startprob_, transmat_, emissionprob_ : arrays
        You may assign them. `emissionprob_` has a column for each letter, in alphabetical order. For text,
        these are the letters seen in `fit` (`letter_codes_`), with numbers first and by value, and a last
        column stands for any other.
    converged_, n_iter_, history_
        `history_` has the log-likelihood, plus the pseudocounts' log prior, before each round.

    Examples
    --------
    >>> model = CategoricalHMM("dna", 1, pseudocount=1).fit(["AAAC"])
    >>> model.emissionprob_ * 8
    array([[4., 2., 1., 1.]])
    >>> np.exp(model.score_samples(["AC"]))
    array([0.125])
    >>> model.fisher_scores(["AC"])[0, 2:]  # counts, less twice the probabilities
    array([ 0.  ,  0.5 , -0.25, -0.25])
    """

    emissionprob_: np.ndarray
    _emission_attributes = ("emissionprob_",)

    def __init__(
        self,
        alphabet: str,
        n_states: int = 4,
        *,
        n_iter: int = 300,
        tol: float = 1e-5,
        n_init: int = 1,
        pseudocount: float = 0.1,
        warm_start: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.alphabet = alphabet
        self.n_states = n_states
        self.n_iter = n_iter
        self.tol = tol
        self.n_init = n_init
        self.pseudocount = pseudocount
        self.warm_start = warm_start
        self.random_state = random_state

    @classmethod
    def from_hmmlearn(cls, model: Any, alphabet: str = "text") -> Self:
        """Convert hmmlearn's `CategoricalHMM`.

        Parameters
        ----------
        model : hmmlearn.hmm.CategoricalHMM
            A fitted model.
        alphabet : {"dna", "rna", "protein", "text"}
            The symbols 0, 1, ... are the letters of DNA or protein in alphabetical order. As text, they
            are those integers, and an item is a list of them.
        """
        emissions = normalized(np.array(model.emissionprob_, np.float64))
        converted = cls(alphabet, len(emissions))
        if not alphabet_of(converted):
            converted.letter_codes_ = converted.encoder()([range(emissions.shape[1])]).letters
            emissions = np.pad(emissions, [(0, 0), (0, 1)])
        converted.emissionprob_ = emissions
        converted._copy_chain(model)
        return converted

    def encoder(self) -> SequenceEncoder:
        alphabet_of(self)
        self._check_parameters()
        return SequenceEncoder(self.alphabet)

    def differentiate(self, batch: Sequences, scores: np.ndarray) -> np.ndarray:
        log_likelihoods = super().differentiate(batch, scores)
        if batch.alphabet and (ambiguous := batch.letters >= batch.alphabet.size).any():
            # With every letter missing the gradient is 0, and a cosine would magnify its rounding errors.
            scores[row_sums(ambiguous, batch.offsets) == batch.lengths] = 0
        return log_likelihoods

    def _letter_codes(self) -> np.ndarray:
        if not hasattr(self, "letter_codes_"):
            raise ValueError(
                "A CategoricalHMM of text must know the letter of each column of emissionprob_ but the last, "
                "which is for any other. Call fit, or assign letter_codes_, as in [ord('a'), ord('b')]."
            )
        return np.ravel(self.letter_codes_).astype(np.uint64)

    def _n_letters(self) -> int:
        alphabet = alphabet_of(self)
        return alphabet.size if alphabet else len(self._letter_codes()) + 1

    def _emitter(self) -> Letters:
        alphabet, shape = alphabet_of(self), (self.n_states, self._n_letters())
        probabilities = checked_probabilities(self.emissionprob_, "emissionprob_", shape)
        return Letters(probabilities, len(alphabet.ambiguous) if alphabet else 0)

    def _values(self, batch: Sequences) -> np.ndarray:
        if batch.alphabet:
            return batch.letters.astype(np.int32)
        codes = self._letter_codes()
        order = np.argsort(codes)
        columns = order.take(np.searchsorted(codes[order], batch.letters), mode="clip")
        return np.where(codes[columns] == batch.letters, columns, len(codes)).astype(np.int32)

    def _start_emissions(self, batch: Sequences, random: np.random.RandomState) -> None:
        if not batch.alphabet:
            spellings = batch.vocabulary.as_dict()
            codes = np.unique(batch.letters).tolist()
            codes.sort(key=lambda code: _rank(spellings.get(code) or spell(chr(code))))
            self.letter_codes_ = np.array(codes, np.uint64)
        n_letters = self._n_letters()
        what = f"Training {self.n_states:,} states on {n_letters:,} letters"
        check_memory(128 * n_letters * int(self.n_states), what, "Use fewer states, or merge rare tokens.")
        counts = np.bincount(self._values(batch), minlength=n_letters)[:n_letters] + 1
        self.emissionprob_ = normalized(counts * random.gamma(3.0, size=(self.n_states, n_letters)))

    def _updater(self, values: np.ndarray) -> Callable[[np.ndarray], None]:
        return lambda counts: setattr(self, "emissionprob_", normalized(counts + self.pseudocount))


def _rank(spelling: str) -> tuple[int, Any]:
    """Numbers come first and strings next, each in the order of `sorted`; then any other tokens."""
    with suppress(ValueError, SyntaxError):
        if isinstance(token := ast.literal_eval(spelling), int | float | str):
            return isinstance(token, str), token
    return 2, spelling
