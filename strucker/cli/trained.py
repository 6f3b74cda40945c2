"""`strucker predict`: a saved model, and how to read new items for it."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from strucker.cli.metrics import Predictions, predictions_of
from strucker.cli.options import Items, Reading
from strucker.cli.output import as_cell, check_table_output, write_table
from strucker.cli.problem import NOUNS, Problem, guess_alphabet
from strucker.cli.terminal import log
from strucker.io.records import fold
from strucker.io.saving import load_with_notes
from strucker.io.source import suffix_of


@dataclass
class Trained:
    model: Any
    #: Empty for a model that was saved from Python.
    notes: dict[str, Any]

    @classmethod
    def load(cls, path: str) -> "Trained":
        model, notes = load_with_notes(path)
        if not hasattr(model, "predict"):
            raise ValueError(f"{path} holds a {type(model).__name__}, which makes no predictions.")
        if "choice" in notes:
            log.info(f"Using {notes['choice']}.")
        return cls(getattr(model, "best_estimator_", model), notes)

    def read(self, source: str, items: Items) -> Problem:
        """Numbers come from the columns that training used. Other items do if the table has that column."""
        kind, subject = self.notes.get("kind"), self.notes.get("subject")
        trained_on = tuple(self.notes.get("columns", getattr(self.model, "feature_names_in_", ())))
        reading = Reading(column=items.column, on_error=items.on_error, alphabet=self._residues)
        if kind in (None, "numbers"):
            is_renamed = items.column and sorted(map(fold, items.column)) != sorted(map(fold, trained_on))
            reading = replace(reading, column=items.column if is_renamed else trained_on)
        problem = Problem.read([source], reading, likely=trained_on[0] if trained_on else None)
        # Text that happens to look like SMILES is still text.
        if kind not in (None, problem.data.kind) and not (subject == "text" and problem.data.columns):
            raise ValueError(f"The model is for {kind}, but {source} holds {problem.data.kind}.")
        # Every base is also a residue, so no error would come of it.
        if subject == "protein" and problem.lengths.sum() > 50 and guess_alphabet(problem.data.X) == "dna":
            log.warning(f"The model is for {NOUNS[subject]}, but {source} seems to hold DNA.")
        return problem.without_unusable(self.model.kernel_) if self._is_plain else problem

    def items(self, problem: Problem) -> Any:
        names = getattr(self.model, "feature_names_in_", ())
        if problem.data.X.shape[1:] == (len(names),):  # It was fitted on a data frame, and expects one.
            return pd.DataFrame(problem.data.X, columns=names)
        return problem.encoded(self.model.kernel_) if self._is_plain else problem.data.X

    def predict(self, problem: Problem) -> Predictions:
        model, items = self.model, self.items(problem)
        with problem.locating():
            if is_classifier(model) and getattr(model, "_has_few_outputs", False):
                # Classes and probabilities are two calls, which would each compute the kernel.
                decisions, model = model._decisions(items), copy.copy(model)
                model.__dict__["_decisions"] = lambda X: decisions
            return predictions_of(model, items)

    @property
    def _residues(self) -> Any:
        """The alphabet, if the model is for DNA or proteins."""
        alphabet = self.notes.get("subject") or getattr(
            getattr(self.model, "kernel_", None), "alphabet", None
        )
        return name if (name := str(alphabet).lower()) in ("dna", "rna", "protein") else None

    @property
    def _is_plain(self) -> bool:
        return not isinstance(self.model, Pipeline) and hasattr(self.model, "kernel_")


def predict(model_path: str, source: str, output: str, items: Items) -> None:
    check_table_output(output, [model_path, source])
    trained = Trained.load(model_path)
    problem = trained.read(source, items)
    predicted = trained.predict(problem)
    if predicted.values.ndim > 1:
        raise ValueError(f"{model_path} predicts several targets, and this command writes one. Use Python.")
    values = predicted.values.tolist()
    columns = {"id": list(map(as_cell, problem.data.ids))}
    columns["prediction"] = values if predicted.classes is None else list(map(as_cell, values))
    if predicted.std is not None:
        columns["std"] = predicted.std.tolist()
    if predicted.classes is not None and predicted.support is not None:
        prefix = "probability" if hasattr(trained.model, "predict_proba") else "decision"
        columns |= {
            f"{prefix}_{c}": own
            for c, own in zip(predicted.classes, predicted.support.T.tolist(), strict=True)
        }
    separator = "\t" if suffix_of(output) in (".tsv", ".tab") else ","
    write_table(output, separator, list(columns), zip(*columns.values(), strict=True))
    log.info(f"Predicted {len(values):,} items.")
