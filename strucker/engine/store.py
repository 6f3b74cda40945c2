"""Writing a matrix to disk so that an interrupted run can resume.

Until it is finished, `K.npy` does not exist. The folder `K.npy.partial` holds the values so far, and a
journal: a line that says what is being computed, and then a line with a checksum for each block.
"""

import errno
import fcntl
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from rich.filesize import decimal

from strucker.engine.blocks import Grid, Place
from strucker.engine.matrix_files import FORMATS, MatrixFile, NpyFile


class Store:
    def __init__(self, path: str | os.PathLike[str], overwrite: bool) -> None:
        self._name, self._overwrite = os.fspath(path), overwrite
        suffix = Path(path).suffix.lower()
        if suffix not in FORMATS:
            raise ValueError(f"Cannot write {self._name}: its name must end in {' or '.join(FORMATS)}.")
        self._format = FORMATS[suffix]
        self._path = Path(path).expanduser().resolve()
        self._folder = self._path.with_name(self._path.name + ".partial")
        if not self._path.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {self._name}: there is no folder {self._path.parent}.")

    def check_space(self, n_bytes: int) -> None:
        written = sum(file.stat().st_blocks * 512 for file in self._folder.rglob("*"))
        free = shutil.disk_usage(self._path.parent).free
        is_new = self._overwrite or self._is_vacant()
        if is_new and n_bytes - written > free:
            raise OSError(
                f"{self._name} needs {decimal(n_bytes - written)}, but {decimal(free)} are free on its disk. "
                "Make room, choose another disk, or take float32, which is half the size of float64."
            )

    def is_finished(self, grid: Grid, origin: str) -> bool:
        """Whether this very matrix is there already. Anything else that is in the way is refused."""
        if self._is_vacant():
            return False
        if not self._format.can_replace(self._path):
            raise StoreError(f"{self._name} exists, and is no matrix of ours. Choose another path.")
        if self._overwrite:
            return False
        note = self._format.note_of(self._path) or {}
        if note.get("origin") == origin:
            grid = replace(grid, side=note["side"])
            file, places = self._file(self._path, grid), grid.places()
            checksums = [_read_checksum(file, grid, place) for place in places]
            if sum(checksums) == note["checksum"] and _values_agree(file, grid, places):
                return True
        raise StoreError(
            f"{self._name} exists, and was made from other data or parameters, or changed since. "
            "Choose another path, or pass overwrite=True."
        )

    @contextmanager
    def writing(self, grid: Grid, origin: str) -> Iterator["Draft"]:
        """The matrix takes its name when the block ends without an error."""
        if self._folder.exists() and not (self._folder / "journal").exists() and os.listdir(self._folder):
            raise StoreError(f"{self._folder} is in the way of {self._name}. Choose another path.")
        self._folder.mkdir(exist_ok=True)
        with open(self._folder / "journal", "a+") as journal:
            self._lock(journal)
            draft = self._resume(journal, grid, origin) or self._start(journal, grid, origin)
            try:
                yield draft
            except BaseException as error:
                if not draft.checksums:
                    shutil.rmtree(self._folder)
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    problem = (
                        f"The disk of {self._name} is full. Make room, and repeat this run to resume it."
                    )
                    raise OSError(error.errno, problem) from error
                raise
            checksum = sum(draft.checksums.values())
            draft.file.seal({"origin": origin, "side": draft.grid.side, "checksum": checksum})
            if self._path.is_dir():
                self._path.rename(self._folder / "replaced")
            elif self._path.exists():
                shutil.copymode(self._path, self._folder / "values")
            (self._folder / "values").replace(self._path)
            shutil.rmtree(self._folder)

    def load(self) -> Any:
        return self._format.load(self._path)

    def _is_vacant(self) -> bool:
        path = self._path
        if path.is_dir():
            return not os.listdir(path)
        return not path.exists() or (path.is_file() and not path.stat().st_size and self._format is NpyFile)

    def _file(self, path: Path, grid: Grid) -> MatrixFile:
        return self._format(path, grid.shape, grid.dtype, grid.side)

    def _lock(self, journal: IO[str]) -> None:
        try:
            fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreError(f"Another run is writing {self._name}. Wait for it, or stop it.") from None
        except OSError:
            pass  # some network file systems have no locks

    def _start(self, journal: IO[str], grid: Grid, origin: str) -> "Draft":
        file = self._file(self._folder / "values", grid)
        try:
            file.create()
            journal.truncate(0)
            _record(journal, {"origin": origin, "side": grid.side})
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        return Draft(grid, file, journal, {})

    def _resume(self, journal: IO[str], grid: Grid, origin: str) -> "Draft | None":
        entries = list(_entries(journal))
        if len(entries) < 2 or not (self._folder / "values").exists():
            return None
        if entries[0].get("origin") == origin:
            grid = replace(grid, side=entries[0]["side"])
            file = self._file(self._folder / "values", grid)
            # After a power cut, the journal can be ahead of the values.
            claimed = {tuple(entry["place"]): entry["checksum"] for entry in entries[1:]}
            sound = {place: own for place, own in claimed.items() if _read_checksum(file, grid, place) == own}
            if _values_agree(file, grid, list(sound)):
                return Draft(grid, file, journal, sound)
        raise StoreError(
            f"An unfinished {self._name} was made from other data or parameters. Repeat that run to finish "
            f"it, choose another path, or delete the folder {self._folder}."
        )


class Draft:
    """An unfinished matrix. Its grid is that of the run that began it."""

    def __init__(self, grid: Grid, file: MatrixFile, journal: IO[str], checksums: dict[Place, int]) -> None:
        self.grid, self.file, self.checksums = grid, file, checksums
        self._journal = journal

    def missing(self) -> list[Place]:
        return [place for place in self.grid.places() if place not in self.checksums]

    def put(self, place: Place, block: np.ndarray) -> None:
        self.grid.put(self.file, place, block)
        self.checksums[place] = zlib.crc32(block.data)
        _record(self._journal, {"place": place, "checksum": self.checksums[place]})


class StoreError(FileExistsError, ValueError):
    """Something else is at the path of a matrix, and would be lost or mixed with it."""


def _record(journal: IO[str], entry: dict[str, Any]) -> None:
    journal.write("\n" + json.dumps(entry))  # the line before may have been cut short
    journal.flush()


def _entries(journal: IO[str]) -> Iterator[dict[str, Any]]:
    journal.seek(0)
    for line in journal.readlines():
        with suppress(ValueError):
            yield json.loads(line)


def _read_checksum(file: MatrixFile, grid: Grid, place: Place) -> int:
    """-1 for a block that is unreadable, or differs from its mirror image."""
    rows, columns = grid.window(place)
    with suppress(ValueError):  # a Zarr chunk that was cut short
        block = file[rows, columns]
        if not grid.is_mirrored(place) or np.array_equal(block.T, file[columns, rows]):
            return zlib.crc32(block.data)
    return -1


def _values_agree(file: MatrixFile, grid: Grid, places: list[Place]) -> bool:
    """Compute a few stored values again, since a kernel's code can change under the same parameters."""
    if not places:
        return True
    corner = replace(grid, side=min(grid.side, 4))
    fresh, stored = corner.compute(places[0]), file[corner.window(places[0])]
    return np.allclose(fresh, stored, rtol=1e-6, atol=1e-8 * np.abs(fresh).max())
