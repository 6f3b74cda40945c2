"""One input: its name and its bytes, wherever they come from."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import BinaryIO

import numpy as np
from xopen import xopen

PathLike = str | os.PathLike[str]
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class ReadError(ValueError):
    """A file that cannot be read as it stands. The message says where and why."""


def plain_name(path: PathLike) -> PurePath:
    """Without the suffix of a compressor."""
    name = PurePath(path)
    return name.with_suffix("") if name.suffix.lower() in COMPRESSED else name


def suffix_of(path: PathLike) -> str:
    return plain_name(path).suffix.lower()


@dataclass
class Source:
    """It can be read again, to find the line of a bad record."""

    name: str
    #: The bytes of a pipe or a compressed file. A plain file, whose path is `name`, is left where it is.
    held: bytes | None = None

    @classmethod
    def of(cls, path: PathLike) -> "Source":
        name = "standard input" if path == "-" else os.fspath(path)
        try:
            with xopen(path, "rb", threads=0) as file:
                is_plain = isinstance(getattr(file, "raw", None), io.FileIO) and os.path.isfile(name)
                return cls(name, None if is_plain and path != "-" else file.read())
        except (FileNotFoundError, PermissionError):
            raise
        except MemoryError:
            raise MemoryError(f"{name} does not fit in memory when unpacked. Split it into parts.") from None
        except Exception as error:  # Each decompressor has errors of its own.
            raise ReadError(f"{name} is cut short or damaged: {error}") from error

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @cached_property
    def head(self) -> bytes:
        return self.read(2**16)

    def binary(self) -> BinaryIO:
        return open(self.name, "rb") if self.held is None else io.BytesIO(self.held)

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.binary(), encoding="utf-8-sig")

    def read(self, size: int = -1) -> bytes:
        with self.binary() as file:
            return file.read(size)

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            yield from file

    def chunks(self) -> Iterator[bytes]:
        with self.binary() as file:
            yield from iter(lambda: file.read(2**17), b"")

    def count(self, mark: str) -> int:
        """How often an ASCII character occurs. `bytes.count` is several times slower."""
        return sum(int(np.count_nonzero(np.frombuffer(c, np.uint8) == ord(mark))) for c in self.chunks())

    def present(self, marks: str) -> set[str]:
        return {mark for chunk in self.chunks() for mark in marks if ord(mark) in chunk}

    @cached_property
    def special_characters(self) -> set[str]:
        return self.present('\0\r"')

    @cached_property
    def n_lines(self) -> int:
        with self.binary() as file:
            file.seek(-1, os.SEEK_END)
            return self.count("\n") + (file.read() != b"\n")

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def lines_starting(self, mark: str) -> list[int]:
        return [n for n, line in enumerate(self.lines(), 1) if line.lstrip("\ufeff \t").startswith(mark)]
