"""scikit-learn's own checks. An excused check that passes is a failure too."""

from unittest import SkipTest

import numpy as np
import pytest
from sklearn.base import is_outlier_detector
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import has_fit_parameter

import strucker as s
from strucker.models.base import KernelModel
from strucker.models.gp import tuning
from strucker.models.gp.base import GaussianProcess

pytestmark = pytest.mark.filterwarnings("ignore")
PUBLIC = [getattr(s, name) for name in s.__all__]
MODELS = [model for model in PUBLIC if isinstance(model, type) and issubclass(model, KernelModel)]


class KnowsItsDiagonal:
    """The checks cannot pass `diag=`, but their kernel is linear, so the training items imply it."""

    def _fit_kernel(self, X, y, **options):
        items = super()._fit_kernel(X, y, **options)
        self._inverse = np.linalg.pinv(items.matrix, hermitian=True)
        return items

    def _outputs(self, X, diag):
        K = self._queries(X).matrix
        return super()._outputs(X, np.vecdot(K @ self._inverse, K))


class MatrixNetworkRegressor(KnowsItsDiagonal, s.RBFNetworkRegressor):
    pass


class MatrixNetworkClassifier(KnowsItsDiagonal, s.RBFNetworkClassifier):
    pass


ON_MATRICES = {s.RBFNetworkRegressor: MatrixNetworkRegressor, s.RBFNetworkClassifier: MatrixNetworkClassifier}
CHECKED = [
    # Tuning this one in each of the checks' fits would take as long as all the others.
    s.GPClassifier(inference="ep", optimize=False),
    *(model() for model in MODELS if model not in (s.FeatureMap, s.GPClassifier)),
    *(ON_MATRICES.get(model, model)("precomputed") for model in MODELS if model is not s.FeatureMap),
    s.FeatureMap(s.LinearKernel()),
    s.KernelSearchCV(s.KernelSVC(s.RBFKernel(3.0)), {"C": [10]}, cv=2, error_score="raise"),
]


def excused(model):
    if getattr(model, "kernel", None) != "precomputed":
        # What is tuned, or stops at a tolerance, differs. The test below takes both causes away.
        weighted = has_fit_parameter(model, "sample_weight")
        return {"check_sample_weight_equivalence_on_dense_data"} if weighted else set()
    if isinstance(model, GaussianProcess):  # they make the matrix indefinite
        return {"check_estimators_dtypes", "check_positive_only_tag_during_fit"}
    if is_outlier_detector(model):  # they pass vectors in place of a matrix
        return {"check_outliers_train", "check_outliers_fit_predict"}
    return set()


@pytest.mark.parametrize("model", CHECKED, ids=lambda model: " ".join(repr(model).split()))
def test_exactly_the_excused_checks_fail(model, monkeypatch):
    monkeypatch.setattr(tuning, "_FEW_ITEMS", 0)  # one climb for each fit, as on larger data
    failures = {}
    for estimator, check in estimator_checks_generator(model):
        if check.keywords.get("readonly_memmap"):
            continue  # reruns of the slowest checks; test_inputs.py has mapped and float32 arrays
        try:
            check(estimator)
        except SkipTest:
            pass
        except Exception as error:
            failures[check.func.__name__] = error
    assert set(failures) == excused(model), failures


KERNEL = s.RBFKernel(2.0)


@pytest.mark.parametrize(
    "model",
    [
        *(model(KERNEL, tol=1e-10) for model in (s.KernelSVC, s.KernelSVR, s.KernelOneClassSVM)),
        *(model(KERNEL, tol=1e-10) for model in (s.FeatureSVC, s.FeatureSVR)),
        *(
            model(KERNEL, 0.3)
            for model in (s.KernelRidge, s.NadarayaWatsonRegressor, s.NadarayaWatsonClassifier)
        ),
        *(model(width_scale=1, alpha=0.1) for model in (s.RBFNetworkRegressor, s.RBFNetworkClassifier)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_weight_is_a_number_of_copies_where_nothing_is_tuned(model):
    random = np.random.default_rng(0)
    X, y, counts = random.random((15, 30)), np.arange(15) % 3, random.integers(0, 5, 15)
    outputs = getattr(model, "decision_function", getattr(model, "predict_proba", model.predict))
    model.fit(X, y, counts)
    weighted = outputs(X)
    model.fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(outputs(X), weighted, atol=1e-6)
