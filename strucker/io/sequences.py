"""FASTA, FASTQ and GenBank files, parsed by Biopython."""

import io
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, takewhile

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
    """Records are cut apart here, because Biopython skips a malformed one or runs it into the next."""
    with source.open() as file:
        pieces = re.split(r"\n\ufeff?LOCUS[ \t]+", "\n" + file.read())
    if "\n//" in pieces[0]:
        raise ReadError(f"{source.name}: the first record does not start with a LOCUS line.")
    lines = list(accumulate(piece.count("\n") + 1 for piece in pieces))
    titles, sequences, faults = [], [], {}
    for position, piece in enumerate(pieces[1:]):
        try:
            title, sequence = _genbank_entry(f"LOCUS       {piece}\n")
        except (ValueError, AssertionError) as error:
            title, sequence = "", ""
            faults[position] = f"the record is not valid GenBank: {str(error) or 'a line is malformed'}"
        titles.append(title)
        sequences.append(sequence)
    return _records(source, titles, sequences, lambda: lines, faults)


def _genbank_entry(text: str) -> tuple[str, str]:
    if not (n_ends := text.count("\n//")):
        raise ValueError("it does not end with '//', and may be cut short")
    if n_ends > 1 and text.partition("\n//")[2].strip("/ \t\n"):
        raise ValueError("the one after it has no LOCUS line")
    entry = SeqIO.read(io.StringIO(text), "genbank")
    if not entry.seq.defined:
        raise ValueError("it has no sequence")
    stated = re.match(r".*?\s(\d+) +(bp|aa)\s", text)
    if stated and int(stated[1]) != len(entry):  # Biopython only warns.
        raise ValueError(f"its LOCUS line states {stated[1]} letters, but it has {len(entry)}")
    name = entry.id if entry.id[:1].isalnum() else entry.name  # "." stands for no accession.
    return f"{name} {entry.description}", str(entry.seq)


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
