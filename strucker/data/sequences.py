"""Strings, Biopython sequences and token lists as arrays of letter codes."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from strucker._ext.counts import find_columns
from strucker._extras import is_instance
from strucker.data.alphabets import ALPHABETS, DNA, DNA_COMPLEMENTS, ILLEGAL, Alphabet
from strucker.data.batch import Batch, Encoder, ItemError
from strucker.data.labels import NO_VOCABULARY, LabelCodes, Vocabulary
from strucker.data.ragged import (
    are_offsets,
    is_array,
    join_offsets,
    lengths_of,
    offsets_of,
    row_of,
    take_rows,
)

_COMPLEMENT = np.frombuffer(DNA_COMPLEMENTS.encode().translate(DNA.table), np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Sequences(Batch):
    """`letters` holds uint8 codes of the alphabet or, for text, uint64 code points and token hashes."""

    encoder: "SequenceEncoder"
    letters: np.ndarray
    offsets: np.ndarray
    vocabulary: Vocabulary = NO_VOCABULARY

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def alphabet(self) -> Alphabet | None:
        """None for text."""
        return ALPHABETS[self.encoder.alphabet]

    @cached_property
    def lengths(self) -> np.ndarray:
        return lengths_of(self.offsets)

    def take(self, rows: slice | np.ndarray) -> Self:
        offsets, positions = take_rows(self.offsets, rows)
        return replace(self, letters=self.letters[positions], offsets=offsets)

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return cls(
            batches[0].encoder,
            np.concatenate([batch.letters for batch in batches]),
            join_offsets(batch.offsets for batch in batches),
            Vocabulary.union(batch.vocabulary for batch in batches),
        )

    def is_valid(self) -> bool:
        return (
            isinstance(self.encoder, SequenceEncoder)
            and self.encoder.alphabet in ALPHABETS
            and is_array(self.letters, np.uint8 if self.alphabet else np.uint64)
            and are_offsets(self.offsets, len(self.letters))
            and (self.alphabet is None or self.letters.max(initial=0) < len(self.alphabet.symbols))
        )

    def reverse_complement(self) -> Self:
        """The other strand of each DNA sequence."""
        mirror = np.repeat(self.offsets[:-1] + self.offsets[1:] - 1, self.lengths)
        return replace(self, letters=_COMPLEMENT[self.letters[mirror - np.arange(len(mirror))]])

    def run_lengths(self) -> np.ndarray:
        """For each position, the length of the longest window from there without an ambiguous letter."""
        ends = np.repeat(self.offsets[1:], self.lengths)
        positions = np.arange(len(ends))
        if self.alphabet and (ambiguous := self.letters >= self.alphabet.size).any():
            ends = np.minimum.accumulate(np.where(ambiguous, positions, ends)[::-1])[::-1]
        return ends - positions

    @property
    def n_ranks(self) -> int:
        """The size of the alphabet or, for text, the number of different letters here (at least 1)."""
        return self.alphabet.size if self.alphabet else max(len(self._distinct), 1)

    @cached_property
    def ranks(self) -> np.ndarray:
        """The letters as int32 below `n_ranks`, with -1 for ambiguous ones."""
        if self.alphabet is None:
            return _positions(self.letters, self._distinct)
        ranks = self.letters.astype(np.int32)
        ranks[self.letters >= self.alphabet.size] = -1
        return ranks

    def ranks_in(self, other: Self) -> np.ndarray:
        """The letters as `other.ranks` has them. One that it lacks matches nothing there, and becomes -1."""
        return self.ranks if self.alphabet or other is self else _positions(self.letters, other._distinct)

    @cached_property
    def _distinct(self) -> np.ndarray:
        ordered = np.sort(self.letters)
        return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _positions(letters: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """Where each letter stands in `distinct`, or -1. A hash table is ten times faster than a search."""
    table = np.zeros(2 ** (8 * len(distinct) + 255).bit_length(), np.int32)
    keys, columns = np.empty(len(distinct) + 1, np.uint64), np.empty(len(letters), np.int32)
    find_columns(distinct, table, keys, True, np.empty(len(distinct), np.int32))
    find_columns(letters, table, keys, False, columns)
    columns -= 1
    return columns


@dataclass(frozen=True)
class SequenceEncoder(Encoder):
    alphabet: str

    def __post_init__(self) -> None:
        known = ALPHABETS[self.alphabet.lower()]
        object.__setattr__(self, "alphabet", known.name if known else "text")

    def is_item(self, X: object) -> bool:
        return isinstance(X, str | bytes | bytearray) or _is_biopython(X)

    def encode(self, items: list[Any]) -> Sequences:
        alphabet = ALPHABETS[self.alphabet]
        texts = [item if type(item) is str else self._unwrap(item, i) for i, item in enumerate(items)]
        return self._encode_residues(texts, alphabet) if alphabet else self._encode_text(texts)

    def _unwrap(self, item: Any, index: int) -> Any:
        if isinstance(item, bytes | bytearray):
            try:
                return item.decode()
            except UnicodeDecodeError as error:
                raise ItemError(index, f"byte {error.start} is not UTF-8. Decode it first.") from None
        if isinstance(item, str):
            return item
        if _is_biopython(item) and (sequence := getattr(item, "seq", item)) is not None:
            try:
                return str(sequence)
            except ValueError as error:  # a record may state its length alone
                raise ItemError(index, f"its letters are unknown ({error}). Fetch them first.") from None
        if self.alphabet == "text" and isinstance(item, Iterable) and not isinstance(item, Set | Mapping):
            return list(item)
        kinds = "a string, bytes, a Seq or a SeqRecord" + ", or a list of tokens" * (self.alphabet == "text")
        raise ItemError(index, f"a sequence is {kinds}, not {type(item).__name__}.")

    def _encode_residues(self, texts: list[str], alphabet: Alphabet) -> Sequences:
        texts = [text.strip() for text in texts]
        offsets = offsets_of(list(map(len, texts)))
        codes = "".join(texts).encode("ascii", "replace").translate(alphabet.table)
        if (illegal := codes.find(ILLEGAL)) >= 0:
            index = row_of(offsets, illegal)
            position = illegal - offsets[index]
            raise ItemError(
                index,
                f"it has {texts[index][position]!r} at position {position}, which is not in the "
                f"{alphabet.name} alphabet ({alphabet.letters}, and {alphabet.ambiguous} as unknowns). "
                "Correct it, or choose another alphabet.",
            )
        return Sequences(self, np.frombuffer(codes, np.uint8), offsets)

    def _encode_text(self, texts: list[Any]) -> Sequences:
        offsets = offsets_of(list(map(len, texts)))
        if all(isinstance(text, str) for text in texts):
            code_points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
            return Sequences(self, code_points.astype(np.uint64), offsets)
        codes = _TokenCodes()
        letters: list[int] = []
        for index, tokens in enumerate(texts):
            try:
                letters += map(codes.__getitem__, tokens)
            except (TypeError, ValueError) as error:
                raise ItemError(index, f"one of its tokens is unusable: {error}") from None
        return Sequences(self, np.array(letters, np.uint64), offsets, codes.vocabulary())


class _TokenCodes(LabelCodes):
    def __missing__(self, token: Any) -> int:
        if isinstance(token, str) and len(token) == 1:  # so that "ab" equals ["a", "b"]
            return self.setdefault(token, ord(token))
        return super().__missing__(token)


def _is_biopython(item: object) -> bool:
    return (
        is_instance(item, "Bio.Seq", "Seq")
        or is_instance(item, "Bio.Seq", "MutableSeq")
        or is_instance(item, "Bio.SeqRecord", "SeqRecord")
    )
