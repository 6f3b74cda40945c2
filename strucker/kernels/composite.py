"""What kernels made of other kernels share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from strucker._parameters import reject
from strucker.data.batch import Encoder
from strucker.data.joint import ColumnEncoder, JointEncoder
from strucker.engine.tiles import Fill, Work
from strucker.engine.triangles import dot
from strucker.kernels.base import Kernel, Linearization, ScikitKernel
from strucker.kernels.foreign import as_kernel


class Composite(Kernel):
    """Passes encoding, fitting and tuning on to its parts. Parts with equal encoders share one batch."""

    def parts(self) -> list[Kernel]:
        return [as_kernel(child) for _, child in self.children()]

    def batch_for(self, part: Kernel, X: Any) -> Any:
        encoder = part.encoder()
        return X if encoder == X.encoder else X.part(encoder)

    def bound(self, X: Any) -> list[tuple[Kernel, Any]]:
        """Each part, with the items as it reads them."""
        return [(part, self.batch_for(part, X)) for part in self.parts()]

    def encoder(self) -> Encoder:
        return JointEncoder.of(part.encoder() for part in self.parts())

    def check_parameters(self) -> None:
        super().check_parameters()
        for part in self.parts():
            part.check_parameters()

    @property
    def learns(self) -> bool:
        return any(part.learns for part in self.parts())

    def learn(self, X: Any, y: Any) -> None:
        for part, batch in self.bound(X):
            part.fit(batch, y)

    def search_space(self, X: Any) -> np.ndarray:
        inner = [part.search_space(batch) for part, batch in self.bound(X)]
        return np.vstack([self._own_search_space(X), *inner])

    def is_stationary(self) -> bool:
        return all(part.is_stationary() for part in self.parts())

    @property
    def requires_vector_input(self) -> bool:
        encoder = self.encoder()
        reads_columns = any(isinstance(one, ColumnEncoder) for one in getattr(encoder, "encoders", [encoder]))
        return not reads_columns and any(part.requires_vector_input for part in self.parts())

    def __sklearn_is_fitted__(self) -> bool:
        return all(part.__sklearn_is_fitted__() for part in self.parts())


class Wrapper(Composite):
    """A composite of the one part `kernel`. Unless a subclass says otherwise, it has that part's values."""

    kernel: Any

    def children(self) -> list[tuple[str, ScikitKernel]]:
        return [("kernel", self.kernel)]

    def work(self, X: Any, Y: Any) -> Work:
        [(part, rows)] = self.bound(X)
        return part.work(rows, rows if X is Y else self.batch_for(part, Y))

    def diagonal(self, X: Any) -> np.ndarray:
        [(part, batch)] = self.bound(X)
        return part.diagonal(batch)

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        [(part, batch)] = self.bound(X)
        return part.gradients(batch, K)

    def linearize_free(self, X: Any, memo: dict) -> Linearization:
        [(part, batch)] = self.bound(X)
        return part.linearize(batch, memo)


class Elementwise(Composite):
    """Each value is a function of the parts' values for the same pair, so it is made tile by tile."""

    @abstractmethod
    def combine(self, values: Iterator[np.ndarray], out: np.ndarray) -> None:
        """Fill `out` from each part's values, which it must neither change nor keep."""

    @abstractmethod
    def sensitivity(self, index: int, values: Sequence[np.ndarray]) -> Any:
        """The derivative of the result in the values of one part."""

    def own_gradients(self, values: Sequence[np.ndarray]) -> Iterator[tuple[float, np.ndarray]]:
        """The derivative in each of this kernel's own free parameters, as a factor and an array."""
        return iter(())

    def terms(self, parts: list[Linearization]) -> list[tuple[float, np.ndarray]] | None:
        """See `Linearization`."""
        return None

    def work(self, X: Any, Y: Any) -> Work:
        works = [part.work(rows, self.batch_for(part, Y)) for part, rows in self.bound(X)]

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            def tiles(scratch: np.ndarray) -> Iterator[np.ndarray]:
                for work in works:
                    work.fill(rows, columns, scratch)
                    yield scratch

            self.combine(tiles(np.empty(out.shape)), out)

        return _joint_work(fill, works)

    def diagonal(self, X: Any) -> np.ndarray:
        out = np.empty(len(X))
        self.combine((part.diagonal(batch) for part, batch in self.bound(X)), out)
        return out

    def gradients(self, X: Any, K: np.ndarray) -> Iterator[np.ndarray]:
        bound = self.bound(X)
        values = [part(batch) for part, batch in bound]
        yield from (factor * array for factor, array in self.own_gradients(values))
        for index, (part, batch) in enumerate(bound):
            if part.n_dims:
                sensitivity = self.sensitivity(index, values)
                yield from (sensitivity * gradient for gradient in part.gradients(batch, values[index]))

    def linearize_free(self, X: Any, memo: dict) -> Linearization:
        parts = [
            part.linearize(batch, memo.setdefault(index, {}))
            for index, (part, batch) in enumerate(self.bound(X))
        ]
        values = [part.values for part in parts]
        out = np.empty_like(values[0])
        self.combine(iter(values), out)

        def contract(W: np.ndarray) -> np.ndarray:
            own = [factor * dot(W, array) for factor, array in self.own_gradients(values)]
            inner = [
                part.contract(W * self.sensitivity(index, values))
                for index, part in enumerate(parts)
                if part.contract
            ]
            return np.concatenate([own, *inner])

        return Linearization(out, contract, self.terms(parts))


def _joint_work(fill: Fill, works: list[Work]) -> Work:
    """Work that does all of `works`, with its costs spread as those of the slowest."""
    slowest = max(works, key=Work.seconds)
    return Work(
        fill,
        slowest.row_costs * (sum(map(Work.seconds, works)) / (slowest.seconds() or 1)),
        slowest.column_costs,
        height=slowest.height,
        width=slowest.width,
        patience=slowest.patience,
        max_cells=min(slowest.max_cells, 2**15),  # several tiles share the cache
    )


class NamedParts(Elementwise):
    """Holds `kernels`, a list of (name, kernel), and offers their parameters as `name__parameter`."""

    kernels: Any

    def children(self) -> list[tuple[str, ScikitKernel]]:
        if not self._are_pairs():
            reject(self, "kernels", "a non-empty list of (name, kernel)")
        return list(self.kernels)

    def check_parameters(self) -> None:
        names = [name for name, _ in self.children()]
        taken = super().get_params(deep=False)
        if len(set(names)) < len(names) or any("__" in name or name in taken for name in names):
            reject(self, "kernels", f"named distinctly, without '__', and none of {sorted(taken)}")
        super().check_parameters()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name, kernel in self.kernels if deep and "kernels" in params and self._are_pairs() else ():
            params[name] = kernel
            params.update({f"{name}__{key}": value for key, value in kernel.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        self.kernels = params.pop("kernels", self.kernels)
        if self._are_pairs() and any(name in params for name, _ in self.kernels):
            self.kernels = [(name, params.pop(name, kernel)) for name, kernel in self.kernels]
        return super().set_params(**params)

    def _are_pairs(self) -> bool:
        def is_pair(entry: Any) -> bool:
            is_sized = isinstance(entry, tuple | list) and len(entry) == 2
            return is_sized and isinstance(entry[0], str) and isinstance(entry[1], ScikitKernel)

        return (
            isinstance(self.kernels, list | tuple) and bool(self.kernels) and all(map(is_pair, self.kernels))
        )
