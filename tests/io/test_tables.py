import gzip
from itertools import product

import numpy as np
import pytest

from strucker import ReadError, SkippedRecordWarning, read

CLEAN = "id,sequence,value\na,ACGT,1.5\nb,NA,-2.25\nc,NULL,1234.5\n"
SEMICOLONS = CLEAN.replace(",", ";")
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": 'id,sequence,value\na,ACGT,"1,5"\nb,NA,"-2,25"\nc,NULL,"1234,5"\n',
    "title": "Assay 7, second run\n\n" + CLEAN,
    "padded title": "Assay 7;;\nExported;2024-01-02;\n;;\n" + SEMICOLONS.replace(".", ","),
    "title as wide as the table": "Assay 7, second run, plate B\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "comment": "# made by a script\n" + CLEAN,
    "empty rows": CLEAN.replace("\nb", "\n\n,,\n  \nb") + ",,\n\n",
    "letter case": CLEAN.replace("id,sequence,value", "ID,Sequence ,VALUE"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "other order, with notes": "value,note,sequence,id\n1.5,,ACGT,a\n-2.25,ok,NA,b\n1234.5,,NULL,c",
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_tables_as_people_save_them(write, content):
    data = read(write("t.csv", content), target="value")
    assert data.X.tolist() == ["ACGT", "NA", "NULL"]
    assert data.y.tolist() == [1.5, -2.25, 1234.5]
    assert data.ids.tolist() == ["a", "b", "c"]
    assert read(write("t.csv", content)).X.tolist() == ["ACGT", "NA", "NULL"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("d,,3", "no value for 'sequence'"),
        ("d,AC,", "no value for 'value'"),
        ("d,AC", "no value for 'value'"),
        ("d,AC,n/a", "not a finite number"),
        ("d,AC,inf", "not a finite number"),
        ("d,AC,>100", "not a finite number"),
        ('d,AC,"1,234"', "ambiguous"),
        ("d,AC,3,5", "more cells"),
    ],
)
def test_a_bad_row_is_refused_or_skipped(write, row, reason):
    path = write("t.csv", f'Title\n\nid,sequence,value\n"a\nz",ACGT,1.5\n\n{row}\nb,GG,2.5\ne,TT,3.5\n')
    with pytest.raises(ReadError, match=rf"t\.csv, line 7: .*{reason}"):
        read(path, target="value")
    with pytest.warns(SkippedRecordWarning, match="line 7"):
        data = read(path, target="value", on_error="skip")
    assert (data.X.tolist(), data.y.tolist()) == (["ACGT", "GG", "TT"], [1.5, 2.5, 3.5])
    assert data.ids.tolist() == ["a\nz", "b", "e"]


def test_faults_below_the_first_rows(write):
    rows = "sequence;y\n" + "ACGT;1\n" * 200
    assert read(write("t.csv", rows + "AC;2,5\n"), target="y").y[-1] == 2.5
    with pytest.raises(ReadError, match="line 202: more cells"):
        read(write("t.csv", rows + "AC;2;5\n"), target="y")
    with pytest.raises(ReadError, match="line 202: a quotation mark"):
        read(write("t.csv", rows + '"AC;2\nGG;3\n'), target="y")


def test_a_runaway_row_is_refused_before_it_fills_the_memory(write):
    with pytest.raises(MemoryError, match=r"line 2: .* 1,000,001 cells"):
        read(write("t.csv", "x,y\n1" + ",2" * 10**6 + "\n" + "1,2\n" * 10**6))


def test_thousands_points_are_not_taken_for_decimals(write):
    with pytest.raises(ReadError, match=r"line 4: '1\.234'.* ambiguous"):
        read(write("t.csv", "sequence;y\nAC;1,5\nGG;2,5\nTT;1.234\n"), target="y")


def test_an_ambiguous_column_lists_the_candidates(write):
    path = write("t.csv", "heavy,light,y\nEVQLVESGGG,DIQMTQSPSS,1\nQVQLQESGPG,EIVLTQSPGT,0\n")
    with pytest.raises(ReadError, match="'heavy', 'light'"):
        read(path, target="y")
    assert read(path, target="y", column="LIGHT").X[0] == "DIQMTQSPSS"
    with pytest.raises(ReadError, match=r"no column or field 'z'\. It has: 'heavy', 'light', 'y'"):
        read(path, target="z")


def test_numbers_leave_out_the_ids_target_and_group(write):
    path = write("t.csv", ",sample_id,a,b,batch,y\n0,07,1,0.5,1,x\n1,08,2,1.5,2,z\n")
    data = read(path, target="y", group="batch")
    assert data.X.dtype == np.float64
    assert data.X.tolist() == [[1, 0.5], [2, 1.5]]
    assert (data.columns, data.ids.tolist(), data.groups.tolist()) == (("a", "b"), ["07", "08"], ["1", "2"])


def test_names_that_resemble_smiles_are_not_molecules(write):
    data = read(write("t.csv", "sample,IC50\ns1,1\ns2,2\n"))
    assert (data.X.tolist(), data.ids.tolist()) == ([[1], [2]], ["s1", "s2"])


def test_several_tables_line_up_their_columns(write):
    data = read([write("1.csv", "a,b,y\n1,2,0\n"), write("2.csv", "y,B,A\n1,4,3\n")], target="y")
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2], [3, 4]], [0, 1])


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("ACGT\nGGCA\n", ["ACGT", "GGCA"]),
        ("SIINFEKL\nGILGFVFTL\n", ["SIINFEKL", "GILGFVFTL"]),
        ("a,ACGTAC,1\nb,GGCATT,0\n", ["ACGTAC", "GGCATT"]),
        ("MKV\nNA\n", ["MKV", "NA"]),
        ("not good at all\nthe best\n", ["not good at all", "the best"]),
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("0,1,2\n3.5,4,5\n", [[3.5, 4, 5]]),
        ("PEPTIDE\nSIINFEKL\n", ["SIINFEKL"]),
        (
            "review,stars\nnot so good at all,1\nthe best of the lot,5\n",
            ["not so good at all", "the best of the lot"],
        ),
    ],
)
def test_a_first_row_of_data_is_kept_and_a_header_is_not(write, content, items):
    assert read(write("t.csv", content), target="stars" if "stars" in content else None).X.tolist() == items


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1 0.0", [1, 0]),
        ("TRUE false", [True, False]),
        ("NA EU", ["NA", "EU"]),
        ("Active ACTIVE", ["Active", "Active"]),
        ("3.2.1 1.1.1", ["3.2.1", "1.1.1"]),
    ],
)
def test_types_of_target(write, cells, expected):
    first, second = cells.split()
    y = read(write("t.csv", f"sequence,y\nAC,{first}\nGT,{second}\n"), target="y").y
    assert (y.tolist(), y.dtype.kind) == (expected, np.array(expected).dtype.kind)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "sequence,y\n", "no rows"),
        ("t.csv", "sequence,y,y\nAC,1,2\n", "2 columns named 'y'"),
        ("t.csv", "sequence,y\nAC,Aa\nGT,AA\n", "differ only in letter case"),
        ("t.csv", "id,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4: .* summary"),
        ("t.csv", "sequence,y\nAC,é\n".encode("latin-1"), "not UTF-8"),
        ("t.csv", "sequence,y\nAC,1\n".encode("utf-16"), "UTF-8"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        ("t.xlsx", b"PK\x03\x04", "workbook"),
    ],
)
def test_clear_refusals(write, name, content, reason):
    with pytest.raises(ReadError, match=reason):
        read(write(name, content), target="y")


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("notes", [('"', '"'), ('"5 prime', '3 inch"')])
def test_stray_quotation_marks_do_not_swallow_rows(write, separator, notes):
    text = "sequence,note,y\nAA,liver,0\nCC,{},1\nGG,{},2\nTT,lung,3\n".format(*notes)
    with pytest.raises(ReadError, match=r"line 3: a quotation mark joins .* line 4"):
        read(write("t.csv", text.replace(",", separator)), target="y", on_error="skip")


def test_a_cell_may_span_lines(write):
    path = write("t.csv", 'text,y\n"Dear Ann, hello\nand bye",on\n"12\n3",off\n')
    assert read(path, target="y").X.tolist() == ["Dear Ann, hello\nand bye", "12\n3"]


def test_a_row_of_data_is_not_taken_for_the_header(write):
    path = write("t.csv", "id,dna,class\na,ACGT,no\nb,GGGG,active\nc,GGGT,no\nd,GGTT,sequence\ne,GTTT,no\n")
    with pytest.raises(ReadError, match="It has: 'id', 'dna', 'class'"):
        read(path, target="active")
    assert read(path).ids.tolist() == list("abcde")


def test_a_header_of_wavelengths_is_not_taken_for_data(write):
    assert read(write("t.csv", "ID,400.5,410.5\na,1,2\nb,3,4\n")).X.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_repeated_header_is_no_item(write, mark):
    path = write("t.csv", f"{mark}peptide,y\nMKV,on\n{mark}peptide,y\nGGA,off\n")
    with pytest.warns(SkippedRecordWarning, match="line 3: the row repeats the header"):
        assert read(path, target="y", on_error="skip").y.tolist() == ["on", "off"]


def test_measurements_named_like_row_numbers_are_kept(write):
    assert read(write("t.csv", "row,CO,NO\n1.0,1.5,2.5\n2.0,2.5,1.5\n")).columns == ("CO", "NO")


@pytest.mark.parametrize("mark", ["NA", "#N/A", "nan", "#VALUE!"])
@pytest.mark.parametrize(("cells", "y"), [(("on", "off"), ["on", "off"]), (("TRUE", "FALSE"), [True, False])])
def test_a_missing_label_is_no_class(write, mark, cells, y):
    path = write("t.csv", f"sequence,y\nAC,{cells[0]}\nGG,{mark}\nTT,{cells[1]}\n")
    with pytest.warns(SkippedRecordWarning, match="line 3: .* missing value"):
        assert read(path, target="y", on_error="skip").y.tolist() == y


def test_measurements_stay_numbers_when_most_are_beyond_a_limit(write):
    with pytest.raises(ReadError, match=r"line 2: '>100' .* not a finite number"):
        read(write("t.csv", "sequence,y\nAA,>100\nCC,>100\nGG,< 0.1\nTT,3.2\n"), target="y")
    assert read(write("t.csv", "sequence,y\nAA,>10\nCC,<10\n"), target="y").y.tolist() == [">10", "<10"]


def test_each_of_several_plain_lists_is_a_class(write):
    lists = [write("on.txt", "SIINFEKL\nGILGFVFTL\n"), write("off.csv", "id,peptide\na,MKV\n")]
    assert read(lists).y.tolist() == ["on", "on", "off"]
    assert read([write("1.csv", CLEAN), write("2.csv", CLEAN)]).y is None


@pytest.mark.parametrize(("gap", "reason"), [("", "no value for 'late'"), ("NA", "'NA' in 'late'")])
def test_a_column_of_numbers_that_starts_late_is_not_left_out(write, gap, reason):
    rows = f"1,{gap},2,{gap},,0\n" * 70 + f"3,4.5,5,{gap},redone,1\n"
    path = write("t.csv", "a,late,b,unused,note,y\n" + rows)
    with pytest.raises(ReadError, match=rf"t\.csv, line 2: {reason}"):
        read(path, target="y")
    with pytest.warns(SkippedRecordWarning):
        assert read(path, target="y", on_error="skip").X.tolist() == [[3, 4.5, 5]]
    assert read(path, target="y", column=["a", "b"]).X.shape == (71, 2)


FROM_R = '"sequence" "note" "value"\n"1" "ACGT" "a, b" 1.5\n"2" "NA" "c, d" -2\n"3" "GG" "e, f" 3\n'
TABS_FROM_R = "sequence\tvalue\n1\tACGT\t1.5\n2\tNA\t-2\n3\tGG\t3\n"


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
@pytest.mark.parametrize(
    "content",
    [
        FROM_R,
        FROM_R.replace("\n", "\r\n"),
        *(FROM_R.replace('" ', f'"{separator}') for separator in "\t,;"),
        TABS_FROM_R,
    ],
)
def test_row_names_without_a_header_cell(write, name, content):
    data = read(write(name, content), target="value")
    assert (data.X.tolist(), data.y.tolist()) == (["ACGT", "NA", "GG"], [1.5, -2, 3])
    assert data.ids.tolist() == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("content", "items", "ids"),
    [
        ('"a" "b"\n"Fiat 128" 1 2\n"Valiant" 3 4\n', [[1, 2], [3, 4]], ["Fiat 128", "Valiant"]),
        ("a\tb\nx1\t1\t2\nx2\t3\t4\n", [[1, 2], [3, 4]], ["x1", "x2"]),
        ("a b\n1 5 6\n2 7 8\n", [[5, 6], [7, 8]], ["1", "2"]),
        ('"id" "smiles"\n"4" "a" "CCO"\n"9" "b" "CCN"\n', ["CCO", "CCN"], ["a", "b"]),
        ('"x"\n"1" "ACGT"\n"2" "GGCA"\n', ["ACGT", "GGCA"], ["1", "2"]),
    ],
)
def test_row_names_are_no_items(write, content, items, ids):
    data = read(write("t.txt", content))
    assert (data.X.tolist(), data.ids.tolist()) == (items, ids)


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1,2,5\n2,3,5\n",
        "sequence\ty\nAC\t1\t7\nGG\t2\t8\n",
        "id\tx\ty\n1\t5\t1\t7\n2\t6\t2\t8\n",
        '"id","sequence","y"\n"a","AC",1,7\n"b","GG",2,8\n',
    ],
)
def test_an_unnamed_last_column_does_not_shift_the_names(write, content):
    with pytest.raises(ReadError, match="line 2: more cells"):
        read(write("t.csv", content), target="y")


@pytest.mark.parametrize("name", ["CONC", "TAGT", "b1001"])
def test_a_name_above_numbers_is_no_item(write, name):
    data = read(write("t.csv", f"{name},other\n1,2\n3,4\n"))
    assert (data.columns, data.X.tolist()) == ((name, "other"), [[1, 2], [3, 4]])
    data.X[0] = 0  # It is the caller's own.


def test_nothing_stands_in_for_items_that_are_missing(write):
    with pytest.raises(ReadError, match="line 2: no value for 'sequence'"):
        read(write("t.csv", "id,sequence,batch,y\na,,1,0\nb,,2,1\n"), target="y")
    with pytest.raises(ReadError, match="no column seems to hold the items"):
        read(write("t.csv", "id,date,y\na,2024-01-02,0\nb,2024-02-03,1\n"), target="y")


def targets(write, cells, **options):
    rows = "".join(f"ACGT;{cell}\n" for cell in cells.split() * 3)
    return read(write("t.csv", "sequence;y\n" + rows), target="y", **options).y[: len(cells.split())].tolist()


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        *product(["1.1 1.10", "1,1 1,10 1,2", "1 01 2 2 2"], [None, "classification"]),
        ("1.1 1.10 1.2 2.1", "classification"),
    ],
)
def test_class_codes_that_are_one_number_do_not_merge(write, cells, task):
    with pytest.raises(ReadError, match=r"line 3: the class .* is the same number as .*line 2"):
        targets(write, cells, task=task)
    assert len(set(targets(write, cells, task="regression")[:2])) == 1


def test_codes_that_may_be_measurements_are_read_with_a_warning(write):
    with pytest.warns(UserWarning, match="line 3: '7.10' is the same number as '7.1'"):
        assert targets(write, "7.1 7.10 6.5 7.4") == [7.1, 7.1, 6.5, 7.4]


def test_a_column_may_be_named_without_its_unit(write):
    assert read(write("t.csv", "sequence,IC50 (µM)\nACGT,2\n"), target="ic50").y.tolist() == [2]
    with pytest.raises(ReadError, match="2 columns named 'IC50'"):
        read(write("t.csv", "sequence,IC50 (µM),IC50 [SD]\nACGT,2,1\n"), target="IC50")


def test_a_wide_table_below_many_titles(write):
    X = np.random.default_rng(0).integers(0, 2, (30, 1200))
    rows = [",".join(f"bit{i}" for i in range(1200)), *(",".join(map(str, row)) for row in X)]
    titles = ["Plate 7" + "," * 1199] * 12
    np.testing.assert_array_equal(read(write("t.csv", "\n".join(titles + rows))).X, X)


@pytest.mark.filterwarnings("error")
def test_measurements_may_be_spelled_in_several_ways(write):
    assert targets(write, "7.1 7.10 7.25") == [7.1, 7.1, 7.25]
    assert targets(write, "2.5 2.50 7.5") == [2.5, 2.5, 7.5]
    assert targets(write, "0 -0 1") == [0, 0, 1]
    assert targets(write, "2.5 2.50 3") == [2.5, 2.5, 3]
    assert targets(write, "2.5 2.50 -0.25") == [2.5, 2.5, -0.25]
    assert targets(write, "1.10 1.2", task="classification") == ["1.10", "1.2"]
