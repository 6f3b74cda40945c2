"""Batches of encoded items, and the encoders that make them."""

import dataclasses
import pickle
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import groupby
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np

T = TypeVar("T")

_LARGE_BYTES = 2**19  # only what a kernel has learned is larger, and each fit makes that anew


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Batch(ABC):
    """Immutable, encoded items. A slice, mask or list of indices selects a smaller batch."""

    encoder: "Encoder"

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: slice | np.ndarray) -> Self:
        """Select by valid non-negative indices, or by a slice with a start, a stop and step 1."""

    @classmethod
    @abstractmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Join one or more batches from the same encoder."""

    @abstractmethod
    def is_valid(self) -> bool:
        """Whether the arrays fit together. Ask before compiled code reads a batch that came from a file."""

    def for_storage(self) -> Self:
        """What a model must keep of these items to compare others against them."""
        return self

    def cached(self, owner: object, name: str, compute: Callable[[], T]) -> T:
        """`compute()`, remembered for as long as `owner` lives and its attributes stay the same."""
        try:
            state, large = _snapshot(owner)
        except (pickle.PicklingError, AttributeError, TypeError):
            return compute()  # a change in such an owner could go unnoticed
        cache = vars(self).setdefault("_cache", _Cache())
        key = (id(owner), name)
        entry = cache.get(key)
        if entry is None or entry[0] != state:
            entry = cache[key] = (state, compute(), (large, cache.evict_with(owner, key)))
        return entry[1]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and key[1:] == (Ellipsis,):  # how scikit-learn selects rows
            key = key[0]
        if isinstance(key, Integral):
            return Item(self, range(len(self))[int(key)])
        if isinstance(key, slice) and key.step in (None, 1):
            start, stop, _ = key.indices(len(self))
            return self if stop - start == len(self) else self.take(slice(start, max(start, stop)))
        return self.take(np.arange(len(self))[key])

    def __iter__(self) -> Iterator["Item"]:
        return (Item(self, index) for index in range(len(self)))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<{len(self)} items from {self.encoder}>"


def _snapshot(owner: object) -> tuple[object, list[Any]]:
    """A value that changes with the attributes. Large arrays count by their address, so keep them alive."""
    large = []

    def is_small(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes <= _LARGE_BYTES:
            return True
        large.append(np.frombuffer(buffer.raw(), np.uint8))
        return False

    pickled = pickle.dumps(vars(owner), 5, buffer_callback=is_small)
    return (pickled, [array.ctypes.data for array in large]), large


class _Cache(dict[tuple[int, str], tuple[object, Any, object]]):
    def evict_with(self, owner: object, key: tuple[int, str]) -> object:
        # A strong reference from the callback would be a cycle, and keep large arrays until a collection.
        cache = weakref.ref(self)
        return weakref.ref(owner, lambda _: (cache() or _Cache()).pop(key, None))


@dataclasses.dataclass(frozen=True, eq=False)
class Item:
    """One item of a batch. It has no length, so NumPy leaves it whole."""

    batch: Batch
    index: int


@dataclasses.dataclass(frozen=True)
class Encoder(ABC):
    """Turns items into a batch. Equal encoders give equal batches, so kernels can share the work."""

    def __call__(self, X: Any) -> Any:
        if isinstance(X, Batch):
            return self._accept(X)
        items = self.as_items(X)
        if len(items) and isinstance(items, list) and all(isinstance(item, Item) for item in items):
            return self._gather(items)
        return self.encode(items)

    @abstractmethod
    def encode(self, items: Any) -> Batch:
        """Validate and encode what `as_items` returned."""

    def is_item(self, X: object) -> bool:
        """Whether X is a single item, which would otherwise be taken apart."""
        return isinstance(X, str | bytes)

    def as_items(self, X: Any) -> Any:
        ndim = getattr(X, "ndim", None)
        if self.is_item(X) or not isinstance(X, Iterable) or isinstance(X, Set | Mapping) or ndim == 0:
            remedy = "its .X" if hasattr(X, "X") else "a list, as in [item]"
            raise NotAListError(f"Expected a list of items, but got one {type(X).__name__}: pass {remedy}.")
        if ndim == 2 and not is_one_column(X):
            shape = np.asarray(X).shape
            raise NotAListError(
                f"Expected a list of items, but got a 2-D table of shape {shape}: pass a list, or "
                "the one column that holds the items. scikit-learn's Gaussian processes turn a list of "
                "graphs, Seq objects or token lists into such a table: give them kernel.encode(items)."
            )
        return list(np.asarray(X)[:, 0] if ndim == 2 else X)

    def _accept(self, batch: Batch) -> Batch:
        if batch.encoder != self:
            raise ValueError(
                f"These items were encoded by {batch.encoder}, but this kernel needs {self}. "
                "Pass the original items."
            )
        return batch

    def _gather(self, items: list[Item]) -> Batch:
        parts = [
            self._accept(batch).take(np.array([item.index for item in run]))
            for batch, run in groupby(items, lambda item: item.batch)
        ]
        return parts[0] if len(parts) == 1 else parts[0].concatenate(parts)


def is_one_column(table: Any) -> bool:
    """Whether a 2-D table is a single column of strings or objects."""
    return table.shape[1] == 1 and (array := np.asarray(table)).ndim == 2 and array.dtype.kind in "OUST"


class NotAListError(TypeError, ValueError):
    """One item, or a table, stands where a list of items is due."""


class ItemError(TypeError, ValueError):
    """An item cannot be used. `index` is its position from 0, and `side` names its list if there are two."""

    def __init__(self, index: int, problem: str, side: str = "") -> None:
        super().__init__(index, problem, side)
        self.index = index
        self.problem = problem
        self.side = side

    def __str__(self) -> str:
        return f"Cannot use item {self.index}{self.side and f' of {self.side}'}: {self.problem}"
