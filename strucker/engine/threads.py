"""Running pieces of a job on all cores."""

import contextvars
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from strucker.engine.config import current, thread_count
from strucker.engine.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

INLINE_SECONDS = 0.002  # below this, starting threads costs more than it gains
PIECE_SECONDS = 0.02  # short enough for Ctrl-C and for an even load

_in_worker = contextvars.ContextVar("strucker_in_worker", default=False)


def piece_seconds(total: float) -> float:
    """How long one piece of a job should take. The thread count has no say, so it cannot change rounding."""
    return min(max(total / 32, INLINE_SECONDS), PIECE_SECONDS)


def split_evenly(cumulative: np.ndarray, pieces: int) -> list[int]:
    """Boundaries that cut items into at most `pieces` runs of like cost. `cumulative` starts with 0."""
    if pieces <= 1:
        return [0, len(cumulative) - 1]
    cuts = np.searchsorted(cumulative, np.arange(1, pieces) * (cumulative[-1] / pieces))
    return sorted({0, *cuts.tolist(), len(cumulative) - 1})


def cumulative_cost(costs: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(costs)])


def map_chunks(function: Callable[[slice], R], seconds: np.ndarray, description: str = "Features") -> list[R]:
    """Call `function` on consecutive runs of items, given each item's rough cost. Results come in order."""
    if seconds.sum() < INLINE_SECONDS:
        return [function(slice(0, len(seconds)))]
    cumulative = cumulative_cost(seconds)
    total = cumulative[-1]
    cuts = split_evenly(cumulative, min(int(total / piece_seconds(total)), len(seconds)))
    chunks = [(slice(start, stop), cumulative[stop] - cumulative[start]) for start, stop in pairwise(cuts)]
    return run(function, chunks, total, description)


def run(
    function: Callable[[T], R], pieces: Iterable[tuple[T, float]], seconds: float, description: str
) -> list[R]:
    """Call `function` on each piece. Each comes with its rough cost, and `seconds` is about their sum."""
    if seconds < INLINE_SECONDS or _in_worker.get():
        return [function(piece) for piece, _ in pieces]
    pieces = iter(pieces)
    first = list(islice(pieces, thread_count()))  # on a large machine, a short job leaves most cores alone
    job, n_threads = _Job(function, chain(first, pieces)), max(len(first), 1)
    executor = ThreadPoolExecutor(n_threads, thread_name_prefix="strucker")
    with capped_blas(1), Progress(description) as progress:  # our threads fill the cores
        try:
            workers = [executor.submit(contextvars.copy_context().run, job.work) for _ in range(n_threads)]
            # The calling thread only waits, so Ctrl-C reaches it even during one very long piece.
            while wait(workers, timeout=0.1).not_done:
                progress.update(job.seconds_done / seconds)
            progress.update(1)
        finally:
            job.cancelled = True
            executor.shutdown(wait=False)
    for worker in workers:
        worker.result()
    if job.errors:
        raise job.errors[min(job.errors)]
    return [job.results[number] for number in range(len(job.results))]


class _Job(Generic[T, R]):
    """Hands out pieces lazily, since a large matrix has millions of them."""

    def __init__(self, function: Callable[[T], R], pieces: Iterable[tuple[T, float]]) -> None:
        self._function = function
        self._pieces = enumerate(pieces)
        self._lock = threading.Lock()
        self.results: dict[int, R] = {}
        self.errors: dict[int, Exception] = {}
        self.seconds_done = 0.0
        self.cancelled = False

    def work(self) -> None:
        _in_worker.set(True)
        while not (self.cancelled or self.errors):
            with self._lock:
                taken = next(self._pieces, None)
            if taken is None:
                return
            number, (piece, seconds) = taken
            try:
                self.results[number] = self._function(piece)
            except Exception as error:
                self.errors[number] = error
            self.seconds_done += seconds


_blas_caps: list[int] = []  # of the blocks that are running, on any thread
_blas_uncapped: list[int] = []
_blas_lock = threading.Lock()


@contextmanager
def capped_blas(count: int | None = None) -> Iterator[None]:
    """Hold BLAS to `count` threads, by default the setting `n_threads`. It also serves as a decorator.

    BLAS has one setting for the whole process, so the lowest cap holds and the last block restores it.
    """
    if not (count := count or current().n_threads):
        yield
        return
    _change_caps(_blas_caps.append, count)
    try:
        yield
    finally:
        _change_caps(_blas_caps.remove, count)


def _change_caps(change: Callable[[int], None], count: int) -> None:
    with _blas_lock:
        if not _blas_caps:
            _blas_uncapped[:] = [library.num_threads for library in _blas()]
        change(count)
        for library, uncapped in zip(_blas(), _blas_uncapped, strict=True):
            library.set_num_threads(min([uncapped, *_blas_caps]))
            # threadpoolctl 3.8 ignores other threads until this one lets go, and one of them may be the last.
            if hasattr(library, "clear_controlling_thread"):
                library.clear_controlling_thread()


@cache
def _blas() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
