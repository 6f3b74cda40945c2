"""Damaged files give a result or a clear error. STRUCKER_FUZZ=100 makes each test a hundred times as long."""

import io
import os
import warnings
import zipfile
from contextlib import suppress
from random import Random

import numpy as np
import pytest

from strucker import ReadError, explain, load, read
from strucker.io.saving import pack, unpack
from tests.io.damage import damaged_bytes, damaged_model
from tests.io.examples import EXAMPLES, ITEMS, SAVED, answers
from tests.io.test_graphs import TU, graphml
from tests.io.test_saving import skip_without_extras
from tests.io.test_tables import FROM_R, SAME_AS_CLEAN

EFFORT = int(os.environ.get("STRUCKER_FUZZ", "1"))
TABLES = [
    *(text.encode() for text in SAME_AS_CLEAN.values() if isinstance(text, str)),
    FROM_R.encode(),
    b"a,b,value\n1,2,0\n3,4.5,1\n5,6,1\n",
    b"ACGT\nGGCA\nTTTT\n",
]


def outcome(path, **options):
    """What was read, or None if it was refused. Any other error or warning fails the test."""
    with warnings.catch_warnings(action="error"), suppress(ReadError):
        warnings.filterwarnings("ignore", "Skipped|No key type")
        data = read(path, **options)
        assert len(data.X) == len(data.ids) == len(data.X if data.y is None else data.y) > 0
        assert data.kind != "numbers" or np.isfinite(data.X).all()
        return data
    return None


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def test_tables_read_alike_from_a_file_and_from_memory(write):
    pytest.importorskip("rdkit")
    n_read = 0
    for rng in map(Random, range(100 * EFFORT)):
        name, content = rng.choice(["t.csv", "t.txt"]), damaged_bytes(rng.choice(TABLES), rng)
        options = {"target": rng.choice(["value", None]), "on_error": rng.choice(["raise", "skip"])}
        paths = write(name, content), write("t.zip", zipped({name: content}))
        found = [outcome(path, **options) for path in paths]
        plain, held = (data and [repr(a) for a in (data.X, data.y, data.ids)] for data in found)
        assert plain == held, content
        n_read += plain is not None
    assert 20 * EFFORT < n_read < 90 * EFFORT


def test_tables_of_labels(write):
    items = write("s.fa", ">a\nAC\n>b\nGT\n>c\nTT\n")
    for rng in map(Random, range(40 * EFFORT)):
        labels = write("t.csv", damaged_bytes(rng.choice([b"id,y\na,1\nb,0\nc,1\n", *TABLES[:3]]), rng))
        outcome(items, labels=labels, target=rng.choice([None, "value"]), on_error="skip")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.fa", ">a 1\nACGT\nAC\n>b 0 y=2\nGG\n"),
        ("s.fq", "@a 1\nACGT\n+\nIIII\n@b 0\nGG\n+\n@I\n"),
        ("m.smi", "smiles name header\nCCO a 1\nCCN b 2\n"),
        ("g.graphml", graphml("x").replace("kind", "header")),
    ],
)
def test_other_formats(write, name, content):
    if name == "m.smi":
        pytest.importorskip("rdkit")
    for rng in map(Random, range(30 * EFFORT)):
        outcome(write(name, damaged_bytes(content.encode(), rng)), target=rng.choice([None, "header"]))


def test_tu_collections(write):
    for rng in map(Random, range(100 * EFFORT)):
        files = {f"S_{part}.txt": text.encode() for part, text in TU.items() if rng.random() > 0.1}
        name = rng.choice(list(files))
        files[name] = damaged_bytes(files[name], rng)
        if data := outcome(write("S.zip", zipped(files))):
            assert sum(map(len, data.X)) <= len(files["S_graph_indicator.txt"].splitlines())


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_damaged_zip_gives_no_other_graphs(write, method):
    whole = zipped({f"S_{part}.txt": text for part, text in TU.items()}, method)
    for rng in map(Random, range(30 * EFFORT)):
        content = bytearray(whole)
        content[rng.randrange(len(whole))] = rng.randrange(256)
        if data := outcome(write("S.zip", bytes(content))):
            assert data.y.tolist() == [1, -1, 7]
            assert [list(graph.edges(data="label")) for graph in data.X][:1] == [[(0, 1, 5)]]
            assert data.X[1].nodes[1].keys() == {"label", "attributes"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EXAMPLES)
def test_models_whose_checksum_was_made_right_again(name, tmp_path):
    """Such a file may hold nonsense, but must not crash, hang or index out of bounds in compiled code."""
    skip_without_extras(name)
    with zipfile.ZipFile(SAVED / f"{name}.model") as archive:
        whole = unpack(archive, name)
    for seed in range(4 * EFFORT):
        content, arrays, change = damaged_model(*whole, Random(f"{name} {seed}"))
        with open(tmp_path / "m", "wb") as file:
            pack(file, content, arrays)
        try:
            model = load(tmp_path / "m")
            answers(name, model)
            if hasattr(model, "predict"):
                explain(model, ITEMS[EXAMPLES[name][0]][:1])
        except Exception as error:
            if "Out of bounds on buffer" in str(error):  # From a bounds-checked build.
                raise AssertionError(change) from error
