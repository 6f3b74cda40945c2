"""64-bit codes for labels and tokens: equal for equal values, and the same in every process."""

import hashlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

_HIGH_CODES = 2**21  # smaller codes are left for code points and markers


def spell(label: Any) -> str:
    """A text that is the same for equal labels and differs between unequal ones."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, str):
        return str.__repr__(label)
    if label is None or isinstance(label, bytes):
        return repr(label)
    if isinstance(label, tuple):
        return f"({', '.join(map(spell, label))})"
    if isinstance(label, (int, Integral)):  # the first is far quicker to check
        return str(int(label))
    if isinstance(label, Real | Decimal | complex):
        return _spell_number(label)
    if isinstance(label, frozenset):
        return f"{{{', '.join(sorted(map(spell, label)))}}}"
    if isinstance(label, Enum):
        return f"{type(label).__qualname__}.{label.name}"
    raise TypeError(f"labels are strings, numbers or tuples of them, not {type(label).__name__}.")


def _spell_number(number: Any) -> str:
    if number != number:
        raise ValueError("NaN cannot be a label, since it equals nothing. Fill in the missing value.")
    if isinstance(number, complex):
        real = _spell_number(number.real)
        return f"{real}+{_spell_number(number.imag)}j" if number.imag else real
    nearest = float(number)
    if nearest != number:  # rounding would merge it with its neighbours
        return str(Fraction(*number.as_integer_ratio()))
    return str(int(nearest)) if nearest.is_integer() else repr(nearest)


class LabelCodes(dict[Hashable, int]):
    """Maps each label to its code, hashing it on first sight."""

    def __missing__(self, label: Hashable) -> int:
        digest = hashlib.blake2b(spell(label).encode(), digest_size=8).digest()
        code = self[label] = max(int.from_bytes(digest, "little"), _HIGH_CODES)
        return code

    def vocabulary(self) -> "Vocabulary":
        return Vocabulary(np.array(list(self.values()), np.uint64), tuple(map(spell, self)))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """How each coded label is spelled, for readable feature names."""

    codes: np.ndarray
    spellings: tuple[str, ...]

    def as_dict(self) -> dict[int, str]:
        return dict(zip(self.codes.tolist(), self.spellings, strict=True))

    @staticmethod
    def union(vocabularies: Iterable["Vocabulary"]) -> "Vocabulary":
        merged = {code: text for part in set(vocabularies) for code, text in part.as_dict().items()}
        codes = sorted(merged)
        return Vocabulary(np.array(codes, np.uint64), tuple(merged[code] for code in codes))


NO_VOCABULARY = LabelCodes().vocabulary()
