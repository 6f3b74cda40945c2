"""Settings that change how a result is computed, never the result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from typing import Any

import joblib

from strucker._parameters import check_choice, check_integer


@dataclass(frozen=True)
class Config:
    n_threads: int | None = None
    progress: bool | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        check_integer(self, "n_threads", optional=True)
        check_choice(self, "progress", (None, True, False))
        check_choice(self, "device", ("cpu",))


_global = Config()
_overrides: ContextVar[dict[str, Any] | None] = ContextVar("strucker_config", default=None)


def current() -> Config:
    overrides = _overrides.get()
    return replace(_global, **overrides) if overrides else _global


def get_config() -> dict[str, Any]:
    """The settings in force, as `set_config` takes them."""
    return asdict(current())


def set_config(**settings: Any) -> None:
    """Change settings for the whole process.

    Parameters
    ----------
    n_threads : int or None
        None uses every core, within `OMP_NUM_THREADS` and the container's quota. A number also caps
        the BLAS threads of a model.
    progress : bool or None
        Whether jobs that pass two seconds show a bar. None shows it on a terminal or in a notebook.
    device : {"cpu"}
        No kernel runs on a GPU.
    """
    global _global
    _global = _changed(settings)


@contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """Change the settings of `set_config` within a `with` block, for the calling thread.

    >>> with config_context(n_threads=1):
    ...     get_config()["n_threads"]
    1
    """
    _changed(settings)  # validates them
    token = _overrides.set({**(_overrides.get() or {}), **settings})
    try:
        yield
    finally:
        _overrides.reset(token)


def _changed(settings: dict[str, Any]) -> Config:
    for unknown in settings.keys() - vars(_global).keys():
        raise TypeError(f"There is no setting {unknown!r}. The settings are {', '.join(vars(_global))}.")
    return replace(_global, **settings)


def thread_count() -> int:
    if chosen := current().n_threads:
        return chosen
    cores = joblib.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(cap)) if cap.isdigit() and int(cap) > 0 else cores
