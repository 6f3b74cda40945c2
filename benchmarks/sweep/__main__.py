"""Print the tables. `python -m benchmarks.sweep WORD ...` runs the rows with any word in their name."""

import argparse
import math
from collections.abc import Callable
from functools import partial

from benchmarks.harness import best_time, print_row
from benchmarks.sweep import interfaces
from benchmarks.sweep.interfaces import KERNELS, MODELS, Call

SIZES = (1, 10, 1000, 20_000)
PROBES = (500, 1000, 2000, 4000)
TABLES = {
    "calls": (KERNELS, {"Square": interfaces.square, "One against": interfaces.one_against_many}),
    "uses": (KERNELS, {"SVM predicts": interfaces.predict, "`gram` command": interfaces.gram_command}),
    "models": (MODELS, {"Fit": interfaces.fit, "Predict": interfaces.predict}),
    "commands": (MODELS, {"`train`": interfaces.train_command, "`predict`": interfaces.predict_command}),
}


def cells(prepare: Callable[[int], Call | None], patience: float) -> list[str]:
    """The time at each size. The last is extrapolated, and marked, if it would take more than `patience`."""
    times: dict[int, float] = {}

    def seconds(n: int) -> float:
        if n not in times:
            call = prepare(n)
            times[n] = best_time(call, patience=0.3)[0] if call else math.nan
        return times[n]

    row = [duration(seconds(n)) for n in SIZES[:-1]]
    expected = extrapolate(seconds, patience)
    return [*row, f"~{duration(expected)}" if expected > patience else duration(seconds(SIZES[-1]))]


def extrapolate(seconds: Callable[[int], float], patience: float) -> float:
    """Continue the growth between the two largest probes that are quick to run, less the fixed cost."""
    largest = next((n for n in PROBES[1:-1] if seconds(n) - seconds(10) > patience / 30), PROBES[-1])
    small, large = (max(seconds(n) - seconds(10), seconds(n) / 4) for n in (largest // 2, largest))
    power = min(max(math.log2(large / small), 1), 3)
    return large * (SIZES[-1] / largest) ** power


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "-"
    value, unit = (seconds * 1e3, "ms") if seconds < 0.995 else (seconds, "s")
    return f"{float(f'{value:.2g}'):,g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--table", choices=TABLES, action="append")
    parser.add_argument("--patience", type=float, default=30, help="the seconds that one cell may take")
    options = parser.parse_args()
    for table in options.table or TABLES:
        subjects, columns = TABLES[table]
        names = [name for name in subjects if any(word.lower() in name.lower() for word in options.words)]
        if names:
            print()
            print_row(["", *(f"{title} {n:,}" if n == 1 else f"{n:,}" for title in columns for n in SIZES)])
            print_row(["---", *["--:"] * len(columns) * len(SIZES)])
        for name in names:
            groups = [cells(partial(interface, name), options.patience) for interface in columns.values()]
            print_row([name, *(cell for group in groups for cell in group)])


if __name__ == "__main__":
    main()
