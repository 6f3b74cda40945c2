"""Training a classifier on items that its kernel has not learned from."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import check_consistent_length, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from strucker._parameters import check_integer, reject
from strucker.kernels.base import Kernel
from strucker.models.targets import check_classes


class CrossFitClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """For each fold, fit the kernel on the other folds and the classifier on that one, and average them all.

    An HMM fits the sequences that it was trained on better than it will fit any new one, so their Fisher
    scores mislead a classifier. Here the classifier sees only scores of the kind that it will meet later.

    Parameters
    ----------
    estimator : a classifier with a `kernel` that learns from data
    n_splits : int
        The number of folds. Each class needs at least as many items.
    random_state : int, RandomState or None
        Shuffles the folds.

    Attributes
    ----------
    estimators_ : list
        One fitted classifier for each fold.

    Examples
    --------
    >>> from strucker import CategoricalHMM, FisherKernel, KernelSVC
    >>> model = CrossFitClassifier(KernelSVC(FisherKernel(CategoricalHMM("dna", 1))), n_splits=2)
    >>> model.fit(["AAAT", "ATAA", "GGCG", "CGGG"], list("ttgg")).predict(["TAAA", "GGGC"]).tolist()
    ['t', 'g']
    """

    def __init__(self, estimator: Any, *, n_splits: int = 3, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.n_splits = n_splits
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the items X and their classes y."""
        self._check_parameters()
        classes, indices = check_classes(self, y)
        if (sizes := np.bincount(indices)).min() < self.n_splits:
            raise ValueError(
                f"CrossFitClassifier needs n_splits={self.n_splits} items of each class, but "
                f"{classes.tolist()[sizes.argmin()]!r} has {sizes.min()}. Lower n_splits, or add items."
            )
        items, y = self.estimator.kernel.encode(X), classes[indices]
        check_consistent_length(items, y)
        folds = StratifiedKFold(self.n_splits, shuffle=True, random_state=self.random_state)
        self.estimators_ = [self._fit_fold(items, y, *fold) for fold in folds.split(indices, indices)]
        self.classes_ = classes
        return self

    @available_if(lambda model: hasattr(model.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """The mean decision value of the folds' classifiers."""
        return self._mean("decision_function", X)

    @available_if(lambda model: hasattr(model.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class, in the order of `classes_`."""
        return self._mean("predict_proba", X)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted class of each item."""
        scores = self.decision_function(X) if hasattr(self, "decision_function") else self.predict_proba(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _fit_fold(self, items: Any, y: np.ndarray, others: np.ndarray, fold: np.ndarray) -> Any:
        kernel = clone(self.estimator.kernel).fit(items[others], y[others]).frozen()
        return clone(self.estimator).set_params(kernel=kernel).fit(items[fold], y[fold])

    def _mean(self, method: str, X: Any) -> np.ndarray:
        check_is_fitted(self, "estimators_")
        items = self.estimators_[0].kernel.encode(X)
        return np.mean([getattr(estimator, method)(items) for estimator in self.estimators_], axis=0)

    def _check_parameters(self) -> None:
        check_integer(self, "n_splits", low=2)
        if not isinstance(getattr(self.estimator, "kernel", None), Kernel):
            reject(self, "estimator", "a classifier whose kernel is one of strucker's")
        if getattr(self.estimator, "decision_function_shape", "ovr") != "ovr":
            reject(self, "estimator", "a classifier with decision_function_shape='ovr'")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
