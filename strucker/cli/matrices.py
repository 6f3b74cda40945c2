"""`strucker gram`, and the formats of a matrix."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from strucker._extras import require
from strucker.cli.candidates import describe, one_kernel
from strucker.cli.catalog import UsageError
from strucker.cli.options import KernelChoice, Reading, Scaling
from strucker.cli.output import as_cell, check_table_output, open_output, write_table
from strucker.cli.problem import Problem
from strucker.cli.terminal import log
from strucker.io.atomic import is_stream, writing
from strucker.io.source import suffix_of
from strucker.kernels.gram import gram as compute_gram

MATRIX_SUFFIXES = {
    ".npy": "npy",
    ".zarr": "zarr",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".csv": "csv",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
}
MOST_TEXT_VALUES = 5000**2


def gram(
    source: str,
    other: str | None,
    output: str,
    given_form: str | None,
    reading: Reading,
    choice: KernelChoice,
    scaling: Scaling,
    seed: int,
) -> None:
    check_table_output(output, [source, other, reading.labels, choice.hmm])
    form = _matrix_format(output, given_form)
    rows, columns = _rows_and_columns(source, other, reading)
    _check_text_size(output, given_form, form, len(rows.data) * len(columns.data))
    kernel = one_kernel(columns, choice, seed)
    rows = rows.without_unusable(kernel)
    columns = rows if other is None else columns.without_unusable(kernel)
    log.info(f"Read {rows.describe()}{'' if other is None else f' and {columns.describe()}'}.")
    log.info(f"Computing {describe(kernel)}.")
    store = output if _is_store(output, form) else None
    with _connected(scaling.scheduler) if scaling.scheduler else nullcontext() as client:
        kernel.fit(columns.encoded(kernel), columns.data.y)
        sides = rows.encoded(kernel), columns.encoded(kernel)
        with writing(store) if store else nullcontext():
            K = compute_gram(kernel, *sides, dtype=scaling.dtype, out=store, client=client, overwrite=True)
    if store:
        return
    if form == "npy":
        _write_npy(output, K)
    elif form == "libsvm":
        _write_libsvm(output, K, _numeric_labels(rows, columns))
    else:
        lines = ([as_cell(name), *row.tolist()] for name, row in zip(rows.data.ids, K, strict=True))
        write_table(output, "\t" if form == "tsv" else ",", ["id", *columns.data.ids], lines)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        client = require("distributed", extra="dask").Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        advice = "Give the address that 'dask scheduler' prints."
        raise ConnectionError(f"--scheduler {address}: {error}. {advice}") from error
    with client:
        workers = len(client.nthreads())
        log.info(f"Dask workers: {workers:,}." if workers else "Waiting for Dask workers.")
        yield client


def _rows_and_columns(source: str, other: str | None, reading: Reading) -> tuple[Problem, Problem]:
    if other is None:
        return (both := Problem.read([source], reading)), both
    columns = Problem.read([other], reading)
    if columns.data.kind == "numbers":
        reading = replace(reading, column=columns.data.columns)
    rows = Problem.read([source], reading)
    if rows.data.kind != columns.data.kind:
        raise ValueError(f"{source} holds {rows.data.kind}, but {other} holds {columns.data.kind}.")
    return rows, columns


def _numeric_labels(rows: Problem, columns: Problem) -> np.ndarray:
    """LIBSVM takes numbers only. Classes are numbered as the columns' are, which are the training items."""
    y = rows.data.y
    if y is None or y.dtype.kind != "U":
        return np.zeros(len(rows.data), int) if y is None else y + 0
    known = [] if columns.data.y is None else sorted(set(columns.data.y.tolist()))
    numbers = {name: i for i, name in enumerate(dict.fromkeys([*known, *sorted(set(y.tolist()))]), 1)}
    log.info(f"Labels: {', '.join(f'{i} is {name}' for name, i in numbers.items())}.")
    return np.array([numbers[name] for name in y.tolist()])


def _matrix_format(path: str, given: str | None) -> str:
    found = given or ("tsv" if path == "-" else MATRIX_SUFFIXES.get(suffix_of(path)))
    if found is None:
        raise UsageError(f"Give {path} one of the suffixes {', '.join(MATRIX_SUFFIXES)}, or set --format.")
    if found == "npy" and path == "-" and sys.stdout.isatty():
        raise UsageError("An .npy file is not for a terminal. Name an output with -o.")
    if found == "zarr" and not _is_store(path, found):
        raise UsageError("A Zarr matrix is a folder whose name ends in .zarr. Name one with -o.")
    return found


def _check_text_size(path: str, given: str | None, form: str, n_values: int) -> None:
    """Refuse a flood of text that nobody asked for by name."""
    if form in ("npy", "zarr") or n_values <= MOST_TEXT_VALUES:
        return
    size = f"As text, these {n_values:,} values take up to {n_values * 20 / 1e9:,.1f} GB and a long time."
    if path == "-" and given is None:
        raise UsageError(f"{size} Write them with -o K.npy, or insist with --format tsv.")
    log.warning(f"{size} -o K.npy is far quicker.")


def _is_store(path: str, form: str) -> bool:
    """Whether the matrix can go to its place block by block. A pipe or a compressor needs it in order."""
    return form in ("npy", "zarr") and Path(path).suffix.lower() == f".{form}" and not is_stream(path)


def _write_npy(path: str, K: np.ndarray) -> None:
    with open_output(path) as file:
        # np.save would go around a compressor, and cannot write to a pipe.
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(K))
        file.write(K.data.cast("B"))


def _write_libsvm(path: str, K: np.ndarray, labels: np.ndarray) -> None:
    """LIBSVM's precomputed format: the label, the row's number from 1, and every value."""
    line = "%s 0:%d " + " ".join(f"{column}:%r" for column in range(1, K.shape[1] + 1)) + "\n"
    with open_output(path) as file:
        for number, (label, row) in enumerate(zip(labels.tolist(), K, strict=True), 1):
            # LIBSVM takes the underflow of a subnormal number for a malformed line.
            values = np.where(np.abs(row) < np.finfo(float).tiny, 0, row)
            file.write((line % (label, number, *values.tolist())).encode())
