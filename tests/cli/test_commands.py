import csv
import gzip
import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file

from strucker import (
    GPRegressor,
    KernelSVC,
    MoleculeKernel,
    Radial,
    SpectrumKernel,
    load,
    read,
    save,
)
from strucker.cli import candidates
from strucker.cli.candidates import last_step
from strucker.cli.catalog import KERNELS, MODELS
from strucker.io.saving import load_with_notes


def test_gram_in_every_format(run):
    bound, free = read("bound.fa"), read("free.fa")
    expected = SpectrumKernel("dna", k=4)(bound.X, free.X)
    for output in ["K.npy", "K.npy.gz", "K.tsv.gz", "K.libsvm"]:
        run(f"gram bound.fa free.fa --kernel spectrum --param k=4 -o {output}")
    assert_array_equal(np.load("K.npy"), expected)
    with gzip.open("K.npy.gz") as file:
        assert_array_equal(np.load(file), expected, strict=True)
    table = pd.read_csv("K.tsv.gz", sep="\t", index_col=0)
    assert_allclose(table, expected, rtol=1e-14)
    assert (list(table.index), list(table.columns)) == (list(bound.ids), list(free.ids))
    values, _ = load_svmlight_file("K.libsvm", zero_based=True)
    assert_array_equal(values.toarray(), np.column_stack([np.arange(1, 13), expected]))


def test_libsvm_numbers_test_classes_as_the_training_file_does(run):
    Path("train.fa").write_text(">1 a\nACGT\n>2 b\nGGGG\n")
    Path("test.fa").write_text(">3 b\nGGGG\n")
    assert run("gram test.fa train.fa --target header --format libsvm").out == "2 0:1 1:0.0 2:1.0\n"


def test_libsvm_gets_no_subnormal_number(run):
    Path("tiny.csv").write_text("x\n1e-155\n1\n")
    assert "1e-310" in run("gram tiny.csv --kernel linear").out
    assert run("gram tiny.csv --kernel linear --format libsvm").out.startswith("0 0:1 1:0.0 2:1e-155\n")


def test_evaluate_classes(run):
    result = run("evaluate bound.fa free.fa --json --folds 2")
    summary = json.loads(result.out)
    assert (summary["kind"], summary["task"], len(summary["models"])) == ("dna", "classification", 2)
    assert summary["metrics"]["auc"]["mean"] > 0.95
    assert summary["baseline"]["accuracy"]["mean"] == summary["baseline"]["auc"]["mean"] == 0.5
    assert "24 DNA sequences" in result.err
    assert run("evaluate bound.fa free.fa --json --folds 2 --threads 2").out == result.out


def test_evaluate_values(run):
    summary = json.loads(run("evaluate peptides.csv --target charge --group batch --folds 2 --json").out)
    assert (summary["kind"], summary["task"], summary["groups"]) == ("protein", "regression", 6)
    assert summary["metrics"]["rmse"]["mean"] < 0.7 * summary["baseline"]["rmse"]["mean"]


def test_evaluate_a_bundled_set_by_name(run):
    lines = run("evaluate mutag --kernel wl --model svm --param C=10").out.splitlines()
    _, mean, _, baseline = next(line for line in lines if line.startswith("Accuracy")).split()
    assert float(mean) > 0.75 > float(baseline) > 0.65
    assert lines[-1] == "In 5 of 5 folds: KernelSVC(C=10, kernel=WeisfeilerLehmanKernel())"


def test_random_walks_without_labels_beat_the_commonest_class(run):
    line = "evaluate mutag --kernel random-walk --model svm --param node_label=None --param edge_label=None"
    summary = json.loads(run(f"{line} --json").out)
    assert summary["metrics"]["accuracy"]["mean"] > summary["baseline"]["accuracy"]["mean"] + 0.1
    assert "tanimoto" in summary["models"][0]
    assert "tanimoto" not in run(f"{line} --param normalize=cosine").out


def test_copies_of_an_item_cannot_lift_the_score(run):
    rng = np.random.default_rng(1)
    sequences = ["".join(rng.choice(list("ACGT"), 30)) for _ in range(60)]
    records = [f">{i % 2}\n{s}\n>{i % 2}\n{s.lower()}\n" for i, s in enumerate(sequences)]
    Path("noise.fa").write_text("".join(records))
    summary = json.loads(run("evaluate noise.fa --kernel spectrum --param k=8 --model svm --json").out)
    assert summary["groups"] == 60
    assert summary["metrics"]["accuracy"]["mean"] < 0.7


def test_graphs_are_labelled_by_their_only_attribute(run):
    Path("graphs").mkdir()
    for size in range(2, 6):
        graph = nx.path_graph(size)
        graph.graph["y"] = size % 2
        nx.set_node_attributes(graph, "CN"[size % 2], "element")
        nx.write_graphml(graph, f"graphs/{size}.graphml")
    assert "node_label='element'" in run("train graphs --target y -o m").err
    assert [line.split(",")[1] for line in run("predict m graphs").out.splitlines()[1:]] == list("0101")


def test_too_few_items(run):
    Path("few.csv").write_text("sequence,y\nAAAA,a\nGGGG,b\nGGGC,b\n")
    assert "too few items to compare" in run("train few.csv --target y -o m").err
    assert run("predict m few.csv").out.startswith("id,prediction,decision_a,decision_b\n")
    assert "too little to cross-validate" in run("evaluate few.csv --target y", 1).err


def test_scaffolds(run):
    pytest.importorskip("rdkit")
    result = run("evaluate molecules.csv --target size --kernel wl --model svm --scaffold --json")
    assert json.loads(result.out)["groups"] == json.loads(result.out)["folds"] == 4
    assert "only 4 folds" in result.err


def test_train_and_predict_classes(run):
    told = run("train bound.fa free.fa -o m").err
    model, notes = load_with_notes("m")
    assert f"Chose {notes['choice']}" in told
    table = pd.read_csv(io.StringIO(run("predict m free.fa").out))
    assert list(table) == ["id", "prediction", "probability_bound", "probability_free"]
    assert (list(table.id), set(table.prediction)) == (list(read("free.fa").ids), {"free"})
    assert_allclose(table.iloc[:, 2:], model.predict_proba(read("free.fa").X))
    assert "model is for sequences" in run("predict m numbers.csv", 1).err


def test_predict_finds_columns_of_numbers_by_name(run):
    run("train numbers.csv --target y -o m")
    table = pd.read_csv("numbers.csv")
    table[["y", "b", "a"]].to_csv("shuffled.csv", index=False)
    run("predict m shuffled.csv -o p.tsv")
    assert np.abs(pd.read_csv("p.tsv", sep="\t").prediction - table.y).mean() < 0.15


def test_skipping_keeps_predictions_with_their_ids(run):
    save(KernelSVC(SpectrumKernel("dna", k=1)).fit(["AAAA", "GGGG"], ["a", "g"]), "m")
    Path("new.csv").write_text("id,sequence\nx,AAAT\ny,MKVL\nw,\nz,GGGC\n")
    result = run("predict m new.csv --on-error skip")
    assert [line.split(",")[:2] for line in result.out.splitlines()[1:]] == [["x", "a"], ["z", "g"]]
    assert "line 3" in result.err
    assert "line 4" in result.err


def test_ids_and_labels_stay_text(run):
    Path("t.csv").write_text("id,sequence,y\n=1+1,AAAA,@a\n-5,AAAT,@a\n+b\x1b[2J,GGGG,-b\x1b[2J\n")
    result = run("train t.csv --target y --kernel spectrum --model svm -o m")
    assert "\x1b" not in result.err
    rows = list(csv.reader(run("predict m t.csv").out.splitlines()))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "-5", "'+b\\x1b[2J"]
    assert rows[1][1] == "'@a"
    assert run("gram t.csv").out.splitlines()[0] == "id\t'=1+1\t-5\t'+b\\x1b[2J"


INPUTS = {
    "sequences": "bound.fa free.fa",
    "graphs": "molecules.csv --target kind",
    "molecules": "molecules.csv --target kind",
    "numbers": "numbers.csv --target y",
}


@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel_trains_and_predicts(run, name):
    inputs = INPUTS[KERNELS[name].kinds[0]]
    if "molecules" in inputs:
        pytest.importorskip("rdkit")
    run(f"train {inputs} --kernel {name} --model svm -o m")
    assert type(last_step(load("m")).kernel).__name__ == KERNELS[name].class_name
    source = inputs.split()[0]
    assert len(run(f"predict m {source}").out.splitlines()) == 1 + len(read(source))


@pytest.mark.parametrize(
    ("name", "task"),
    [(name, task) for name in MODELS for task in ("classes", "values") if getattr(MODELS[name], task)],
)
def test_every_model_beats_the_baseline(run, name, task):
    inputs = (
        "bound.fa free.fa --param k=5" if task == "classes" else "peptides.csv --target charge --param k=1"
    )
    summary = json.loads(run(f"evaluate {inputs} --kernel spectrum --model {name} --folds 3 --json").out)
    assert summary["models"][0].startswith(getattr(MODELS[name], task))
    metric = "accuracy" if task == "classes" else "r2"
    assert summary["metrics"][metric]["mean"] > summary["baseline"][metric]["mean"] + 0.3


def test_molecular_regression_is_the_python_call(run):
    pytest.importorskip("rdkit")
    assert "GPRegressor(kernel=MoleculeKernel())" in run("train molecules.csv --target size -o m").err
    Path("new.smi").write_text("CCOc1ccccc1\nCCCCCCC1CCCC1\n")
    table = pd.read_csv(io.StringIO(run("predict m new.smi").out))
    data = read("molecules.csv", target="size")
    expected = GPRegressor(MoleculeKernel()).fit(data.X, data.y).predict(read("new.smi").X, return_std=True)
    assert_allclose(table[["prediction", "std"]].T, expected, rtol=1e-6)


def test_fisher_with_a_profile_from_a_file(run):
    pytest.importorskip("pyhmmer")
    Path("site.sto").write_text("# STOCKHOLM 1.0\na TGACTCAGCATT\nb TGACTCAGCAGT\nc TGAGTCAGCATT\n//\n")
    run("train bound.fa free.fa --hmm site.sto --model svm --wrap radial -o m")
    assert len(load("m").kernel.kernel.model.profiles_[0]) == 12
    assert "is for dna" in run("gram peptides.csv --hmm site.sto", 2).err


def test_fisher_takes_its_models_parameters_and_puts_a_gaussian_on_profiles(run):
    assert "n_states=2" in run("gram bound.fa --kernel fisher --param n_states=2").err
    Path("both.fa").write_text(Path("bound.fa").read_text() * 2)
    Path("other.fa").write_text(Path("free.fa").read_text() * 2)
    run("train both.fa other.fa --alphabet protein --kernel fisher --model svm -o m")
    assert isinstance(load("m").kernel, Radial)
    assert run("predict m free.fa").out.count(",other,") == 12


def test_columns_keep_the_order_of_training(run):
    table = pd.read_csv("numbers.csv")
    model = GPRegressor(optimize=False).fit(table[["a", "b"]], table.y)
    save(model, "m")
    result = run("predict m numbers.csv --column B --column a --quiet")
    assert_allclose(pd.read_csv(io.StringIO(result.out)).prediction, model.predict(table[["a", "b"]]))
    assert result.err == ""


def test_results_replace_no_model_and_pass_for_no_workbook(run):
    for name in ("first", "second"):
        save(KernelSVC(SpectrumKernel("dna")).fit(["AAAA", "CCCC"], [0, 1]), name)
    assert "is a model" in run("predict first bound.fa -o second", code=2).err
    assert "is a model" in run("gram bound.fa --format tsv -o second", code=2).err
    assert load("second").predict(["CCC"]).tolist() == [1]
    assert ".csv" in run("predict first bound.fa -o results.xlsx", code=2).err


def write_codes(codes):
    items = read("peptides.csv").X
    rows = [f"{x},{codes[i % len(codes)]}\n" for i, x in enumerate(items)]
    Path("codes.csv").write_text("sequence,y\n" + "".join(rows))
    return "train codes.csv --target y --kernel spectrum --model svm -o m"


@pytest.mark.parametrize("task", ["", "--task classification"])
@pytest.mark.parametrize("codes", [("1.1", "1.10"), ("1.1", "1.10", "1.2"), ("1", "01", "2")])
def test_classes_that_are_equal_as_numbers_do_not_merge(run, codes, task):
    error = " ".join(run(f"{write_codes(codes)} {task}", code=1).err.split())
    assert f"line 3: the class '{codes[1]}' is the same number as '{codes[0]}' (codes.csv, line 2)" in error


def test_many_values_get_an_svm_that_fits_in_any_unit(run, monkeypatch):
    monkeypatch.setattr(candidates, "MOST_FOR_GP", 10)
    table = pd.read_csv("numbers.csv")
    table.assign(y=table.y * 1e-7).to_csv("tiny.csv", index=False)
    results = [run(f"evaluate {name}.csv --target y --folds 2 --json") for name in ("numbers", "tiny")]
    assert "gives no std" in results[0].err
    plain, tiny = (json.loads(result.out)["metrics"]["r2"]["mean"] for result in results)
    assert plain > 0.9
    assert tiny == pytest.approx(plain, abs=0.01)


def test_other_spellings_of_numbers_are_accepted(run):
    assert "values from 1 to 3.5" in run(write_codes(["1", "1.0", "2.50", "2.5", "3.5"])).err
    assert "2 classes: 0 (14), 1 (16)" in run(write_codes(["1", "1.0", "0", "0.0"])).err
    run(write_codes(["1.10", "1.2"]))
    assert load("m").classes_.tolist() == ["1.10", "1.2"]


def test_peptides_that_are_also_smiles(run):
    run("train peptides.csv --target charge --kernel spectrum --model ridge --alphabet protein -o m")
    save(load("m"), "from_python")
    for items in (["CNCS", "CCPS"], ["CNCS", "FFFF"]):
        for model, name in [("m", "new.txt"), ("m", "new.csv"), ("from_python", "new.txt")]:
            Path(name).write_text("\n".join(items))
            predicted = pd.read_csv(io.StringIO(run(f"predict {model} {name} -o -").out))
            assert_allclose(predicted["prediction"], load("m").predict(items))
    for name, text in [("new.smi", "CNCS\n"), ("new.csv", "smiles\nCNCS\n"), ("new.txt", "CCO\nCNCS\n")]:
        Path(name).write_text(text)
        assert "holds molecules" in run(f"predict m {name} -o -", code=1).err
