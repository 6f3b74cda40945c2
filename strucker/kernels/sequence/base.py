"""What all sequence kernels share."""

from strucker._parameters import check_choice, reject
from strucker.data.alphabets import DNA, Alphabet, alphabet_of, residues_of
from strucker.data.sequences import SequenceEncoder
from strucker.kernels.base import Kernel


class SequenceKernel(Kernel):
    """A kernel whose items are strings, bytes, Biopython sequences or, as text, lists of tokens."""

    alphabet: str

    def encoder(self) -> SequenceEncoder:
        return SequenceEncoder(self.alphabet)

    def check_parameters(self) -> None:
        super().check_parameters()
        alphabet = alphabet_of(self)
        if hasattr(self, "reverse_complement"):
            check_choice(self, "reverse_complement", (False, True))
            if self.reverse_complement and alphabet is not DNA:
                reject(self, "reverse_complement", f"False for {self.alphabet}, which has no second strand")


class ResidueKernel(SequenceKernel):
    """A kernel that needs a fixed set of letters, so it takes DNA or proteins but not text."""

    @property
    def residues(self) -> Alphabet:
        return residues_of(self)

    def check_parameters(self) -> None:
        residues_of(self)
        super().check_parameters()
