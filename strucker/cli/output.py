"""Result files: whole or not at all, never over an input, and with users' text kept as text."""

import codecs
import csv
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from strucker.cli.catalog import UsageError
from strucker.cli.terminal import printable
from strucker.io.atomic import atomic_write, check_writable, is_stream
from strucker.io.formats import READER_OF, TABLE, WORKBOOK_SUFFIXES
from strucker.io.source import COMPRESSED, suffix_of

_FORMULA = re.compile(r"\s*(?![-+]?\d*\.?\d+([eE][-+]?\d+)?$)[-+=@]")


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, a place that cannot or should not be written."""
    if path == "-" or is_stream(path):
        return
    output = Path(path)
    is_folder = output.is_dir() and output.suffix.lower() != ".zarr"
    if is_folder or not output.resolve().parent.is_dir():
        raise UsageError(f"Cannot write {path}: name a file in a folder that exists.")
    check_writable(path)
    if not output.is_file():
        return
    for name in filter(None, inputs):
        if name == "-":
            is_input = _is_standard_input(output)
        else:
            is_input = os.path.exists(name) and any(
                map(Path(name).samefile, (output, *output.resolve().parents))
            )
        if is_input:
            raise UsageError(f"{path} is an input, and will not be overwritten. Choose another output.")
    # As in `-o *.fasta`, where the shell puts the first input after -o.
    if READER_OF.get(suffix_of(path), TABLE) != TABLE:
        raise UsageError(f"{path} holds data, and will not be overwritten. Choose another output.")


def check_table_output(path: str, inputs: Iterable[str | None]) -> None:
    check_output(path, inputs)
    if suffix_of(path) in WORKBOOK_SUFFIXES:
        raise UsageError(f"Cannot write the workbook {path}. Name a .csv file, which a spreadsheet opens.")
    if os.path.isfile(path) and is_model(path):
        raise UsageError(f"{path} is a model, and will not be overwritten. Choose another output.")


def is_model(path: str) -> bool:
    from strucker.io.saving import MANIFEST  # It imports much that `gram` does without.

    with open(path, "rb") as file:
        return MANIFEST.encode() in file.read(64)  # The name of a zip's first member.


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
    except (OSError, ValueError):
        return False


@contextmanager
def open_output(path: str) -> Iterator[IO[bytes]]:
    """Standard output for "-". A suffix such as .gz compresses the file."""
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if path == "-" else stack.enter_context(atomic_write(path))
        if (suffix := Path(path).suffix.lower()) in COMPRESSED:
            file = stack.enter_context(xopen(file, "wb", threads=0, format=suffix[1:]))
        yield file


def as_cell(text: object) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return "'" * bool(_FORMULA.match(str(text))) + printable(text)


def write_table(path: str, separator: str, header: Sequence[object], rows: Iterable[Sequence[Any]]) -> None:
    with open_output(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=separator, lineterminator="\n")
        writer.writerow(map(as_cell, header))
        writer.writerows(rows)
