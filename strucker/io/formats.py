"""Which reader a file, folder or zip needs."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from strucker.engine.memory import check_memory
from strucker.io.molecules import SMILES_SUFFIXES, looks_like_smiles
from strucker.io.records import Records, Request, listed
from strucker.io.source import PathLike, ReadError, Source

SMILES, TABLE = "molecules:read_smiles", "tables:read_table"
#: For each reader, its suffixes and what marks the start of a file that has none of them. Readers go by
#: name, so that a command imports Biopython or networkx only if it needs them.
FORMATS = {
    "graphs:read_graphml": (".graphml", rb"<graphml"),
    "molecules:read_sdf": (".sdf .sd .mol", rb"(?m)^[ \d]+V[23]000\s*$"),
    "sequences:read_genbank": (".gb .gbk .gbff .genbank .gp", rb"(?m)^(\xef\xbb\xbf)?LOCUS  "),
    "sequences:read_fastq": (".fastq .fq", rb"\A(\xef\xbb\xbf)?\s*@"),
    "sequences:read_fasta": (".fasta .fa .fna .faa .ffn .fas", rb"(\A(\xef\xbb\xbf)?|[\r\n])>"),
    SMILES: (SMILES_SUFFIXES, rb"(?!)"),
    TABLE: (".csv .tsv .tab", rb""),
}
READER_OF = {suffix: reader for reader, (suffixes, _) in FORMATS.items() for suffix in suffixes.split()}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def read_input(path: PathLike, request: Request) -> Records:
    if os.path.isdir(path):
        files = sorted(file for file in Path(path).rglob("*") if file.is_file())
        return _read_collection([str(file) for file in files], Source.of, os.fspath(path), request)
    source = Source.of(path)
    if source.head.startswith(b"PK\x03\x04") and source.suffix not in WORKBOOK_SUFFIXES:
        return _read_zip(source, request)
    return _read_file(source, request)


@contextmanager
def as_utf8(source: Source) -> Iterator[None]:
    """Turn any sign that `source` is not UTF-8 text into one plain message."""
    if source.suffix in WORKBOOK_SUFFIXES:
        raise ReadError(f"{source.name} is a workbook. Save the sheet as 'CSV UTF-8'.")
    advice = "Save it as UTF-8 text ('CSV UTF-8' in a spreadsheet)."
    if "\0" in source.special_characters:  # pandas would end the cell there.
        line = source.read().partition(b"\0")[0].count(b"\n") + 1
        raise ReadError(f"{source.at(line)}: the file holds a NUL byte, so it is not plain text. {advice}")
    try:
        yield
    except UnicodeDecodeError as error:
        raise ReadError(f"{source.name} is not UTF-8 text. {advice}") from error


def _read_file(source: Source, request: Request) -> Records:
    with as_utf8(source):
        return resolve_name(f"strucker.io.{_reader(source)}")(source, request)


def _reader(source: Source) -> str:
    by_content = (reader for reader, (_, mark) in FORMATS.items() if re.search(mark, source.head))
    reader = READER_OF.get(source.suffix) or next(by_content)
    if reader in (SMILES, TABLE) and READER_OF.get(source.suffix) != TABLE:
        lines = [line for line in islice(source.lines(), 60) if line.strip() and line[0] != "#"]
        words = [line.split()[0] for line in lines]
        if any("," in word or ";" in word for word in words[-2:]):
            return TABLE
        if words and all(map(looks_like_smiles, words)):
            return SMILES
    return reader


def _read_zip(source: Source, request: Request) -> Records:
    with source.binary() as file:
        with _unpacking(source):
            archive = zipfile.ZipFile(file)
            # No checksum covers the list of members, and one that is lost from it might be the labels.
            for info in archive.infolist():
                archive.open(info).close()
                if b"PK\x01\x02" in info.extra + info.comment:
                    raise ValueError("its list of files is garbled")
        members = {f"{source.name}/{name}": name for name in sorted(archive.namelist()) if name[-1:] != "/"}

        def member(name: str) -> Source:
            info = archive.getinfo(members[name])
            check_memory(info.file_size, name, "Unpack the zip, and name the file itself.")
            with _unpacking(source):
                return Source(name, archive.read(info))

        return _read_collection(list(members), member, source.name, request)


@contextmanager
def _unpacking(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile passes on whatever its decompressors and seeks raise.
        raise ReadError(f"{source.name} is cut short or damaged, and cannot be unpacked: {error}") from error


def _read_collection(files: list[str], get: Callable[[str], Source], where: str, request: Request) -> Records:
    """A TU collection, a set of GraphML files, or a single file of any format."""
    from strucker.io.graphs import TU_MARK, read_graphml_files, read_tu

    names = [name for name in files if not Path(name).name.startswith(".")]
    prefixes = [name.partition(TU_MARK)[0] for name in names if TU_MARK in name]
    if len(prefixes) > 1:
        raise ReadError(f"{where} holds several TU collections: {listed(prefixes)}. Name the folder of one.")
    if prefixes:
        parts = [re.fullmatch(re.escape(prefixes[0]) + r"_(\w+)\.txt(\.\w+)?", name) for name in names]
        return read_tu({part[1]: get(part[0]) for part in parts if part}, where)
    if graphml := [name for name in names if ".graphml" in Path(name.lower()).suffixes]:
        return read_graphml_files([get(name) for name in graphml])
    if len(names) == 1:
        return _read_file(get(names[0]), request)
    raise ReadError(
        f"{where} holds neither a TU collection (NAME_A.txt and NAME{TU_MARK}) nor GraphML files. "
        "Name the files themselves."
    )
