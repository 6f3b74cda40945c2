import gzip
import lzma
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from strucker import ProfileHMM, read
from strucker.hmm.striped import STEP_GROUPS, Profile, StripedProfile

pyhmmer = pytest.importorskip("pyhmmer")
AMINO = "ACDEFGHIKLMNPQRSTVWY"
ROWS = ["MKWVTF-HCLLDEW", "MKWITFGHCLVDEW", "MRWVTY-HC-LDQW", "MKWVSF-HCLLNEW"]


@pytest.fixture
def data(public_data):
    return public_data / "profiles"


def random_profile(n):
    random = np.random.default_rng(n)
    steps = np.hstack([random.dirichlet(np.ones(size), n + 1) for size in (3, 2, 2)])
    return Profile("random", random.dirichlet(np.ones(4), n), steps, np.array([0.2, 0.3, 0.1, 0.4]))


def random_text(length, letters="ACGT", seed=0):
    return "".join(np.random.default_rng(seed).choice(list(letters), length))


def scorer(profile):
    return ProfileHMM("dna", profiles=[profile])


def literal_bits(profile, text, factors=1):
    """`factors` multiply the transitions, but leave the chances to enter as they are."""
    n, (MM, MI, MD, IM, II, DM, DD) = len(profile), profile.transitions.T
    occupancy = [0, MM[0] + MI[0]]
    for k in range(1, n):
        occupancy.append(occupancy[k] * (MM[k] + MI[k]) + (1 - occupancy[k]) * DM[k])
    entry = np.array(occupancy) / sum(occupancy[k] * (n - k + 1) for k in range(1, n + 1))
    MM, MI, MD, IM, II, DM, DD = (profile.transitions * factors).T
    move, stay = 3 / (len(text) + 3), len(text) / (len(text) + 1)
    match, insert, delete = np.zeros((3, n + 1))
    before, joined, after = 1, 0, 0
    for letter in map("ACGT".index, text):
        old_match, old_insert, old_delete = match, insert, delete
        match, insert, delete = np.zeros((3, n + 1))
        for k in range(1, n + 1):
            arriving = (
                old_match[k - 1] * MM[k - 1] + old_insert[k - 1] * IM[k - 1] + old_delete[k - 1] * DM[k - 1]
            )
            odds = profile.emissions[k - 1, letter] / profile.background[letter]
            match[k] = odds * (arriving + (before + joined) * move * entry[k])
            insert[k] = old_match[k] * MI[k] + old_insert[k] * II[k]
            delete[k] = match[k - 1] * MD[k - 1] + delete[k - 1] * DD[k - 1]
        end = match.sum() + delete.sum()
        before, joined, after = (
            before * (1 - move),
            joined * (1 - move) + end / 2,
            after * (1 - move) + end / 2,
        )
    return np.log2(after * move / (stay ** len(text) * (1 - stay)))


def literal_counts(profile, text):
    """The expected uses of each step out of all nodes but the last: the slope in its logarithm."""
    nudges = 1e-5 * np.eye(profile.transitions.size).reshape(-1, *profile.transitions.shape)[7:-7]
    slopes = [
        literal_bits(profile, text, 1 + nudge) - literal_bits(profile, text, 1 - nudge) for nudge in nudges
    ]
    return np.reshape(slopes, (-1, 7)) * np.log(2) / 2e-5


def step_counts(profile, X, weights):
    batch = scorer(profile).encoder()(X)
    return StripedProfile(profile, batch.alphabet).expected_counts(batch, np.array(weights))[1:, 4:]


def hmmer_bits(path, X):
    with pyhmmer.plan7.HMMFile(path) as file:
        model = file.read()
    background = pyhmmer.plan7.Background(model.alphabet)
    for text in X:
        sequence = pyhmmer.easel.TextSequence(name="x", sequence=text).digitize(model.alphabet)
        pipeline = pyhmmer.plan7.Pipeline(model.alphabet, background, F1=1, F2=1, F3=1, null2=False, T=-1e3)
        yield pipeline.search_hmm(model, pyhmmer.easel.DigitalSequenceBlock(model.alphabet, [sequence]))[
            0
        ].pre_score


def nudged(profile, name, row, group, column, step):
    values = getattr(profile, name).copy()
    values[row, group][column] *= np.exp(step)
    values[row, group] /= values[row, group].sum()
    return scorer(replace(profile, **{name: values}))


def finite_difference(profile, X, *place):
    up, down = (nudged(profile, *place, step).score_samples(X) for step in (1e-5, -1e-5))
    return (up - down) * np.log(2) / 2e-5


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 8, 9, 17, 32])
def test_scores_equal_the_literal_recurrence(n):
    profile, X = random_profile(n), [random_text(length) for length in (1, 2, 7, 40)]
    np.testing.assert_allclose(
        scorer(profile).score_samples(X), [literal_bits(profile, x) for x in X], atol=1e-10
    )


def test_forbidden_steps_equal_the_literal_recurrence():
    profile, text = random_profile(9), random_text(30)
    profile.transitions[3], profile.transitions[5] = [1, 0, 0, 1, 0, 0, 1], [0, 0, 1, 1, 0, 0, 1]
    profile.emissions[1] = [1, 0, 0, 0]
    assert scorer(profile).score_samples([text])[0] == pytest.approx(literal_bits(profile, text), abs=1e-10)
    np.testing.assert_allclose(step_counts(profile, [text], [1]), literal_counts(profile, text), atol=1e-7)


@pytest.mark.parametrize("n", [1, 4, 11])
def test_fisher_scores_equal_finite_differences(n):
    profile, X = random_profile(n), ["A", "", "--", random_text(25), random_text(30, "ACGTNR*")]
    expected = [
        finite_difference(profile, X, "emissions", row, slice(None), a) for row, a in np.ndindex(n, 4)
    ]
    np.testing.assert_allclose(scorer(profile).fisher_scores(X), np.transpose(expected), atol=1e-7)


@pytest.mark.parametrize("n", [1, 4, 11])
def test_training_counts_each_step_by_its_share_of_the_paths(n):
    profile, X = random_profile(n), [random_text(12), "A"]
    expected = 0.5 * literal_counts(profile, X[0]) + 2 * literal_counts(profile, X[1])
    np.testing.assert_allclose(step_counts(profile, X, [0.5, 2]), expected, atol=1e-7)


def test_a_long_sequence_is_rescaled_and_recorded_in_blocks():
    profile = random_profile(200)
    profile.transitions[:, :3] = [0.9, 0.05, 0.05]
    X = ["".join("ACGT"[code] for code in profile.emissions.argmax(axis=1)) * 120, "ACGT"]
    assert scorer(profile).score_samples(X)[0] > 5000
    expected = finite_difference(profile, X, "emissions", 50, slice(None), 1)
    np.testing.assert_allclose(scorer(profile).fisher_scores(X)[:, 201], expected, atol=1e-5)
    # Steps out of an insert state have no say in the chances to enter, so their counts give the gradient.
    counts, chances = (
        part[49, STEP_GROUPS[1]] for part in (step_counts(profile, X, [1, 1]), profile.transitions[1:])
    )
    expected = finite_difference(profile, X, "transitions", 50, STEP_GROUPS[1], 0).sum()
    assert counts[0] - chances[0] * counts.sum() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["fn3", "Pkinase", "globins4"])
def test_scores_equal_hmmer(data, name):
    found = read([data / f"{name}.members.fa", data / f"{name}.nonmembers.fa"])
    scores = pd.Series(ProfileHMM.from_hmmer(data / f"{name}.hmm").score_samples(found.X), found.ids)
    expected = pd.read_csv(data / f"{name}.forward.tsv", sep="\t", index_col=0)["pre_score_bits"]
    np.testing.assert_allclose(scores[expected.index], expected, atol=2e-3)


def test_long_multi_domain_and_ambiguous_proteins_equal_hmmer(data):
    a, b = (str(x).upper() for x in read(data / "Pkinase.members.fa").X[:2])
    X = [a + b, (a + random_text(150, AMINO)) * 12, random_text(9000, AMINO) + b, a[:90] + "XBZJUO*" + a[97:]]
    expected = list(hmmer_bits(data / "Pkinase.hmm", X))
    np.testing.assert_allclose(
        ProfileHMM.from_hmmer(data / "Pkinase.hmm").score_samples(X), expected, rtol=2e-5
    )


def test_dna_equals_hmmer(data):
    model = ProfileHMM.from_hmmer(data / "MADE1.hmm")
    consensus = "".join("ACGT"[code] for code in model.profiles_[0].emissions.argmax(axis=1))
    X = [consensus, random_text(99) + consensus[:40] + "NRY" + consensus[43:]]
    np.testing.assert_allclose(model.score_samples(X), list(hmmer_bits(data / "MADE1.hmm", X)), atol=2e-3)


@pytest.mark.parametrize("name", ["globins4", "fn3"])
def test_an_alignment_gives_what_hmmbuild_does(data, tmp_path, name):
    with pyhmmer.easel.MSAFile(data / f"{name}.sto", digital=True) as file:
        alignment = file.read()
    alignment.name = name
    background = pyhmmer.plan7.Background(alignment.alphabet)
    with (tmp_path / "built.hmm").open("wb") as file:
        pyhmmer.plan7.Builder(alignment.alphabet).build_msa(alignment, background)[0].write(file)
    X = read(data / f"{name}.members.fa").X[:5]
    expected = list(hmmer_bits(tmp_path / "built.hmm", map(str, X)))
    np.testing.assert_allclose(
        ProfileHMM.from_alignment(data / f"{name}.sto").score_samples(X), expected, atol=2e-3
    )


@pytest.mark.parametrize("start", ["", "\ufeff", "\r\n"])
def test_a_model_from_a_file_survives_clone_and_fit(tmp_path, start):
    text = "".join(f">{number}\n{row}\n" for number, row in enumerate(ROWS))
    (tmp_path / "clean.fa").write_text(text)
    (tmp_path / "saved.fa.gz").write_bytes(gzip.compress((start + text.replace("\n", "\r\n")).encode()))
    expected = ProfileHMM.from_alignment(tmp_path / "clean.fa").score_samples(ROWS)
    model = clone(ProfileHMM.from_alignment(tmp_path / "saved.fa.gz", "protein")).fit(["GGGG"])
    assert expected.min() > 10
    np.testing.assert_array_equal(model.score_samples(ROWS), expected)


def test_a_file_of_several_profiles_keeps_them_all(data, tmp_path):
    (tmp_path / "two.hmm").write_bytes((data / "fn3.hmm").read_bytes() + (data / "Pkinase.hmm").read_bytes())
    model, second = ProfileHMM.from_hmmer(tmp_path / "two.hmm"), ProfileHMM.from_hmmer(data / "Pkinase.hmm")
    assert [profile.name for profile in model.profiles_] == ["fn3", "Pkinase"]
    np.testing.assert_array_equal(model.fisher_scores(ROWS)[:, 86 * 20 :], second.fisher_scores(ROWS))


@pytest.mark.parametrize("end", [90, -3])
def test_a_last_profile_that_is_cut_short_is_not_dropped(data, tmp_path, end):
    whole = (data / "fn3.hmm").read_bytes()
    (tmp_path / "cut.hmm").write_bytes(whole + whole[:end])
    with pytest.raises(ValueError, match="cut short"):
        ProfileHMM.from_hmmer(tmp_path / "cut.hmm")


def test_a2m_is_known_under_any_compression(tmp_path):
    (tmp_path / "f.a2m.xz").write_bytes(lzma.compress(b">a\nMKWVTF\n>b\nMKWggITF\n>c\nMRW-TY\n"))
    assert len(ProfileHMM.from_alignment(tmp_path / "f.a2m.xz", "protein").profiles[0]) == 6


@pytest.mark.parametrize("text", ["", "HMMER3/f [3.2]\nNAME x\nLENG 5\n", ">a\nMKWVEF\n>b\nMKWVEFLLPQ\n"])
@pytest.mark.parametrize("reader", [ProfileHMM.from_hmmer, ProfileHMM.from_alignment])
def test_a_wrong_file_is_named(tmp_path, reader, text):
    (tmp_path / "wrong.txt").write_text(text)
    with pytest.raises(ValueError, match=r"Cannot read .*wrong\.txt"):
        reader(tmp_path / "wrong.txt")


@pytest.mark.parametrize(("alphabet", "letters"), [("protein", AMINO), ("dna", "ACGT")])
def test_each_class_gets_profiles(alphabet, letters):
    random = np.random.default_rng(0)

    def relatives(seed, n):
        ancestor = random_text(80, letters, seed)
        choices = [[a, random.choice(list(letters)), ""] for _ in range(n) for a in ancestor]
        mutated = [random.choice(options, p=[0.75, 0.22, 0.03]) for options in choices]
        return ["".join(mutated[start : start + 80]) for start in range(0, 80 * n, 80)]

    X, y = [*relatives(1, 40), "", *relatives(2, 9)], ["a"] * 41 + ["b"] * 9
    model, new = ProfileHMM(alphabet).fit(X, y), relatives(1, 5) + relatives(2, 5)
    assert model.score_profiles(new).argmax(axis=1).tolist() == [0] * 5 + [1] * 5
    assert model.score(new) > ProfileHMM(alphabet, n_iter=0).fit(X, y).score(new) + 5
    chosen = ProfileHMM(alphabet, classes=["b"], n_profiles=2).fit(X, y)
    assert [profile.name for profile in chosen.profiles_] == ["b", "b"]


@pytest.mark.parametrize("y", [None, [0.5, 1.5, 2.5, 0.1], [3, 14, 15, 92]])
def test_measurements_are_not_classes(y):
    assert len(ProfileHMM("protein").fit(ROWS, y).profiles_) == 1


def test_numbered_classes_may_come_as_objects():
    model = ProfileHMM("protein", n_profiles=1).fit(ROWS, np.array([0, 0, 1, 1], object))
    assert len(model.profiles_) == 2


def test_misuse_is_named():
    with pytest.raises(ValueError, match=r"some of the classes in y, \[0, 1\]"):
        ProfileHMM("protein", classes=[2]).fit(ROWS, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="needs y"):
        ProfileHMM("protein", classes=[2]).fit(ROWS)
    with pytest.raises(ValueError, match="profiles must be None or profiles"):
        ProfileHMM("protein", profiles="fn3.hmm").fit(ROWS)
    with pytest.raises(ValueError, match="no residues"):
        ProfileHMM("protein").fit(["", "--"])
    profile = random_profile(5)
    with pytest.raises(ValueError, match=r"transitions must have shape \(6, 7\)"):
        scorer(replace(profile, transitions=profile.transitions[:3])).score_samples(["A"])
    with pytest.raises(ValueError, match=r"emissions must have shape \(5, 20\)"):
        ProfileHMM("protein", profiles=[profile]).fisher_scores(["A"])
