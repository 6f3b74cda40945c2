import csv
import subprocess
import sys

import pytest

from strucker import ReadError, read


def test_ordinary_files_of_each_format(public_data):
    Chem = pytest.importorskip("rdkit.Chem")
    folder = public_data / "files"

    def atoms(item):
        return (Chem.MolFromSmiles(item) if isinstance(item, str) else item).GetNumHeavyAtoms()

    rows = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        items = read(folder / row["file"]).X
        total = sum(map(len if row["unit"] == "residues" else atoms, items))
        assert (len(items), total) == (int(row["records"]), int(row["total"])), row["file"]


def test_files_of_different_kinds_are_refused(write):
    with pytest.raises(ReadError, match=r"holds sequences, but .* holds numbers"):
        read([write("s.fa", ">a\nAC\n"), write("t.csv", "x\n1\n")])


def test_only_molecules_need_rdkit(write):
    code = (
        "import sys; sys.modules['rdkit'] = None; from strucker import read\n"
        "print(read('-').X.tolist()); read(sys.argv[1])"
    )
    command = [sys.executable, "-c", code, write("m.smi", "CCO\n")]
    result = subprocess.run(command, input="sequence\nACGT\n", text=True, capture_output=True)
    assert result.stdout == "['ACGT']\n"
    assert "[chem]" in result.stderr


def test_targets_must_be_alike_in_all_files(write):
    paths = [write("a.csv", "sequence,y\nACGT,1\n"), write("b.csv", "sequence,y\nGGCA,high\n")]
    with pytest.raises(ReadError, match=r"text in .*b\.csv"):
        read(paths, target="y")


@pytest.mark.parametrize("option", ["task", "on_error"])
def test_unknown_choices_are_refused(option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        read("any.csv", **{option: "ignore"})
