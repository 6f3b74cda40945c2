"""Whatever stops a command from writing, the files that were there stay as they were."""

import errno
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from strucker import KernelRidge, SpectrumKernel, load, read, save
from strucker.cli import matrices
from strucker.cli.app import main

resource = pytest.importorskip("resource")

WRITERS = [
    "gram bound.fa -o K.tsv",
    "gram bound.fa -o K.tsv.gz",
    "gram bound.fa -o K.libsvm",
    "gram bound.fa -o K.npy",
    "train bound.fa free.fa --kernel spectrum --model svm -o new.model",
    "predict m bound.fa -o p.csv",
    "explain m bound.fa --pictures 0 --features 0 -o why",
]


@pytest.fixture(autouse=True)
def model(run, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Or `full_disk` would leave cut .pyc files behind.
    save(KernelRidge(SpectrumKernel("dna")).fit(read("bound.fa").X, range(12)), "m")


def files():
    """All but the folder from which a matrix resumes."""
    paths = (path for path in Path().rglob("*") if path.parts[0] != "K.npy.partial")
    return {path: path.is_file() and path.read_bytes() for path in paths}


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk(run, line):
    for _ in ("without an earlier result", "with one"):
        before = files()
        with full_disk():
            error = run(f"{line} -q", code=1).err
        assert error == f"Error: {line.split()[-1]}: {os.strerror(errno.EFBIG)}.\n"
        assert files() == before
        run(line)


def test_saving_to_a_full_disk():
    before, model = files(), load("m")
    with pytest.raises(OSError, match="'m'"), full_disk():
        save(model, "m")
    assert files() == before


@pytest.mark.parametrize("line", [line for line in WRITERS if "npy" not in line])  # That one resumes.
def test_ctrl_c(run, monkeypatch, line):
    def interrupt(_):
        raise KeyboardInterrupt

    run(line)
    before = files()
    monkeypatch.setattr(os, "fsync", interrupt)
    run(line.replace("bound.fa", "free.fa").replace("free.fa free.fa", "free.fa bound.fa"), code=130)
    assert files() == before


@pytest.mark.parametrize("line", WRITERS)
def test_what_is_read_only_is_refused_before_any_work(run, monkeypatch, line):
    def refuse(place):
        # Permissions would not bind the superuser.
        monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).samefile(place))
        assert run(line, code=1).err.endswith("is read-only.\n")

    refuse(".")
    monkeypatch.setattr(os, "access", lambda path, mode: True)
    run(line)
    refuse(line.split()[-1])


def test_a_reader_that_has_gone(monkeypatch):
    ends = os.pipe()
    os.close(ends[0])
    with open(ends[1], "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert main(["predict", "m", "bound.fa"]) == 141


def test_the_work_goes_on_when_nobody_reads_its_messages(monkeypatch):
    ends = os.pipe()
    os.close(ends[0])
    with open(ends[1], "w") as pipe:
        monkeypatch.setattr(sys, "stderr", pipe)
        assert main(["predict", "m", "bound.fa", "-o", "p.csv"]) == 0
    assert len(Path("p.csv").read_text().splitlines()) == 13


def test_a_flood_of_text_must_be_asked_for(run, monkeypatch):
    monkeypatch.setattr(matrices, "MOST_TEXT_VALUES", 100)
    assert "-o K.npy" in run("gram bound.fa", code=2).err
    assert len(run("gram bound.fa --format tsv").out.splitlines()) == 13
