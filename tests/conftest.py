import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from strucker.engine import threads

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests of interruption need it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    build = os.environ.get("STRUCKER_BUILD") or "release"
    if build != "release" and Path(threads.__file__).parents[3].name != build:
        raise pytest.UsageError(f"The tests import {threads.__file__}, which is not of the {build} build.")


@pytest.fixture
def public_data():
    if "STRUCKER_DATA" not in os.environ:
        pytest.skip("STRUCKER_DATA is not set")
    return Path(os.environ["STRUCKER_DATA"])


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Make small inputs take the path of large ones: many tiles, on threads."""
    monkeypatch.setattr(threads, "INLINE_SECONDS", 1e-9)
    monkeypatch.setattr(threads, "PIECE_SECONDS", 1e-5)
