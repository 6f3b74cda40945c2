import io
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from strucker import KernelRidge, SpectrumKernel, WeisfeilerLehmanKernel, explain, plot

matplotlib = pytest.importorskip("matplotlib")
Figure = pytest.importorskip("matplotlib.figure").Figure
RANDOM = np.random.default_rng(0)
CLASSES = np.array(["_a", r"$\bad{$"] * 10)
POINTS = RANDOM.normal(size=(20, 3)) + 9 * (CLASSES == "_a")[:, None]


@pytest.fixture
def ax():
    ax = Figure((3, 2), 30).subplots()
    yield ax
    ax.figure.savefig(io.BytesIO())  # a label that is read as a formula fails only here


@pytest.mark.parametrize("labels", [CLASSES, None])
def test_like_items_lie_together(ax, labels):
    same = (CLASSES[:, None] == CLASSES) * 1.0
    assert plot.gram(same, labels, ax=ax) is ax
    np.testing.assert_array_equal(ax.images[0].get_array(), np.kron(np.eye(2), np.ones((10, 10))))


def test_kernel_pca_of_a_linear_kernel_is_pca(ax):
    plot.kernel_pca(POINTS @ POINTS.T, CLASSES, ax=ax)
    left, sizes, _ = np.linalg.svd(POINTS - POINTS.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(ax.collections[0].get_offsets()), np.abs(left * sizes)[:, :2])
    assert f"{sizes[0] ** 2 / (sizes @ sizes):.1%}" in ax.get_xlabel()
    assert len(ax.get_legend().get_texts()) == 2


@pytest.mark.parametrize("size", [1, 2, 5])
def test_matrices_without_structure(ax, size):
    plot.gram(np.ones((size, size)), ax=ax)
    assert not plot.kernel_pca(np.ones((size, size)), ax=ax).collections[0].get_offsets().any()


def test_intervals(ax):
    plot.predictions([0, 1, 2, 3], [0, 1, 2, 5], [1, 1, 1, 1], ax=ax)
    assert ax.texts[0].get_text() == "RMSE 1\n75.0% within their 95% interval"


def test_honest_uncertainty_follows_the_diagonal(ax):
    std, chances = RANDOM.uniform(1, 2, 5000), RANDOM.uniform(size=5000)
    plot.calibration(RANDOM.normal(0, std), np.zeros(5000), std, ax=ax)
    plot.calibration(RANDOM.uniform(size=5000) < chances, chances, ax=ax)
    for line in ax.lines[1::2]:
        assert len(line.get_xdata()) >= 10
        np.testing.assert_allclose(*line.get_data(), atol=0.06)


def test_roc(ax):
    scores = RANDOM.normal(size=20)
    [label] = plot.roc(CLASSES, scores, ax=ax).get_legend().get_texts()
    assert label.get_text() == f"_a (AUC {roc_auc_score(CLASSES, scores):.3f})"
    assert len(plot.roc(np.arange(20) % 3, POINTS, ax=ax).get_legend().get_texts()) == 3
    with pytest.raises(ValueError, match="a column for each"):
        plot.roc(CLASSES, POINTS, ax=ax)


def test_letters_are_as_tall_as_their_contributions(ax):
    pytest.importorskip("logomaker")
    plot.logo("tAcG $é", [9, 2, -1, 3, 1, 1, 1], span=(1, 7), ax=ax)
    boxes = [path.get_extents() for path in ax.collections[0].get_paths()]
    np.testing.assert_allclose([(box.x0 + box.x1) / 2 for box in boxes], range(1, 7))
    np.testing.assert_allclose([(box.y0, box.y1) for box in boxes[:3]], [(0, 2), (-1, 0), (0, 3)], atol=1e-9)
    with pytest.raises(ValueError, match="each of the 2 letters"):
        plot.logo("AC", [1], ax=ax)
    with pytest.raises(ValueError, match="must be finite"):
        plot.logo("AC", [1, np.nan], ax=ax)
    with pytest.raises(ValueError, match="no contributions"):
        plot.logo("AC", None, ax=ax)
    with pytest.raises(ValueError, match="span="):
        plot.logo("A" * 1001, np.ones(1001), ax=ax)


def test_tokens_get_bars_and_the_remainder_is_stated(ax):
    tokens = ["a", 7, ("b", 1), "a"]
    model = KernelRidge(SpectrumKernel("text", 1, normalize=None), alpha=1).fit([tokens, ["c"]], [3, 1])
    [why] = explain(model, [tokens])
    plot.logo(tokens, why, span=(1, 4), ax=ax)
    assert [bar.get_height() for bar in ax.patches] == why.contributions[1:].tolist()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["7", "('b', 1)", "a"]
    assert f"remainder {why.remainder:.3g}" in ax.get_ylabel()


TEXTS = [r"$\bad{$", r"\$x$", "<b>&", "a\nb"]
PICTURES = {
    "gram": lambda ax: plot.gram(np.eye(4), TEXTS, ax=ax),
    "kernel_pca": lambda ax: plot.kernel_pca(np.eye(4), TEXTS, ax=ax),
    "roc": lambda ax: plot.roc(TEXTS, np.eye(4), ax=ax),
    "calibration": lambda ax: plot.calibration(TEXTS, np.eye(4), ax=ax),
    "logo": lambda ax: plot.logo(TEXTS, np.ones(4), ax=ax),
    "features": lambda ax: plot.features(pd.DataFrame({"feature": TEXTS, "weight": 1}), ax=ax),
    "mutations": lambda ax: plot.mutations(pd.DataFrame(np.eye(4), columns=TEXTS), ax=ax),
    "graph": lambda ax: plot.graph(labelled_nodes(["$a_$", *TEXTS[1:]]), np.ones(4), ax=ax),
}


def labelled_nodes(labels, edges=()):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labels))
    return graph


@pytest.mark.parametrize("name", PICTURES)
def test_users_text_is_drawn_as_written(name):
    figure, file = Figure(), io.BytesIO()
    PICTURES[name](figure.subplots())
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    drawn = {text.partition(" (AUC")[0] for text in ElementTree.fromstring(file.getvalue()).itertext()}
    assert {"$a_$" if name == "graph" else TEXTS[0], r"\$x$", "<b>&", "a b"} <= drawn


def test_users_text_never_reaches_tex():
    with matplotlib.rc_context({"text.usetex": True}):
        for name, draw in PICTURES.items():
            texts = draw(Figure().subplots()).findobj(matplotlib.text.Text)
            assert {text.get_usetex() for text in texts if "<b>" in text.get_text()} == {False}, name


@pytest.mark.filterwarnings("error")
def test_a_logo_without_any_contribution_is_blank(ax):
    pytest.importorskip("logomaker")
    assert plot.logo("ACG", [0, 0, 0], ax=ax).get_xlim() == (-0.5, 2.5)


def test_the_wrong_kind_of_argument_is_named(ax):
    records = explain(KernelRidge(WeisfeilerLehmanKernel()).fit([np.eye(1), np.eye(2)], [0, 1]), [np.eye(2)])
    with pytest.raises(ValueError, match=r"records\[0\]"):
        plot.graph(nx.path_graph(2), records, ax=ax)
    with pytest.raises(TypeError, match="networkx graph, not ndarray"):
        plot.graph(np.eye(2), records[0], ax=ax)


def test_atoms_take_the_colour_of_their_sign(ax):
    pytest.importorskip("rdkit")
    red, _, blue = np.moveaxis(
        plot.molecule("[H]OCCN", [1, 0, 0, 0], ax=ax).images[0].get_array()[..., :3], 2, 0
    )
    assert (red > blue + 0.2).any()
    assert not (blue > red + 0.2).any()


def test_graphs_features_and_mutations(ax):
    colors = plot.graph(nx.path_graph(2), [1, -1], ax=ax).collections[1].get_facecolors()
    assert (colors[:, 0] > colors[:, 2]).tolist() == [True, False]
    table = pd.DataFrame({"feature": CLASSES[:2], "weight": [2, -1]})
    assert [bar.get_width() for bar in plot.features(table, ax=ax).containers[0]] == [2, -1]
    effects = pd.DataFrame(POINTS, columns=list("ACG"))[5:9]
    assert plot.mutations(effects, ax=ax).images[0].get_extent()[:2] == [4.5, 8.5]
    gaps = plot.mutations(effects.loc[[8, 5]], ax=ax).images[1].get_array().mask
    assert gaps[0].tolist() == [False, True, True, False]


def test_a_large_graph_is_shown_around_its_largest_contribution(ax, monkeypatch):
    monkeypatch.setattr(plot.items, "MAX_NODES", 3)
    plot.graph(labelled_nodes("abcdefg", nx.path_graph(7, nx.DiGraph)), [0, 0, 0, 0, -2, 1, 0], ax=ax)
    assert [(text.get_text(), text.get_color()) for text in ax.texts] == [
        ("d", "black"),
        ("e", "white"),
        ("f", "black"),
    ]


def test_an_empty_table_of_mutations_is_refused():
    with pytest.raises(ValueError, match="table of effects is empty"):
        plot.mutations(pd.DataFrame(columns=list("ACGT")))
