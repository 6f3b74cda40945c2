"""Draw the chart of docs/performance.md from the tables on that page: `python -m benchmarks.chart`."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import COLUMNS

DOCS = Path(__file__).parents[1] / "docs"
# The main job of each kernel and model that another library also has.
JOBS = (
    "Spectrum, proteins, k=3",
    "Spectrum, proteins, k=5",
    "Spectrum, DNA, k=6",
    "Spectrum, DNA, k=12",
    "Subsequence 1..3, 240 proteins",
    "Subsequence 1..5, 240 proteins",
    "All substrings, proteins",
    "Gapped k-mer (10, 6), 2,000 DNA",
    "Gapped k-mer (11, 7, 3), both strands, 2,000 DNA",
    "Weighted degree 8, splice",
    "WL, 5 rounds, NCI1",
    "WL optimal assignment, 400 of NCI1",
    "Shortest path, NCI1",
    "Infinite walk, unlabelled, 300 of NCI1",
    "Infinite walk, labelled, MUTAG",
    "Laplacian heat trace, NCI1",
    "Baum-Welch, 1,500 proteins, 4 states",
    "Baum-Welch, 1,500 proteins, 32 states",
    "GP fit, ARD, n=1,000, d=10",
    "GP classification by EP, n=1,000",
    "Nadaraya-Watson, bandwidth search, n=1,000",
    "Nadaraya-Watson, predict 20,000 x 20,000",
)


def main() -> None:
    lines = (DOCS / "performance.md").read_text().splitlines()
    table = [dict(zip(COLUMNS, line.strip("| ").split(" | "), strict=False)) for line in lines]
    rows = [next(row for row in table if row["Job"] == name) for name in JOBS]
    ratios = [float(row["Ratio"]) for row in rows]
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(JOBS, [ratio - 1 for ratio in ratios], left=1, color="#2a6f97")
    axes.bar_label(
        bars,
        [f" {ratio:,.{int(ratio < 10)}f}× {row['Peer']}" for ratio, row in zip(ratios, rows, strict=True)],
    )
    axes.set(xscale="log", xlim=(1, 10 * max(ratios)), ylim=(len(JOBS) - 0.4, -0.6))
    axes.set_xlabel("Times faster than the other library, on two cores")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images/speed.png", dpi=110)


if __name__ == "__main__":
    main()
