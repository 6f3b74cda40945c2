"""Reading and building profiles with pyhmmer. Only arrays leave this module."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from xopen import xopen

from strucker._extras import require
from strucker.data.alphabets import Alphabet
from strucker.hmm.base import normalized
from strucker.hmm.striped import STEP_GROUPS, Profile

# Every model is calibrated for E-values, which we do not use. This makes that quick.
_NO_CALIBRATION = {"EmN": 8, "EvN": 8, "EfN": 8, "EmL": 20, "EvL": 20, "EfL": 20}


def read_profiles(path: str | PathLike) -> tuple[str, list[Profile]]:
    """The alphabet and every profile of a HMMER file."""
    plan7 = _pyhmmer().plan7
    try:
        with _plain_copy(path) as copy, plan7.HMMFile(copy) as file:
            models, text = list(file), Path(copy).read_bytes().strip()
        if text.startswith(b"HMMER") and not text.endswith(b"//"):  # pyhmmer can drop that profile silently
            raise ValueError("it does not end with '//', and may be cut short")
        return _alphabet_name(models[0].alphabet), [_as_profile(model) for model in models]
    except (ValueError, EOFError, IndexError, RuntimeError) as error:
        raise ValueError(
            f"Cannot read {path} as a HMMER profile: {error}. For an alignment, use from_alignment."
        ) from None


def build_profiles(path: str | PathLike, alphabet: str | None) -> tuple[str, list[Profile]]:
    """The alphabet, and what `hmmbuild` makes of each alignment in a file."""
    easel = _pyhmmer().easel
    letters = _easel_alphabet(alphabet) if alphabet else None
    try:
        with _plain_copy(path) as copy, easel.MSAFile(copy, digital=True, alphabet=letters) as file:
            alignments = list(file)
        name = _alphabet_name(alignments[0].alphabet)
        return name, [_build(alignment, Path(path).stem) for alignment in alignments]
    except (ValueError, EOFError, IndexError, RuntimeError) as error:
        raise ValueError(
            f"Cannot read {path} as an alignment: {error}. Its rows must be equally long, and a short one "
            "may need alphabet=. For unaligned sequences, use ProfileHMM(alphabet).fit."
        ) from None


@cache
def letter_profile(alphabet: Alphabet) -> Profile:
    """HMMER's model of the alphabet as a sequence: what each letter mutates into, and gap rates."""
    sequence = _pyhmmer().easel.TextSequence(name="letters", sequence=alphabet.letters)
    letters = _easel_alphabet(alphabet.name)
    builder, background = _builder(letters)
    return _as_profile(builder.build(sequence.digitize(letters), background)[0])


def _build(alignment: Any, default_name: str) -> Profile:
    alignment.name = alignment.name or default_name
    builder, background = _builder(alignment.alphabet)
    return _as_profile(builder.build_msa(alignment, background)[0])


def _builder(alphabet: Any) -> tuple[Any, Any]:
    plan7 = _pyhmmer().plan7
    return plan7.Builder(alphabet, **_NO_CALIBRATION), plan7.Background(alphabet)


def _as_profile(model: Any) -> Profile:
    """HMMER's numbers have five or six digits, so their sums are made exact."""
    steps = np.array(model.transition_probabilities, np.float64)
    return Profile(
        model.name,
        normalized(np.array(model.match_emissions, np.float64)[1:]),
        np.hstack([normalized(steps[:, group]) for group in STEP_GROUPS]),
        normalized(np.array(_pyhmmer().plan7.Background(model.alphabet).residue_frequencies, np.float64)),
    )


def _easel_alphabet(name: str) -> Any:
    alphabets = _pyhmmer().easel.Alphabet
    return alphabets.amino() if name == "protein" else alphabets.dna()


def _alphabet_name(alphabet: Any) -> str:
    return "dna" if alphabet.is_nucleotide() else "protein"


@contextmanager
def _plain_copy(path: str | PathLike) -> Iterator[str]:
    """Uncompressed and without a byte-order mark. Given a stream that it cannot parse, pyhmmer can crash."""
    with xopen(path, "rb", threads=0) as file, TemporaryDirectory() as folder:
        # Only its suffix tells A2M from aligned FASTA.
        copy = Path(folder, re.sub(r"\.(gz|bz2|xz|zst)$", "", Path(path).name))
        copy.write_bytes(file.read().removeprefix(codecs.BOM_UTF8))
        yield str(copy)


def _pyhmmer() -> Any:
    return require("pyhmmer", extra="hmm")
