"""The scores of a cross-validation, as JSON values and as a table."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from sklearn.dummy import DummyClassifier, DummyRegressor

from strucker.cli.candidates import describe
from strucker.cli.contest import Contest
from strucker.cli.metrics import TITLES, Predictions, predictions_of, scores
from strucker.cli.splits import Split
from strucker.cli.terminal import log, printable


@dataclass
class Evaluation:
    contest: Contest
    folds: list[Split]
    models: list[str]
    predictions: list[Predictions]

    @classmethod
    def run(cls, contest: Contest, n_folds: int) -> "Evaluation":
        folds = contest.folds(np.arange(len(contest.y)), n_folds)
        if not folds:
            raise ValueError(
                "There is too little to cross-validate: it takes at least two different items or groups, "
                "in each of two classes if there are classes."
            )
        if len(folds) < n_folds:
            log.warning(f"The data allows only {len(folds)} folds.")
        if contest.size > 1:
            log.info(f"Comparing {contest.size} candidates within each training fold.")
        choices = contest.choose([train for train, _ in folds])
        log.info(f"Scoring {len(folds)} folds.")
        models = [describe(contest.model(choice)) for choice in choices]
        return cls(contest, folds, models, contest.predict(choices, folds))

    def summary(self) -> dict[str, Any]:
        contest, y = self.contest, self.contest.y
        dummy = DummyClassifier() if contest.task == "classification" else DummyRegressor()
        own = [scores(y[test], p) for (_, test), p in zip(self.folds, self.predictions, strict=True)]
        trivial = [
            scores(y[test], predictions_of(dummy.fit(train, y[train]), test)._replace(std=None))
            for train, test in self.folds
        ]
        return {
            "items": len(y),
            "kind": contest.problem.subject,
            "task": contest.task,
            "groups": len(np.unique(contest.groups)),
            "folds": len(self.folds),
            "seed": contest.seed,
            "models": self.models,
            "metrics": _spread(own),
            "baseline": _spread(trivial),
        }


def _spread(folds: list[dict[str, float]]) -> dict[str, Any]:
    """Each metric that some fold has: its mean, its standard deviation and its value in each fold."""
    spread = {}
    for name in folds[0]:
        values = [float(fold[name]) if np.isfinite(fold[name]) else None for fold in folds]
        if known := [value for value in values if value is not None]:
            std = float(np.std(known, ddof=1)) if len(known) > 1 else None
            spread[name] = {"mean": float(np.mean(known)), "std": std, "folds": values}
    return spread


def score_table(summary: dict[str, Any]) -> tuple[list[str], dict[str, tuple[Any, ...]]]:
    """The titles of the columns, and their values for each metric."""
    baseline = "Commonest class" if summary["task"] == "classification" else "Training mean"
    return ["Mean", "SD", baseline], {
        name: (own["mean"], own["std"], summary["baseline"].get(name, {}).get("mean"))
        for name, own in summary["metrics"].items()
    }


def print_summary(summary: dict[str, Any]) -> None:
    titles, rows = score_table(summary)
    table = Table(f"{summary['folds']} folds", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in titles:
        table.add_column(title, justify="right")
    for name, numbers in rows.items():
        digits = "#.4g" if name in ("rmse", "mae") else "z.3f"
        table.add_row(TITLES[name], *("-" if x is None else format(x, digits).rstrip(".") for x in numbers))
    # rich would meet a closed pipe by exiting with the code for bad data.
    with (console := Console(highlight=False)).capture() as captured:
        console.print(table)
    print(captured.get())
    for model, count in Counter(summary["models"]).most_common():
        print(printable(f"In {count} of {summary['folds']} folds: {model}"))
