"""What a Fisher kernel needs from a generative model."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from strucker.data.batch import Encoder, ItemError
from strucker.engine.memory import check_memory


class GenerativeModel(BaseEstimator, ABC):
    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood of each sequence; for profiles, the bits of the one that fits best.

        Parameters
        ----------
        X : list of sequences

        Returns
        -------
        array of shape (len(X),)
        """
        return self.log_likelihoods(self._checked(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples(X)`, which lets `GridSearchCV` choose a model. `y` is not used."""
        return float(self.score_samples(X).mean())

    def fisher_scores(self, X: Any) -> np.ndarray:
        """The gradient of each sequence's natural log-likelihood.

        Parameters
        ----------
        X : list of sequences

        Returns
        -------
        array of shape (len(X), n_parameters)
            The model's class gives the order of the columns.
        """
        batch = self._checked(X)
        scores = empty_scores(len(batch), len(self.score_units()))
        self.evaluate(batch, scores)
        return scores

    def evaluate(self, X: Any, scores: np.ndarray) -> np.ndarray:
        """Fill in the Fisher scores. Return natural log-likelihoods, a column for each part of the model."""
        log_likelihoods = self.differentiate(self._checked(X), scores)
        if not (possible := np.isfinite(log_likelihoods).all(axis=1)).all():
            raise ItemError(
                int(possible.argmin()),
                "the model gives it probability 0, so it has no gradient. Fit the model with pseudocounts.",
            )
        return log_likelihoods

    @abstractmethod
    def encoder(self) -> Encoder:
        """Check the constructor's parameters, and say how items become a batch."""

    @abstractmethod
    def log_likelihoods(self, batch: Any) -> np.ndarray: ...

    @abstractmethod
    def differentiate(self, batch: Any, scores: np.ndarray) -> np.ndarray:
        """`evaluate` for a batch."""

    @abstractmethod
    def score_units(self) -> np.ndarray:
        """A factor for each Fisher score that frees it from the units of the data."""

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool: ...

    def _checked(self, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"{type(self).__name__} has no parameters yet: call fit(X) first.")
        return self.encoder()(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


def empty_scores(n_items: int, width: int) -> np.ndarray:
    what = f"A table of {n_items:,} x {width:,} Fisher scores"
    check_memory(8 * n_items * width, what, "Use a smaller model or fewer items.")
    return np.empty((n_items, width))


def checked_array(value: Any, name: str, *shapes: tuple[int, ...]) -> np.ndarray:
    """Parameters can be assigned by hand or come from a file, and compiled code trusts their shape."""
    array = np.array(value, np.float64, order="C")
    if array.shape not in shapes or not array.size:
        raise ValueError(f"{name} must have shape {' or '.join(map(str, shapes))}, not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must not hold NaN or infinity.")
    return array


def checked_probabilities(value: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = checked_array(value, name, shape)
    if array.min() < 0 or np.abs(array.sum(axis=-1) - 1).max() > 1e-4:
        raise ValueError(f"{name} must hold probabilities that sum to 1{' in each row' * (array.ndim > 1)}.")
    return array


def normalized(counts: np.ndarray) -> np.ndarray:
    """Rows that sum to 1. A row without counts becomes uniform."""
    counts = counts + (counts.sum(axis=-1, keepdims=True) == 0)
    return counts / counts.sum(axis=-1, keepdims=True)


def logit_gradient(counts: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The gradient of sum(counts x log(probabilities)) in softmax logits, as a flat row for each item."""
    gradient = counts - probabilities * counts.sum(axis=-1, keepdims=True)
    return gradient.reshape(len(counts), probabilities.size)
