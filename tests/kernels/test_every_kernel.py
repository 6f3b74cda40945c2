"""Every public kernel in the places where programs put it: other processes, threads and read-only memory."""

import inspect
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import strucker as st

RANDOM = np.random.default_rng(0)
DNA = ["".join(RANDOM.choice(list("ACGT"), length)) for length in RANDOM.integers(0, 70, 20)]
PROTEINS = ["".join(RANDOM.choice(list("ACDEFGHIKLMNPQRSTVWY"), 20 + extra)) for extra in range(20)]
SMILES = ["C" * (1 + i % 5) + ["O", "N", "c1ccccc1", "(=O)Cl"][i % 4] for i in range(20)]
POINTS = RANDOM.random((20, 3))
SERIES = [RANDOM.random((5 + i, 2)) for i in range(20)]
GRAPHS = [nx.gnm_random_graph(3 + i % 7, 2 + i % 9, seed=i) for i in range(20)]
for graph in GRAPHS:
    nx.set_node_attributes(graph, {node: {"label": node % 3, "x": RANDOM.random(2)} for node in graph})


SPECTRUM = st.SpectrumKernel("dna", 2)
CASES = [
    (SPECTRUM, DNA),
    (st.SubsequenceKernel("dna"), DNA),
    (st.SubsequenceKernel("protein", 5), PROTEINS),
    (st.SubstringKernel("dna"), DNA),
    (st.MismatchKernel("protein"), PROTEINS),
    (st.GappedKmerKernel("dna", reverse_complement=True), DNA),
    (st.WeightedDegreeKernel("dna", shift=2), DNA),
    (st.LocalAlignmentKernel("protein"), PROTEINS),
    (st.FisherKernel(st.CategoricalHMM("dna", 2, n_iter=3, tol=1e9, random_state=0)), DNA),
    (st.FisherKernel(st.GaussianHMM(2, n_iter=3, tol=1e9, random_state=0)), SERIES),
    (st.FisherKernel(st.ProfileHMM("protein")), PROTEINS),
    (st.WeisfeilerLehmanKernel(), GRAPHS),
    (st.ShortestPathKernel(), GRAPHS),
    (st.RandomWalkKernel(), GRAPHS),
    (st.RandomWalkKernel(0.01, None), GRAPHS),
    (st.MarginalizedKernel(), GRAPHS),
    (st.LaplacianSpectrumKernel(), GRAPHS),
    (st.PropagationKernel("x"), GRAPHS),
    (st.MoleculeKernel(), SMILES),
    (st.RBFKernel(), POINTS),
    (st.MaternKernel(), POINTS),
    (st.RationalQuadraticKernel(), POINTS),
    (st.PeriodicKernel(), POINTS),
    (st.LinearKernel(), POINTS),
    (st.PolynomialKernel(), POINTS),
    (st.TanimotoKernel(), POINTS),
    (SPECTRUM + st.SubstringKernel("dna"), DNA),
    (SPECTRUM * st.SubstringKernel("dna"), DNA),
    (st.WeightedSum([("short", SPECTRUM), ("long", st.SpectrumKernel("dna", 5))]), DNA),
    (st.Conformal(SPECTRUM, len), DNA),
    (st.Radial(SPECTRUM), DNA),
    (st.EmpiricalMap(st.LocalAlignmentKernel("protein")), PROTEINS),
    (st.OnColumn(SPECTRUM, "site"), pd.DataFrame({"site": DNA})),
]
BASES = {st.Kernel, st.FeatureKernel, st.PairKernel, st.SequenceKernel, st.GraphKernel}


@pytest.fixture(params=CASES, ids=lambda case: type(case[0]).__name__, scope="module")
def case(request):
    """A fitted kernel, its items, and their matrix."""
    kernel, X = request.param
    if X is SMILES:
        pytest.importorskip("rdkit")
    if isinstance(getattr(kernel, "model", None), st.ProfileHMM):
        pytest.importorskip("pyhmmer")
    return kernel.fit(X), X, kernel(X)


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


def test_no_kernel_is_left_out():
    public = [getattr(st, name) for name in st.__all__]
    kernels = {value for value in public if inspect.isclass(value) and issubclass(value, st.Kernel)}
    assert kernels - BASES == {type(kernel) for kernel, _ in CASES}


@pytest.mark.usefixtures("tiny_pieces")
def test_threads_share_a_kernel_and_a_batch(case):
    kernel, X, K = case
    batch, start = kernel.encode(X), threading.Barrier(3, timeout=30)

    def rows(first):
        start.wait()
        return kernel(X[first : first + 4], batch)

    with ThreadPoolExecutor(3) as pool:
        assert_same(np.vstack(list(pool.map(rows, (0, 4, 8)))), K[:12])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process(case):
    kernel, X, K = case
    child = multiprocessing.get_context("fork").Process(target=lambda: assert_same(kernel(X), K), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_joblib_workers_and_read_only_arrays(case):
    kernel, X, K = case
    # With max_nbytes=0, every array reaches the workers as a read-only memory map.
    batch = kernel.encode(X)
    calls = [
        joblib.delayed(kernel)(batch),
        joblib.delayed(kernel)(X[:2], batch),
        joblib.delayed(kernel.diag)(X),
    ]
    square, rows, diagonal = joblib.Parallel(n_jobs=2, max_nbytes=0)(calls)
    assert_same(np.vstack([square, rows, diagonal]), np.vstack([K, K[:2], K.diagonal()]))
