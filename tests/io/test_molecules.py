import pytest

from strucker import ReadError, SkippedRecordWarning, read

Chem = pytest.importorskip("rdkit.Chem")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.smi", "CCO ethyl alcohol\nc1ccccc1 benzene\n"),
        ("m", "CCO ethyl alcohol\nc1ccccc1 benzene\n"),
        ("m.smi", "\ufeff# two\r\nSMILES\tName\r\n\r\nCCO\tethyl alcohol\r\nc1ccccc1\tbenzene"),
        ("m.smi", "name,smiles\nethyl alcohol,CCO\nbenzene,c1ccccc1\n"),
        ("m.csv", "name,structure,mass\nethyl alcohol,CCO,46\nbenzene,c1ccccc1,78\n"),
    ],
)
def test_smiles_with_and_without_a_header(write, name, content):
    data = read(write(name, content))
    assert (data.kind, data.X.tolist()) == ("molecules", ["CCO", "c1ccccc1"])
    assert data.ids.tolist() == ["ethyl alcohol", "benzene"]


def test_smiles_with_targets(write):
    assert read(write("m.smi", "smiles name y\nCCO a 1.5\nCC b 2\n"), target="y").y.tolist() == [1.5, 2]
    assert read([write("on.smi", "CCO\n"), write("off.smi", "CC\nC\n")]).y.tolist() == ["on", "off", "off"]


@pytest.mark.parametrize("bad", ["C1CC", "C(C)(C)(C)(C)C", "CC O", "CCé", '"CC\nO"', ""])
def test_one_bad_smiles(write, bad, capfd):
    path = write("m.csv", f"smiles,y\nCCO,1\n{bad},2\nCCN,3\n")
    with pytest.raises(ReadError, match=r"m\.csv, line 3"):
        read(path, target="y")
    with pytest.warns(SkippedRecordWarning, match="line 3"):
        data = read(path, target="y", on_error="skip")
    assert (data.X.tolist(), data.y.tolist(), data.ids.tolist()) == (["CCO", "CCN"], [1, 3], [1, 3])
    assert capfd.readouterr().err == ""


def record(smiles, name, value, end="\n\n$$$$\n"):
    return name + Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) + f"> <pKa>\n{value}{end}"


@pytest.mark.parametrize("end", ["\n\n$$$$\n", "\n$$$$\n", "\n\n$$$$\n\n"])
def test_every_sdf_record_is_kept(write, end):
    text = record("CCO", "a", 1, end) + record("CC", "", 2, end) + record("C", "c", 3, "")
    data = read(write("m.sdf", text), target="pka")
    assert [Chem.MolToSmiles(m) for m in data.X] == ["CCO", "CC", "C"]
    assert (data.ids.tolist(), data.y.tolist()) == (["a", "2", "c"], [1, 2, 3])


def test_a_bad_sdf_record_leaves_the_others_aligned(write):
    first = record("CCO", "a", 1)
    path = write("m.sdf", first + record("CC", "b", 2).replace("  2  1", "  9  1") + record("C", "c", 3))
    with pytest.warns(SkippedRecordWarning, match=f"line {len(first.splitlines()) + 1}:"):
        data = read(path, target="pKa", on_error="skip")
    assert (data.ids.tolist(), data.y.tolist()) == (["a", "c"], [1, 3])


def test_records_without_their_end_line_are_not_lost(write):
    path = write("m.sdf", record("CCO", "a", 1, "\n\n") + record("CC", "b", 2) + record("C", "c", 3))
    with pytest.raises(ReadError, match="line 1: the record holds several molecules"):
        read(path, target="pKa")


def test_a_name_with_a_space_does_not_run_into_the_target(write):
    with pytest.raises(ReadError, match="line 2: more words than columns"):
        read(write("m.smi", "smiles name y\nCCO ethyl alcohol on\nCCC propane off\n"), target="y")


def test_cxsmiles_extensions_stay_with_the_molecule(write):
    data = read(write("m.smi", "smiles name y\nC[CH]C |^1:1| radical 1\nCCO ethanol 2\n"), target="y")
    assert (data.X.tolist(), data.ids.tolist()) == (["C[CH]C |^1:1|", "CCO"], ["radical", "ethanol"])


def test_dative_bonds_are_not_taken_for_a_header(write):
    smiles = ["N->[Pt](Cl)(Cl)<-N", "CCO", "c1ccccc1"]
    assert read(write("m.txt", "\n".join(smiles))).X.tolist() == smiles


@pytest.mark.parametrize("gap", ["\n", "\n \n", "\n\n"])
def test_sdf_fields_do_not_run_together(write, gap):
    path = write("m.sdf", record("CCO", "a", f"1.5{gap}> <note>{gap}> <logP>\n2"))
    assert [read(path, target=name).y.tolist() for name in ("pKa", "logP")] == [[1.5], [2]]


def test_a_title_is_not_the_counts_line(write):
    v3000 = "as V3000" + Chem.MolToV3KMolBlock(Chem.MolFromSmiles("CC"))
    data = read(write("m", record("CCO", "as V2000", 1) + v3000))
    assert (data.ids.tolist(), [m.GetNumAtoms() for m in data.X]) == (["as V2000", "as V3000"], [3, 2])
    assert read(write("s", ">strain V3000\nACGT\n")).X.tolist() == ["ACGT"]
