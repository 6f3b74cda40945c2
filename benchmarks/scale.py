"""The figures of docs/scaling.md: `python -m benchmarks.scale disk FOLDER|hiv|sequences [M]|dask|resume`."""

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import strucker
from benchmarks import data
from benchmarks.harness import best_time
from strucker.data.molecules import atoms_and_bonds, atoms_of
from strucker.engine.store import Draft


@contextmanager
def measured(what: str) -> Iterator[None]:
    """The peak is the process's resident memory since it began, mapped pages included."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    times = f"{time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU s"
    print(f"{what}: {times}, peak so far {peak / 1e9:.2f} GB", flush=True)


def hiv_molecules() -> tuple[Any, np.ndarray]:
    """All 41,127. RDKit refuses the valences of seven metal complexes, which come as graphs instead."""
    from rdkit import Chem, rdBase

    def as_graph(smiles: str) -> nx.Graph:
        molecule = Chem.MolFromSmiles(smiles, sanitize=False)
        molecule.UpdatePropertyCache(strict=False)
        Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES)
        atoms, degrees, neighbors, bonds = atoms_and_bonds(molecule, atoms_of(molecule))
        graph = nx.Graph(zip(np.repeat(range(len(atoms)), degrees), neighbors, bonds, strict=True))
        graph.add_nodes_from(enumerate(atoms))
        return graph

    table = pd.read_csv(data.path("molecules/hiv.csv"))
    with measured(f"Parse and encode {len(table):,} molecules"), rdBase.BlockLogs():
        items = [smiles if Chem.MolFromSmiles(smiles) else as_graph(smiles) for smiles in table["smiles"]]
        return strucker.WeisfeilerLehmanKernel().encode(items), table["HIV_active"].to_numpy()


def disk(folder: str, dtype: str = "float32") -> None:
    """The WL matrix of HIV, in a temporary folder inside `folder`."""
    kernel, (X, _) = strucker.WeisfeilerLehmanKernel(), hiv_molecules()
    with tempfile.TemporaryDirectory(dir=folder) as own:
        with measured(f"Write the {dtype} matrix"):
            K = strucker.gram(kernel, X, dtype=dtype, out=Path(own, "K.npy"))
        rows = np.random.default_rng(0).choice(len(X), 50)
        print(f"{K.nbytes / 1e9:.1f} GB; 50 rows are within {np.abs(K[rows] - kernel(X[rows], X)).max():.0e}")


def hiv() -> None:
    """Each route's AUC on a random fifth of HIV, and the exact SVM's from 10,000 of the other molecules."""
    X, y = hiv_molecules()
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=0)
    kernel = strucker.WeisfeilerLehmanKernel(3, match="min")
    routes = [
        (strucker.KernelSVC(kernel), train[:10_000]),
        (strucker.FeatureSVC(kernel), train[:10_000]),
        (strucker.FeatureSVC(kernel), train),
        (strucker.FeatureSVC(kernel, n_components=2000), train),
        (strucker.GPClassifier(kernel, n_inducing=1000), train),
    ]
    for model, rows in routes:
        with measured(f"{' '.join(repr(model).split())} on {len(rows):,}"):
            model.fit(X[rows], y[rows])
            is_svm = hasattr(model, "decision_function")
            scores = model.decision_function(X[test]) if is_svm else model.predict_proba(X[test])[:, 1]
            print(f"AUC {roc_auc_score(y[test], scores):.3f}", end=", ")


def planted_dna(count: int, seed: int) -> tuple[list[str], np.ndarray]:
    """Random sequences of 200 bases. Every other one has a motif of 12, with a tenth of its bases redrawn."""
    random = np.random.default_rng(seed)
    letters, y = random.integers(0, 4, (count, 200), np.uint8), np.arange(count) % 2
    rows = np.flatnonzero(y)[:, None]
    places = random.integers(0, 189, rows.shape) + np.arange(12)
    motif = [3, 2, 0, 1, 3, 1, 0, 2, 1, 0, 0, 3]
    letters[rows, places] = np.where(random.random(places.shape) < 0.1, letters[rows, places], motif)
    return [row.tobytes().decode() for row in np.frombuffer(b"ACGT", np.uint8)[letters]], y


def sequences(n_components: str | None = None) -> None:
    """Train on up to 100,000 sequences and score up to 1,000,000, by explicit or by Nystroem features."""
    kernel = strucker.SpectrumKernel("dna", k=8 if n_components is None else 6)
    model = strucker.FeatureSVC(kernel, n_components=n_components and int(n_components))
    X, y = planted_dna(100_000, seed=0)
    for count in (25_000, 50_000, 100_000):
        with measured(f"Train on {count:,}"):
            model.fit(X[:count], y[:count])
    X, y = planted_dna(1_000_000, seed=1)
    for count in (100_000, 1_000_000):
        with measured(f"Score {count:,}"):
            scores = model.decision_function(X[:count])
    print(f"AUC {roc_auc_score(y, scores):.3f}")


def dask(count: str = "2000") -> None:
    """Local alignment of SCOP domains: two threads against two worker processes, and then one is killed."""
    from distributed import Client

    kernel, X = strucker.LocalAlignmentKernel("protein"), data.proteins()[: int(count)]
    with strucker.config_context(n_threads=2):
        local, K = best_time(lambda: kernel(X), patience=5, most=2)
    private = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with Client(n_workers=2, threads_per_worker=1, **private) as client:
        strucker.gram(kernel, X[:2], client=client)  # the workers' first imports
        remote, theirs = best_time(lambda: strucker.gram(kernel, X, client=client), patience=5, most=2)
        print(f"Threads {local:.2f} s, Dask {remote:.2f} s: {local / remote:.0%} of the speed")
        print(f"Largest difference {np.abs(K - theirs).max():.0e}")
        threading.Timer(remote / 2, os.kill, [min(client.run(os.getpid).values()), signal.SIGKILL]).start()
        with measured("With a worker killed half way"):
            print(f"Largest difference {np.abs(K - strucker.gram(kernel, X, client=client)).max():.0e}")


def resume(count: str = "2000") -> None:
    """Kill a run once it has finished three blocks, and repeat it."""
    kernel, X = strucker.LocalAlignmentKernel("protein"), data.proteins()[: int(count)]
    with tempfile.TemporaryDirectory() as folder:
        out, journal = Path(folder, "K.npy"), Path(folder, "K.npy.partial", "journal")
        run = multiprocessing.Process(target=strucker.gram, args=(kernel, X), kwargs={"out": out})
        run.start()
        while run.is_alive() and not (journal.exists() and journal.read_text().count("place") >= 3):
            time.sleep(0.1)
        run.kill()
        run.join()
        finished = journal.read_text().count("place")
        with mock.patch.object(Draft, "put", autospec=True, side_effect=Draft.put) as put:
            K = strucker.gram(kernel, X, out=out)
        total = len(put.call_args.args[0].grid.places())
        print(f"Of {total} blocks, {finished} were finished before the kill and {put.call_count} after it")
        print(f"Largest difference in every 40th row {np.abs(K[::40] - kernel(X[::40], X)).max():.0e}")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (disk, hiv, sequences, dask, resume)}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](*sys.argv[2:])
