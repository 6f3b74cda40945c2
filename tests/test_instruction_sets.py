import os
import subprocess
import sys
from pathlib import Path

import pytest

from strucker._ext.cpu import instruction_sets
from strucker._ext.simd import INSTRUCTION_SET

TESTS = Path(__file__).parent
VECTORISED = [
    "engine/test_distances.py",
    "engine/test_products.py",
    "hmm",
    "kernels/graph",
    "kernels/sequence",
    "kernels/test_base.py",
    "models/test_nadaraya_watson.py",
    "models/test_ridge.py",
    "explanation/test_explain.py::test_both_methods_agree_on_many_windows",
]


def run_python(instruction_set, *arguments):
    environment = {**os.environ, "STRUCKER_SIMD": instruction_set}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["baseline", "avx2", "avx512"])
def test_the_other_builds_pass_the_same_tests(name):
    if name not in instruction_sets():
        pytest.skip(f"{name} is not built, or this processor lacks it")
    loaded = run_python(name, "-c", "from strucker._ext.simd import tiles; print(tiles.__file__)")
    assert Path(loaded.stdout).parent.name == name
    if name != INSTRUCTION_SET:
        result = run_python(name, "-m", "pytest", "-qx", *(str(TESTS / path) for path in VECTORISED))
        assert result.returncode == 0, result.stdout


def test_an_unknown_build_is_refused():
    assert (
        "this processor runs only: baseline" in run_python("sse9", "-c", "import strucker._ext.simd").stderr
    )
