import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from strucker import SpectrumKernel, config_context, get_config, set_config
from strucker.engine import progress
from strucker.engine.config import thread_count
from strucker.engine.threads import capped_blas, map_chunks

SLOW = np.full(50, 0.02)


def test_results_come_in_order():
    with config_context(n_threads=3):
        assert sum(map_chunks(lambda chunk: list(range(50))[chunk], SLOW), []) == list(range(50))  # noqa: RUF017


def test_large_jobs_use_every_thread_and_small_ones_none():
    meeting = threading.Barrier(3, timeout=30)
    with config_context(n_threads=3):
        assert sorted(map_chunks(lambda _: meeting.wait(), np.ones(3))) == [0, 1, 2]
        assert map_chunks(lambda _: threading.get_ident(), np.zeros(3)) == [threading.get_ident()]


def test_no_more_threads_start_than_there_are_pieces():
    before = threading.active_count()
    with config_context(n_threads=10**6):
        assert (
            max(map_chunks(lambda _: time.sleep(0.05) or threading.active_count(), np.ones(3))) <= before + 3
        )


def test_the_error_of_the_earliest_piece_is_raised():
    def fail(chunk):
        time.sleep(0.05 * (chunk.start == 0))
        raise ValueError(f"from {chunk.start}.")

    with config_context(n_threads=3), pytest.raises(ValueError, match=r"from 0\."):
        map_chunks(fail, SLOW)


def test_ctrl_c_arrives_during_a_piece_and_cancels_the_rest():
    started, release = [], threading.Event()

    def piece(chunk):
        started.append(threading.current_thread())
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(30)

    with config_context(n_threads=1), pytest.raises(KeyboardInterrupt):
        map_chunks(piece, SLOW)
    assert started[0].is_alive()
    release.set()
    started[0].join()
    assert len(started) == 1


def threaded_sum():
    with config_context(n_threads=2):
        return SpectrumKernel("dna", normalize=None)(["ACGTTGCA" * 20] * 1500).sum()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_from_several_threads_and_after_fork():
    expected, blas = threaded_sum(), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: threaded_sum(), range(3))) == [expected] * 3
    assert threadpool_info() == blas
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threaded_sum).get(60) == expected


def test_whichever_thread_ends_last_restores_blas():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    def set_count(count):
        setter = threading.Thread(target=threadpool_limits, args=(count, "blas"))  # it keeps no control
        setter.start()
        setter.join()

    before, first, second = max(counts(), default=1), capped_blas(1), capped_blas(1)
    set_count(2)
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            during = counts()
        after = counts()
    set_count(before)
    assert during <= {1}
    assert after <= {2}


def test_thread_settings(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
    set_config(n_threads=5)
    try:
        with config_context(progress=False):
            assert (thread_count(), get_config()["progress"]) == (5, False)
    finally:
        set_config(n_threads=None)
    assert get_config()["progress"] is None
    with pytest.raises(ValueError, match="n_threads must be"):
        set_config(n_threads=0)
    with pytest.raises(ValueError, match="device must be one of 'cpu'"):
        set_config(device="cuda")
    with pytest.raises(TypeError, match="no setting 'threads'"):
        set_config(threads=2)


@pytest.mark.parametrize(
    ("setting", "terminal", "delay", "shown"),
    [
        (True, False, 0, True),
        (None, True, 0, True),
        (None, False, 0, False),
        (False, True, 0, False),
        (True, True, 99, False),
    ],
)
def test_progress(monkeypatch, capsys, setting, terminal, delay, shown):
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    monkeypatch.setattr("rich.console.Console.is_terminal", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with config_context(progress=setting):
        map_chunks(lambda _: None, SLOW, "Counting")
    captured = capsys.readouterr()
    assert ("Counting" in captured.err, captured.out) == (shown, "")


def test_a_bar_leaves_standard_output_alone(monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress.Progress("Waiting") as bar:
        bar.update(0.5)
        print("result")
    captured = capsys.readouterr()
    assert "Waiting" in captured.err
    assert captured.out == "result\n"
