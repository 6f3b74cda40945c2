"""Print the tables. `python -m benchmarks.sweep WORD ...` runs the rows with any word in their name."""

import argparse
import multiprocessing
import os
import signal

from benchmarks.harness import best_time, print_row
from benchmarks.sweep import interfaces
from benchmarks.sweep.interfaces import KERNELS, MODELS, Call

SIZES = (1, 10, 1000, 20_000)
TABLES = {
    "calls": (KERNELS, {"Square": interfaces.square, "One against": interfaces.one_against_many}),
    "uses": (KERNELS, {"SVM predicts": interfaces.predict, "`gram` command": interfaces.gram_command}),
    "models": (MODELS, {"Fit": interfaces.fit, "Predict": interfaces.predict}),
    "commands": (MODELS, {"`train`": interfaces.train_command, "`predict`": interfaces.predict_command}),
}


def cell(call: Call | None, patience: float) -> str:
    """The best time of a call, in a process that is stopped when the patience runs out."""
    if call is None:
        return "-"
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def measure() -> None:
        os.setpgrp()  # so that a command is stopped with it
        sender.send(best_time(call, patience=0.3)[0])

    process = context.Process(target=measure)
    process.start()
    process.join(patience)
    if process.is_alive():
        os.killpg(process.pid, signal.SIGKILL)
        process.join()
        return f"> {duration(patience)}"
    return duration(receiver.recv()) if receiver.poll() else "failed"


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds < 0.995 else (seconds, "s")
    return f"{float(f'{value:.2g}'):,g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--table", choices=TABLES, action="append")
    parser.add_argument("--patience", type=float, default=60, help="the seconds that one cell may take")
    options = parser.parse_args()
    for table in options.table or TABLES:
        subjects, columns = TABLES[table]
        names = [name for name in subjects if any(word.lower() in name.lower() for word in options.words)]
        if names:
            print()
            print_row(["", *(f"{title} {n:,}" if n == 1 else f"{n:,}" for title in columns for n in SIZES)])
            print_row(["---", *["--:"] * len(columns) * len(SIZES)])
        for name in names:
            calls = (interface(name, n) for interface in columns.values() for n in SIZES)
            print_row([name, *(cell(call, options.patience) for call in calls)])


if __name__ == "__main__":
    main()
