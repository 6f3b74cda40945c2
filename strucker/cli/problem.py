"""What the user's data is: which items, and whether the targets are classes or values."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from strucker.cli.catalog import UsageError
from strucker.cli.options import Reading
from strucker.cli.terminal import log
from strucker.data.batch import Encoder, ItemError
from strucker.data.graphs import NEVER_LABELS
from strucker.datasets import BUNDLED, bundled
from strucker.io.reading import Dataset, read_located
from strucker.io.records import Request, listed
from strucker.io.source import ReadError
from strucker.io.targets import MAX_CLASSES, are_classes

NOUNS = {"dna": "DNA sequences", "protein": "proteins", "text": "texts", "numbers": "rows of numbers"}


@dataclass
class Problem:
    data: Dataset
    place: Callable[[int], str]
    reading: Reading
    _batches: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, inputs: Sequence[str], reading: Reading, **hints: Any) -> "Problem":
        """`hints` are further fields of the `Request`."""
        paths: list[Any] = list(inputs)
        if len(inputs) == 1 and _is_bundled(inputs[0]):
            paths[0], target = bundled(inputs[0])
            reading = replace(reading, target=reading.target or target)
        is_residues = reading.alphabet not in (None, "text")
        request = Request(reading.target, reading.column, expects_residues=is_residues, **hints)
        data, place = read_located(paths, request, reading.labels, reading.on_error)
        for message in data.skipped:
            log.warning(f"Skipped {message}.")
        return cls(data, place, reading)

    @cached_property
    def alphabet(self) -> str:
        if self.reading.alphabet:
            return self.reading.alphabet.replace("rna", "dna")
        return guess_alphabet(self.data.X) if self.data.kind == "sequences" else "text"

    @property
    def subject(self) -> str:
        """One of dna, protein, text, molecules, graphs and numbers."""
        is_strings = self.data.kind == "sequences" or (
            self.data.kind == "molecules" and self.reading.alphabet
        )
        return self.alphabet if is_strings else self.data.kind

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.data.X), int)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The kernel parameters that follow from the data."""
        if self.data.kind != "graphs":
            return {"alphabet": self.alphabet}
        nodes = [own for graph in self.data.X for own in graph.nodes.values()]
        edges = [own for graph in self.data.X for *_, own in graph.edges(data=True)]
        return {
            "node_label": _label_name(nodes),
            "edge_label": _label_name(edges),
            "node_attributes": "attributes" if nodes and "attributes" in nodes[0] else None,
        }

    def describe(self) -> str:
        source = f" from {listed(self.data.columns, limit=8)}" if self.data.columns else ""
        return f"{len(self.data):,} {NOUNS.get(self.subject, self.subject)}{source}"

    def encoded(self, kernel: Any) -> Any:
        """The items as this kernel's batch. Kernels with the same encoder share it."""
        kernel.check_parameters()
        return self.encoded_by(kernel.encoder())

    def encoded_by(self, encoder: Encoder) -> Any:
        if encoder not in self._batches:
            with self.locating():
                self._batches[encoder] = encoder(self.data.X)
        return self._batches[encoder]

    def without_unusable(self, kernel: Any) -> "Problem":
        """With `--on-error skip`, also leave out the items that the kernel refuses."""
        if self.reading.on_error != "skip":
            return self
        with suppress(ValueError):
            self.encoded(kernel)  # It is kept, so that sound data is encoded once.
            return self
        bad: list[int] = []
        for start in range(0, len(self.data), 256):
            stop = min(start + 256, len(self.data))
            while start < stop:
                try:
                    kernel.encode(self.data.X[start:stop])
                    break
                except ItemError as error:
                    log.warning(f"Skipped {self.place(start + error.index)}: {error.problem}")
                    bad.append(start + error.index)
                    start = bad[-1] + 1
        if len(bad) == len(self.data):
            raise ValueError("None of the items can be used.")
        kept = np.delete(np.arange(len(self.data)), bad)
        parts = {n: a[kept] for n in ("X", "y", "ids", "groups") if (a := getattr(self.data, n)) is not None}
        return Problem(replace(self.data, **parts), lambda i: self.place(kept[i]), self.reading)

    @contextmanager
    def locating(self, rows: np.ndarray | None = None) -> Iterator[None]:
        """Name the file and line of an item that is refused."""
        try:
            yield
        except ItemError as error:
            position = error.index if rows is None else rows[error.index]
            raise ValueError(f"{self.place(position)}: {error.problem}") from error


def _label_name(records: list[dict[str, Any]]) -> str | None:
    """The only attribute that can be a label. Of several, the kernel takes "label" or lists them."""
    names = set().union(*records) - NEVER_LABELS
    if names == {"attributes"}:
        return None
    is_clear = len(names) == 1 and all(isinstance(own.get(min(names)), str | int) for own in records)
    return min(names) if is_clear else "label"


def _is_bundled(name: str) -> bool:
    """A file or a folder of graphs with that name comes first."""
    has_graphs = any(Path(name).glob("*_A.txt")) or any(Path(name).glob("*.graphml"))
    return name in BUNDLED and not (has_graphs or Path(name).is_file())


def guess_alphabet(sequences: np.ndarray) -> str:
    """By most letters, so that a stray one is an error with its line and not a reason to read text."""
    sample = sequences[:: len(sequences) // 2000 + 1]
    counts = Counter("".join(sequence[:1000] for sequence in sample).upper())
    total = counts.total() - sum(counts[gap] for gap in "-.*")

    def share(letters: str) -> float:
        return sum(counts[letter] for letter in letters) / total if total else 1

    if share("ACGTUN") >= 0.9 or (share("ACGTUN") > 0.75 and share("ACGTUNRYSWKMBDHV") == 1):
        return "dna"
    return "protein" if share("ACDEFGHIKLMNPQRSTVWYX") >= 0.95 else "text"


def read_labelled(inputs: Sequence[str], reading: Reading, **hints: Any) -> Problem:
    """Data that must have targets."""
    problem = Problem.read(inputs, reading, **hints)
    if problem.data.y is not None:
        return problem
    if problem.data.kind == "sequences" and not problem.data.columns and "-" not in inputs:
        with suppress(ReadError):
            labelled = Problem.read(inputs, replace(reading, target="header", on_error="raise"), **hints)
            # Ids that repeat throughout are labels. A description could be anything.
            if 1 < len(set(problem.data.ids)) <= min(MAX_CLASSES, len(problem.data) / 5):
                log.info("Taking the labels from the headers.")
                return replace(labelled, reading=reading)
    raise UsageError(
        "There is nothing to predict. Name a column with --target (or --target header for labels in FASTA "
        "headers), give a table of labels with --labels, or give one file for each class."
    )


def targets_and_task(problem: Problem, task: str | None) -> tuple[np.ndarray, str]:
    y = np.asarray(problem.data.y)
    distinct, counts = np.unique(y, return_counts=True)
    task = task or ("classification" if are_classes(y) else "regression")
    if len(distinct) < 2:
        raise ValueError(f"Every item has the target {distinct[0].item()!r}, so there is nothing to learn.")
    if task == "regression":
        if y.dtype.kind == "U":
            raise UsageError(f"Regression needs numbers, but the targets are {listed(distinct.tolist(), 5)}.")
        return y.astype(np.float64), task
    if len(distinct) > 2 and 2 * np.count_nonzero(counts == 1) > len(y):
        raise ValueError(
            f"Most targets occur only once ({listed(distinct.tolist(), 3)}), so they are not classes. "
            "Name another target or, if they are measurements, write them as plain numbers."
        )
    return y.astype(str) if y.dtype.kind == "f" else y, task


def describe_targets(y: np.ndarray, task: str) -> str:
    if task == "regression":
        return f"values from {y.min():g} to {y.max():g}"
    classes, counts = np.unique(y, return_counts=True)
    shown = ", ".join(f"{name} ({count:,})" for name, count in zip(classes[:8], counts, strict=False))
    return f"{len(classes)} classes: {shown}" + ", ..." * (len(classes) > 8)
