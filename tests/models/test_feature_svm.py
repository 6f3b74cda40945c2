import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from strucker import (
    FeatureMap,
    FeatureSVC,
    FeatureSVR,
    GappedKmerKernel,
    KernelRidge,
    KernelSVC,
    MismatchKernel,
    Nystroem,
    SpectrumKernel,
    SubsequenceKernel,
    WeightedDegreeKernel,
    explain,
)
from strucker.models import base, feature_svm

RANDOM = np.random.default_rng(0)
X = ["".join(RANDOM.choice(list("ACGT"), i % 25)) for i in range(70)]
Y = np.array([x.count("A") - x.count("G") for x in X])
CLASSES = np.array(["low", "middle", "high"])[np.digitize(Y, [-1, 1])]
WEIGHTS = np.arange(50) % 3


@pytest.mark.parametrize(
    "kernel",
    [
        SpectrumKernel("dna", 4, match="min"),
        SpectrumKernel("dna", 2) + GappedKmerKernel("dna", 5, 3),
        SpectrumKernel("dna", 2, normalize="tanimoto"),
        SubsequenceKernel("dna"),
        WeightedDegreeKernel("dna", 3, shift=1),
    ],
)
def test_without_n_components_the_kernel_is_exact(kernel, monkeypatch):
    monkeypatch.setattr(base, "_BATCH_ITEMS", 6)
    model = FeatureSVR(kernel, C=2, tol=1e-10).fit(X[:50], Y[:50] + 1000, WEIGHTS)
    # The penalised intercept is a constant added to the kernel.
    ridge = KernelRidge(kernel + 1, alpha=1 / 4).fit(X[:50], Y[:50] + 1000, WEIGHTS)
    np.testing.assert_allclose(model.predict(X[50:]), ridge.predict(X[50:]), rtol=0, atol=1e-4)


@pytest.mark.parametrize("n_components", [None, 12])
def test_it_is_the_linear_svm_on_the_features(n_components):
    kernel, options = SpectrumKernel("dna"), {"C": 3, "tol": 1e-10}
    step = Nystroem(kernel, n_components) if n_components else FeatureMap(kernel)
    pipeline = make_pipeline(step, LinearSVC(dual=False, **options))
    pipeline.fit(
        X[:50], CLASSES[:50], linearsvc__sample_weight=compute_sample_weight("balanced", CLASSES[:50])
    )
    model = FeatureSVC(kernel, n_components, class_weight="balanced", **options).fit(X[:50], CLASSES[:50])
    assert len(model.items_) == (n_components or 0)
    assert model.predict(X).tolist() == pipeline.predict(X).tolist()
    np.testing.assert_allclose(model.decision_function(X), pipeline.decision_function(X), atol=1e-5)


def test_features_too_many_to_list_give_way_to_landmarks():
    kernel = MismatchKernel("protein", 8, 3)
    model = FeatureSVR(kernel).fit(X[10:24], Y[10:24])
    expected = FeatureSVR("precomputed").fit(kernel(X[10:24]), Y[10:24]).predict(kernel(X, X[10:24]))
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)


def test_explanations_need_landmarks():
    model = FeatureSVC(SpectrumKernel("dna"), 12).fit(X, Y > 0)
    assert explain(model, X[20:21])[0].value == pytest.approx(model.decision_function(X[20:21])[0])
    with pytest.raises(TypeError, match=r"--param n_components=1000.*get_feature_names_out"):
        explain(model.set_params(n_components=None).fit(X, Y > 0), X[20:21])


def test_each_refusal_names_the_next_route(monkeypatch):
    with pytest.raises(MemoryError, match="FeatureSVC"):
        KernelSVC(SpectrumKernel("dna")).fit(["not DNA"] * 10**6, np.arange(10**6) % 2)
    monkeypatch.setattr(feature_svm, "MAX_EXACT_ITEMS", 50)
    with pytest.raises(ValueError, match="n_components=1000"):
        FeatureSVC(SubsequenceKernel("dna")).fit(X, CLASSES)
    kernel = SpectrumKernel("dna")
    monkeypatch.setattr(feature_svm, "_SPARSE_BYTES", 1e15)
    monkeypatch.setattr(feature_svm, "_DENSE_BYTES", 1e15)
    with pytest.raises(MemoryError, match="n_components=1000"):
        FeatureSVC(kernel).fit(X, CLASSES)
    with pytest.raises(MemoryError, match="Lower n_components"):
        FeatureSVC(kernel, 30).fit(X, CLASSES)


@pytest.mark.parametrize("n_components", [None, 30])
def test_a_table_past_32_bits_is_refused(monkeypatch, n_components):
    monkeypatch.setattr(feature_svm, "_MAX_ENTRIES", 3 * len(X))
    with pytest.raises(ValueError, match=r"too large for liblinear.*n_components"):
        FeatureSVC(SpectrumKernel("dna"), n_components).fit(X, CLASSES)
