"""FASTA, FASTQ and GenBank files, parsed by Biopython."""

import io
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, takewhile
from typing import Any

import pandas as pd
from Bio import SeqIO
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from strucker.io.records import Records, Request, ids_or_numbers, objects
from strucker.io.source import ReadError, Source

COMMENT_MARKS = (";", "#", "!")
#: A value is one word, except in quotes, in NCBI's brackets and as UniProt's organism.
KEY_AND_VALUE = re.compile(
    r"""\[(\w+)=([^]=]*)] | (\w+)="([^"]*)" | \b(OS)=(.*?)(?=\s[A-Z]{2}=) | (\w+)=([^\s\]|;]*)""", re.VERBOSE
)


def read_fasta(source: Source, request: Request) -> Records:
    for number, line in enumerate(takewhile(lambda line: not line.startswith(">"), _tidy(source)), 1):
        if re.fullmatch(r"[A-Z*-]{8,}|[a-z*-]{20,}|[acgtun]{4,}|[ACGTUN]{4,}", line):
            raise ReadError(f"{source.at(number)}: a sequence has no header. Add a line like '>name' above.")
    with source.open() as file:
        titles, sequences = _columns(SimpleFastaParser(file))
    faults = {}
    # Tidying each line would double the time, so it is done only for a file that needs it.
    if _is_untidy(source, sequences):
        titles, sequences = _columns(SimpleFastaParser(filter(None, _tidy(source))))
        reason = "the sequence holds '>': a header must start a new line"
        faults = {i: reason for i, sequence in enumerate(sequences) if ">" in sequence}
    return _records(source, titles, sequences, lambda: source.lines_starting(">"), faults)


def _is_untidy(source: Source, sequences: list[str]) -> bool:
    if source.count(">") != len(sequences):
        return True
    suspects = source.present("".join(COMMENT_MARKS) + "\t`")
    letters = "".join(sequences) if suspects else ""
    return any(mark in letters for mark in suspects)


def _tidy(source: Source) -> Iterator[str]:
    """Each line stripped, with comments and Markdown fences left empty."""
    for line in source.lines():
        line = line.lstrip("\ufeff").strip()
        yield "" if line.startswith((*COMMENT_MARKS, "```")) else line.replace("\t", " ")


def read_fastq(source: Source, request: Request) -> Records:
    try:
        with source.open() as file:
            titles, sequences = _columns(FastqGeneralIterator(file))
    except ValueError:
        titles, sequences, _ = _trace_fastq(source)
    return _records(source, titles, sequences, lambda: _trace_fastq(source)[2], {})


def _trace_fastq(source: Source) -> tuple[list[str], list[str], list[int]]:
    """The slow way, which allows blank lines above the first record and finds each record's line."""
    text = "".join(source.lines())
    file = io.StringIO(text.lstrip())
    skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
    line_ends = list(accumulate(map(len, io.StringIO(file.getvalue()))))
    titles, sequences, lines = [], [], [skipped + 1]
    try:
        for title, sequence, _ in FastqGeneralIterator(file):
            titles.append(title)
            sequences.append(sequence)
            # The parser has read up to the end of the next record's first line.
            lines.append(skipped + bisect(line_ends, file.tell()))
    except ValueError as error:
        raise ReadError(f"{source.at(lines[-1])}: the record is not valid FASTQ: {error}") from error
    return titles, sequences, lines


def read_genbank(source: Source, request: Request) -> Records:
    entries: list[Any] = []
    faults = {}
    try:
        with source.open() as file:
            entries.extend(SeqIO.parse(file, "genbank"))
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        line = source.lines_starting("LOCUS")[len(entries)]
        raise ReadError(f"{source.at(line)}: the record is not valid GenBank: {error}") from error
    if entries and not source.read().rstrip().endswith(b"//"):
        faults[len(entries) - 1] = "the record does not end with '//': the file may be cut short"
    faults |= {i: "the record has no sequence" for i, entry in enumerate(entries) if not entry.seq.defined}
    titles = [f"{entry.id} {entry.description}" for entry in entries]
    sequences = [str(entry.seq) if entry.seq.defined else "" for entry in entries]
    return _records(source, titles, sequences, lambda: source.lines_starting("LOCUS"), faults)


def _columns(rows: Iterable[tuple[str, ...]]) -> tuple[list[str], list[str]]:
    titles, sequences = [], []
    for row in rows:
        titles.append(row[0])
        sequences.append(row[1])
    return titles, sequences


def _records(
    source: Source,
    titles: list[str],
    sequences: list[str],
    lines: Callable[[], list[int]],
    faults: dict[int, str],
) -> Records:
    ids = [title.split(None, 1)[0] if title else "" for title in titles]
    lines = cache(lines)
    return Records(
        "sequences",
        objects(sequences),
        ids_or_numbers(objects(ids)),
        lambda i: source.at(lines()[i]),
        lambda: _header_fields(titles),
        faults,
        is_class=True,
    )


def _header_fields(titles: list[str]) -> pd.DataFrame:
    """The label, as "header", and any key=value pairs."""
    pairs = list(map(_pairs, titles)) if "=" in "".join(titles) else None
    fields = pd.DataFrame(pairs, index=range(len(titles)), dtype=object)
    words = [title.split(None, 1) for title in titles]
    if any(len(w) == 2 for w in words):  # Then an id alone lacks its label.
        words = [w if len(w) == 2 or "|" in "".join(w) else [] for w in words]
    fields["header"] = objects([w[1] if len(w) == 2 else "".join(w).rpartition("|")[2] for w in words])
    return fields


def _pairs(title: str) -> dict[str, str]:
    return {"".join(groups[::2]): "".join(groups[1::2]) for groups in KEY_AND_VALUE.findall(title)}
