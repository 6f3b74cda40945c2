"""The letters of DNA and proteins, and their codes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from strucker._parameters import reject

ILLEGAL = 255


@dataclass(frozen=True)
class Alphabet:
    """A symbol's code is its index in `symbols`. Codes from `size` up keep a position but match nothing."""

    name: str
    letters: str
    ambiguous: str
    synonyms: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.letters)

    @property
    def symbols(self) -> str:
        return self.letters + self.ambiguous

    @cached_property
    def table(self) -> bytes:
        """For `bytes.translate`: from ASCII in either case to codes."""
        codes = {symbol: code for code, symbol in enumerate(self.symbols)}
        codes |= {synonym: codes[symbol] for synonym, symbol in map(tuple, self.synonyms)}
        return bytes(codes.get(chr(byte).upper(), ILLEGAL) if byte < 128 else ILLEGAL for byte in range(256))


DNA = Alphabet("dna", "ACGT", "RYSWKMBDHVN*-.", synonyms=("UT",))
PROTEIN = Alphabet("protein", "ACDEFGHIKLMNPQRSTVWY", "BJOUXZ*-.")
DNA_COMPLEMENTS = "TGCAYRSWMKVHDBN*-."  # in the order of DNA.symbols

# Text has no fixed letters.
ALPHABETS: dict[str, Alphabet | None] = {"dna": DNA, "rna": DNA, "protein": PROTEIN, "text": None}


def alphabet_of(owner: Any) -> Alphabet | None:
    """What the parameter `alphabet` of a kernel or model names, in any letter case."""
    if not isinstance(owner.alphabet, str) or owner.alphabet.lower() not in ALPHABETS:
        reject(owner, "alphabet", f"one of {', '.join(map(repr, ALPHABETS))}")
    return ALPHABETS[owner.alphabet.lower()]


def residues_of(owner: Any) -> Alphabet:
    """`alphabet_of` an owner that cannot take text."""
    alphabet = ALPHABETS.get(owner.alphabet.lower()) if isinstance(owner.alphabet, str) else None
    return alphabet or reject(owner, "alphabet", "one of 'dna', 'rna', 'protein'")
