import os
import socket

import numpy as np
import pytest

from strucker import SpectrumKernel, read
from strucker.cli.contest import Contest
from strucker.engine import blocks, memory
from strucker.engine.store import Draft
from strucker.models import feature_svm
from strucker.models.shared_matrices import MatrixStore


def expected():
    return SpectrumKernel("dna")(read("bound.fa").X)


def test_a_zarr_matrix_in_float32_replaces_an_earlier_one(run):
    zarr = pytest.importorskip("zarr")
    run("gram free.fa -o K.zarr")
    run("gram bound.fa -o K.zarr --dtype float32")
    np.testing.assert_array_equal(zarr.open_array("K.zarr")[:], expected().astype(np.float32), strict=True)
    assert ".zarr" in run("gram bound.fa --format zarr", code=2).err


def test_repeating_an_interrupted_command_finishes_it(run, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SIDE", 4)
    places, put = [], Draft.put

    def put_then_interrupt(draft, place, block):
        put(draft, place, block)
        places.append(place)
        if len(places) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Draft, "put", put_then_interrupt)
    run("gram bound.fa -o K.npy", code=130)
    assert not os.path.exists("K.npy")
    assert "other data or parameters" in run("gram free.fa -o K.npy", code=1).err
    run("gram bound.fa -o K.npy")
    np.testing.assert_array_equal(np.load("K.npy"), expected())
    assert len(places) == 6


def test_a_matrix_beyond_memory_goes_to_disk(run, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SIDE", 4)
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes != 8 * 12**2)
    assert "-o K.npy" in run("gram bound.fa -o K.tsv", code=1).err
    run("gram bound.fa -o K.npy")


def test_a_scheduler_computes_the_matrix(run):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp", "processes": False}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        run(f"gram bound.fa -o K.npy --scheduler {cluster.scheduler_address}")
        assert cluster.workers[0].state.executed_count == 1
    np.testing.assert_array_equal(np.load("K.npy"), expected())


def test_a_scheduler_that_does_not_answer(run):
    dask = pytest.importorskip("dask")
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"--scheduler {address}" in run(f"gram bound.fa -o K.npy --scheduler {address}", code=1).err


@pytest.mark.parametrize(
    ("source", "exact", "route"),
    [
        ("bound.fa free.fa", "svm", "--model feature-svm"),
        ("peptides.csv --target charge", "gp", "--model gp --param n_inducing=1000"),
    ],
)
def test_an_exact_fit_beyond_memory_is_refused_before_any_contest(run, monkeypatch, source, exact, route):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes < 500)
    monkeypatch.delattr(Contest, "choose")
    assert route in run(f"train {source} --model {exact} -o model", code=1).err
    assert route in run(f"evaluate {source} --model {exact}", code=1).err


@pytest.mark.parametrize(
    "route", ["feature-svm", "feature-svm --param n_components=12", "gp --param n_inducing=12"]
)
def test_the_low_rank_routes(run, monkeypatch, route):
    monkeypatch.delattr(MatrixStore, "matrix")
    run(f"train bound.fa free.fa --model {route} -o model")
    lines = run("predict model free.fa").out.splitlines()[1:]
    assert [line.split(",")[1] for line in lines] == ["free"] * 12
    assert "RMSE" in run(f"evaluate peptides.csv --target charge --kernel spectrum --model {route}").out


def test_the_feature_svm_competes_with_kernels_that_have_features(run, monkeypatch):
    monkeypatch.setattr(feature_svm, "MAX_EXACT_ITEMS", 5)
    for source in ("bound.fa free.fa", "molecules.csv --target kind", "molecules.csv --target size"):
        run(f"train {source} --model feature-svm -o model")
    assert "n_components" in run("train numbers.csv --target y --model feature-svm -o model", code=2).err
    run("train numbers.csv --target y --model feature-svm --param n_components=9 -o model")
