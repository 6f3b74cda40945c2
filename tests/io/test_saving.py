import inspect
import json
import pickle
import re
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import strucker as s
from strucker import ModelFileError, load, save
from strucker.data.batch import Batch, Encoder
from strucker.io import saving, storable
from strucker.io.state import Flattener, restore
from tests.io.examples import CLASSES, EXAMPLES, ITEMS, SAVED, VALUES, answers, fitted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.model"


def skip_without_extras(name):
    if EXAMPLES[name][0] == "smiles":
        pytest.importorskip("rdkit")
    if name in ("ProfileHMM", "FisherKernel"):
        pytest.importorskip("pyhmmer")


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_loaded_copy_gives_the_same_answers(name, path):
    skip_without_extras(name)
    example = fitted(name)
    expected = answers(name, example)
    save(example, path)
    loaded = load(path)
    assert repr(loaded) == repr(example)
    assert_allclose(answers(name, loaded), expected, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.model")), ids=lambda path: path.stem)
def test_files_from_earlier_versions_give_their_answers(path):
    skip_without_extras(path.stem)
    model, notes = saving.load_with_notes(path)
    assert_allclose(answers(path.stem, model), notes["answers"], rtol=1e-6, atol=1e-8)


def test_every_kernel_and_model_has_an_example_and_a_file():
    public = {name: getattr(s, name) for name in s.__all__ if name[0].isupper()}
    savable = {
        n for n, cls in public.items() if issubclass(cls, BaseEstimator) and not inspect.isabstract(cls)
    }
    assert savable - {"Conformal"} <= set(EXAMPLES) == {path.stem for path in SAVED.glob("*.model")}


def test_files_name_no_private_module_and_every_part_is_where_it_is_listed():
    for path in SAVED.glob("*.model"):
        with zipfile.ZipFile(path) as archive:
            assert not re.search(r'"strucker\.\w+\.|\._', archive.read("model.json").decode())
    for name in storable.PARTS:
        assert storable.name_of(storable.class_named(f"part.{name}")) == f"part.{name}"


def test_every_kind_of_encoded_item_can_be_saved():
    def descendants(cls):
        return {found for sub in cls.__subclasses__() for found in (sub, *descendants(sub))}

    for name in s.__all__:
        getattr(s, name)
    own = [cls for cls in descendants(Batch) | descendants(Encoder) if cls.__module__.startswith("strucker.")]
    never = {"FunctionEncoder", "SharedItems", "_RowEncoder"}  # They hold code, or last for one search.
    assert {cls.__name__ for cls in own if storable.name_of(cls) is None} <= never


def test_precomputed_models_and_scikit_learn_parts(path):
    X = ITEMS["numbers"][:6]
    for model, items in [
        (s.KernelSVR("precomputed"), X @ X.T),
        (make_pipeline(StandardScaler(), s.KernelSVR(2 * RBF([1, 2]) + WhiteKernel())), X),
    ]:
        save(model.fit(items, VALUES), path)
        assert_array_equal(load(path).predict(items), model.predict(items))


def test_a_search_keeps_its_results_and_scoring(path):
    X, scoring = ITEMS["numbers"][:6], ["r2", "neg_max_error"]
    search = s.KernelSearchCV(s.KernelSVR(), {"C": [1, 9]}, scoring=scoring, refit=scoring[1], cv=KFold(2))
    save(search.fit(X, VALUES), path)
    assert load(path).score(X, VALUES) == search.score(X, VALUES) < 0
    np.testing.assert_equal(load(path).cv_results_, search.cv_results_)


def test_a_random_state_goes_on_where_it_was(path):
    save(model := s.KernelSVC(random_state=np.random.RandomState(3)), path)
    assert load(path).random_state.rand() == model.random_state.rand()
    rewrite(path, '"pos", 624', '"pos", 9999', sign=True)
    with pytest.raises(ModelFileError, match="random state"):
        load(path)


def test_a_model_fitted_on_a_data_frame_loads_quietly(path, recwarn):
    X = pd.DataFrame(ITEMS["numbers"][:6], columns=["a", "b"])
    save(model := s.GPRegressor().fit(X, np.c_[VALUES, -VALUES]), path)
    assert_array_equal(load(path).predict(X), model.predict(X))
    assert not recwarn


def test_plain_values_keep_their_types():
    value = {1: (np.inf, np.float32(0.1), np.str_("é"), b"\0"), "a": [{2}, range(3), None, 2**70]}
    value["arrays"] = np.array(["x", (1, 2)], object), np.ma.masked_equal([1, 2], 2), np.array(3.0)
    flattener = Flattener()
    text = json.dumps(flattener.flatten(value, ""), allow_nan=False)
    assert repr(restore(json.loads(text), flattener.arrays)) == repr(value)


class Mine(s.SpectrumKernel):
    pass


def weigh(items):
    return items


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (s.KernelSVC(Mine("dna")), r"KernelSVC\.kernel: it is .*Mine"),
        (s.Conformal(s.SpectrumKernel("dna"), weigh), r"Conformal\.f: it is .*weigh"),
        (make_pipeline(s.GramTransformer(), SVC()), "sklearn.*SVC"),
    ],
)
def test_foreign_code_is_refused_by_name_and_the_old_file_stays(path, model, named):
    path.write_text("old")
    with pytest.raises(TypeError, match=named):
        save(model, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_cut_or_changed_bytes_never_give_another_model(path):
    model = fitted("KernelSVC")
    save(model, path)
    whole = path.read_bytes()
    for position in range(0, len(whole), 37):
        path.write_bytes(whole[:position])
        with pytest.raises(ModelFileError, match="cut short"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with suppress(ModelFileError):  # A zip has fields, such as dates, that nothing depends on.
            assert_array_equal(answers("KernelSVC", load(path)), answers("KernelSVC", model))


def rewrite(path, old, new, sign=False):
    """Edit the JSON in a model file, and perhaps make its checksum right again."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        arrays = [np.load(archive.open(name)) for name in members if name.endswith(".npy")]
    assert old in members["model.json"].decode()
    manifest = json.loads(members["model.json"].decode().replace(old, new))
    if sign:
        manifest["sha256"] = saving._digest(manifest["content"], arrays)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("old", "new", "sign", "message"),
    [
        ('"format_version": 1', '"format_version": 2', False, "Install a newer strucker"),
        ('"k": 2', '"k": 3', False, "altered"),
        ("strucker.KernelSVC", "subprocess.Popen", True, "not a kernel or model"),
        ("strucker.KernelSVC", "strucker.save", True, "not a kernel or model"),
        ("strucker.KernelSVC", "strucker.data.batch.pickle", True, "not a kernel or model"),
        ('"match"', '"check_parameters"', True, "not part of the state"),
        ('"k": 2', '"k": -1', True, "k must be"),
        ('"intercept_"', '"other_"', True, "no attribute 'intercept_'"),
        ('"dual_coef_": {"array": 3}', '"dual_coef_": {"array": 0}', True, "damaged"),
        ('"C": 1.0, ', "", True, "no attribute 'C'"),
        ('"C": 1.0', '"C": {"set": {"range": [0, 1000000000000, 1]}}', True, "too long"),
    ],
)
def test_edited_files_are_refused(path, old, new, sign, message):
    save(fitted("KernelSVC"), path)
    rewrite(path, old, new, sign)
    with pytest.raises(ModelFileError, match=message):
        load(path)


@pytest.mark.parametrize(
    ("name", "array"), [("KernelSVC", "offsets"), ("KernelSVC", "letters"), ("KernelSVR", "neighbors")]
)
def test_indices_out_of_range_never_reach_compiled_code(path, name, array):
    model = fitted(name)
    model.items_ = replace(model.items_, **{array: getattr(model.items_, array) + 100})
    save(model, path)
    with pytest.raises(ModelFileError, match="do not fit together"):
        load(path)


@pytest.mark.parametrize(
    ("name", "array"),
    [("CategoricalHMM", "transmat_"), ("CategoricalHMM", "emissionprob_"), ("GaussianHMM", "covars_")],
)
def test_an_hmm_of_the_wrong_shape_is_an_error(path, name, array):
    model = fitted(name)
    setattr(model, array, getattr(model, array)[:1])
    save(model, path)
    with pytest.raises(ValueError, match=f"{array} must have shape"):
        answers(name, load(path))


def test_a_pickle_is_not_opened(path):
    path.write_bytes(pickle.dumps(s.KernelSVC().fit(ITEMS["numbers"][:6], CLASSES)))
    with pytest.raises(ModelFileError, match="not a strucker model"):
        load(path)
