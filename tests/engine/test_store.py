import errno
import os
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import psutil
import pytest
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from strucker import (
    Conformal,
    LinearKernel,
    Radial,
    ShortestPathKernel,
    SpectrumKernel,
    StoreError,
    gram,
)
from strucker.engine import blocks
from strucker.engine.store import Draft

pytestmark = pytest.mark.usefixtures("small_blocks")
KERNEL = SpectrumKernel("dna", k=2)


@pytest.fixture(params=["K.npy", "K.zarr"])
def path(request, tmp_path):
    if request.param == "K.zarr":
        pytest.importorskip("zarr")
    return tmp_path / request.param


@pytest.fixture
def written(monkeypatch):
    """The blocks that were stored. An error, by default Ctrl-C, comes when there are `limit` of them."""
    log, put = SimpleNamespace(places=[], limit=None, error=KeyboardInterrupt), Draft.put

    def logged(draft, place, block):
        if len(log.places) == log.limit:
            log.limit = None
            raise log.error
        put(draft, place, block)
        log.places.append(place)

    monkeypatch.setattr(Draft, "put", logged)
    return log


def interrupt(written, *arguments, **options):
    written.limit = 4
    with pytest.raises(KeyboardInterrupt):
        gram(*arguments, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "columns"), [(29, None), (20, 9), (3, 17), (17, 3), (0, 3), (0, None)])
def test_a_store_holds_the_matrix(path, dna, dtype, rows, columns):
    X, Y = dna[:rows], columns and dna[-columns:]
    K = gram(KERNEL, X, Y, dtype=dtype, out=path)
    assert K.dtype == dtype
    np.testing.assert_array_equal(K[:], KERNEL(X, Y).astype(dtype), strict=True)
    assert os.listdir(path.parent) == [path.name]


def test_white_noise_stays_on_the_diagonal(tmp_path):
    kernel, X = RBF() + WhiteKernel(), np.random.default_rng(0).normal(size=(20, 2))
    gram(kernel, X, out=str(tmp_path / "K.npy"))
    np.testing.assert_allclose(np.load(tmp_path / "K.npy"), kernel(X))


def test_an_interrupted_run_resumes_with_its_own_blocks(path, dna, written, monkeypatch):
    interrupt(written, KERNEL, dna, out=path)
    assert not path.exists()
    monkeypatch.setattr(blocks, "MAX_SIDE", 5)
    K = gram(SpectrumKernel("dna", k=np.int64(2)), [x.lower() for x in dna], out=path)
    np.testing.assert_array_equal(K[:], KERNEL(dna))
    assert len(written.places) == len(set(written.places)) == 10
    gram(KERNEL, dna, out=path)
    assert len(written.places) == 10


def test_a_killed_run_resumes_in_another_process(tmp_path, written):
    script = """if True:
        import os, signal, sys, networkx as nx, strucker
        from strucker.engine import blocks
        blocks.MAX_SIDE, compute = 8, blocks.Grid.compute
        def fatal(grid, place):
            return os.kill(os.getpid(), signal.SIGKILL) if place == (16, 8) else compute(grid, place)
        blocks.Grid.compute = fatal
        graphs = [nx.path_graph(n) for n in range(20)]
        strucker.gram(strucker.Conformal(strucker.ShortestPathKernel(), len), graphs, out=sys.argv[1])
    """
    path = tmp_path / "K.npy"
    assert subprocess.call([sys.executable, "-c", script, path]) == -signal.SIGKILL
    with pytest.raises(ValueError, match="pickle"):
        np.load(tmp_path / "K.npy.partial" / "values")
    kernel, graphs = Conformal(ShortestPathKernel(), len), [nx.path_graph(n) for n in range(20)]
    np.testing.assert_allclose(gram(kernel, graphs, out=path), kernel(graphs))
    assert written.places == [(16, 8), (16, 16)]


def test_blocks_that_never_reached_the_disk_are_computed_again(path, dna, written):
    interrupt(written, KERNEL, dna, out=path)
    folder = path.with_name(path.name + ".partial")
    if path.suffix == ".zarr":
        (folder / "values" / "c" / "0" / "1").write_bytes(b"short")
    else:
        np.memmap(folder / "values", offset=128, dtype=np.float64, shape=(29, 29))[0, 8:16] = 0
    with open(folder / "journal", "a") as journal:
        journal.write('\n{"place": [16, 8], "chec')
    np.testing.assert_array_equal(gram(KERNEL, dna, out=path)[:], KERNEL(dna))
    assert written.places.count((8, 0)) == 2
    assert len(written.places) == 11


@pytest.mark.parametrize("is_finished", [False, True])
def test_other_data_or_parameters_are_refused_and_nothing_is_lost(path, dna, written, is_finished):
    kernel = Radial(KERNEL).fit(dna)
    gram(kernel, dna, out=path) if is_finished else interrupt(written, kernel, dna, out=path)
    for other in [
        lambda: gram(kernel, [*dna[:-1], "ACGT"], out=path),
        lambda: gram(kernel, dna, list(dna), out=path),
        lambda: gram(kernel, dna, dtype=np.float32, out=path),
        lambda: gram(Radial(KERNEL).fit(dna[:5]), dna, out=path),
        lambda: gram(Radial(SpectrumKernel("dna", k=3)).fit(dna), dna, out=path),
    ]:
        with pytest.raises(StoreError, match="other data or parameters"):
            other()
    np.testing.assert_allclose(gram(kernel, dna, out=path)[:], kernel(dna))
    assert len(written.places) == 10


def test_a_kernel_whose_code_changed_is_refused(path, dna, written, monkeypatch):
    interrupt(written, KERNEL, dna, out=path)
    monkeypatch.setattr(SpectrumKernel, "_lengths", lambda self, X: range(1, 2))
    with pytest.raises(StoreError, match="other data or parameters"):
        gram(KERNEL, dna, out=path)


def test_a_matrix_that_was_edited_is_not_reused(tmp_path, dna):
    gram(KERNEL, dna, out=tmp_path / "K.npy")
    np.load(tmp_path / "K.npy", mmap_mode="r+")[20, 21] = 7
    with pytest.raises(StoreError, match="changed since"):
        gram(KERNEL, dna, out=tmp_path / "K.npy")


def test_overwriting_keeps_the_old_matrix_until_the_new_one_is_whole(path, dna, written):
    gram(KERNEL, dna[:3], out=path)
    interrupt(written, KERNEL, dna, out=path, overwrite=True)
    assert gram(KERNEL, dna[:3], out=path).shape == (3, 3)
    np.testing.assert_array_equal(gram(KERNEL, dna, out=path, overwrite=True)[:], KERNEL(dna))


def test_what_is_not_ours_stays(path, dna):
    for folder in (path, path.with_name(path.name + ".partial")):
        folder.mkdir()
        (folder / "notes.txt").write_text("mine")
        with pytest.raises(StoreError, match="another path"):
            gram(KERNEL, dna, out=path, overwrite=True)
        assert os.listdir(folder) == ["notes.txt"]
        shutil.rmtree(folder)


def test_a_second_run_at_the_same_time_is_refused(tmp_path, dna, monkeypatch):
    monkeypatch.setattr(Draft, "missing", lambda draft: gram(KERNEL, dna, out=tmp_path / "K.npy"))
    with pytest.raises(StoreError, match="Another run"):
        gram(KERNEL, dna, out=tmp_path / "K.npy")


def test_a_run_that_fills_the_disk_says_so_and_resumes(path, dna, written):
    written.limit, written.error = 4, OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(OSError, match=f"disk of .*{path.name} is full"):
        gram(KERNEL, dna, out=path)
    assert not path.exists()
    np.testing.assert_allclose(gram(KERNEL, dna, out=path)[:], KERNEL(dna))
    assert len(written.places) == len(set(written.places))


def test_quick_refusals(tmp_path):
    with pytest.raises(OSError, match="free on its disk"):
        gram(KERNEL, ["not DNA"] * 10**7, out=tmp_path / "K.npy")
    with pytest.raises(ValueError, match=r"must end in \.npy or \.zarr"):
        gram(KERNEL, ["A"], out=tmp_path / "K.csv")
    with pytest.raises(FileNotFoundError, match="no folder"):
        gram(KERNEL, ["A"], out=tmp_path / "missing" / "K.npy")
    assert not os.listdir(tmp_path)


def test_errors_number_items_within_the_whole_list(tmp_path):
    graphs = [nx.Graph([(0, 1, {"weight": 1.0})]) for _ in range(20)]
    graphs[18] = nx.Graph([(0, 1, {"weight": 1e308}), (1, 2, {"weight": 1e308})])
    kernel = ShortestPathKernel(edge_weight="weight")
    for name, sides in [("rows.npy", [graphs]), ("columns.npy", [graphs[:9], graphs])]:
        with pytest.raises(ValueError, match="item 18"):
            gram(kernel, *sides, out=tmp_path / name)
    with pytest.raises(OverflowError, match=r"items 1 and 1 .* from row 8 and column 8"):
        gram(LinearKernel(), [[0]] * 9 + [[1e30]], dtype=np.float32, out=tmp_path / "K.npy")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep released pages resident")
def test_the_pages_of_a_memory_map_are_released(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SIDE", 512)
    X = np.arange(3000.0)[:, None]
    out = np.lib.format.open_memmap(tmp_path / "K.npy", "w+", np.float64, (3000, 3000))
    before = psutil.Process().memory_info().rss
    assert gram(LinearKernel(), X, out=out) is out
    assert psutil.Process().memory_info().rss - before < out.nbytes / 2
    np.testing.assert_array_equal(np.load(tmp_path / "K.npy"), X @ X.T)
