"""What each string kernel costs, by the shape of the data: `python -m benchmarks.string_costs`."""

from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.accuracy import dna, homology
from benchmarks.harness import best_time
from strucker import Kernel

QUADRATIC = ("subsequence",)


def print_table(kernels: dict[str, Kernel], inputs: dict[str, list[str]]) -> None:
    print("\n| Kernel |", " | ".join(inputs), "|\n|" + " --- |" * (len(inputs) + 1))
    for name, kernel in kernels.items():
        cells = [
            "-" if name in QUADRATIC and len(X[0]) > 10**5 else f"{best_time(partial(kernel, X), 0.3)[0]:.2g}"
            for X in inputs.values()
        ]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def main() -> None:
    proteins = data.proteins()
    inputs = {
        "500 domains": proteins[::8][:500],
        "1,000 peptides of 20": [x[:20] for x in proteins[:1000]],
        "200 domains and one of 10,000": [*proteins[:200], "".join(proteins)[-10_000:]],
    }
    print_table(homology.KERNELS, inputs)
    rng = np.random.default_rng(0)
    genomes = ["".join(rng.choice(list("ACGT"), 200_000)) for _ in range(2)]
    print_table(dna.KERNELS, {"1,000 of 100 bases": data.dna()[:1000], "2 of 200,000 bases": genomes})


if __name__ == "__main__":
    main()
