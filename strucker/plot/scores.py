"""Pictures of predictions against the truth."""

from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from strucker.plot.style import COLORS, GUIDE, axes, legend, one_each, palette, plain

_UNIT = -0.02, 1.02


def predictions(y: Any, predicted: Any, std: Any = None, *, ax: Any = None) -> Any:
    """Predicted against measured values.

    Parameters
    ----------
    y, predicted : a number for each item
    std : a standard deviation for each item, optional
        Adds 95% intervals, and the share of values within them.
    ax : matplotlib axes, optional
    """
    y = np.asarray(y, float)
    predicted = one_each("predicted", predicted, len(y), "targets", float)
    ax, size = axes(ax), np.clip(4000 / max(len(y), 1), 3, 25)
    ax.scatter(y, predicted, s=size, color=COLORS[0], linewidths=0, alpha=0.8, zorder=2)
    note = f"RMSE {np.sqrt(np.mean((y - predicted) ** 2)):.3g}"
    if std is not None:
        reach = ndtri(0.975) * one_each("std", std, len(y), "targets", float)
        ax.vlines(
            y, predicted - reach, predicted + reach, color=COLORS[0], linewidth=0.7, alpha=0.25, zorder=1
        )
        note += f"\n{np.mean(np.abs(y - predicted) <= reach):.1%} within their 95% interval"
    span = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(span, span, **GUIDE)
    ax.text(0.04, 0.97, note, transform=ax.transAxes, va="top", fontsize="small")
    ax.set(xlim=span, ylim=span, aspect="equal", xlabel="Measured", ylabel="Predicted")
    return ax


def roc(y: Any, scores: Any, *, classes: Any = None, ax: Any = None) -> Any:
    """The ROC curve or, for more than two classes, that of each against the rest.

    Parameters
    ----------
    y : a class for each item
    scores : array
        From `decision_function` or `predict_proba`.
    classes : list, optional
        The class of each column, if y lacks some.
    ax : matplotlib axes, optional
    """
    curves = _one_against_rest(y, scores, classes)
    ax, lines, labels = _unit_square(ax, "False positive rate", "True positive rate"), [], []
    for color, (name, truth, column) in zip(palette(len(curves)), curves, strict=True):
        rates = roc_curve(truth, column)[:2]
        lines += ax.plot(*rates, color=color)
        labels.append(f"{plain(name, 25)} (AUC {auc(*rates):.3f})")
    legend(ax, lines, labels, loc="lower right")
    return ax


def calibration(y: Any, predicted: Any, std: Any = None, *, classes: Any = None, ax: Any = None) -> Any:
    """How often things happen, against how likely the model said they were.

    Parameters
    ----------
    y : a class or a number for each item
    predicted : array
        Probabilities from `predict_proba` or, with `std`, the means of a regression.
    std : a standard deviation for each item, optional
        The curve then shows how many values lie within each central interval.
    classes : list, optional
        The class of each column, if y lacks some.
    ax : matplotlib axes, optional
    """
    if std is not None:
        levels = np.linspace(0, 1, 51)
        errors = np.abs(np.asarray(y, float) - one_each("predicted", predicted, len(y), "targets", float))
        reaches = np.outer(ndtri(0.5 + levels[1:-1] / 2), one_each("std", std, len(y), "targets", float))
        ax = _unit_square(ax, "Probability of the interval", "Share of values within it")
        ax.plot(levels[1:-1], (errors <= reaches).mean(axis=1), color=COLORS[0])
        return ax
    curves = _one_against_rest(y, predicted, classes)
    ax, lines = _unit_square(ax, "Predicted probability", "Observed share"), []
    for color, (_, truth, column) in zip(palette(len(curves)), curves, strict=True):
        bins = int(np.clip(len(truth) // 15, 2, 10))
        observed, stated = calibration_curve(truth, column, n_bins=bins, strategy="quantile")
        lines += ax.plot(stated, observed, "o-", color=color, markersize=4)
    legend(ax, lines, (plain(name, 25) for name, *_ in curves), loc="upper left")
    return ax


def _unit_square(ax: Any, xlabel: str, ylabel: str) -> Any:
    ax = axes(ax)
    ax.plot([0, 1], [0, 1], **GUIDE)
    ax.set(xlim=_UNIT, ylim=_UNIT, aspect="equal", xlabel=xlabel, ylabel=ylabel)
    return ax


def _one_against_rest(y: Any, scores: Any, classes: Any) -> list[tuple[Any, np.ndarray, np.ndarray]]:
    y, scores = np.asarray(y), np.asarray(scores, float)
    classes = np.unique(y) if classes is None else np.asarray(classes)
    if len(classes) == 2 and scores.shape in ((len(y),), (len(y), 2)):
        classes, scores = classes[1:], scores.reshape(len(y), -1)[:, -1:]
    elif len(classes) < 2 or scores.shape != (len(y), len(classes)):
        raise ValueError(
            f"y has {len(y)} items of {len(classes)} classes, but the scores have shape {scores.shape}. "
            "There must be at least two classes, and a column for each."
        )
    curves = [(name, y == name, column) for name, column in zip(classes, scores.T, strict=True)]
    return [curve for curve in curves if 0 < curve[1].sum() < len(y)]
