import networkx as nx
import numpy as np
import pytest

from strucker import Dataset, WeisfeilerLehmanKernel
from strucker.cli.options import Reading
from strucker.cli.problem import Problem, guess_alphabet, targets_and_task
from strucker.cli.splits import groups_of, make_folds
from strucker.io.records import objects


def grouped(items, kind, groups=None):
    data = Dataset(
        items if kind == "numbers" else objects(items), None, np.arange(len(items)), kind, groups=groups
    )
    return groups_of(Problem(data, str, Reading()), WeisfeilerLehmanKernel(), scaffold=False).tolist()


def test_spellings_of_one_item_share_a_group():
    assert grouped(["AACG", "aacg", "CGUU", "AACC"], "sequences") == [0, 0, 0, 1]
    assert grouped(np.array([[0.0, 1], [1, 0], [-0.0, 1]]), "numbers") == [0, 1, 0]
    assert grouped([nx.path_graph(4), nx.star_graph(3), nx.path_graph([2, 0, 3, 1])], "graphs") == [0, 1, 0]
    pytest.importorskip("rdkit")
    assert grouped(["c1ccccc1O", "OC1=CC=CC=C1", "CCO", "[H]OCC"], "molecules") == [0, 0, 1, 1]


def test_identical_items_join_their_groups():
    assert grouped(["AAC", "AAG", "AAG", "ACC", "CCC"], "sequences", np.array(list("aabbc"))) == [
        0,
        0,
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_folds_are_balanced_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(150, size=300)
    strata = (groups % 10 == 0).astype(int)
    folds = make_folds(strata, groups, 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(300))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    assert np.ptp([np.bincount(strata[test]) for _, test in folds], axis=0).max() <= 2
    assert not np.array_equal(folds[0][1], make_folds(strata, groups, 5, seed + 1)[0][1])


@pytest.mark.parametrize(
    ("items", "alphabet"),
    [
        (["acgu-ACGTN" * 3, "ACGTL"], "dna"),
        (["mkvlaagiw", "ACDEFGHIK*"], "protein"),
        (["a short note", "and another"], "text"),
        (["london", "oslo", "dublin"], "text"),
    ],
)
def test_alphabets(items, alphabet):
    assert guess_alphabet(objects(items)) == alphabet


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([0, 1, 2] * 9, "classification"),
        (range(27), "regression"),
        ([0.5, 1, 2] * 9, "regression"),
        ([0.5, 1], "classification"),
    ],
)
def test_tasks(y, task):
    y = np.array(y)
    problem = Problem(Dataset(y, y, y, "sequences"), str, None, Reading())
    assert targets_and_task(problem, None)[1] == task
