import bz2
import gzip

import pytest

from strucker import ReadError, SkippedRecordWarning, read

CLEAN = ">a first\nACGT\nAC\n>b\n>a\nGGT\n"
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "joined files with marks": CLEAN.replace(">", "\ufeff>"),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n \n"),
    "comments": "; one\n" + CLEAN.replace("AC\n>", "# two\nAC\n! three\n;four\n>"),
    "comments inside only": CLEAN.replace("AC\n>", ";two\nAC\n>"),
    "indented": CLEAN.replace("\n>", "\n >"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", ["s.fa", "s"])
@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_fasta_as_people_save_it(write, name, content):
    data = read(write(name, content))
    assert (data.ids.tolist(), data.X.tolist(), data.y) == (["a", "b", "a"], ["ACGTAC", "", "GGT"], None)


def test_a_sequence_above_the_first_header_is_not_lost(write):
    with pytest.raises(ReadError, match="line 2: a sequence has no header"):
        read(write("s.fa", "\nACGTACGT\n>b\nAC\n"))


def test_each_of_several_files_is_a_class(write):
    data = read([write("bound.fa.gz", gzip.compress(CLEAN.encode())), write("free.fq", "@r\nAC\n+\nII\n")])
    assert data.y.tolist() == ["bound"] * 3 + ["free"]
    assert len(set(read([write("x/s.fa", CLEAN), write("y/s.fa", CLEAN)]).y)) == 2


@pytest.mark.parametrize(
    ("headers", "target", "y"),
    [
        (("1", "0"), "header", [1, 0]),
        (("s1 on", "s2 off"), "header", ["on", "off"]),
        (("s1|0.5", "s2|1.5"), "header", [0.5, 1.5]),
        (("s1 Tm=51.5 set=a", "s2 Tm=60 set=b"), "tm", [51.5, 60]),
        (("a OS=Mus musculus OX=1", "b OS=Mus spretus OX=2"), "OS", ["Mus musculus", "Mus spretus"]),
        (("a [host=Mus musculus]", 'b host="Mus spretus"'), "host", ["Mus musculus", "Mus spretus"]),
    ],
)
def test_labels_in_headers(write, headers, target, y):
    assert read(write("s.fa", ">{}\nAC\n>{}\nGT\n".format(*headers)), target=target).y.tolist() == y


@pytest.mark.parametrize(
    "table",
    [
        "id,label\nb,0.5\nz,9\na,1\n",
        "b\t0.5\na\t1\n",
        "b 0.5\na 1\n",
        "Title\n\nKd;Name\n1;a\n\n0,5;b\n1;a\n",
    ],
)
def test_a_table_of_labels_is_joined_by_id(write, table):
    assert read(write("s.fa", CLEAN), labels=write("labels.txt", table)).y.tolist() == [1, 0.5, 1]


def test_labels_that_are_missing_repeated_or_ambiguous(write):
    fasta = write("s.fa", CLEAN)
    with pytest.raises(ReadError, match=r"s\.fa, line 4: .*no row for 'b'"):
        read(fasta, labels=write("l.csv", "id,label\na,x\n"))
    with pytest.warns(SkippedRecordWarning):
        data = read(fasta, labels=write("l.csv", "id,label\na,x\n"), on_error="skip")
    assert (data.X.tolist(), data.y.tolist()) == (["ACGTAC", "GGT"], ["x", "x"])
    with pytest.raises(ReadError, match=r"l\.csv, line 4: 'a' has another row"):
        read(fasta, labels=write("l.csv", "id,label\na,x\nb,x\na,y\n"))
    wide = write("l.csv", "id,tm,family\na,1,f\nb,2,g\n")
    with pytest.raises(ReadError, match="'tm', 'family'"):
        read(fasta, labels=wide)
    data = read(fasta, labels=wide, target="tm", group="family")
    assert (data.y.tolist(), data.groups.tolist()) == ([1, 2, 1], ["f", "g", "f"])


def test_fastq_faults_name_their_line(write):
    good = "\n@r1 x\nAC\n+\n@I\n@r2 y\nGT\n+\nII\n"
    assert read(write("s.fq", good)).X.tolist() == ["AC", "GT"]
    with pytest.raises(ReadError, match="line 10: the record is not valid FASTQ"):
        read(write("s.fq", good + "@r3\nACGT\n+\nII"))


GENBANK = (
    "LOCUS       pX1                        8 bp    DNA     linear   UNK 01-JAN-1980\n"
    "ACCESSION   AB1\nFEATURES             Location/Qualifiers\nORIGIN\n        1 acgtacgt\n//\n"
)


@pytest.mark.parametrize("start", ["LOCUS       ", "\ufeffLOCUS       ", "LOCUS\t"])
def test_genbank(write, start):
    data = read(write("s.gb", GENBANK + start + GENBANK[12:].replace("AB1", ".")))
    assert (data.ids.tolist(), data.X.tolist()) == (["AB1", "pX1"], ["ACGTACGT"] * 2)


@pytest.mark.filterwarnings("ignore::Bio.BiopythonParserWarning")
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (GENBANK[:-3], "cut short"),
        (GENBANK.partition("FEATURES")[0], "cut short"),
        (GENBANK.replace("acgtacgt", "acgt"), "states 8 letters, but it has 4"),
        (GENBANK.replace("        1 acgtacgt\n", ""), "no sequence"),
        (GENBANK + GENBANK.partition("\n")[2], "no LOCUS line"),
        (GENBANK.replace("ORIGIN", "     CDS             5..2^^\nORIGIN"), "not valid GenBank"),
    ],
)
def test_a_bad_genbank_record_is_neither_lost_nor_joined_to_the_next(write, bad, reason):
    with pytest.warns(SkippedRecordWarning, match=f"line 8: .*{reason}"):
        data = read(write("s.gb", "Release 1\n" + GENBANK + bad + GENBANK), on_error="skip")
    assert data.X.tolist() == ["ACGTACGT"] * 2


def test_a_first_genbank_record_is_not_taken_for_a_preamble(write):
    with pytest.raises(ReadError, match="first record does not start with a LOCUS"):
        read(write("s.gb", f" {GENBANK}{GENBANK}"))


def test_labels_are_not_joined_on_a_column_that_equals_the_ids_by_chance(write):
    fasta = write("s.fa", ">1\nAC\n>2\nGG\n>3\nTT\n")
    rows = "1,3,c\n2,1,a\n3,2,b\n"
    assert read(fasta, labels=write("l.csv", ",id,label\n" + rows)).y.tolist() == ["a", "b", "c"]
    with pytest.raises(ReadError, match="'rank', 'gene' all hold"):
        read(fasta, labels=write("l.csv", "rank,gene,label\n" + rows))
    plain, labels = write("t.csv", "sequence\nAC\nGG\n"), write("l.csv", "sequence,label\nAC,2\nGG,1\n")
    with pytest.raises(ReadError, match="none of the items' ids"):
        read(plain, labels=labels)
    with pytest.raises(ReadError, match="several files without ids"):
        read([plain, plain], labels=write("l.csv", "id,label\n1,a\n2,a\n3,b\n4,b\n"))


def test_an_id_is_not_taken_for_a_missing_label(write):
    with pytest.raises(ReadError, match="line 3: no value for 'header'"):
        read(write("s.fa", ">a on\nAC\n>b\nGG\n>c off\nTT\n"), target="header")


def test_files_joined_without_a_line_end_lose_no_record(write):
    with pytest.raises(ReadError, match="line 3: the sequence holds '>'"):
        read(write("s.fa", ">a\nAC\n>b\nGG>c\nTT\n"))
