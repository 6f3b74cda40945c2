"""SMILES lists and SD files, parsed by RDKit."""

import re
from collections.abc import Iterable
from itertools import accumulate
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from strucker._extras import require
from strucker.io.cells import as_text, decimal_mark
from strucker.io.records import Records, Request, fold, ids_or_numbers, objects
from strucker.io.source import Source

_ATOM = r"\[[^\[\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*]"
_SHAPE = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|->|<-|[-=#$:/\\.()%0-9])*")
SMILES_SUFFIXES = ".smi .smiles .ism"
SMILES_HEADERS = ("smiles", "smi", "canonicalsmiles", "isomericsmiles", "structure", "molecule")
RESIDUES = re.compile(r"[AC-IK-NP-Y*.-]*|[ac-ik-np-y*.-]*")
COUNTS_LINE = re.compile(r"^[ \d]+V[23]000[ \t]*\n", re.MULTILINE)
_CXSMILES = re.compile(r"\S+ \|[^|]*\|(?!\S)")
_FIELD_START = re.compile(r"\n(?=> *<)")


def _rdkit() -> ModuleType:
    return require("rdkit.Chem", extra="chem")


def looks_like_smiles(text: str) -> bool:
    """Atoms and bonds, with every ring closed: enough to tell SMILES from other text, without RDKit."""
    if not _SHAPE.fullmatch(text):
        return False
    bare = re.sub(_ATOM, "", text)
    return not any(bare.count(digit) % 2 for digit in "0123456789")


def are_residues(strings: Iterable[str], request: Request) -> bool:
    """Whether strings that look like SMILES, such as CNCS, are the sequences that the caller expects."""
    return request.expects_residues and all(map(RESIDUES.fullmatch, strings))


def check_smiles(strings: np.ndarray, faults: dict[int, str]) -> None:
    """Add the strings that are not molecules to `faults`."""
    Chem = _rdkit()
    options = Chem.SmilesParserParams()
    options.parseName = False  # Or "CC O" would be ethane, named O.
    options.sanitize = options.removeHs = False  # Sanitising apart skips the search for stereocentres.
    with Chem.rdBase.BlockLogs():
        for position, text in enumerate(strings):
            # RDKit stops at a line break, and drops characters beyond ASCII from either end.
            molecule = Chem.MolFromSmiles(text, options) if text.isascii() and text.isprintable() else None
            if molecule is None or Chem.SanitizeMol(molecule, catchErrors=True):
                reason = _chemical_problem(Chem.MolFromSmiles(text, sanitize=False))
                faults.setdefault(position, f"{text!r} is not valid SMILES{reason}")


def _chemical_problem(unchecked: Any) -> str:
    problems = _rdkit().DetectChemistryProblems(unchecked) if unchecked else ()
    return f" ({problems[0].Message().strip()})" if problems else ""


def read_smiles(source: Source, request: Request) -> Records:
    """A SMILES string on each line, then perhaps a name. A header line may name further columns."""
    lines = {n: line for n, line in enumerate(map(str.strip, source.lines()), 1) if line and line[0] != "#"}
    first = next(iter(lines.values()), "smiles")
    separator = "\t" if "\t" in first else None
    has_header = fold(first.split()[0]) in SMILES_HEADERS
    if has_header:
        names = [name.strip() for name in first.split(separator)]
        lines = dict(list(lines.items())[1:])
    else:
        names = [str(i + 1) for i in range(first.count("\t") + 1)]
    names += ["2"] * (len(names) == 1)
    rows = [_cells(line, separator, len(names)) for line in lines.values()]
    frame = pd.DataFrame([row + [""] * (len(names) - len(row)) for row in rows], columns=names, dtype=object)
    items, numbers = as_text(frame.iloc[:, 0]), list(lines)
    faults: dict[int, str] = {}
    is_smiles = has_header or source.suffix in SMILES_SUFFIXES.split() or not are_residues(items, request)
    if is_smiles:
        check_smiles(items, faults)
    if separator is None and len(names) > 2 and fold(names[-1]) == fold(request.target or ""):
        for position, row in enumerate(rows):
            if len(row) == len(names) and len(row[-1].split()) > 1:
                faults.setdefault(position, "more words than columns: separate the columns with tabs")
    is_named = fold(names[1]) != fold(request.target or "")
    ids = ids_or_numbers(as_text(frame.iloc[:, 1])) if is_named else np.arange(1, len(items) + 1)
    decimal = decimal_mark((cell for row in rows[:100] for cell in row[1:]), "\t") or "."
    return Records(
        "molecules" if is_smiles else "sequences",
        items,
        ids,
        lambda i: source.at(numbers[i]),
        lambda: frame,
        faults,
        decimal,
        is_class=True,
    )


def _cells(line: str, separator: str | None, count: int) -> list[str]:
    """The extensions of CXSMILES follow a space, but are part of the molecule."""
    if separator is None and " |" in line and (extended := _CXSMILES.match(line)):
        return [extended[0], *line[extended.end() :].split(None, count - 2)]
    return line.split(separator, count - 1)


def read_sdf(source: Source, request: Request) -> Records:
    """Records are cut apart here, because RDKit runs a malformed record into the next one."""
    Chem = _rdkit()
    with source.open() as file:
        pieces = re.split(r"\n\$\$\$\$[^\n]*\n?", file.read())
    starts = accumulate((piece.count("\n") + 2 for piece in pieces), initial=1)
    blocks = {line: _aligned(piece) for line, piece in zip(starts, pieces, strict=False) if piece.strip()}
    supplier, molecules, faults = Chem.SDMolSupplier(), [], {}
    with Chem.rdBase.BlockLogs():
        for position, block in enumerate(blocks.values()):
            # Without an empty line between two fields, RDKit takes the second for more of the first.
            supplier.SetData(_FIELD_START.sub("\n\n", block.rstrip()) + "\n\n$$$$\n")
            molecules.append(molecule := next(supplier, None))
            if block.count("\nM  END") > 1:  # RDKit would keep the first molecule only.
                faults[position] = "the record holds several molecules: end each with a line '$$$$'"
            elif molecule is None:
                reason = _chemical_problem(Chem.MolFromMolBlock(block, sanitize=False))
                faults[position] = f"the record is not a valid molecule{reason}"
            elif not molecule.GetNumAtoms():
                faults[position] = "the record has no atoms"

    def fields() -> pd.DataFrame:
        rows = [{name: m.GetProp(name) for name in m.GetPropNames()} if m else {} for m in molecules]
        return pd.DataFrame(rows, index=range(len(rows)), dtype=object)

    ids = ids_or_numbers(objects([block[: block.find("\n")].strip() for block in blocks.values()]))
    lines = list(blocks)
    return Records(
        "molecules", objects(molecules), ids, lambda i: source.at(lines[i]), fields, faults, is_class=True
    )


def _aligned(block: str) -> str:
    """The block with exactly three lines above its counts line, where blank ones were added or lost."""
    counts = COUNTS_LINE.search(block)
    excess = block.count("\n", 0, counts.start()) - 3 if counts else 0
    if excess <= 0:
        return "\n" * -excess + block
    *above, rest = block.split("\n", excess)
    return block if "".join(above).strip() else rest
