"""Print the speed table: `python -m benchmarks [WORD ...]` runs the jobs with any word in their name."""

import importlib
import os
import pkgutil
import subprocess
import sys

from benchmarks import jobs
from benchmarks.harness import COLUMNS, JOBS, measure, print_row
from strucker._ext.simd import INSTRUCTION_SET
from strucker.engine.config import thread_count


def main(arguments: list[str]) -> int:
    for module in pkgutil.iter_modules(jobs.__path__):
        importlib.import_module(f"{jobs.__name__}.{module.name}")
    if arguments[:1] == ["--row"]:
        print_row(measure(arguments[1]))
        return 0
    blas = os.environ.get("OPENBLAS_CORETYPE", "unset")
    print(f"{thread_count()} threads, {INSTRUCTION_SET} build, OPENBLAS_CORETYPE {blas}\n")
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    names = [name for name in sorted(JOBS) if any(word.lower() in name.lower() for word in arguments or [""])]
    # A process for each job, so that none inherits another's memory.
    return max(
        (subprocess.call([sys.executable, "-m", "benchmarks", "--row", name]) for name in names), default=1
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
