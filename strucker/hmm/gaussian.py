"""A hidden Markov model that emits real-valued frames."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

from strucker._parameters import check_choice, check_number
from strucker.data.frames import FrameEncoder, Frames
from strucker.engine.memory import check_memory
from strucker.hmm.densities import Gaussians, checked_gaussians
from strucker.hmm.markov import HiddenMarkovModel

_SAMPLE_PER_STATE = 300  # frames that choose the first means
_MAX_SAMPLE = 12_000
_UNUSED = 1e-10  # a state with fewer expected frames keeps its Gaussian


class GaussianHMM(HiddenMarkovModel):
    """A hidden Markov model whose states each emit from a Gaussian (Rabiner 1989).

    An item is an array of time x features, or a 1-D series. It costs O(length x n_states x (n_states +
    features)) with diagonal covariances. The Fisher scores are in the softmax logits of `startprob_` and
    `transmat_`, then `means_`, then the log variances, each row by row. Correlations stay as they are.

    Parameters
    ----------
    n_states : int
        At most 2,000.
    covariance_type : {"diag", "full"}
    min_variance : float
        No state's variance falls below this share of the feature's variance in the training data.
    n_iter, tol, n_init, pseudocount, warm_start, random_state
        As in `CategoricalHMM`.

    Attributes
    ----------
    startprob_, transmat_, means_, covars_ : arrays
        You may assign them. `covars_` has variances or a matrix for each state.
    converged_, n_iter_, history_
        As in `CategoricalHMM`.

    Examples
    --------
    >>> model = GaussianHMM(1).fit([[0.0, 4.0]])
    >>> model.means_, model.covars_
    (array([[2.]]), array([[4.]]))
    >>> model.fisher_scores([[6.0]])[0, 2:]  # (6 - 2) / 4 and ((6 - 2)^2 / 4 - 1) / 2
    array([1. , 1.5])
    """

    means_: np.ndarray
    covars_: np.ndarray
    _emission_attributes = ("means_", "covars_")

    def __init__(
        self,
        n_states: int = 4,
        *,
        covariance_type: str = "diag",
        min_variance: float = 1e-6,
        n_iter: int = 300,
        tol: float = 1e-4,
        n_init: int = 1,
        pseudocount: float = 0.1,
        warm_start: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.n_states = n_states
        self.covariance_type = covariance_type
        self.min_variance = min_variance
        self.n_iter = n_iter
        self.tol = tol
        self.n_init = n_init
        self.pseudocount = pseudocount
        self.warm_start = warm_start
        self.random_state = random_state

    @classmethod
    def from_hmmlearn(cls, model: Any) -> Self:
        """Convert hmmlearn's `GaussianHMM`.

        Parameters
        ----------
        model : hmmlearn.hmm.GaussianHMM
            A fitted model, of any covariance type.
        """
        is_full = model.covariance_type in ("full", "tied")
        converted = cls(model.n_components, covariance_type="full" if is_full else "diag")
        converted.means_ = np.array(model.means_, np.float64)
        # After a spherical fit, hmmlearn repeats each state's matrix once for each feature.
        matrices = np.array(model.covars_[:: len(model.covars_) // model.n_components], np.float64)
        converted.covars_ = matrices if is_full else np.linalg.diagonal(matrices).copy()
        converted._copy_chain(model)
        return converted

    def encoder(self) -> FrameEncoder:
        check_choice(self, "covariance_type", ("diag", "full"))
        check_number(self, "min_variance", high=1)
        self._check_parameters()
        return FrameEncoder()

    def _emitter(self) -> Gaussians:
        return checked_gaussians(self.means_, self.covars_, self.n_states)

    def _values(self, batch: Frames) -> np.ndarray:
        return batch.values_with(self._emitter().means.shape[1])

    def _start_emissions(self, batch: Frames, random: np.random.RandomState) -> None:
        n_states, width = int(self.n_states), batch.values.shape[1]
        if self.covariance_type == "full":
            what = f"Training {n_states:,} covariance matrices of {width:,} features"
            check_memory(128 * n_states * width**2, what, "Use covariance_type='diag'.")
        size = min(_SAMPLE_PER_STATE * n_states, _MAX_SAMPLE)
        sample = batch.values[random.randint(len(batch.values), size=size)]
        center, variances = sample.mean(axis=0), _variances(sample)
        self.means_ = center + np.sqrt(variances) * _centers(
            (sample - center) / np.sqrt(variances), self.n_states, random
        )
        spread = variances / self.n_states
        self.covars_ = np.array(
            [np.diag(spread) if self.covariance_type == "full" else spread] * self.n_states
        )

    def _updater(self, values: np.ndarray) -> Callable[[np.ndarray], None]:
        floor, width = self.min_variance * _variances(values), values.shape[1]

        def update(statistics: np.ndarray) -> None:
            used = statistics[:, 0] > _UNUSED
            shifts, squares = np.split(statistics[used, 1:] / statistics[used, :1], [width], axis=1)
            means, covariances = np.array(self.means_, np.float64), np.array(self.covars_, np.float64)
            means[used] += shifts
            if covariances.ndim == 2:
                covariances[used] = np.maximum(squares - shifts**2, floor)
            else:
                scatter = squares.reshape(-1, width, width) - shifts[:, :, None] * shifts[:, None]
                covariances[used] = _at_least(scatter, floor)
            self.means_, self.covars_ = means, covariances

        return update


def _variances(values: np.ndarray) -> np.ndarray:
    """Of each feature, and 1 for a constant one."""
    variances = (values - values[0]).var(axis=0)
    return np.where(variances > 1e-200, variances, 1)


def _centers(points: np.ndarray, n: int, random: np.random.RandomState) -> np.ndarray:
    """A few rounds of k-means. Unlike `KMeans`, it uses no OpenMP and takes fewer distinct points than n."""
    centers = kmeans_plusplus(points, n, random_state=random)[0]
    for _ in range(5):
        nearest = cdist(points, centers, "sqeuclidean").argmin(axis=1)
        np.add.at(centers, nearest, points)
        centers /= 1 + np.bincount(nearest, minlength=n)[:, None]
    return centers


def _at_least(matrices: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The likeliest covariances among those that exceed diag(floor) in every direction."""
    units = np.outer(np.sqrt(floor), np.sqrt(floor))
    eigenvalues, vectors = np.linalg.eigh(matrices / units)
    raised = (vectors * np.maximum(eigenvalues, 1)[:, None]) @ vectors.mT
    return (raised + raised.mT) / 2 * units
