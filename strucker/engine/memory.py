"""Refusing at once what cannot fit, instead of swapping or being killed later."""

import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

ON_DISK = "Write it to disk with gram(kernel, X, out='K.npy'), or on the command line with -o K.npy."
LOW_RANK = "Put Nystroem(kernel, n_components=1000) before a linear model, which needs no such matrix."
FEATURES = (
    "FeatureSVC and FeatureSVR need no such matrix (on the command line, --model feature-svm). "
    "Give them n_components=1000 if the kernel has no explicit features."
)
INDUCING = (
    "A Gaussian process with n_inducing=1000 approximates it in far less "
    "(on the command line, --model gp --param n_inducing=1000)."
)

_ALWAYS_FITS = 2**26
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For control groups of version 2 and 1: the file with the limit, and the statistic that cannot be reclaimed.
_GROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def available_bytes() -> int:
    """The least that the machine, the container or batch job, and `ulimit -v` leave."""
    room = [psutil.virtual_memory().available, *_room_in_groups()]
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    if cap != resource.RLIM_INFINITY:
        room.append(cap - psutil.Process().memory_info().vms)
    return max(min(room), 0)


def _room_in_groups() -> Iterator[int]:
    """A container sees its limit at the root. Slurm and systemd set theirs on a group above the process."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller in _GROUP_FILES:
            limit_file, statistic = _GROUP_FILES[controller]
            group = Path(own.lstrip("/"))
            for folder in (_GROUPS / controller / name for name in (group, *group.parents)):
                with suppress(OSError, ValueError, KeyError):  # not visible from here, or its limit is "max"
                    limit = int((folder / limit_file).read_text())
                    used = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))[statistic]
                    yield limit - int(used)


def fits(n_bytes: float) -> bool:
    return n_bytes <= _ALWAYS_FITS or n_bytes <= available_bytes()


def check_memory(n_bytes: float, what: str, remedy: str) -> None:
    if not fits(n_bytes):
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, but {available_bytes() / 1e9:,.1f} GB of memory "
            f"are available. {remedy}"
        )


def check_matrix(rows: int, columns: int, itemsize: int = 8, remedy: str = ON_DISK) -> None:
    check_memory(rows * columns * itemsize, f"A {rows:,} x {columns:,} kernel matrix", remedy)
