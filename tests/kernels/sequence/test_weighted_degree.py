import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from strucker import WeightedDegreeKernel, check_kernel


def by_definition(x, y, degree, shift):
    def agreements(a, b, k):
        starts = range(min(len(a), len(b)) - k + 1)
        return sum(a[i : i + k] == b[i : i + k] and "N" not in a[i : i + k] for i in starts)

    return sum(
        (degree - k + 1) / (degree * (degree + 1) * (s + 1)) * agreements(a[s:], b, k)
        for k in range(1, degree + 1)
        for s in range(shift + 1)
        for a, b in ((x, y), (y, x))
    )


def variants(lengths):
    rng = np.random.default_rng(0)
    parent = np.resize(list("ACACAC"), max(lengths))
    return ["".join(np.where(rng.random(n) < 0.03, rng.choice(list("GTN"), n), parent[:n])) for n in lengths]


dna = st.lists(st.text("AAACGN", max_size=14), min_size=1, max_size=5)


@given(dna, dna, st.integers(1, 9), st.sampled_from([0, 1, 3, 20]))
def test_equals_its_definition(X, Y, degree, shift):
    expected = [[by_definition(x, y, degree, shift) for y in Y] for x in X]
    assert_allclose(WeightedDegreeKernel("dna", degree, shift, normalize=None)(X, Y), expected, rtol=1e-12)


def test_runs_continue_through_long_sequences():
    X, Y = variants([2100, 1025]), variants([1023, 5, 2060])
    expected = [[by_definition(x, y, 12, 2) for y in Y] for x in X]
    assert_allclose(WeightedDegreeKernel("dna", 12, 2, normalize=None)(X, Y), expected, rtol=1e-12)


def test_no_counter_wraps_at_the_highest_degree():
    n, k = 100_000, np.arange(1, 1001)
    value = WeightedDegreeKernel("dna", 1000, normalize=None)(["A" * n]).item()
    assert value == pytest.approx(np.sum(2 * (1001 - k) / (1000 * 1001) * (n - k + 1)), rel=1e-12)


def test_tokens():
    kernel = WeightedDegreeKernel("text", degree=2, normalize=None)
    assert_allclose(kernel([["the", "cat", "sat"]], [["the", "cat", "ran"], ["cat"]]), [[5 / 3, 0]])


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("shift", [0, 1, 7, 500])
def test_keeps_the_contract(shift):
    check_kernel(WeightedDegreeKernel("dna", shift=shift), variants([0, 0, *range(1, 75)]))


@pytest.mark.parametrize("parameters", [{"degree": 0}, {"degree": 1001}, {"shift": -1}, {"shift": 0.5}])
def test_impossible_parameters(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be an integer"):
        WeightedDegreeKernel("dna", **parameters)(["ACGT"])


def test_a_short_sequence_may_slide_along_a_long_one():
    value = WeightedDegreeKernel("dna", 1, shift=10**7, normalize=None)(["A" * 3 * 10**6], ["A"]).item()
    assert value == pytest.approx(1 + np.sum(0.5 / np.arange(2, 3 * 10**6 + 1)))


def test_a_pair_that_would_take_hours_is_refused():
    with pytest.raises(ValueError, match=r"limit for one pair.*Lower shift"):
        WeightedDegreeKernel("dna", shift=10**7)(["A" * 3 * 10**6])
