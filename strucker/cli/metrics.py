"""One fold's predictions, and their scores."""

import inspect
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm, spearmanr
from sklearn import metrics
from sklearn.base import is_classifier

from strucker.cli.candidates import last_step

TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "ROC AUC",
    "mcc": "Matthews correlation",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R2",
    "spearman": "Spearman correlation",
    "coverage": "Within the 95% interval",
}


class Predictions(NamedTuple):
    values: np.ndarray
    std: np.ndarray | None = None
    classes: np.ndarray | None = None
    #: A column for each class: probabilities if the model has them, else decision values.
    support: np.ndarray | None = None


def predictions_of(model: Any, items: Any) -> Predictions:
    if not is_classifier(model):
        if "return_std" in inspect.signature(last_step(model).predict).parameters:
            return Predictions(*model.predict(items, return_std=True))
        return Predictions(model.predict(items))
    support = (
        model.predict_proba(items) if hasattr(model, "predict_proba") else model.decision_function(items)
    )
    support = np.column_stack([-support, support]) if support.ndim == 1 else support
    return Predictions(model.predict(items), classes=model.classes_, support=support)


def scores(y: np.ndarray, predicted: Predictions) -> dict[str, float]:
    """A score that this fold cannot have is NaN."""
    with warnings.catch_warnings(action="ignore"):
        return _value_scores(y, predicted) if predicted.classes is None else _class_scores(y, predicted)


def merits(y: np.ndarray, predicted: Predictions) -> tuple[float, float]:
    """What kernels are ranked by, and what one kernel's models are.

    The AUC is the steadier measure, but would not mind a model that always says the same class.
    """
    if predicted.classes is None:
        error = float(np.mean(np.square(y - predicted.values)))
        return -error, -error
    recall = float(np.mean([np.mean(predicted.values[y == name] == name) for name in np.unique(y)]))
    auc = _auc(y, predicted)
    return (recall, recall) if np.isnan(auc) else (auc, auc + recall)


def _class_scores(y: np.ndarray, predicted: Predictions) -> dict[str, float]:
    return {
        "accuracy": metrics.accuracy_score(y, predicted.values),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted.values),
        "auc": _auc(y, predicted),
        "mcc": metrics.matthews_corrcoef(y, predicted.values),
    }


def _auc(y: np.ndarray, predicted: Any) -> float:
    """The mean over the classes, each against the rest."""
    pairs = [(y == name, column) for name, column in zip(predicted.classes, predicted.support.T, strict=True)]
    pairs = pairs[1:] if len(pairs) == 2 else pairs
    areas = [_area(truth, column) for truth, column in pairs if 0 < truth.sum() < len(y)]
    return float(np.mean(areas)) if areas else np.nan


def _area(truth: np.ndarray, values: np.ndarray) -> float:
    """The share of pairs in the right order. On small folds, `roc_auc_score` takes as long as the fit."""
    negatives, positives = np.sort(values[~truth]), values[truth]
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / (2 * len(negatives)))


def _value_scores(y: np.ndarray, predicted: Predictions) -> dict[str, float]:
    found = {
        "rmse": metrics.root_mean_squared_error(y, predicted.values),
        "mae": metrics.mean_absolute_error(y, predicted.values),
        "r2": metrics.r2_score(y, predicted.values),
        "spearman": float(spearmanr(y, predicted.values).statistic),
    }
    if predicted.std is not None:
        found["coverage"] = float(np.mean(np.abs(y - predicted.values) <= norm.ppf(0.975) * predicted.std))
    return found
