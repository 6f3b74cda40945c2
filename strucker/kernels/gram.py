"""Computing a kernel matrix with a choice of type, place and machines."""

import math
import mmap
import os
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from strucker.data.batch import Batch
from strucker.data.sides import Sides
from strucker.engine.blocks import Grid, Place, choose_side
from strucker.engine.fingerprint import fingerprint
from strucker.engine.progress import Progress
from strucker.engine.store import Store
from strucker.engine.tiles import matrix_for
from strucker.kernels.base import Kernel
from strucker.kernels.foreign import as_kernel

_SAMPLE_SIZE = 256


def gram(
    kernel: Any,
    X: Any,
    Y: Any = None,
    *,
    dtype: DTypeLike = np.float64,
    out: Any = None,
    client: Any = None,
    overwrite: bool = False,
) -> Any:
    """`kernel(X, Y)`, in memory or on disk, from this machine or from a cluster.

    Parameters
    ----------
    kernel : Kernel
        One of ours, or a Gaussian-process kernel of scikit-learn.
    X, Y : items
        The rows and the columns. Without Y, X against itself.
    dtype : float64 or float32
        Values are always computed in float64, and rounded once when they are stored.
    out : array, or path that ends in .npy or .zarr
        An array has its own dtype. A file is written block by block, so it may be larger than memory, and
        appears under its name only when it is finished. Repeat an interrupted call to resume it.
    client : distributed.Client
        Compute the blocks on this Dask cluster.
    overwrite : bool
        Replace a finished matrix at the path. By default the same matrix is reused, and another refused.

    Returns
    -------
    array
        For a path, a read-only memory map or Zarr array.

    Examples
    --------
    >>> from strucker import SpectrumKernel
    >>> gram(SpectrumKernel("dna", k=2, normalize=None), ["ACGT", "ACAC"], dtype=np.float32)
    array([[3., 2.],
           [2., 5.]], dtype=float32)
    """
    kernel = as_kernel(kernel)
    store = Store(out, overwrite) if isinstance(out, str | os.PathLike) else None
    stored = _stored_type(dtype, None if store else out)
    if client is None and (out is None or type(out) is np.ndarray):
        return kernel.compute_matrix(X, Y, stored, out)

    sides = kernel.sides(X, Y)
    if store:
        store.check_space(math.prod(sides.shape) * stored.itemsize)
        return _write(_grid(kernel, sides, stored, client), kernel, store, client)
    out = matrix_for(sides.shape, stored, out)
    grid = _grid(kernel, sides, stored, client)

    def put(place: Place, block: np.ndarray) -> None:
        grid.put(out, place, block)
        _release_pages(out)

    _compute(grid, grid.places(), put, client)
    return out


def _stored_type(dtype: DTypeLike, out: Any) -> np.dtype:
    if not (out is None or hasattr(out, "dtype")):
        raise TypeError(f"out must be an array, or a path that ends in .npy or .zarr, not {out!r}.")
    stored = np.dtype(dtype if out is None else out.dtype)
    if stored not in (np.float32, np.float64):
        raise ValueError(f"A kernel matrix is float32 or float64, not {stored}.")
    return stored


def _grid(kernel: Kernel, sides: Sides, dtype: np.dtype, client: Any) -> Grid:
    n_cores = None if client is None else _cluster().count_cores(client)
    X, Y = sides.encoded()
    side = choose_side(sides.shape, _seconds_per_cell(kernel, [X] if X is Y else [X, Y]), n_cores)
    return Grid(kernel.compute_matrix, X, Y, dtype, side)


def _seconds_per_cell(kernel: Kernel, batches: list[Batch]) -> float:
    samples = [batch[:: len(batch) // _SAMPLE_SIZE + 1] for batch in batches]
    if not all(map(len, samples)):
        return 0
    try:
        work = kernel.work(samples[0], samples[-1])
    except (ValueError, OverflowError):
        return 0  # the item's own block raises this again, with its true number
    return work.seconds() / (work.shape[0] * work.shape[1])


def _write(grid: Grid, kernel: Kernel, store: Store, client: Any) -> Any:
    origin = fingerprint([kernel, grid.X, None if grid.X is grid.Y else grid.Y, grid.dtype.str])
    if not store.is_finished(grid, origin):
        with store.writing(grid, origin) as draft:
            _compute(draft.grid, draft.missing(), draft.put, client)
    return store.load()


def _compute(grid: Grid, places: list[Place], put: Callable[[Place, np.ndarray], None], client: Any) -> None:
    blocks: Any = grid.computed(places) if client is None else _cluster().computed_on(client, grid, places)
    total = len(grid.places())
    with Progress("Kernel matrix") as progress, closing(blocks):
        for done, (place, block) in enumerate(blocks, total - len(places) + 1):
            put(place, block)
            progress.update(done / total)


def _release_pages(out: Any) -> None:
    """The pages of a memory map count as this process's memory until it lets go. The file keeps them."""
    if isinstance(out, np.memmap) and isinstance(out.base, mmap.mmap) and out.mode in ("r+", "w+"):
        out.base.madvise(mmap.MADV_DONTNEED)


def _cluster() -> Any:
    from strucker.engine import cluster  # importing Dask takes a second, and it is optional

    return cluster
