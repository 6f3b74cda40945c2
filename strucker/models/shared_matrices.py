"""One kernel matrix for all the folds and candidates of a search that can use it."""

import io
import pickle
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, Self

import numpy as np

from strucker.data.batch import Batch, Encoder
from strucker.engine.config import config_context, get_config
from strucker.engine.memory import fits
from strucker.engine.tiles import Work
from strucker.kernels.base import Kernel
from strucker.kernels.foreign import holds_foreign
from strucker.models.precomputed import MatrixEncoder, MatrixRows, Precomputed

_SPARE_BYTES = 2**30  # for the matrices of kernels whose turn is over, since the final fit may want one


class _ByIdentity(pickle.Pickler):
    def persistent_id(self, value: Any) -> int | None:
        return id(value) if isinstance(value, type | FunctionType) else None


def fingerprint(kernel: Any) -> bytes:
    """Equal for kernels in the same state, even if they hold a lambda."""
    pickler = _ByIdentity(buffer := io.BytesIO())
    pickler.fast = True  # or the bytes would depend on which equal values are the same object
    pickler.dump(kernel)
    return buffer.getvalue()


class MatrixStore:
    """All the items of a search, with their encodings and matrices."""

    def __init__(self, X: Any) -> None:
        self.X = X
        self._config = get_config()
        self._batches: dict[Encoder, Batch] = {}
        self._matrices: dict[tuple[bytes, bytes], tuple[Kernel, np.ndarray]] = {}
        self._lock = threading.RLock()

    def encoded(self, kernel: Kernel) -> Any:
        with self._lock:
            if (encoder := kernel.encoder()) not in self._batches:
                self._batches[encoder] = encoder(self.X)
            return self._batches[encoder]

    def matrix(self, kernel: Kernel, train: np.ndarray, y: Any) -> tuple[Kernel, np.ndarray]:
        """The kernel fitted on the items `train`, and its matrix of all items."""
        key = fingerprint(kernel), train.tobytes() if kernel.learns and not kernel._is_frozen else b""
        with self._lock, config_context(**self._config):
            if key not in self._matrices:
                items = self.encoded(kernel)
                self._make_room(key[0], 8 * len(items) ** 2)
                kernel.fit(items[train], y)
                self._matrices[key] = kernel, kernel(items)
            return self._matrices[key]

    def _make_room(self, current: bytes, size: int) -> None:
        for key in list(self._matrices):
            is_spare = key[0] != current and len(self._matrices) * size > _SPARE_BYTES
            if is_spare or not fits(3 * size):
                del self._matrices[key]


@dataclass(frozen=True)
class _RowEncoder(Encoder):
    def encode(self, items: Any) -> Batch:
        raise TypeError("During a KernelSearchCV, a scorer can only pass the model the X that it was given.")


@dataclass(frozen=True, eq=False, repr=False)
class SharedItems(Batch):
    """Some of the items of a store. To a splitter or a scorer, it reads as a list of the original items."""

    store: MatrixStore
    rows: np.ndarray

    @classmethod
    def of(cls, X: Any) -> Self:
        return cls(_RowEncoder(), MatrixStore(X), np.arange(len(X)))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return replace(batches[0], rows=np.concatenate([batch.rows for batch in batches]))

    def is_valid(self) -> bool:
        return False  # it lives only as long as its search

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return getattr(self.store.X, "iloc", self.store.X)[self.rows[key]]
        return super().__getitem__(key)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def encoded(self, kernel: Kernel) -> Batch:
        return self if isinstance(kernel, Lookup) else self.store.encoded(kernel)[self.rows]

    def stand_in(self, kernel: Kernel) -> Kernel:
        """A kernel with the same values that looks them up, where that is possible."""
        return kernel if holds_foreign(kernel) or not fits(16 * len(self.store.X) ** 2) else Lookup(kernel)


class Lookup(Kernel):
    """Reads the values of `kernel` from a store."""

    learns = True

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def learn(self, X: SharedItems, y: Any) -> None:
        self.fitted_, self.values_ = X.store.matrix(self.kernel, X.rows, y)

    def encoder(self) -> Encoder:
        return _RowEncoder()

    def work(self, X: SharedItems, Y: SharedItems) -> Work:
        return Precomputed().work(
            *(MatrixRows(MatrixEncoder(), self.values_, side.rows, None) for side in (X, Y))
        )

    def diagonal(self, X: SharedItems) -> np.ndarray:
        return self.values_.diagonal()[X.rows]
