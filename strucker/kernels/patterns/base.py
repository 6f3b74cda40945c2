"""What a kernel says about its patterns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from strucker.engine.counts import Counts


class NoFeaturesError(ValueError):
    """The kernel is no inner product of features that can be listed."""


class Occurrences(NamedTuple):
    """Item i has the entries `offsets[i]:offsets[i + 1]`. Each is a pattern's key, or 0 for none."""

    keys: np.ndarray
    offsets: np.ndarray


# From a run of items, their rows among all and their occurrences, to a value for each entry and, unless
# `Patterns.spread` gives it, for each place.
Splitter = Callable[[Any, slice, Occurrences], tuple[np.ndarray, np.ndarray | None]]


@dataclass(frozen=True)
class Patterns(ABC):
    """The patterns of one kernel. A place is a letter or a node."""

    kernel: Any

    @abstractmethod
    def occurrences(self, X: Any) -> Occurrences: ...

    @abstractmethod
    def names(self, X: Any, entries: np.ndarray) -> list[str]:
        """What these entries of `occurrences(X)` are."""

    @abstractmethod
    def spread(self, X: Any, values: np.ndarray) -> np.ndarray:
        """Hand each entry's value to the places that its pattern covers."""

    @abstractmethod
    def places(self, X: Any) -> np.ndarray:
        """Where each item's places start."""

    def seconds(self, X: Any) -> np.ndarray:
        """Roughly how long each item's occurrences take."""
        return self.kernel.feature_seconds(X)

    def features(self, X: Any) -> Counts:
        """Counts whose product is the raw kernel."""
        return self.kernel.all_features(X)

    def references(self, Y: Any) -> Counts:
        """Counts whose product with the plain occurrences of another item is the raw kernel."""
        return self.features(Y)

    def readings(self, X: Any, size: int) -> np.ndarray:
        """A row for each occurrence, of the entries that read it. A row may repeat its only entry."""
        return np.arange(size).reshape(-1, self.strands)

    @property
    def strands(self) -> int:
        """How many entries in a row are readings of the same occurrence."""
        return 1 + bool(getattr(self.kernel, "reverse_complement", False))
