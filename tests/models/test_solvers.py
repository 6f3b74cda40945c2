import platform
import subprocess
import sys
from pathlib import Path

import pytest

import strucker

# A handler that prints stands for the destructors.
SCRIPT = """
import ctypes, signal, sys, time
from strucker.models.solvers import fit_interruptibly

class Solver:
    def fit(self, X, y, weights):
        if sys.argv[1] == "abandoned":
            time.sleep(0.05)
            signal.raise_signal(signal.SIGINT)
            time.sleep(600)

libc = ctypes.CDLL(None)
libc.strdup.restype = ctypes.c_void_p
words = ctypes.c_char_p(libc.strdup(b" destroyed"))
libc["__cxa_atexit"](libc.puts, words, None)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    fit_interruptibly(Solver(), None, None, None)
finally:
    print("flushed", end="")
    sys.exit(3)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has on_exit")
@pytest.mark.parametrize(
    ("solver", "output"), [("abandoned", b"flushed"), ("finished", b"flushed destroyed\n")]
)
def test_only_an_abandoned_solver_makes_the_exit_skip_destructors(solver, output):
    command, root = [sys.executable, "-c", SCRIPT, solver], Path(strucker.__file__).parents[1]
    ended = subprocess.run(command, cwd=root, capture_output=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (3, output)
