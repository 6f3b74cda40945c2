"""A fitted model as weighted sums of kernel values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from strucker.kernels.patterns.folding import fold
from strucker.models.base import ExpansionModel
from strucker.models.gp.base import GaussianProcess
from strucker.models.svc import KernelSVC


@dataclass(frozen=True)
class Expansion:
    """Output o is `intercepts[o]` plus the kernel values against the kept items times `coefficients[o]`."""

    model: Any
    before: Any  # the earlier steps of a pipeline, or None
    outputs: list[Any]  # classes, the columns of several targets, or [None]
    coefficients: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def of(cls, model: Any) -> Self:
        check_is_fitted(model)
        model, before = getattr(model, "best_estimator_", model), None
        if isinstance(model, Pipeline):
            model, before = model[-1], model[:-1] if len(model) > 1 else None
            model = getattr(model, "best_estimator_", model)
        coefficients, intercepts = _weights(model)
        intercepts = np.broadcast_to(intercepts, coefficients.shape[1:])
        outputs = list[Any](range(len(intercepts))) if len(intercepts) > 1 else [None]
        if is_classifier(model):
            outputs, mixing = model.classes_.tolist(), _class_mixing(model)
            coefficients, intercepts = coefficients @ mixing, intercepts @ mixing
        return cls(model, before, outputs, np.ascontiguousarray(coefficients.T, np.float64), intercepts)

    @property
    def support(self) -> np.ndarray:
        """Where the kept items stood among the training items."""
        return getattr(self.model, "support_", np.arange(len(self.model.items_)))

    def queries(self, X: Any, lazy: bool = False) -> Any:
        return self.model._queries(X if self.before is None else self.before.transform(X), lazy=lazy)

    def values(self, queries: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """A column for each output, and the kernel matrix if that took it."""
        kernel = self.model.kernel_
        folded = fold(kernel, self.model.items_, self.coefficients.T, "explained")
        if folded is not None and (sums := folded.sums(kernel, queries)) is not None:
            return sums + self.intercepts, None
        K = self.model._cross(queries)
        return K @ self.coefficients.T + self.intercepts, K

    def number_of(self, output: Any) -> int | None:
        """The output that was asked for or, by default, the only natural one."""
        if output is None:
            return len(self.outputs) - 1 if len(self.outputs) == 1 + is_classifier(self.model) else None
        if output not in self.outputs:
            raise ValueError(f"output must be one of {self.outputs}, not {output!r}.")
        return self.outputs.index(output)

    def numbers_for(self, queries: Any, K: np.ndarray | None, output: Any) -> np.ndarray:
        """Which output to explain for each query. Among several classes, it is the predicted one."""
        model = self.model
        if (number := self.number_of(output)) is not None:
            return np.full(len(queries), number)
        if isinstance(model, KernelSVC) and K is not None:
            return model._class_numbers(K @ model._coefficients() + model.intercept_)
        if is_classifier(model):
            return np.searchsorted(model.classes_, model.predict(queries))
        raise ValueError(f"The model has {len(self.outputs)} targets. Choose a column with output=.")


def _weights(model: Any) -> tuple[np.ndarray, Any]:
    """Each kept item's weight in each of the model's own functions, and their intercepts."""
    gp: Any = model
    if isinstance(model, ExpansionModel):
        return model._coefficients(), model.intercept_
    if isinstance(model, GaussianProcess) and is_classifier(model):
        return gp.amplitude_ * gp.dual_coef_.T, gp.bias_variance_ * gp.dual_coef_.sum(axis=1)
    if isinstance(model, GaussianProcess):
        return gp.dual_coef_.reshape(len(gp.items_), -1), gp.mean_
    raise TypeError(
        f"A {type(model).__name__} is no weighted sum of kernel values, so it cannot be explained. "
        "Use one of strucker's SVMs, KernelRidge or a Gaussian process."
    )


def _class_mixing(model: Any) -> np.ndarray:
    """The weight of each function in the evidence for each class. An SVM has one for each pair of classes."""
    count = len(model.classes_)
    if count == 2:
        return np.array([[-1.0, 1.0]])
    return np.subtract(*model._pairs()) / (count - 1) if isinstance(model, KernelSVC) else np.eye(count)
