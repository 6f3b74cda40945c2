"""The folder that `strucker explain` writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from strucker import explain, plot, top_features
from strucker.cli.catalog import UsageError
from strucker.cli.options import Items
from strucker.cli.output import as_cell, check_output, open_output, write_table
from strucker.cli.page import Page, render
from strucker.cli.terminal import log
from strucker.cli.trained import Trained
from strucker.data.graphs import Graphs
from strucker.data.molecules import as_molecule
from strucker.explanation.expansion import Expansion
from strucker.explanation.items import Explanation, splittable_terms
from strucker.io.atomic import check_writable, writing

_SUMMARY, _HEADER = "explanations.csv", ["item", "id", "output", "value", "remainder"]
_OWN_FILES = (_SUMMARY, "contributions.csv", "neighbors.csv", "features.csv", "index.html", "item-[0-9]*.png")
_LOGO_LETTERS = 100


def write_explanations(
    model_path: str,
    source: str,
    output: str,
    items: Items,
    class_name: str | None,
    n_pictures: int,
    n_features: int,
) -> None:
    earlier = _earlier_results(output, [model_path, source])
    trained = Trained.load(model_path)
    expansion = Expansion.of(trained.model)
    chosen = _class_named(class_name, expansion.outputs)
    problem = trained.read(source, items)
    with problem.locating():
        batch = trained.items(problem)
        records = explain(trained.model, batch, output=chosen)
        pairs = splittable_terms(expansion.model, expansion.queries(batch[:1]))
    is_graph = bool(pairs) and isinstance(pairs[0][1], Graphs)
    features = top_features(trained.model, n_features, output=chosen) if pairs and n_features else None
    if not pairs:
        log.info("This kernel cannot be split over letters or nodes, so there are only the training items.")
    with writing(output), _replacing(Path(output), earlier) as draft:
        results = _Results(draft, problem.data, records, trained.notes.get("ids"), is_graph)
        results.write_tables(features)
        try:
            results.write_page(f"Explanations of {Path(source).name}", features, n_pictures)
        except ModuleNotFoundError as error:
            log.warning(f"There are no pictures. {error}")
    log.info(f"Wrote {output}.")


@contextmanager
def _replacing(folder: Path, earlier: list[Path]) -> Iterator[Path]:
    """A place for files that go into `folder`, instead of the earlier ones, once they are all written."""
    home = folder if folder.exists() else folder.resolve().parent
    with TemporaryDirectory(".partial", ".", home) as draft:
        yield Path(draft)
        folder.mkdir(exist_ok=True)
        for path in earlier:
            path.unlink()
        for path in Path(draft).iterdir():
            path.replace(folder / path.name)


def _earlier_results(output: str, inputs: list[str]) -> list[Path]:
    """The files of an earlier run, which this one replaces. Anything else in their place is refused."""
    folder = Path(output)
    if output == "-" or (folder.exists() and not folder.is_dir()) or not folder.resolve().parent.is_dir():
        raise UsageError(f"Cannot write to {output}: name a folder, in a folder that exists.")
    check_writable(folder / _SUMMARY if folder.exists() else folder)
    found = [path for pattern in _OWN_FILES for path in folder.glob(pattern)]
    for path in found:
        check_output(str(path), inputs)
    with suppress(FileNotFoundError), open(folder / _SUMMARY, "rb") as file:
        if file.readline().strip() == ",".join(_HEADER).encode():
            return found
    if found:
        raise UsageError(f"{found[0]} is not from 'strucker explain', and stays. Choose another folder.")
    return []


def _class_named(name: str | None, outputs: list[Any]) -> Any:
    known = {str(output): output for output in outputs if output is not None}
    if name is not None and name not in known:
        choices = f"Choose among: {', '.join(known)}." if known else "It predicts values."
        raise UsageError(f"The model has no class {name!r}. {choices}")
    return None if name is None else known[name]


class _Results:
    def __init__(
        self, folder: Path, data: Any, records: list[Explanation], training_ids: Any, is_graph: bool
    ) -> None:
        self.folder = folder
        self._data, self._records, self._training_ids, self._is_graph = data, records, training_ids, is_graph

    def write_tables(self, features: Any) -> None:
        named = [([number, as_cell(name)], item, record) for number, name, item, record in self._numbered()]
        summary = ([*key, _optional(r.output), r.value, r.remainder] for key, _, r in named)
        self._write(_SUMMARY, _HEADER, summary)
        neighbors = (
            [*key, index, _optional(self._training_id(index)), share]
            for key, _, record in named
            for index, share in record.neighbors
        )
        self._write("neighbors.csv", ["item", "id", "training_item", "training_id", "share"], neighbors)
        if self._records[0].contributions is not None:
            cell = cache(as_cell)  # A few labels recur in millions of rows.
            places = (
                [*key, position, cell(str(label)), value]
                for key, item, record in named
                for position, (label, value) in enumerate(self._places(item, record))
            )
            self._write("contributions.csv", ["item", "id", "position", "label", "contribution"], places)
        if features is not None:
            rows = ([as_cell(x) if isinstance(x, str) else x for x in row] for row in features.values)
            self._write("features.csv", list(features.columns), rows)

    def write_page(self, title: str, features: Any, n_pictures: int) -> None:
        page = Page(title)
        shown = min(n_pictures, len(self._records))
        page.text(
            f"The first {shown:,} of {len(self._records):,} items. The tables beside this page hold all."
        )
        if features is not None and len(features):
            page.heading("The patterns that weigh most in the model")
            for name, table in features.groupby("output") if "output" in features else [(None, features)]:
                picture = render(plot.features, table[:12], size=(4.8 + 3 * self._is_graph, 3.2))
                name = self._records[0].output if name is None else name
                page.picture(
                    picture, "Effect on the prediction." if name is None else f"Evidence for {name}."
                )
        for (number, name, item, record), _ in zip(self._numbered(), range(shown), strict=False):
            page.heading(f"{name} (item {number})")
            subject = "Prediction" if record.output is None else f"Evidence for {record.output}"
            page.text(f"{subject}: {record.value:.4g}.")
            if record.contributions is not None and len(record.contributions):
                picture, caption = self._picture(item, record.contributions)
                with open_output(str(self.folder / f"item-{number}.png")) as file:
                    file.write(picture)
                total = record.value - record.remainder
                page.picture(
                    picture,
                    f"The contributions add {total:.4g} to a remainder of {record.remainder:.4g}.{caption}",
                )
            rows = ([index, self._training_id(index), share] for index, share in record.neighbors)
            page.table(["Training item", "Id", "Share"], rows)
        page.write(str(self.folder / "index.html"))

    def _numbered(self) -> Iterator[tuple[int, Any, Any, Explanation]]:
        return zip(range(len(self._records)), self._data.ids, self._data.X, self._records, strict=True)

    def _write(self, name: str, header: list[str], rows: Any) -> None:
        write_table(str(self.folder / name), ",", header, rows)

    def _training_id(self, index: int) -> str | None:
        return None if self._training_ids is None else str(self._training_ids[index])

    def _places(self, item: Any, record: Any) -> Iterator[tuple[Any, float]]:
        if not self._is_graph:
            labels = item if len(item) == len(record.contributions) else item.strip()
        elif self._data.kind == "molecules":
            labels = [atom.GetSymbol() for atom in as_molecule(item).GetAtoms()]
        else:
            labels = [label for _, label in item.nodes("label", default="")]
        return zip(labels, record.contributions.tolist(), strict=True)

    def _picture(self, item: Any, values: np.ndarray) -> tuple[bytes, str]:
        if self._is_graph:
            draw = plot.molecule if self._data.kind == "molecules" else plot.graph
            return render(draw, item, values, size=(5.5, 3.6)), ""
        # A long sequence is shown around its strongest letter.
        start = np.clip(np.abs(values).argmax() - _LOGO_LETTERS // 2, 0, max(len(values) - _LOGO_LETTERS, 0))
        picture = render(plot.logo, item, values, span=(start, start + _LOGO_LETTERS), size=(10, 2))
        return picture, f" Shown: {_LOGO_LETTERS} of {len(values):,} letters." * (len(values) > _LOGO_LETTERS)


def _optional(value: object) -> str:
    return "" if value is None else as_cell(value)
