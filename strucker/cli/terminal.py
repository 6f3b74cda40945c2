"""Messages on standard error. What comes from a user's file stays text."""

import gc
import logging
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any

from strucker.cli.options import Running

log = logging.getLogger("strucker.cli")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u2028\u2029\ud800-\udfff]")


def printable(text: object) -> str:
    """With control characters spelled out, so that none can steer the terminal or break a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def tell(text: object) -> None:
    with suppress(OSError):  # The work is still wanted when nobody reads its messages.
        print(printable(text), file=sys.stderr, flush=True)


class _Teller(logging.Handler):
    """Tells each message once, since every fold would repeat it."""

    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = "Warning: " * (record.levelno >= logging.WARNING) + record.getMessage()
        if text not in self._told:
            self._told.add(text)
            tell(text)


@contextmanager
def session(running: Running, module: str) -> Iterator[Any]:
    """Import a module of commands, which `--help` does without, and apply the options that all have."""
    # The imports make many objects and no garbage. Searching them, now and at exit, takes a fifth of a run.
    gc.disable()
    try:
        commands = import_module(f"strucker.cli.{module}")
    finally:
        gc.freeze()
        gc.enable()
    from threadpoolctl import threadpool_limits

    from strucker.engine.config import config_context

    log.handlers, log.propagate = [_Teller()], False
    log.setLevel(logging.WARNING if running.quiet else logging.INFO)
    settings = config_context(n_threads=running.threads, progress=False if running.quiet else None)
    limits = threadpool_limits(running.threads) if running.threads else nullcontext()
    with settings, limits, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: log.warning(" ".join(str(message).split()))
        yield commands
