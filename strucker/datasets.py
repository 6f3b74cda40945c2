"""Real data to try things on: three bundled sets, and public collections that are downloaded once."""

import os
import re
from pathlib import Path
from typing import Any

from strucker.io.reading import Dataset, OnError, read
from strucker.io.records import listed

__all__ = ["fetch_moleculenet", "fetch_tu", "load_freesolv", "load_mutag", "load_splice"]

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
MOLECULENET_URL = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets"

#: Each bundled set's path and target.
BUNDLED = {
    "splice": ("splice/splice.csv", "junction"),
    "freesolv": ("freesolv/freesolv.csv", "expt"),
    "mutag": ("mutag", None),
}
#: Each set's file, column of SMILES and usual target. A set of many tasks has no usual one.
MOLECULENET = {
    "esol": ("delaney-processed.csv", "smiles", "measured log solubility in mols per litre"),
    "freesolv": ("SAMPL.csv", "smiles", "expt"),
    "lipophilicity": ("Lipophilicity.csv", "smiles", "exp"),
    "bace": ("bace.csv", "mol", "Class"),
    "bbbp": ("BBBP.csv", "smiles", "p_np"),
    "hiv": ("HIV.csv", "smiles", "HIV_active"),
    "clintox": ("clintox.csv.gz", "smiles", None),
    "sider": ("sider.csv.gz", "smiles", None),
    "tox21": ("tox21.csv.gz", "smiles", None),
}


def bundled(name: str) -> tuple[Path, str | None]:
    """The path and target of a bundled set."""
    package = Path(__file__).parent
    # A wheel has the files inside the package, and a checkout has them beside it.
    folder = package / "_bundled" if (package / "_bundled").is_dir() else package.parent / "datasets"
    path, target = BUNDLED[name]
    return folder / path, target


def _load(name: str) -> Dataset:
    path, target = bundled(name)
    return read(path, target=target)


def load_splice() -> Dataset:
    """3,190 primate DNA windows of 60 bases, centred on a junction ("EI", "IE") or on none ("N").

    Noordewier, Towell and Shavlik 1991.

    >>> data = load_splice()
    >>> len(data.X), len(data.X[0]), sorted(set(data.y.tolist()))
    (3190, 60, ['EI', 'IE', 'N'])
    """
    return _load("splice")


def load_freesolv() -> Dataset:
    """642 small molecules, as SMILES, with measured hydration free energies in kcal/mol.

    Mobley and Guthrie 2014. Needs RDKit.
    """
    return _load("freesolv")


def load_mutag() -> Dataset:
    """188 nitro compounds, as labelled networkx graphs, that are mutagenic (1) or not (-1).

    Debnath et al. 1991.
    """
    return _load("mutag")


def fetch_tu(name: str, *, cache: str | os.PathLike[str] | None = None, base_url: str = TU_URL) -> Dataset:
    """A collection of graphs from TUDataset (Morris et al. 2020), such as "NCI1".

    Parameters
    ----------
    name : str
    cache : path, optional
        Where the download is kept: by default `$STRUCKER_CACHE`, or else the user's cache folder.
    base_url : str
        The address of the collections, or of a mirror.
    """
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} is not the name of a TU collection, such as 'NCI1' or 'IMDB-BINARY'.")
    return _fetch(base_url, f"{name}.zip", cache)


def fetch_moleculenet(
    name: str,
    *,
    target: str | None = None,
    on_error: OnError = "skip",
    cache: str | os.PathLike[str] | None = None,
    base_url: str = MOLECULENET_URL,
) -> Dataset:
    """A set of molecules from MoleculeNet (Wu et al. 2018), such as "esol".

    Parameters
    ----------
    name : {"esol", "freesolv", "lipophilicity", "bace", "bbbp", "hiv", "clintox", "sider", "tox21"}
    target : str, optional
        The last three sets have several tasks, so their `y` is None unless this names one.
    on_error : {"skip", "raise"}
        Several sets hold SMILES that RDKit refuses, or rows without a measurement.
    cache : path, optional
        Where the download is kept: by default `$STRUCKER_CACHE`, or else the user's cache folder.
    base_url : str
        The address of the files, or of a mirror.
    """
    if name.lower() not in MOLECULENET:
        raise ValueError(f"{name!r} is not a known MoleculeNet set. Choose among: {listed(MOLECULENET)}.")
    file, column, usual = MOLECULENET[name.lower()]
    return _fetch(base_url, file, cache, column=column, target=target or usual, on_error=on_error)


def _fetch(base_url: str, file: str, cache: str | os.PathLike[str] | None, **options: Any) -> Dataset:
    import pooch  # Slow to import, and the bundled sets do without it.

    folder = Path(cache or os.environ.get("STRUCKER_CACHE") or pooch.os_cache("strucker"))
    url = f"{base_url.rstrip('/')}/{file}"

    def download(url: str, output: str, owner: object) -> None:
        pooch.HTTPDownloader()(url, output, owner)
        # A proxy's or a server's error page must not be cached as the data.
        if Path(output).read_bytes().lstrip()[:1] in (b"<", b""):
            raise OSError("the server sent a web page or nothing instead of the data")

    try:
        # The publishers revise these files and state no checksums.
        path = pooch.create(folder, "", registry={file: None}, urls={file: url}).fetch(
            file, downloader=download
        )
    except OSError as error:
        raise OSError(
            f"Could not download {url}: {error}. Check the name, or put the file in {folder}."
        ) from error
    return read(path, **options)
