"""The `strucker` process."""

import os
import signal
import threading
import time

from strucker.cli.app import INTERRUPTED, main
from strucker.cli.terminal import tell
from strucker.io.atomic import unfinished

_SECONDS_TO_UNWIND = 0.5


def run() -> int:
    """Run the command line so that Ctrl-C ends it, even inside a long compiled call."""
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    threading.Thread(target=_end_on_ctrl_c, args=(signals,), daemon=True).start()
    if (code := main()) == INTERRUPTED:
        os._exit(code)  # Python would wait for the threads that are still computing.
    return code


def _end_on_ctrl_c(signals: int) -> None:
    """Python raises KeyboardInterrupt only once the main thread is back from compiled code."""
    while os.read(signals, 1)[0] != signal.SIGINT:
        pass
    time.sleep(_SECONDS_TO_UNWIND)
    for path in unfinished.copy():
        path.unlink(missing_ok=True)
    tell("Interrupted.")
    os._exit(INTERRUPTED)


if __name__ == "__main__":
    raise SystemExit(run())
