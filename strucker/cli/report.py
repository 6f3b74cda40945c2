"""The page of `strucker evaluate --report`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import Pipeline

from strucker import GramTransformer, plot
from strucker.cli.candidates import describe, last_step
from strucker.cli.catalog import UsageError
from strucker.cli.evaluation import Evaluation, score_table
from strucker.cli.metrics import TITLES
from strucker.cli.output import check_output
from strucker.cli.page import Page, render
from strucker.cli.problem import describe_targets
from strucker.io.source import suffix_of
from strucker.plot.style import MAX_CLASSES, matplotlib

_SHOWN_ITEMS = 600  # in the pictures of the kernel
_WORST = 10
_SIZE = 4.8, 4.2


def check_report(path: str, inputs: Sequence[str | None]) -> None:
    """Refuse, before the work, a page that could not be made."""
    if suffix_of(path) not in (".html", ".htm"):
        raise UsageError(f"--report needs a file that ends in .html, not {path}.")
    check_output(path, inputs)
    matplotlib()


def write_report(path: str, inputs: Sequence[str], evaluation: Evaluation, summary: dict[str, Any]) -> None:
    contest, page = evaluation.contest, Page(f"Evaluation on {', '.join(Path(name).name for name in inputs)}")
    page.text(f"{contest.problem.describe()}, with {describe_targets(contest.y, contest.task)}.")
    page.heading(f"Scores over {summary['folds']} folds")
    titles, scores = score_table(summary)
    page.table(["Metric", *titles], ([TITLES[name], *numbers] for name, numbers in scores.items()))
    chosen = Counter(evaluation.models).most_common()
    page.table(["Folds", "Model"], ([count, text] for text, count in chosen))
    model = next(model for row in contest.candidates for model in row if describe(model) == chosen[0][0])
    page.heading("Predictions for held-out items")
    rows = np.concatenate([test for _, test in evaluation.folds])
    predicted = np.concatenate([fold.values for fold in evaluation.predictions])
    if contest.task == "classification":
        _add_classes(page, evaluation, rows, predicted, hasattr(model, "predict_proba"))
    else:
        _add_values(page, evaluation, rows, predicted)
    _add_kernel(page, evaluation, model)
    page.write(path)


def _add_values(page: Page, evaluation: Evaluation, rows: np.ndarray, predicted: np.ndarray) -> None:
    y, ids = evaluation.contest.y[rows], evaluation.contest.problem.data.ids[rows]
    stds: list[Any] = [fold.std for fold in evaluation.predictions]
    std = None if stds[0] is None else np.concatenate(stds)
    page.picture(render(plot.predictions, y, predicted, std, size=_SIZE), "All folds together.")
    if std is not None:
        caption = "Above the diagonal the intervals are too wide, and below it too narrow."
        page.picture(render(plot.calibration, y, predicted, std, size=_SIZE), caption)
    page.heading("The largest errors")
    worst = np.argsort(-np.abs(y - predicted), kind="stable")[:_WORST]
    page.table(["Id", "Measured", "Predicted"], ([str(ids[i]), y[i], predicted[i]] for i in worst))


def _add_classes(
    page: Page, evaluation: Evaluation, rows: np.ndarray, predicted: np.ndarray, has_probabilities: bool
) -> None:
    y, ids = evaluation.contest.y[rows], evaluation.contest.problem.data.ids[rows]
    classes, folds = np.unique(y), list[Any](evaluation.predictions)
    support = np.vstack([_support(fold, classes, has_probabilities) for fold in folds])
    caption = "All folds together" + ("." if has_probabilities else ", each item by its rank in its fold.")
    page.picture(render(plot.roc, y, support, size=_SIZE), caption)
    if has_probabilities:
        caption = "Probabilities that can be trusted follow the diagonal."
        page.picture(render(plot.calibration, y, support, size=_SIZE), caption)
    if len(classes) <= MAX_CLASSES:
        counts = confusion_matrix(y, predicted, labels=classes).tolist()
        header = ["True class", *(f"Predicted {name}" for name in classes)]
        page.table(header, ([str(name), *row] for name, row in zip(classes, counts, strict=True)))
    if len(wrong := np.flatnonzero(y != predicted)):
        page.heading("The most confident mistakes")
        confidence = np.concatenate([np.max(fold.support, axis=1) for fold in folds])[wrong]
        worst = wrong[np.argsort(-confidence, kind="stable")[:_WORST]]
        page.table(
            ["Id", "True class", "Predicted"], ([str(ids[i]), str(y[i]), str(predicted[i])] for i in worst)
        )


def _support(fold: Any, classes: np.ndarray, has_probabilities: bool) -> np.ndarray:
    """A column for every class. The folds' decision values differ in scale, but their ranks do not."""
    support = np.zeros((len(fold.values), len(classes)))
    own = fold.support if has_probabilities else (rankdata(fold.support, axis=0) - 0.5) / len(support)
    support[:, np.searchsorted(classes, fold.classes)] = own
    return support


def _add_kernel(page: Page, evaluation: Evaluation, model: Any) -> None:
    contest = evaluation.contest
    rows = np.random.default_rng(contest.seed).permutation(len(contest.y))[:_SHOWN_ITEMS]
    items, y = contest.items(model)[rows], contest.y[rows]
    if isinstance(model, Pipeline):
        items = clone(model[:-1]).fit_transform(items)
    K = GramTransformer(last_step(model).kernel).fit_transform(items, y)
    page.heading("How the kernel sees the items")
    sample = f", on {len(rows)} random items" * (len(rows) < len(contest.y))
    page.text(f"The kernel of the model that was chosen most often, before any tuning in its fit{sample}.")
    labels = y.astype(str) if contest.task == "classification" else None
    page.picture(render(plot.gram, K, labels, size=_SIZE), "Dark blocks are groups of similar items.")
    page.picture(render(plot.kernel_pca, K, y if labels is None else labels, size=_SIZE), "Kernel PCA.")
