"""Running libsvm and liblinear so that Ctrl-C is heard."""

import contextvars
import threading
from concurrent.futures import Future, wait
from typing import Any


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
    threading.Thread(target=context.run, args=[fit], name="strucker-solver", daemon=True).start()
    while wait([outcome], timeout=0.1).not_done:  # with a timeout, since the signal may go to any thread
        pass
    return outcome.result()
