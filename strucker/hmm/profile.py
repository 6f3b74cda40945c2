"""Profile hidden Markov models of protein and DNA families."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import type_of_target

from strucker._parameters import check_integer, check_number, reject
from strucker.data.alphabets import residues_of
from strucker.data.ragged import row_sums
from strucker.data.sequences import SequenceEncoder, Sequences
from strucker.hmm.base import GenerativeModel
from strucker.hmm.family import Family
from strucker.hmm.hmmer import build_profiles, read_profiles
from strucker.hmm.striped import Profile, StripedProfile

MAX_NODES = 100_000  # a pair of that length takes minutes to train on


class ProfileHMM(GenerativeModel):
    """One or more of HMMER's Plan 7 profiles, with match, insert and delete states (Eddy 2011).

    A profile's score is log2 P(x | profile) / P(x | background), summed over all local alignments with one
    or more hits, and costs O(length x nodes). The Fisher scores are in the softmax logits of each match
    state's emissions, profile after profile. A sequence without any residue scores 0.

    Parameters
    ----------
    alphabet : {"protein", "dna", "rna"}
    n_profiles : int
        How many profiles `fit` learns for each class, each from another seed sequence.
    classes : list or None
        The classes that get profiles; by default all. Leave out a class of unrelated sequences.
    n_iter : int
        Rounds of Baum-Welch.
    pseudocount : float
        The weight of the substitution matrix in each match state, counted in sequences.
    profiles : list or None
        Fixed profiles, as `from_hmmer` and `from_alignment` set them. `fit` then changes nothing.
    random_state : int, RandomState or None
        Chooses the candidate seeds of a large class.

    Attributes
    ----------
    profiles_ : list
        Each has a `name`, and the arrays `emissions`, `transitions` and `background`.

    Examples
    --------
    >>> model = ProfileHMM("protein").fit(["MKWVTFHCLL", "MKWITFHCLV", "MRWVTYHCLL"])
    >>> model.score_samples(["GGMKWVSFHCLIGG", "GGPDEASNQDEPGG"]) > 0
    array([ True, False])
    >>> model.fisher_scores(["MKWV"]).shape  # ten nodes, twenty letters
    (1, 200)
    """

    def __init__(
        self,
        alphabet: str,
        *,
        n_profiles: int = 1,
        classes: Any = None,
        n_iter: int = 5,
        pseudocount: float = 10.0,
        profiles: Sequence[Profile] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.alphabet = alphabet
        self.n_profiles = n_profiles
        self.classes = classes
        self.n_iter = n_iter
        self.pseudocount = pseudocount
        self.profiles = profiles
        self.random_state = random_state

    @classmethod
    def from_hmmer(cls, path: str | PathLike) -> Self:
        """Read every profile of a HMMER file.

        Parameters
        ----------
        path : str or path
            The file may be compressed.
        """
        alphabet, profiles = read_profiles(path)
        return cls(alphabet, profiles=profiles)

    @classmethod
    def from_alignment(cls, path: str | PathLike, alphabet: str | None = None) -> Self:
        """Build what `hmmbuild` would from each alignment in a file.

        Parameters
        ----------
        path : str or path
            Stockholm, aligned FASTA, Clustal or PHYLIP, which may be compressed.
        alphabet : {"protein", "dna", "rna"}, optional
            HMMER tells it from the letters, unless there are too few.
        """
        if alphabet is not None:
            alphabet = residues_of(cls(alphabet)).name
        alphabet, profiles = build_profiles(path, alphabet)
        return cls(alphabet, profiles=profiles)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn profiles from unaligned sequences.

        Parameters
        ----------
        X : list of sequences
            Each has at most 100,000 letters.
        y : array, optional
            If it holds classes, each gets profiles of its own. Otherwise all sequences form one family.
        """
        batch = self.encoder()(X)
        if self.profiles is None:
            random = check_random_state(self.random_state)
            groups = self._groups(batch, y).items()
            self.learned_ = [profile for name, part in groups for profile in self._learn(part, name, random)]
        return self

    @property
    def profiles_(self) -> Sequence[Profile]:
        return self.learned_ if self.profiles is None else self.profiles

    def score_profiles(self, X: Any) -> np.ndarray:
        """HMMER's Forward score in bits, with a row for each sequence and a column for each profile."""
        batch = self._checked(X)
        return np.column_stack([profile.log_odds(batch) for profile in self._striped()]) / np.log(2)

    def log_likelihoods(self, batch: Sequences) -> np.ndarray:
        """For `score_samples`: the bits of the profile that fits best."""
        return self.score_profiles(batch).max(axis=1)

    def differentiate(self, batch: Sequences, scores: np.ndarray) -> np.ndarray:
        parts = np.split(scores, np.cumsum(self._widths())[:-1], axis=1)
        pairs = zip(self._striped(), parts, strict=True)
        return np.column_stack([profile.differentiate(batch, part) for profile, part in pairs])

    def score_units(self) -> np.ndarray:
        return np.ones(sum(self._widths()))

    def encoder(self) -> SequenceEncoder:
        residues = residues_of(self)
        check_integer(self, "n_profiles")
        check_integer(self, "n_iter", low=0)
        check_number(self, "pseudocount")
        if self.profiles is not None and not _are_profiles(self.profiles):
            reject(self, "profiles", "None or profiles, as ProfileHMM.from_hmmer(path) reads them")
        return SequenceEncoder(residues.name)

    def _striped(self) -> list[StripedProfile]:
        return [StripedProfile(profile, residues_of(self)) for profile in self.profiles_]

    def _widths(self) -> list[int]:
        return [len(profile) * residues_of(self).size for profile in self.profiles_]

    def _groups(self, batch: Sequences, y: Any) -> dict[str, Sequences]:
        check_consistent_length(batch, y)
        if self.classes is None and not _has_classes(y):
            return {"all": batch}
        if y is None:
            raise ValueError(f"ProfileHMM needs y to find the classes {self.classes!r}.")
        y = column_or_1d(y)
        present = np.unique(y).tolist()
        wanted = present if self.classes is None else np.ravel(self.classes).tolist()
        if not wanted or not set(wanted) <= set(present):
            reject(self, "classes", f"None or some of the classes in y, {present}")
        return {str(label): batch[y == label] for label in wanted}

    def _learn(self, members: Sequences, name: str, random: np.random.RandomState) -> list[Profile]:
        members = members[row_sums(members.letters < residues_of(self).size, members.offsets) > 0]
        if not len(members):
            raise ValueError(f"ProfileHMM cannot learn the profile {name!r}: its sequences have no residues.")
        if members.lengths.max() > MAX_NODES:
            raise ValueError(
                f"ProfileHMM cannot learn the profile {name!r}: one of its sequences has "
                f"{members.lengths.max():,} letters, and the limit is {MAX_NODES:,}. Cut out the domain."
            )
        family = Family(members, residues_of(self), random)
        return [
            family.learn(seed, self.n_iter, self.pseudocount, name) for seed in family.seeds(self.n_profiles)
        ]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "profiles_")


def _are_profiles(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(p, Profile) for p in value)


def _has_classes(y: Any) -> bool:
    """Whole numbers that are mostly distinct are measurements."""
    if y is None:
        return False
    y = np.array(np.asarray(y).tolist())  # scikit-learn does not look at numbers in an array of objects
    if type_of_target(y) not in ("binary", "multiclass"):
        return False
    return y.dtype.kind not in "iuf" or len(np.unique(y)) <= max(len(y) / 2, 2)
