"""`strucker evaluate` and `strucker train`."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from strucker.cli.candidates import candidates, describe, last_step
from strucker.cli.catalog import UsageError
from strucker.cli.contest import Contest
from strucker.cli.evaluation import Evaluation, print_summary
from strucker.cli.options import Method, Reading, Splitting
from strucker.cli.output import check_output, is_model
from strucker.cli.problem import Problem, describe_targets, read_labelled, targets_and_task
from strucker.cli.splits import groups_of
from strucker.cli.terminal import log
from strucker.engine.memory import check_matrix
from strucker.io.saving import save
from strucker.models.svm import SupportVectorModel

SLOW_ABOVE = 10_000


def evaluate(
    inputs: Sequence[str],
    reading: Reading,
    method: Method,
    splitting: Splitting,
    folds: int,
    as_json: bool,
    report: str | None,
    seed: int,
) -> None:
    if report is not None:
        from strucker.cli.report import check_report, write_report  # the pictures take time to import

        check_report(report, [*inputs, reading.labels, method.hmm])
    evaluation = Evaluation.run(_contest(inputs, reading, method, splitting, seed, 1 - 1 / folds), folds)
    summary = evaluation.summary()
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_summary(summary)
    if report is not None:
        write_report(report, inputs, evaluation, summary)
        log.info(f"Wrote {report}.")


def train(
    inputs: Sequence[str], output: str, reading: Reading, method: Method, splitting: Splitting, seed: int
) -> None:
    check_output(output, [*inputs, reading.labels, method.hmm])
    if output == "-" or (os.path.isfile(output) and os.path.getsize(output) and not is_model(output)):
        raise UsageError(f"{output} is not a model file, and will not be overwritten. Choose another output.")
    contest = _contest(inputs, reading, method, splitting, seed)
    if contest.size > 1:
        log.info(f"Comparing {contest.size} candidates by cross-validation.")
    (choice,) = contest.choose([np.arange(len(contest.y))])
    model = clone(contest.model(choice))
    log.info(f"{'Chose' if contest.size > 1 else 'Fitting'} {describe(model)}.")
    notes = _notes(contest.problem, describe(model))
    is_unset = not any("probability" in text for text in method.param)
    if is_unset and hasattr(last_step(model), "probability") and np.bincount(contest.strata).min() > 1:
        last_step(model).set_params(probability=True)
    with contest.problem.locating():
        model.fit(contest.items(model), contest.y)
    save(model, output, notes=notes)
    log.info(f"Saved {output}.")


def _contest(
    inputs: Sequence[str], reading: Reading, method: Method, splitting: Splitting, seed: int, share: float = 1
) -> Contest:
    """`share` of the items will be in the largest fit."""

    def set_up(problem: Problem) -> tuple[np.ndarray, str, list[list[Any]]]:
        y, task = targets_and_task(problem, method.task)
        return y, task, candidates(problem, method, y, task, seed)

    problem = read_labelled(inputs, reading, group=splitting.group, task=method.task, guesses_task=True)
    y, task, table = set_up(problem)
    model, size = last_step(table[0][0]), int(share * len(y))
    if model._remedy and not model._is_low_rank:  # now, and not after the candidates have competed
        check_matrix(size, size, remedy=model._remedy)
    kernel = model.kernel
    if (usable := problem.without_unusable(kernel)) is not problem:
        problem, (y, task, table) = usable, set_up(usable)
    log.info(f"Read {problem.describe()}, with {describe_targets(y, task)}.")
    if not method.task and y.dtype.kind == "i" and len(np.unique(y)) > 2:
        log.info("If these numbers are measurements and not classes, add --task regression.")
    if task == "regression" and not method.model and isinstance(model, SupportVectorModel):
        log.info("For so many items the model is an SVM, which gives no std. --model gp does, more slowly.")
    if size > SLOW_ABOVE and isinstance(model, SupportVectorModel):
        log.info("An exact SVM on so many items can take minutes. --model feature-svm is quicker.")
    return Contest(problem, table, y, task, groups_of(problem, kernel, splitting.scaffold), seed)


def _notes(problem: Problem, choice: str) -> dict[str, Any]:
    """What is stored beside the model."""
    return {
        "choice": choice,
        "kind": problem.data.kind,
        "subject": problem.subject,
        "columns": list(problem.data.columns),
        "target": problem.reading.target,
        "ids": problem.data.ids.tolist(),
    }
