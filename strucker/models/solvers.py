"""Running libsvm and liblinear so that Ctrl-C is heard."""

import atexit
import contextvars
import ctypes
import threading
from concurrent.futures import Future, wait
from typing import Any

_THREAD_NAME = "strucker-solver"


def fit_interruptibly(solver: Any, X: Any, y: Any, weights: Any) -> Any:
    """`solver.fit`, on a thread that the main one waits for.

    These solvers release the GIL but cannot be stopped. An abandoned one runs on until it or Python ends.
    """
    if threading.current_thread() is not threading.main_thread():
        return solver.fit(X, y, weights)
    outcome: Future = Future()

    def fit() -> None:
        try:
            outcome.set_result(solver.fit(X, y, weights))
        except BaseException as error:
            outcome.set_exception(error)

    context = contextvars.copy_context()
    thread = threading.Thread(target=context.run, args=[fit], name=_THREAD_NAME, daemon=True)
    thread.start()
    while wait([outcome], timeout=0.1).not_done:  # with a timeout, since the signal may go to any thread
        pass
    thread.join()
    return outcome.result()


@atexit.register
def _exit_before_blas_is_unloaded() -> None:
    """An abandoned liblinear would call into OpenBLAS after its destructor, and crash the process.

    The C handler that is registered last runs first, once Python has finished, and receives the exit status.
    """
    if any(thread.name == _THREAD_NAME for thread in threading.enumerate()):
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):  # glibc
            libc.on_exit(libc._exit, None)
