import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strucker.engine import memory
from strucker.engine.counts import Counts
from strucker.engine.products import CountIndex
from strucker.engine.tiles import compute


def counts_of(dense, match):
    rows, columns = dense.nonzero()
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    return Counts.of(columns + 1, offsets, dense[rows, columns]).matched_by(match)


@given(st.integers(0, 10**6), st.sampled_from(["product", "min"]), st.sampled_from([1, 0.3, 4099, 2**21 + 1]))
def test_any_tile_equals_the_dense_product(seed, match, scale):
    rng = np.random.default_rng(seed)
    shares = np.geomspace(0.005, 1, 40)  # from rare columns to common ones
    X, Y = (
        rng.integers(1, 4, (n, 40)) * (rng.random((n, 40)) < shares) * scale for n in rng.integers(1, 300, 2)
    )
    expected = np.minimum(X[:, None], Y).sum(axis=2) if match == "min" else X @ Y.T
    work = CountIndex(counts_of(Y, match)).product(counts_of(X, match))
    tolerance = 1e-13 if scale < 1 else 0
    np.testing.assert_allclose(compute(work, symmetric=False), expected, rtol=tolerance)
    tile = tuple(slice(*np.sort(rng.choice(n + 1, 2, replace=False))) for n in expected.shape)
    out = np.full(expected.shape, np.nan)
    work.fill(*tile, out[tile])
    np.testing.assert_allclose(out[tile], expected[tile], rtol=tolerance)
    assert np.isnan(out).sum() == out.size - out[tile].size


def test_a_large_query_against_small_counts_stays_exact():
    work = CountIndex(counts_of(np.full((100, 1), 3), "product")).product(
        counts_of(np.array([[2**24 + 1]]), "product")
    )
    np.testing.assert_array_equal(compute(work, symmetric=False), 3 * (2**24 + 1))


def test_offsets_are_checked_before_compiled_code_reads_them():
    with pytest.raises(ValueError, match="offsets must rise"):
        Counts.of(np.array([1, 2]), np.array([0, 3]))


def test_small_counts_are_indexed_in_four_bytes_each():
    dense = np.tile(np.eye(8, dtype=int), (80, 500))
    counts = counts_of(dense, "product")
    tracemalloc.start()
    work = CountIndex(counts).product(counts)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 8 * dense.size
    assert compute(work, symmetric=True)[0, :9].tolist() == [500, 0, 0, 0, 0, 0, 0, 0, 500]


def test_an_index_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: False)
    with pytest.raises(MemoryError, match="Indexing 3 common features"):
        CountIndex(counts_of(np.ones((100, 3)), "product"))


def test_a_broken_promise_of_few_keys_is_an_error():
    with pytest.raises(ValueError, match="more distinct keys"):
        Counts.of(np.arange(5000), np.array([0, 5000]), n_possible=4)
