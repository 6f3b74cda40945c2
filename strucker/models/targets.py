"""Checks of targets, classes and weights."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from strucker._parameters import reject
from strucker.engine.memory import check_memory

_TARGET_BYTES = 48  # with the copies that a fit makes


def check_values(model: object, y: Any, *, multi_output: bool = False) -> np.ndarray:
    """The targets of a regression, as finite float64."""
    _require_targets(model, y)
    try:
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    except ValueError as error:
        if any(isinstance(value, str) for value in np.asarray(y, object).flat):
            name = type(model).__name__
            raise ValueError(f"{name} needs numbers in y ({error}). For classes, use a classifier.") from None
        raise
    if not multi_output:
        return column_or_1d(y, warn=True)
    for target in np.atleast_2d(y.T):  # the models that take several tune by squared errors
        check_size(target, "y")
    return y


def check_size(values: np.ndarray, name: str) -> None:
    if (size := max(values.max(), -values.min())) and not 1e-120 <= size <= 1e120:
        raise ValueError(f"The variance of values of size {size:g} is beyond float64: rescale {name}.")


def one_hot(indices: np.ndarray, n_classes: int) -> np.ndarray:
    """A column for each class."""
    what = f"A table of {n_classes:,} classes for {len(indices):,} items"
    check_memory(_TARGET_BYTES * n_classes * len(indices), what, "If y is a quantity, use a regressor.")
    return 1.0 * np.equal.outer(indices, np.arange(n_classes))


def check_classes(model: object, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each item's index among them."""
    _require_targets(model, y)
    _require_every_class(y)
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_classification_targets(y)
    classes, indices = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"{type(model).__name__} needs at least two classes, but y has only one class.")
    return classes, indices


def check_weights(sample_weight: Any, y: Any) -> np.ndarray:
    """One non-negative weight for each target; ones by default."""
    if sample_weight is None:
        return np.ones(len(y))
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    check_consistent_length(weights, y)
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight needs one non-negative weight for each item, not all of them zero.")
    return weights


def check_class_weights(model: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `check_classes`, and each item's weight times that of its class."""
    classes, indices = check_classes(model, y)
    weights = check_weights(sample_weight, indices)
    if isinstance(model.class_weight, str) and model.class_weight == "balanced":
        totals = np.bincount(indices, weights)
        weights = (
            weights * weights.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, 1)[indices]
        )
    else:
        weights = weights * class_factors(model, classes[indices])
    weighted_classes(model, indices, weights)
    return classes, indices, weights


def class_factors(model: Any, y: np.ndarray) -> np.ndarray:
    """For each item, the weight that `class_weight` gives its class."""
    if model.class_weight is None:
        return np.ones(len(y))
    weigh = _look_up if isinstance(model.class_weight, dict) else compute_sample_weight
    factors = weigh(model.class_weight, y)
    if not (np.isfinite(factors).all() and factors.min() >= 0):
        reject(model, "class_weight", "None, 'balanced' or a dict of finite, non-negative weights")
    return factors


def weighted_classes(model: object, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`check_classes` for the items that have weight."""
    classes, indices = np.unique(y[weights > 0], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"{type(model).__name__} needs two classes, but sample_weight and class_weight leave fewer."
        )
    return classes, indices


def _look_up(class_weight: dict, y: np.ndarray) -> np.ndarray:
    """By scikit-learn's rules. Its own function takes the label "1" for the number 1, and misses its key."""
    classes, indices = np.unique(y, return_inverse=True)
    labels = classes.tolist()
    if (unknown := [key for key in class_weight if key not in labels]) and set(labels) - set(class_weight):
        raise ValueError(f"class_weight has the key {unknown[0]!r}, but the classes are {labels}.")
    return np.array([class_weight.get(label, 1) for label in labels], np.float64)[indices]


def _require_targets(model: object, y: Any) -> None:
    if y is None:
        raise ValueError(f"{type(model).__name__} requires y to be passed, but the target y is None.")


def _require_every_class(y: Any) -> None:
    # In a list of strings, NumPy would turn NaN into the class "nan".
    for index, label in enumerate(np.asarray(y, object).flat):
        if label is None or (isinstance(label, float) and np.isnan(label)):
            raise ValueError(f"Item {index} has no class: y contains NaN or None. Label it, or leave it out.")
