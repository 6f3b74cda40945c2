"""A grid search that computes each kernel matrix once."""

from contextlib import suppress
from typing import Any, Self

import joblib
import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.gaussian_process.kernels import Kernel as ScikitKernel
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.utils import indexable

from strucker.engine.config import thread_count
from strucker.engine.threads import capped_blas
from strucker.kernels.foreign import as_kernel
from strucker.models.base import KernelModel
from strucker.models.shared_matrices import Lookup, SharedItems, fingerprint
from strucker.models.svm import SupportVectorModel


class KernelSearchCV(GridSearchCV):
    """`GridSearchCV` for a strucker model, which encodes the items once and computes each matrix once.

    All folds, all candidates with the same kernel and the final fit share one matrix. A kernel that learns
    from data is fitted on each fold's training items alone, and so has one matrix for each fold.

    Nothing is shared for a model without a kernel object, and only the encoding for scikit-learn's kernels
    or while a Gaussian process tunes the kernel.

    Parameters
    ----------
    model : estimator
    param_grid, scoring, refit, cv, verbose, pre_dispatch, error_score, return_train_score
        As in `sklearn.model_selection.GridSearchCV`, which also describes the results.
    n_jobs : int or None
        How many fits run at once, on threads. None is every core for SVMs, and 1 for the other models,
        whose fits use every core themselves.

    Examples
    --------
    Only pairs of letters tell these classes apart.

    >>> from strucker import KernelSVC, SpectrumKernel
    >>> search = KernelSearchCV(KernelSVC(SpectrumKernel("dna")), {"kernel__k": [1, 2]}, cv=2)
    >>> search.fit(["AACC", "CCAA", "ACAC", "CACA"], [0, 0, 1, 1]).best_params_
    {'kernel__k': 2}
    """

    def __init__(
        self,
        model: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.model = model
        self.param_grid = param_grid
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv
        self.verbose = verbose
        self.pre_dispatch = pre_dispatch
        self.error_score = error_score
        self.return_train_score = return_train_score

    @property
    def estimator(self) -> Any:
        return self.model

    @capped_blas()
    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Cross-validate every candidate on the items X, and fit the best on all of them."""
        kernels = self._kernels()
        if issparse(X) or not (kernels and all(isinstance(kernel, ScikitKernel) for kernel in kernels)):
            return super().fit(X, y, **params)
        items = SharedItems.of(*indexable(X))
        _encode_early(items, kernels)
        n_jobs = thread_count() if isinstance(self.model, SupportVectorModel) else 1
        with joblib.parallel_config("threading", n_jobs=n_jobs):
            super().fit(items, y, **params)
        if self.refit:
            _detach(self.best_estimator_, items)
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return self

    def _kernels(self) -> list[Any]:
        """Each candidate's kernel."""
        candidates = ParameterGrid(self.param_grid)
        if not isinstance(self.model, KernelModel):
            return [None] * len(candidates)
        return [clone(self.model).set_params(**clone(params, safe=False)).kernel for params in candidates]

    def _run_search(self, evaluate_candidates: Any) -> None:
        """Take the candidates kernel by kernel, so that few matrices are held, and report in grid order."""
        candidates, turns = list(ParameterGrid(self.param_grid)), dict[bytes, int]()
        turn = [turns.setdefault(fingerprint(kernel), len(turns)) for kernel in self._kernels()]
        order = np.argsort(turn, kind="stable")
        results = evaluate_candidates([candidates[index] for index in order])
        for name, column in results.items():
            results[name] = candidates if name == "params" else column[np.argsort(order)]


def _encode_early(items: SharedItems, kernels: list[Any]) -> None:
    """Report a bad item by itself, rather than inside the failure of every fit."""
    by_encoder = {}
    for kernel in map(as_kernel, kernels):
        with suppress(ValueError):  # the search reports this candidate
            kernel.check_parameters()
            by_encoder[kernel.encoder()] = kernel
    if len(by_encoder) == 1:
        items.store.encoded(*by_encoder.values())


def _detach(model: Any, items: SharedItems) -> None:
    """Give a model the real kernel and items in place of the store's."""
    if isinstance(model.kernel_, Lookup):
        model.kernel_ = model.kernel_.fitted_
    for name, value in list(vars(model).items()):
        if isinstance(value, SharedItems):
            setattr(model, name, value.encoded(model.kernel_).for_storage())
    if model.kernel_.requires_vector_input:
        model._as_items(model.kernel_, items.store.X, reset=True)  # records the names of the features
