"""Small, made-up stand-ins for the files that the manual's examples name as the reader's own."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from strucker.datasets import bundled

BASES, RESIDUES = list("ACGT"), list("ACDEFGHIKLMNPQRSTVWY")


def fasta(name, sequences):
    text = "".join(f">{name.partition('.')[0]}{i}\n{sequence}\n" for i, sequence in enumerate(sequences))
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def write_dna(rng):
    def sample(n, motif=""):
        return [
            "".join([*rng.choice(BASES, 15), motif, *rng.choice(BASES, 25 - len(motif))]) for _ in range(n)
        ]

    fasta("bound.fasta", sample(20, "CACGTGAC"))
    fasta("unbound.fasta", sample(20))
    fasta("unbound.fasta.gz", sample(20))
    fasta("candidates.fasta", sample(1, "CACGTGAC") + sample(1))


def write_proteins(rng):
    ancestor = rng.choice(RESIDUES, 40)
    unrelated = rng.choice(RESIDUES, (24, 40))
    members = ["".join(np.where(rng.random(40) < 0.7, ancestor, row)) for row in unrelated[:12]]
    others = ["".join(row) for row in unrelated[12:]]
    fasta("members.fasta", members)
    fasta("family.afa", members)
    fasta("others.fasta", others)
    fasta("proteins.fasta", members + others)
    table = pd.DataFrame({"id": [f"proteins{i}" for i in range(24)], "sequence": members + others})
    table["family"] = ["kinase"] * 12 + ["other"] * 12
    table["Tm"] = 50.5 + table["sequence"].str.count("[ILV]")
    table.to_csv("enzymes.csv", index=False)
    table[["id", "Tm"]].to_csv("melting_points.tsv", sep="\t", index=False)


def write_molecules():
    smiles = pd.read_csv(bundled("freesolv")[0])["smiles"]
    table = pd.DataFrame({"smiles": smiles[:30], "logS": 0.5 - 0.4 * smiles[:30].str.count("[Cc]")})
    table.to_csv("solubility.csv", index=False)
    Path("candidates.smi").write_text("CCO ethanol\nClc1ccccc1 chlorobenzene\n")
    Path("molecules.smi").write_text("\n".join(smiles[:30]))


def write_carbon_dioxide(rng):
    year = np.arange(1980, 1985, 1 / 12)
    ppm = 338 + 1.5 * (year - 1980) + 3 * np.sin(2 * np.pi * year) + rng.normal(0, 0.3, len(year))
    pd.DataFrame({"year": year, "ppm": ppm}).to_csv("co2.csv", index=False)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    write_dna(rng)
    write_proteins(rng)
    write_molecules()
    write_carbon_dioxide(rng)
