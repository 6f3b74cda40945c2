"""The builds for testing must catch what they are there to catch."""

import os
import subprocess
import sys

import pytest

OVERRUN = """
import numpy as np
from strucker._ext.bins import cell_keys

cell_keys(np.zeros((3, 1, 1)), np.zeros((1, 1)), 0, out=np.zeros((2, 1), np.uint64))
"""


@pytest.mark.parametrize(
    ("build", "report"),
    [
        ("checked", "IndexError: Out of bounds on buffer access"),
        ("sanitized", "AddressSanitizer: heap-buffer-overflow"),
    ],
)
def test_a_write_past_the_end_is_caught(build, report):
    if os.environ.get("STRUCKER_BUILD") != build:
        pytest.skip(f"runs in `make test-{build}`")
    assert report in subprocess.run([sys.executable, "-c", OVERRUN], capture_output=True, text=True).stderr
