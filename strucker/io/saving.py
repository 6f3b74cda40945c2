"""`save` and `load`: a kernel or model as one zip of JSON and arrays."""

import hashlib
import io
import json
import os
import zipfile
from typing import Any, BinaryIO

import numpy as np

from strucker.engine.memory import fits
from strucker.io.atomic import atomic_write
from strucker.io.state import Flattener, restore

FORMAT = "strucker model"
FORMAT_VERSION = 1
MANIFEST = "model.json"


class ModelFileError(ValueError):
    """A file that `load` cannot use."""


def save(model: Any, path: str | os.PathLike[str], *, notes: dict[str, Any] | None = None) -> None:
    """Write a kernel or a model, fitted or not, to one file. It holds data only, and no code.

    Parameters
    ----------
    model : kernel, model or HMM
    path : path
        If saving fails or is interrupted, a file that was there stays as it was.
    notes : dict, optional
        JSON values to keep with the model.

    Raises
    ------
    TypeError
        If the model holds a function or class from elsewhere.

    Examples
    --------
    >>> from strucker import KernelSVC, SpectrumKernel
    >>> path = getfixture("tmp_path") / "gc.model"
    >>> save(KernelSVC(SpectrumKernel("dna", k=1)).fit(["ATTA", "GCCG"], ["low", "high"]), path)
    >>> load(path).predict(["GGGC"]).tolist()
    ['high']
    """
    if not hasattr(model, "get_params"):
        raise TypeError(f"save takes a kernel or model first, and then a path, not a {type(model).__name__}.")
    flattener = Flattener()
    content = {"model": flattener.flatten(model, type(model).__name__), "notes": notes or {}}
    with atomic_write(path) as file:
        pack(file, content, flattener.arrays)


def pack(file: BinaryIO, content: Any, arrays: list[np.ndarray]) -> None:
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "n_arrays": len(arrays),
        "sha256": _digest(content, arrays),
        "content": content,
    }
    # A ZipInfo has a fixed date, so equal models give equal files.
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` or `strucker train` wrote. No code from the file is run.

    Parameters
    ----------
    path : path

    Returns
    -------
    kernel, model or HMM

    Raises
    ------
    ModelFileError
        If the file is cut short, altered, from a newer version or too large for the memory.
    """
    return load_with_notes(path)[0]


def load_with_notes(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
                content, arrays = unpack(archive, os.fspath(path))
            return restore(content["model"], arrays), dict(content["notes"])
        except (ModelFileError, ImportError):  # A missing extra is no fault of the file.
            raise
        except Exception as error:  # Whatever a damaged file provokes, the answer is the same.
            reason = error.args[0] if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ModelFileError(
                f"{path} is not a strucker model, or is cut short or damaged ({reason}). "
                "Copy it again, or train the model again."
            ) from error


def unpack(archive: zipfile.ZipFile, name: str) -> tuple[Any, list[np.ndarray]]:
    """The inverse of `pack`."""
    if not fits(size := sum(member.file_size for member in archive.infolist())):
        raise ModelFileError(f"{name} unpacks to {size / 1e9:,.1f} GB, which is more than the free memory.")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT or manifest["format_version"] < 1:
        raise ValueError("it is in another format")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{name} has format version {manifest['format_version']}, and this strucker reads up to "
            f"version {FORMAT_VERSION}. Install a newer strucker."
        )
    arrays = [_read_array(archive, f"{number}.npy") for number in range(manifest["n_arrays"])]
    content = manifest["content"]
    if _digest(content, arrays) != manifest["sha256"]:
        raise ValueError("its checksum shows that it was altered")
    return content, arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _digest(content: Any, arrays: list[np.ndarray]) -> str:
    """It shows accidents and edits. Anyone can recompute it, so `restore` does not rely on it."""
    digest = hashlib.sha256(json.dumps(content).encode())
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.ravel().view(np.uint8).data)
    return digest.hexdigest()
