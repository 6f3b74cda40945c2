"""Writing a file whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

#: The temporary files being written, for a process that must end without unwinding.
unfinished: set[Path] = set()


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether it is a pipe or a device, which must stay what it is."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def check_writable(path: str | os.PathLike[str]) -> None:
    """A rename would get past the protection of a read-only file, so that is asked about too."""
    final = Path(path).resolve()
    if not final.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {final.parent}.")
    for place in filter(Path.exists, (final, final.parent)):
        if not os.access(place, os.W_OK):
            raise PermissionError(f"Cannot write {path}: {place} is read-only.")


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the user's name for a file into a system error, which has none or that of a temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno in (None, errno.EPIPE):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that replaces `path` only when the block ends without an error."""
    if is_stream(path):
        with writing(path), open(path, "wb") as file:
            yield file
        return
    check_writable(path)
    final = Path(path).resolve()
    partial = final.with_name(f".{uuid.uuid4().hex}.partial")
    unfinished.add(partial)
    try:
        with writing(path):
            with open(partial, "xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(final, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
        unfinished.remove(partial)
