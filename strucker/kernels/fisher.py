"""The Fisher kernel of a generative model."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import check_is_fitted

from strucker._parameters import check_choice, check_number, reject
from strucker.data.batch import Encoder
from strucker.engine.memory import check_memory
from strucker.hmm.base import GenerativeModel, empty_scores
from strucker.hmm.mixture import Mixture
from strucker.kernels.features import FeatureKernel
from strucker.kernels.normalization import Normalize


class FisherKernel(FeatureKernel):
    """k(x, y) = g(x)' F^-1 g(y), with g the gradient of a log-likelihood (Jaakkola and Haussler 1999).

    F is the mean of g g' over the training items. An item costs one forward-backward pass, and a pair one
    product for each parameter. `Radial(FisherKernel(model, normalize=None))` is the Gaussian form of
    Jaakkola, Diekhans and Haussler (2000). Use that with profiles, where the length of g matters most.

    Parameters
    ----------
    model : an HMM, scikit-learn's GaussianMixture, or a list of models, whose scores are joined
        `fit` trains a clone. A profile from a file and a model in a `FrozenEstimator` stay as they are.
    information : {"identity", "diagonal", "full"}
        How much of F is used. `"full"` shrinks the correlations by Ledoit and Wolf's estimate.
    regularization : float
        This share of the mean of F's diagonal is added to it. It is also the least shrinkage.
    likelihood_weight : float
        Above 0, the standardised log-likelihoods are further features, with this weight beside the scores.
    normalize : {"cosine", "tanimoto", None}

    Attributes
    ----------
    models_ : list
        The fitted models.

    Examples
    --------
    With one state and uniform letters, g is each letter's count less a quarter of the length.

    >>> from strucker import CategoricalHMM
    >>> kernel = FisherKernel(CategoricalHMM("dna", 1), "identity", normalize=None).fit(["ACGT"])
    >>> kernel(["AAAA", "AACC"])
    array([[12.,  4.],
           [ 4.,  4.]])
    """

    axes_: np.ndarray | None

    def __init__(
        self,
        model: Any,
        information: str = "diagonal",
        *,
        regularization: float = 1e-3,
        likelihood_weight: float = 0.0,
        normalize: Normalize = "cosine",
    ) -> None:
        self.model = model
        self.information = information
        self.regularization = regularization
        self.likelihood_weight = likelihood_weight
        self.normalize = normalize

    @property
    def learns(self) -> bool:
        return True

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice(self, "information", ("identity", "diagonal", "full"))
        check_number(self, "regularization", high=1)
        check_number(self, "likelihood_weight", allow_zero=True)
        if not self._models() or not all(_is_supported(_unwrapped(model)) for model in self._models()):
            reject(
                self,
                "model",
                "one of strucker's HMMs (from_hmmlearn converts), a GaussianMixture, or a list of them",
            )

    def encoder(self) -> Encoder:
        models = [_unwrapped(model) for model in self._models()]
        encoders = {model.encoder() for model in models if isinstance(model, GenerativeModel)}
        if any(isinstance(model, GaussianMixture) for model in models):
            encoders.add(Mixture(flat_is_frame=not encoders).encoder())
        if len(encoders) > 1:
            reject(self, "model", "models of one kind of item")
        return encoders.pop()

    def learn(self, X: Any, y: Any) -> None:
        if not len(X):
            raise ValueError("FisherKernel needs at least one training item, but X is empty.")
        self.models_ = [_fitted(model, X, y) for model in self._models()]
        self.scales_ = self.axes_ = self.stretches_ = self.likelihood_scale_ = None
        if self.information == "identity" and not self.likelihood_weight:
            return
        log_likelihoods, scores = self._evaluate(X)
        if self.information != "identity":
            self._learn_diagonal(scores)
        if self.information == "full":
            self._learn_correlations(scores * self.scales_)
        if self.likelihood_weight:
            self._learn_likelihoods(log_likelihoods, self._whiten(scores))

    def features(self, X: Any) -> np.ndarray:
        spare = 0 if self.likelihood_scale_ is None else len(self.likelihood_medians_)
        log_likelihoods, features = self._evaluate(X, spare)
        self._whiten(features[:, : features.shape[1] - spare])
        if spare:
            features[:, -spare:] = self._standardize(log_likelihoods) * self.likelihood_scale_
        return features

    def all_features(self, X: Any) -> np.ndarray:
        # The models use the threads themselves, and fill one array.
        return X.cached(self, "features", lambda: self.features(X))

    def _models(self) -> list[Any]:
        return list(self.model) if isinstance(self.model, list | tuple) else [self.model]

    def _evaluate(self, X: Any, spare: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihoods of all models, and their scores followed by some spare columns."""
        ends = np.cumsum([len(model.score_units()) for model in self.models_])
        scores = empty_scores(len(X), int(ends[-1]) + spare)
        parts = zip(self.models_, np.split(scores, ends, axis=1)[:-1], strict=True)
        return np.hstack([model.evaluate(X, part) for model, part in parts]), scores

    def _whiten(self, scores: np.ndarray) -> np.ndarray:
        """Multiply by a root of F^-1, in place."""
        if self.scales_ is not None:
            scores *= self.scales_
        if self.axes_ is not None:
            scores += (scores @ self.axes_.T * self.stretches_) @ self.axes_
        return scores

    def _learn_diagonal(self, scores: np.ndarray) -> None:
        units = np.concatenate([model.score_units() for model in self.models_])
        information = np.einsum("ij,ij->j", scores, scores) * units**2 / len(scores)
        # Training scores that are only rounding error say nothing about scale.
        ridge = self.regularization * information.mean() if information.mean() > 1e-20 else 1
        self.scales_ = units / np.sqrt(information + ridge)

    def _learn_correlations(self, scaled: np.ndarray) -> None:
        """Only the span of the training scores needs axes; everywhere else F is the shrinkage."""
        n, width = scaled.shape
        eigenvalues, self.axes_ = _principal_axes(scaled)
        # Ledoit and Wolf (2004): the sampling error of F, over its distance from the identity.
        error = (np.mean(np.vecdot(scaled, scaled) ** 2) - eigenvalues @ eigenvalues) / n
        distance = eigenvalues @ eigenvalues - 2 * eigenvalues.sum() + width
        shrinkage = np.clip(error / max(distance, 1e-300), self.regularization, 1)
        self.scales_ = self.scales_ / np.sqrt(shrinkage)
        self.stretches_ = np.sqrt(shrinkage / (shrinkage + (1 - shrinkage) * eigenvalues)) - 1

    def _learn_likelihoods(self, log_likelihoods: np.ndarray, scores: np.ndarray) -> None:
        low, self.likelihood_medians_, high = np.percentile(log_likelihoods, [25, 50, 75], axis=0)
        self.likelihood_spreads_ = np.where(high > low, high - low, 1)
        standardized = self._standardize(log_likelihoods)
        ratio = np.vdot(scores, scores) / (np.vdot(standardized, standardized) or 1)
        self.likelihood_scale_ = np.sqrt(self.likelihood_weight * ratio)

    def _standardize(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """Close relatives score hundreds of bits and distant ones a few, so the far range is compressed."""
        return np.arcsinh((log_likelihoods - self.likelihood_medians_) / self.likelihood_spreads_)


def _principal_axes(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of the mean of g g' that are above rounding error, and their eigenvectors as rows."""
    n, width = scores.shape
    side = min(n, width)
    check_memory(8 * side * (width + 4 * side), "The full Fisher information", "Use information='diagonal'.")
    # The smaller of the two products has the same eigenvalues, and is several times quicker than an SVD.
    values, vectors = np.linalg.eigh(scores @ scores.T if n < width else scores.T @ scores)
    kept = values > 1e-12 * values[-1]
    values, axes = values[kept], vectors.T[kept]
    return values / n, (axes / np.sqrt(values)[:, None]) @ scores if n < width else axes


def _unwrapped(model: Any) -> Any:
    return model.estimator if isinstance(model, FrozenEstimator) else model


def _is_supported(model: Any) -> bool:
    return isinstance(model, GenerativeModel | GaussianMixture)


def _fitted(model: Any, X: Any, y: Any) -> GenerativeModel:
    """A model of our own, which later changes to the user's do not reach."""
    if isinstance(model, FrozenEstimator):
        check_is_fitted(model.estimator)
        model = copy.deepcopy(model.estimator)
    else:
        model = clone(model).fit(X.values if isinstance(model, GaussianMixture) else X, y)
    return Mixture(X.encoder.flat_is_frame).copy_from(model) if isinstance(model, GaussianMixture) else model
