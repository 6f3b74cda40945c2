import copy

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV

from strucker import (
    CategoricalHMM,
    CrossFitClassifier,
    FisherKernel,
    GaussianHMM,
    KernelSVC,
    ProfileHMM,
    check_kernel,
    load,
    save,
)

RANDOM = np.random.default_rng(0)
LABELS = np.arange(24) % 2
DNA = ["".join(np.repeat(RANDOM.choice(list("ACGT"), 60 - 40 * label), 1 + 2 * label)) for label in LABELS]
FRAMES = [RANDOM.normal(label, 1, (RANDOM.integers(5, 30), 2)) for label in LABELS]


def letters(n_states=2):
    return CategoricalHMM("dna", n_states, n_iter=10, tol=0)


def frames():
    return GaussianHMM(2, n_iter=10, tol=0)


@pytest.mark.parametrize("information", ["identity", "diagonal", "full"])
@pytest.mark.parametrize(
    ("model", "X"),
    [
        (letters(), [*DNA[2:], "", "N"]),
        ([letters(1), ProfileHMM("dna")], [*DNA[2:], "", "N"]),
        (frames(), [*FRAMES[1:], []]),
        ([frames(), GaussianMixture(2, random_state=0)], FRAMES),
        (GaussianMixture(2, random_state=0), RANDOM.normal(size=(24, 3))),
    ],
)
def test_contract(model, X, information):
    pytest.importorskip("pyhmmer")
    check_kernel(FisherKernel(model, information), X, LABELS)


def test_contract_with_likelihoods():
    check_kernel(FisherKernel(letters(), likelihood_weight=1, normalize=None), DNA)


@pytest.mark.parametrize("information", ["identity", "diagonal", "full"])
@pytest.mark.parametrize("n_states", [2, 5])
def test_values_equal_the_definition(information, n_states):
    train, test = DNA[:16], DNA[16:]
    kernel = FisherKernel(letters(n_states), information, normalize=None).fit(train)
    G, H = map(letters(n_states).fit(train).fisher_scores, (train, test))
    F = np.eye(G.shape[1])
    if information != "identity":
        F = np.diag((G**2).mean(axis=0) + 1e-3 * (G**2).mean())
    if information == "full":
        Z = G / np.sqrt(F.diagonal())
        C = Z.T @ Z / len(Z)
        error = sum(((np.outer(z, z) - C) ** 2).sum() for z in Z) / len(Z) ** 2
        shrinkage = min(error / ((C - np.eye(len(C))) ** 2).sum(), 1)
        F = (1 - shrinkage) * G.T @ G / len(G) + shrinkage * F
    np.testing.assert_allclose(kernel(test, train), H @ np.linalg.solve(F, G.T), atol=1e-8)


def test_likelihood_weight_is_its_share_of_the_trace():
    plain, weighted = (FisherKernel(letters(), likelihood_weight=w, normalize=None).fit(DNA) for w in (0, 2))
    assert weighted.diag(DNA).sum() == pytest.approx(3 * plain.diag(DNA).sum())


@pytest.mark.parametrize("information", ["diagonal", "full"])
def test_units_of_the_frames_do_not_matter(information):
    scaled, kernel = [x * [1e-3, 1e3] for x in FRAMES], FisherKernel(frames(), information)
    np.testing.assert_allclose(kernel.fit(scaled)(scaled), kernel.fit(FRAMES)(FRAMES), atol=1e-8)


@pytest.mark.parametrize("covariance_type", ["diag", "spherical", "tied", "full"])
def test_mixture_scores_equal_finite_differences(covariance_type):
    mixture = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(np.vstack(FRAMES))
    is_matrix = covariance_type in ("tied", "full")

    def nudged(name, index, step):
        changed = copy.deepcopy(mixture)
        if name == "means_":
            changed.means_[index] += step
        elif name == "weights_":
            changed.weights_[index] *= np.exp(step)
            changed.weights_ /= changed.weights_.sum()
        else:
            changed.precisions_cholesky_[index] *= np.exp(-step / 2)
        return np.array([changed.score_samples(x).sum() for x in FRAMES[:3]])

    shapes = {
        "weights_": (3,),
        "means_": (3, 2),
        "variances": mixture.covariances_.shape[: -1 if is_matrix else 2],
    }
    expected = [
        (nudged(name, index, 1e-5) - nudged(name, index, -1e-5)) / 2e-5
        for name, shape in shapes.items()
        for index in np.ndindex(shape)
    ]
    (model,) = FisherKernel(FrozenEstimator(mixture)).fit(FRAMES[:5]).models_
    np.testing.assert_allclose(model.fisher_scores(FRAMES[:3]), np.transpose(expected), atol=1e-6)
    np.testing.assert_allclose(model.score_samples(FRAMES[:3]), nudged("means_", (0, 0), 0))


def test_a_model_is_refitted_unless_it_is_frozen():
    model = letters().fit(DNA[:4])
    frozen, refitted = (
        clone(FisherKernel(m)).fit(DNA[4:]).models_[0] for m in (FrozenEstimator(model), model)
    )
    np.testing.assert_array_equal(frozen.transmat_, model.transmat_)
    np.testing.assert_array_equal(refitted.transmat_, letters().fit(DNA[4:]).transmat_)


def test_sequences_of_unknown_letters_have_no_features():
    known = ["ACGTTGCAAT", "GGGCGCAT", "ATATTTAC"]
    kernel = FisherKernel(CategoricalHMM("dna", 3, tol=0, n_iter=5)).fit(known)
    K = kernel(["NNNN", "N" * 50, ""], ["NNN", "NNAN", *known])
    np.testing.assert_array_equal(K, [[1, 0, 0, 0, 0]] * 3)


def test_a_search_tunes_the_model():
    search = GridSearchCV(KernelSVC(FisherKernel(letters())), {"kernel__model__n_states": [1, 4]}, cv=2)
    assert search.fit(DNA, LABELS).best_params_ == {"kernel__model__n_states": 4}


def test_refitting_leaves_nothing_stale():
    kernel = FisherKernel(letters())
    batch = kernel.encode(DNA)
    kernel.fit(DNA[:8])(batch)
    np.testing.assert_array_equal(kernel.fit(DNA[8:])(batch), FisherKernel(letters()).fit(DNA[8:])(DNA))


@pytest.mark.parametrize(
    ("model", "message"),
    [("dna", "one of strucker's HMMs"), ([], "or a list"), ([letters(), frames()], "one kind of item")],
)
def test_a_wrong_model_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        FisherKernel(model).fit(DNA)


@pytest.mark.parametrize(
    ("model", "X"),
    [
        ([letters(), ProfileHMM("dna")], DNA),
        (CategoricalHMM("text", 2, n_iter=3, tol=0), [[x[:2], x[2:4], 7] for x in DNA]),
        ([frames(), GaussianMixture(2), FrozenEstimator(GaussianMixture(2).fit(FRAMES[0]))], FRAMES),
    ],
)
def test_a_model_is_saved_and_loaded(model, X, tmp_path):
    pytest.importorskip("pyhmmer")
    fitted = CrossFitClassifier(KernelSVC(FisherKernel(model, "full", likelihood_weight=1))).fit(X, LABELS)
    save(fitted, tmp_path / "model")
    np.testing.assert_allclose(load(tmp_path / "model").decision_function(X), fitted.decision_function(X))


def test_it_cannot_learn_from_nothing():
    with pytest.raises(ValueError, match="at least one training item"):
        FisherKernel(CategoricalHMM("dna")).fit([])
