import math
from itertools import combinations, product

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from strucker import GappedKmerKernel, KernelSVC, MismatchKernel, SpectrumKernel, check_kernel, read
from strucker.engine.tiles import compute, plan
from strucker.kernels.sequence import hamming_diagonals, hamming_masks

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def windows(x, length, letters="ACGT"):
    """A row of code points for each window without an ambiguous letter."""
    found = [x[i : i + length] for i in range(len(x) - length + 1)]
    return np.array([list(w.encode()) for w in found if set(w) <= set(letters)]).reshape(-1, length)


def distances(a, b):
    return (a[:, None] != b[None]).sum(axis=2)


def gapped_by_definition(x, y, length, k, max_mismatches=None, both_strands=False, letters="ACGT"):
    y += "-" + reverse_complement(y) if both_strands else ""
    pairs = np.bincount(distances(windows(x, length, letters), windows(y, length, letters)).ravel())
    last = length if max_mismatches is None else max_mismatches
    return float(sum(int(n) * math.comb(length - d, k) for d, n in enumerate(pairs[: last + 1])))


def assert_all_methods_give(expected, kernel, X, Y):
    x, y = kernel.encode(X), kernel.encode(Y)
    has_small_tables = kernel.residues.size ** kernel.window_weights().length <= 4**7
    for method in kernel._methods()[: 2 + has_small_tables]:
        assert_allclose(compute(method.work(x, y), symmetric=False), expected, rtol=1e-13, atol=1e-13)
        assert_allclose(method.self_values(x), kernel(X).diagonal(), rtol=1e-13, atol=1e-13)
    assert_allclose(kernel(X, Y), expected, rtol=1e-13, atol=1e-13)


def mutants(n, length, letters="ACGT", rate=0.2):
    rng = np.random.default_rng(0)
    parent = rng.choice(list(letters), length)
    changed = np.where(rng.random((n, length)) < rate, rng.choice(list(letters), (n, length)), parent)
    return ["".join(row[: rng.integers(length // 2, length + 1)]) for row in changed]


dna = st.lists(st.text("AACGTTN", max_size=25), min_size=1, max_size=4)


@given(dna, dna, st.integers(1, 9), st.booleans(), st.data())
def test_gapped_kmers_equal_their_definition(X, Y, length, both_strands, data):
    k, limit = data.draw(st.integers(1, length)), data.draw(st.none() | st.integers(0, length))
    expected = [[gapped_by_definition(x, y, length, k, limit, both_strands) for y in Y] for x in X]
    kernel = GappedKmerKernel("dna", length, k, limit, both_strands, normalize=None)
    assert_all_methods_give(expected, kernel, X, Y)


@given(st.sampled_from([("dna", "ACGT", 5), ("protein", AMINO_ACIDS, 3)]), dna, dna, st.data())
def test_mismatches_equal_their_definition(case, X, Y, data):
    alphabet, letters, longest = case
    k = data.draw(st.integers(1, longest))
    mismatches = data.draw(st.integers(0, k))
    words = np.array(list(product(letters.encode(), repeat=k)))

    def features(items):
        return np.array([(distances(words, windows(x, k, letters)) <= mismatches).sum(axis=1) for x in items])

    kernel = MismatchKernel(alphabet, k, mismatches, normalize=None)
    assert_all_methods_give(features(X) @ features(Y).T, kernel, X, Y)


@pytest.mark.parametrize(("length", "k"), [(4, 2), (5, 3), (5, 4), (3, 3)])
def test_estimated_weights_equal_the_truncated_least_squares_estimate(length, k):
    words = np.array(list(product(b"ACGT", repeat=length)))
    places = map(list, combinations(range(length), k))
    shared = sum(distances(words[:, kept], words[:, kept]) == 0 for kept in places)
    projection, apart = np.linalg.pinv(shared, 1e-9, hermitian=True) @ shared, distances(words, words)
    projection[apart >= apart[projection < 1e-12].min()] = 0
    X = mutants(5, 30)
    features = np.array([(distances(words, windows(x, length)) == 0).sum(axis=1) for x in X]) @ projection
    kernel = GappedKmerKernel("dna", length, k, weights="estimated", normalize=None)
    assert_allclose(kernel(X), features @ features.T, rtol=1e-9)
    assert_all_methods_give(kernel(X), kernel, X, X)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize(("alphabet", "letters"), [("dna", "ACGT"), ("protein", AMINO_ACIDS)])
def test_long_sequences_in_many_pieces(alphabet, letters):
    X = [*mutants(3, 700, letters), "A" * 600, "A" * 300 + "-" + "C" * 40]
    Y = [*mutants(70, 30, letters), *X]
    expected = [[gapped_by_definition(x, y, 7, 4, letters=letters) for y in Y] for x in X]
    assert_all_methods_give(expected, GappedKmerKernel(alphabet, 7, 4, normalize=None), X, Y)


@pytest.mark.parametrize(("length", "k"), [(16, 1), (17, 1), (40, 25), (127, 1), (127, 120)])
def test_long_windows(length, k):
    X = [*mutants(4, 300, rate=0.02), "A" * 200, "C" * 130]
    expected = [[gapped_by_definition(x, y, length, k) for y in X] for x in X]
    assert_allclose(GappedKmerKernel("dna", length, k, normalize=None)(X), expected, rtol=1e-13)


@pytest.mark.parametrize("n", [3_000, 70_000])
def test_no_length_is_cut_and_no_counter_wraps(n):
    assert GappedKmerKernel("dna", normalize=None)(["A" * n]).item() == 210 * (n - 9) ** 2


def test_a_small_tile_builds_no_large_table(monkeypatch):
    X, kernel = mutants(2, 60_000), GappedKmerKernel("dna", 9, 6)
    x = kernel.encode([*X, "ACGTACGTACGT"])
    work, out = kernel.raw_work(x, x), np.empty((1, 1))
    monkeypatch.delattr(hamming_masks, "look_up")
    work.fill(slice(2, 3), slice(2, 3), out)
    assert out.item() == gapped_by_definition("ACGTACGTACGT", "ACGTACGTACGT", 9, 6)
    with pytest.raises(NameError, match="look_up"):
        work.fill(slice(0, 1), slice(0, 1), out)


def test_joins_decline_counts_beyond_64_bits(monkeypatch):
    monkeypatch.setattr(hamming_masks, "fits", lambda n_bytes: True)
    joins, long = MismatchKernel("dna", 20)._methods()[1], np.array([2**28])
    assert joins.seconds(long // 4, long, 1) < joins.seconds(long, long, 1) == math.inf


def test_long_sequences_take_linear_time_with_or_without_room_for_tables(monkeypatch):
    X, kernel = mutants(3, 80_000), GappedKmerKernel("dna", 10, 9, reverse_complement=True, normalize=None)
    monkeypatch.delattr(hamming_diagonals, "compare")
    by_tables = compute(kernel._methods()[2].work(*[kernel.encode(X)] * 2), symmetric=True)
    monkeypatch.setattr(hamming_masks, "_MAX_VALUES", 0)
    monkeypatch.delattr(hamming_masks, "look_up")
    assert_array_equal(kernel(X), by_tables)


def test_a_pair_that_would_take_hours_is_refused():
    with pytest.raises(ValueError, match="limit for one pair"):
        GappedKmerKernel("dna", 30, 20)(["ACGT" * 4 * 10**6])


def test_windows_with_an_ambiguous_letter_do_not_count_towards_the_hour():
    x, kernel = mutants(1, 300)[0], GappedKmerKernel("dna", 100, 1, normalize=None)
    assert kernel([x + "N" * 3 * 10**6]).item() == gapped_by_definition(x, x, 100, 1)


@pytest.mark.parametrize(
    ("alphabet", "letters", "length"), [("dna", "ACGT", 31), ("protein", AMINO_ACIDS, 12)]
)
def test_the_longest_windows_that_fit_in_a_key(alphabet, letters, length):
    X = [*mutants(4, 90, letters, rate=0.03), letters[-1] * 40, letters[0] * 40]
    expected = [[gapped_by_definition(x, y, length, length - 2, letters=letters) for y in X] for x in X]
    assert_all_methods_give(expected, GappedKmerKernel(alphabet, length, length - 2, normalize=None), X, X)


@pytest.mark.parametrize(
    ("method", "kernel"), [(1, MismatchKernel("dna", 14)), (2, MismatchKernel("dna", 8))]
)
def test_masks_declare_their_cost_and_keep_their_large_tiles(method, kernel):
    X, method = kernel.encode(mutants(64, 20_000, rate=1)), kernel._methods()[method]
    work = method.work(X, X)
    assert work.seconds() == pytest.approx(method.seconds(X.lengths, X.lengths, 1), rel=0.5)
    (rows, _), _ = next(plan(work, False, work.seconds()))
    assert rows.stop >= 7


def test_no_mismatch_is_the_spectrum():
    X = mutants(20, 50)
    options = {"k": 4, "reverse_complement": True, "normalize": None}
    assert_array_equal(MismatchKernel("dna", mismatches=0, **options)(X), SpectrumKernel("dna", **options)(X))


def test_reproduces_the_scores_of_lsgkm(public_data):
    def load(part):
        files = [public_data / f"sequences/nfe2/{part}_{name}.fa" for name in ("pos", "neg")]
        classes = [list(read(file).X) for file in files]
        return classes[0] + classes[1], np.repeat([1, 0], list(map(len, classes)))

    kernel = GappedKmerKernel("dna", 10, 6, 3, reverse_complement=True, weights="estimated")
    scores = KernelSVC(kernel).fit(*load("train")).decision_function(load("test")[0])
    files = [public_data / f"sequences/nfe2/test_{name}.scores.txt" for name in ("pos", "neg")]
    assert_allclose(
        scores, np.concatenate([np.loadtxt(file, usecols=1) for file in files]), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize(
    "kernel",
    [
        MismatchKernel("dna"),
        MismatchKernel("protein", normalize="tanimoto"),
        GappedKmerKernel("dna", normalize=None),
        GappedKmerKernel("dna", weights="estimated"),
        GappedKmerKernel("dna", 11, 7, 3, reverse_complement=True, weights="estimated"),
    ],
    ids=repr,
)
def test_keeps_the_contract(kernel):
    check_kernel(kernel, ["", "ACG", *mutants(40, 60, "ACGTACGTACGTN"), *mutants(1, 900)])


def test_only_a_cut_off_makes_it_indefinite():
    assert [GappedKmerKernel("dna", max_mismatches=d).is_psd for d in (3, 4, None)] == [False, True, True]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (GappedKmerKernel("dna", length=5, k=6), "k must be an integer from 1 to 5, not 6"),
        (GappedKmerKernel("dna", length=128), "length must be an integer from 1 to 127"),
        (GappedKmerKernel("protein", reverse_complement=True), "no second strand"),
        (GappedKmerKernel("dna", weights="best"), "weights must be one of"),
        (GappedKmerKernel("dna", max_mismatches=-1), "max_mismatches must be"),
        (MismatchKernel("dna", k=3, mismatches=4), "mismatches must be an integer from 0 to 3"),
        (MismatchKernel("text"), "alphabet must be one of 'dna', 'rna', 'protein'"),
    ],
)
def test_impossible_parameters(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(["ACGT"])
