from itertools import combinations, pairwise

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from strucker import LocalAlignmentKernel, check_kernel, load, save
from strucker._ext.simd.local_alignment import align

BLOSUM62 = substitution_matrices.load("BLOSUM62")
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


def random_sequences(lengths, letters=AMINO_ACIDS, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(letters), length)) for length in lengths]


def by_enumeration(x, y, gap_open, gap_extend, beta):
    def gaps(positions):
        return sum(gap_open + (b - a - 2) * gap_extend for a, b in pairwise(positions) if b > a + 1)

    scores = [
        sum(BLOSUM62[x[i], y[j]] for i, j in zip(rows, columns, strict=True)) - gaps(rows) - gaps(columns)
        for n in range(1, min(len(x), len(y)) + 1)
        for rows in combinations(range(len(x)), n)
        for columns in combinations(range(len(y)), n)
    ]
    return logsumexp(beta * np.array([0, *scores]))


def by_logarithms(x, y, matrix="BLOSUM62", gap_open=11, gap_extend=1, beta=0.5):
    """The paper's recurrence, a row at a time."""
    table = substitution_matrices.load(matrix)
    columns = list(map(table.alphabet.index, y))
    scores = dict(zip(table.alphabet, beta * np.array(table)[:, columns], strict=True))
    opening, extension = beta * gap_open, beta * gap_extend
    ramp = extension * np.arange(len(y) + 1)
    paired, gap_x, gap_y = np.full((3, len(y) + 1), -np.inf)
    total = 0
    for a in x:
        before = np.logaddexp(0, np.logaddexp.reduce([paired, gap_x, gap_y]))
        gap_x = np.logaddexp(paired - opening, gap_x - extension)
        paired[1:] = scores[a] + before[:-1]
        gap_y[1:] = (np.logaddexp.accumulate(np.logaddexp(paired, gap_x) - opening + ramp) - ramp)[:-1]
        total = np.logaddexp(total, np.logaddexp.reduce(paired))
    return total


items = st.lists(st.text("AWCDXB*", max_size=5), min_size=1, max_size=5)


@given(items, items, st.sampled_from([0, 2, 11, 900]), st.sampled_from([0, 1, 5]), st.floats(0.05, 80))
def test_equals_the_sum_over_alignments(X, Y, gap_open, gap_extend, beta):
    expected = [[by_enumeration(x, y, gap_open, gap_extend, beta) for y in Y] for x in X]
    kernel = LocalAlignmentKernel("protein", None, gap_open, gap_extend, beta, normalize=None)
    assert_allclose(kernel(X, Y), expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"beta": 4},
        {"beta": 30},
        {"gap_open": 2000},
        {"gap_open": 0, "gap_extend": 0},
        {"gap_open": 1, "gap_extend": 40},
        {"matrix": "PAM30", "beta": 1},
    ],
    ids=str,
)
def test_long_relatives_stay_exact(parameters):
    a, b, c = random_sequences([280, 320, 40])
    X, Y = [a + b, "W" * 150], [b + a, a[:200] + c + a[200:], "W" * 140]
    expected = [[by_logarithms(x, y, **parameters) for y in Y] for x in X]
    kernel = LocalAlignmentKernel("protein", normalize=None, **parameters)
    assert_allclose(kernel(X, Y), expected, rtol=1e-10)
    assert_allclose(kernel(Y, X).T, expected, rtol=1e-10)


def test_a_later_and_better_alignment_survives_rescaling():
    a, b = random_sequences([400, 800])
    aligner = PairwiseAligner(mode="local", substitution_matrix=BLOSUM62)
    aligner.open_gap_score, aligner.extend_gap_score = -11, -1
    kernel = LocalAlignmentKernel("protein", normalize=None)
    value = kernel([a + b], [b + a]).item()
    assert value >= 0.5 * aligner.score(a + b, b + a)
    assert kernel([b + a], [a + b]).item() == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(("alphabet", "letters"), [("dna", "ACGT"), ("protein", AMINO_ACIDS)])
@pytest.mark.parametrize(
    "parameters", [{}, {"beta": 0.1}, {"beta": 3}, {"gap_open": 0, "gap_extend": 0}], ids=str
)
def test_long_matches_and_repeats_stay_on_the_fast_path(alphabet, letters, parameters):
    kernel = LocalAlignmentKernel(alphabet, **parameters)
    X = kernel.encode([*random_sequences([1500, 1400], letters), letters[-2] * 1300])
    items = X.letters, X.offsets
    assert align(*items, *items, np.arange(3), *kernel.scoring(), np.empty((3, 3))) == 0


def test_dna_uses_nuc44():
    X = random_sequences([500, 30, 400], "ACGTACGTNR")
    expected = [[by_logarithms(x, y, "NUC.4.4") for y in X] for x in X]
    assert_allclose(LocalAlignmentKernel("dna", normalize=None)(X), expected, rtol=1e-10)


def test_symbols_that_the_matrix_lacks():
    protein = LocalAlignmentKernel("protein", normalize=None)
    assert_allclose(protein(["WUO-W"], ["WACDW"]), protein(["WXXXW"], ["WACDW"]))
    transitions = substitution_matrices.load("TRANS")  # it has no N
    value = LocalAlignmentKernel("dna", "trans", beta=1, normalize=None)(["N"], ["A"])
    assert_allclose(value, np.logaddexp(0, np.mean([transitions["A", b] for b in "ACGT"])))


def test_takes_and_saves_a_biopython_matrix(tmp_path):
    X = random_sequences([20, 30])
    by_object = LocalAlignmentKernel("protein", substitution_matrices.load("PAM250"))
    save(by_object, tmp_path / "kernel")
    for kernel in (by_object, load(tmp_path / "kernel")):
        assert_allclose(kernel(X), LocalAlignmentKernel("protein", "PAM250")(X))


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("normalize", ["cosine", "tanimoto", None])
def test_keeps_the_contract(normalize):
    X = random_sequences([0, 1, 300, 0, *range(2, 80, 2)])
    check_kernel(LocalAlignmentKernel("protein", normalize=normalize), X)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (LocalAlignmentKernel("protein", "BLOSUM63"), "matrix must be .* BLOSUM62.*not 'BLOSUM63'"),
        (LocalAlignmentKernel("dna", "BLOSUM62"), "matrix for dna"),
        (LocalAlignmentKernel("protein", "NUC.4.4"), "matrix for protein"),
        (LocalAlignmentKernel("protein", np.eye(20)), "Biopython matrix"),
        (LocalAlignmentKernel("dna", substitution_matrices.Array("ACGT", 2, np.tri(4))), "symmetric"),
        (LocalAlignmentKernel("text"), "alphabet must be"),
        (LocalAlignmentKernel("dna", gap_open=-11), "gap_open must be a number of at least 0"),
        (LocalAlignmentKernel("dna", beta=0), "beta must be"),
    ],
)
def test_impossible_parameters(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(["ACGT"])


@pytest.mark.parametrize("parameters", [{"beta": 1e308}, {"beta": 2, "gap_open": 1e308, "gap_extend": 1e308}])
def test_scores_that_overflow_are_refused(parameters):
    with pytest.raises(ValueError, match="each score and gap cost"):
        LocalAlignmentKernel("dna", **parameters)(["ACGT", "ACGA"])


def test_a_float32_beta_loses_no_digits():
    X, beta = random_sequences([40, 50]), np.float32(0.3)
    single, double = (LocalAlignmentKernel("protein", beta=b, normalize=None)(X) for b in (beta, float(beta)))
    assert_allclose(single, double, rtol=1e-13)


@pytest.mark.parametrize(("beta", "length"), [(0.5, 10**7), (1000, 500_000)])
def test_a_pair_that_would_take_hours_is_refused(beta, length):
    with pytest.raises(ValueError, match="limit for one pair"):
        LocalAlignmentKernel("dna", beta=beta)(["A" * length])


def test_forbidding_gaps_does_not_refuse_a_pair_that_may_take_a_minute():
    kernel = LocalAlignmentKernel("dna", gap_open=1000, normalize=None)
    assert kernel.raw_work(kernel.encode(["A" * 200_000]), kernel.encode(["C" * 200_000])).seconds() < 100
