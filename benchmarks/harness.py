"""Timing a peer and strucker side by side."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from strucker import config_context


def are_close(ours: Any, theirs: Any) -> bool:
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=1e-8, atol=1e-9)


@dataclass(frozen=True)
class Contest:
    peer_name: str
    peer: Callable[[], Any]
    ours: Callable[[], Any]
    # None where the peer's values are known to be wrong or are not comparable.
    agree: Callable[[Any, Any], bool] | None = are_close
    # How many times more work we are given, where the peer is too slow for the whole job.
    peer_scale: float = 1.0


JOBS: dict[str, Callable[[], Contest]] = {}


def job(name: str, *arguments: Any) -> Callable:
    """Register a function that loads its data and returns a contest. Stack it for several rows."""

    def register(prepare: Callable[..., Contest]) -> Callable[..., Contest]:
        JOBS[name] = lambda: prepare(*arguments)
        return prepare

    return register


def best_time(function: Callable[[], Any], patience: float = 2.0, most: int = 100) -> tuple[float, Any]:
    """The best of as many runs as start within `patience` seconds, and the last result."""
    times: list[float] = []
    while sum(times) < patience and len(times) < most:
        result = None  # free the last one first
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes(function: Callable[[], Any]) -> int:
    """The growth of resident memory during a call, sampled every millisecond."""
    process, finished = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.001):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        _result = function()
        samples.append(process.memory_info().rss)
    finally:
        finished.set()
        watcher.join()
    return max(samples) - samples[0]


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def measure(name: str) -> list[str]:
    """One row of the table."""
    contest = JOBS[name]()
    peak = peak_bytes(contest.ours)
    ours, our_result = best_time(contest.ours)
    with config_context(n_threads=1):
        one_thread, _ = best_time(contest.ours, patience=1.0)
    peer, peer_result = best_time(contest.peer, patience=4.0)
    peer *= contest.peer_scale
    agree = "-" if contest.agree is None else "yes" if contest.agree(our_result, peer_result) else "NO"
    result_size = f"{our_result.nbytes / 1e6:.0f}" if isinstance(our_result, np.ndarray) else "-"
    times = [f"{peer:.3g}", f"{ours:.3g}", f"{peer / ours:.1f}", f"{one_thread / ours:.2f}"]
    return [name, contest.peer_name, *times, f"{peak / 1e6:.0f}", result_size, agree]


COLUMNS = ["Job", "Peer", "Peer s", "Ours s", "Ratio", "Thread gain", "Peak MB", "Result MB", "Values agree"]
