"""`read` against the parser that it calls. A ratio of 0.77 means that it adds 30%."""

import atexit
import csv
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqIO.QualityIO import FastqGeneralIterator
from rdkit import Chem

from benchmarks.harness import Contest, job
from strucker import datasets, read

N = 100_000


def scratch(name: str, text: str) -> Path:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    Path(folder, name).write_text(text)
    return Path(folder, name)


def random_dna() -> list[str]:
    letters = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), (N, 200))
    return [row.tobytes().decode() for row in letters]


def same_items(ours, theirs) -> bool:
    return ours.X.tolist() == list(theirs)


def same_count(ours, theirs) -> bool:
    return len(ours) == len(theirs)


@job("Read FASTA, 100,000 x 200", SimpleFastaParser)
@job("Read FASTQ, 100,000 x 200", FastqGeneralIterator)
def sequences(parser) -> Contest:
    is_fasta = parser is SimpleFastaParser
    layout = ">r{0} lane 1\n{1}\n{2}\n" if is_fasta else "@r{0} lane 1\n{1}{2}\n+\n" + "I" * 200 + "\n"
    path = scratch("reads", "".join(layout.format(i, s[:100], s[100:]) for i, s in enumerate(random_dna())))

    def peer() -> list[tuple[str, str]]:
        with path.open() as file:
            return [(record[0].split(None, 1)[0], record[1]) for record in parser(file)]

    def agree(ours, theirs) -> bool:
        return list(zip(ours.ids, ours.X, strict=True)) == theirs

    return Contest(f"Biopython {parser.__name__}", peer, lambda: read(path), agree)


@job("Read CSV, 100,000 sequences", csv.QUOTE_MINIMAL)
@job("Read CSV, 100,000 sequences, all quoted", csv.QUOTE_ALL)
def table_of_sequences(quoting: int) -> Contest:
    columns = {"id": [f"r{i}" for i in range(N)], "sequence": random_dna(), "y": np.linspace(0, 1, N)}
    path = scratch("t.csv", pd.DataFrame(columns).to_csv(index=False, quoting=quoting))
    return Contest("pandas", lambda: pd.read_csv(path).sequence, lambda: read(path, target="y"), same_items)


@job("Read CSV, 100,000 x 10 numbers")
def table_of_numbers() -> Contest:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 10)), columns=list("abcdefghij"))
    path = scratch("t.csv", frame.to_csv(index=False))
    return Contest("pandas", lambda: pd.read_csv(path).to_numpy(), lambda: read(path).X)


@job("Read CSV, FreeSolv")
def table_of_smiles() -> Contest:
    path, target = datasets.bundled("freesolv")

    def peer() -> list[str]:
        return [text for text in pd.read_csv(path).smiles if Chem.MolFromSmiles(text)]

    return Contest("pandas, RDKit", peer, lambda: read(path, target=target), same_items)


@job("Read SDF, FreeSolv")
def sdf() -> Contest:
    blocks = (Chem.MolToMolBlock(Chem.MolFromSmiles(text)) for text in datasets.load_freesolv().X)
    path = scratch("m.sdf", "".join(f"{block}> <y>\n1\n\n$$$$\n" for block in blocks))
    return Contest(
        "RDKit", lambda: list(Chem.ForwardSDMolSupplier(str(path))), lambda: read(path), same_count
    )


@job("Read TU, MUTAG")
def tu() -> Contest:
    folder, _ = datasets.bundled("mutag")

    def peer() -> list[nx.Graph]:
        parts = ("A", "graph_indicator", "node_labels", "edge_labels")
        edges, owners, nodes, bonds = (
            np.loadtxt(folder / f"MUTAG_{p}.txt", int, delimiter=",").tolist() for p in parts
        )
        graphs = [nx.Graph() for _ in range(owners[-1])]
        for node, (owner, label) in enumerate(zip(owners, nodes, strict=True), 1):
            graphs[owner - 1].add_node(node, label=label)
        for (tail, head), label in zip(edges, bonds, strict=True):
            graphs[owners[tail - 1] - 1].add_edge(tail, head, label=label)
        return graphs

    return Contest("NumPy, networkx", peer, lambda: read(folder), same_count)


@job("Command line, --help")
def help_text() -> Contest:
    def python(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    return Contest(
        "import sklearn",
        lambda: python("-c", "import sklearn"),
        lambda: python("-m", "strucker", "--help"),
        None,
    )
