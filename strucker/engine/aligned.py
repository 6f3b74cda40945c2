"""Arrays for vector instructions. NumPy aligns to 16 bytes, and a load across cache lines counts twice."""

import math

import numpy as np

_LINE_BYTES = 64


def aligned_zeros(*shape: int, dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line.

    >>> aligned_zeros(3, 5).ctypes.data % 64
    0
    """
    room: np.ndarray = np.zeros(math.prod(shape) + _LINE_BYTES, dtype)
    return np.ndarray(shape, dtype, room.data, -room.ctypes.data % _LINE_BYTES)


def aligned_copy(values: np.ndarray, width: int | None = None) -> np.ndarray:
    """With `width`, zeros extend the last axis to it."""
    copy = aligned_zeros(*values.shape[:-1], width or values.shape[-1])
    copy[..., : values.shape[-1]] = values
    return copy
