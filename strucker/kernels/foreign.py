"""scikit-learn's Gaussian-process kernels under our contract."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel as ScikitKernel

from strucker.data.batch import Batch, Encoder, is_one_column
from strucker.data.vectors import VectorEncoder, Vectors
from strucker.engine.products import CELL_SECONDS
from strucker.engine.tiles import Work
from strucker.kernels.base import Kernel


def as_kernel(kernel: object) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, ScikitKernel):
        return ForeignKernel(kernel)
    raise TypeError(f"Expected a kernel of strucker or sklearn.gaussian_process.kernels, not {kernel!r}.")


def holds_foreign(kernel: Any) -> bool:
    """scikit-learn's kernels may add white noise, which depends on the call and not only on the pair."""
    return not isinstance(kernel, Kernel) or any(holds_foreign(child) for _, child in kernel.children())


def stored_work(K: np.ndarray) -> Work:
    """The tiles of a matrix that is already there."""
    return Work.uniform(lambda rows, columns, out: np.copyto(out, K[rows, columns]), K.shape, CELL_SECONDS)


@dataclass(frozen=True, eq=False, repr=False)
class Objects(Batch):
    """Items of any kind, left as they are."""

    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: slice | np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        return replace(batches[0], values=np.concatenate([batch.values for batch in batches]))

    def is_valid(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.ndim == 1


@dataclass(frozen=True)
class ObjectEncoder(Encoder):
    def as_items(self, X: Any) -> Any:
        has_rows = getattr(X, "ndim", None) == 2 and not is_one_column(X)
        return list(np.asarray(X)) if has_rows else super().as_items(X)

    def encode(self, items: list[Any]) -> Objects:
        return Objects(self, np.fromiter(items, object, len(items)))

    def _accept(self, batch: Batch) -> Batch:
        # A scikit-learn sum or product may hold a kernel of ours, which reads its own encoded items.
        return batch if batch.encoder == self else self.encode(list(batch))


class ForeignKernel(Kernel):
    """Evaluates the whole matrix at once, since `WhiteKernel` would not recognise its diagonal in a tile."""

    def __init__(self, kernel: ScikitKernel) -> None:
        self.kernel = kernel

    def encoder(self) -> Encoder:
        return VectorEncoder() if self.requires_vector_input else ObjectEncoder()

    def work(self, X: Any, Y: Any) -> Work:
        return stored_work(self.kernel(X.values, None if X is Y else Y.values))

    def diagonal(self, X: Any) -> np.ndarray:
        return self.kernel.diag(X.values)

    def children(self) -> list[tuple[str, ScikitKernel]]:
        return [("kernel", self.kernel)]

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        yield from np.moveaxis(self.kernel(X.values, eval_gradient=True)[1], 2, 0)

    def search_space(self, X: Any) -> np.ndarray:
        space, first = super().search_space(X), 0
        for free in (parameter for parameter in self.hyperparameters if not parameter.fixed):
            rows, first = space[first : first + free.n_elements], first + free.n_elements
            if free.name.endswith("length_scale") and isinstance(X, Vectors):
                rows[:, 1] = np.clip(np.log(X.typical_distance(len(rows) > 1)), rows[:, 0], rows[:, 2])
        return space

    def is_stationary(self) -> bool:
        return self.kernel.is_stationary()

    @property
    def requires_vector_input(self) -> bool:
        return self.kernel.requires_vector_input
