"""The commands' arguments and help, and how failures end."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Parameter, validators

import strucker
from strucker.cli.catalog import UsageError
from strucker.cli.options import Items, KernelChoice, Method, Output, Reading, Running, Scaling, Splitting
from strucker.cli.terminal import session, tell

INTERRUPTED = 130
_EXPECTED = ValueError, TypeError, OSError, ArithmeticError, MemoryError, ImportError

app = App(
    name="strucker",
    help=(
        "Learn from sequences, molecules, graphs and numbers with kernel methods.\n\n"
        "Try: strucker evaluate splice"
    ),
    help_format="plaintext",
    version=lambda: f"strucker {strucker.__version__}",
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)


@app.command(sort_key=0)
def evaluate(
    inputs: Annotated[list[str], Parameter(name="INPUT")],
    /,
    *,
    reading: Reading = Reading(),
    method: Method = Method(),
    folds: Annotated[int, Parameter(group="Splitting", validator=validators.Number(gte=2))] = 5,
    splitting: Splitting = Splitting(),
    json: bool = False,
    report: str | None = None,
    running: Running = Running(),
) -> None:
    """Cross-validate, and print the scores beside a trivial baseline.

    Unless you name both a kernel and a model, a few strong candidates compete within each training fold.

    Examples:
      strucker evaluate bound.fasta unbound.fasta
      strucker evaluate solubility.csv --target logS --scaffold

    Parameters
    ----------
    inputs
        Files, a TU folder, '-' for standard input, or a bundled set: splice, freesolv or mutag.
    folds
        The number of folds, 5 by default. Identical items always share one.
    json
        Print JSON instead of a table.
    report
        Also write the scores and pictures to this .html file, which needs no other.
    """
    with session(running, "learning") as commands:
        commands.evaluate(inputs, reading, method, splitting, folds, json, report, running.seed)


@app.command(sort_key=1)
def train(
    inputs: Annotated[list[str], Parameter(name="INPUT")],
    /,
    *,
    output: Output,
    reading: Reading = Reading(),
    method: Method = Method(),
    splitting: Splitting = Splitting(),
    running: Running = Running(),
) -> None:
    """Fit a model on all the data, and save it.

    Unless you name both a kernel and a model, cross-validation picks among a few strong candidates.

    Examples:
      strucker train bound.fasta unbound.fasta -o binding.model
      strucker train enzymes.csv --target Tm --kernel spectrum --param k=3 -o tm.model

    Parameters
    ----------
    inputs
        Files, a TU folder, '-' for standard input, or a bundled set: splice, freesolv or mutag.
    output
        The model file to write.
    """
    with session(running, "learning") as commands:
        commands.train(inputs, output, reading, method, splitting, running.seed)


@app.command(sort_key=2)
def predict(
    model: str,
    input: str,
    /,
    *,
    output: Output = "-",
    items: Items = Items(),
    running: Running = Running(),
) -> None:
    """Predict with a saved model.

    The columns are id, prediction, and then std or each class's probability if the model has them.

    Example:
      strucker predict binding.model candidates.fasta -o predictions.csv

    Parameters
    ----------
    model
        A file from 'strucker train' or strucker.save.
    input
        The items, or '-' for standard input.
    output
        A .csv or .tsv file. Standard output, if omitted.
    """
    with session(running, "trained") as commands:
        commands.predict(model, input, output, items)


@app.command(sort_key=3)
def explain(
    model: str,
    input: str,
    /,
    *,
    output: Output,
    class_name: Annotated[str | None, Parameter(name="--class")] = None,
    pictures: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 10,
    features: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 20,
    items: Items = Items(),
    running: Running = Running(),
) -> None:
    """Show which letters, atoms and training items are behind each prediction.

    The folder gets tables for all the items, and index.html with pictures of the first few.

    Example:
      strucker explain binding.model candidates.fasta -o why

    Parameters
    ----------
    model
        An SVM, ridge model or Gaussian process, from 'strucker train' or strucker.save.
    input
        The items, or '-' for standard input.
    output
        The folder to write. The results of an earlier run in it are replaced.
    class_name
        The class to show the evidence for. By default the later of two, or the predicted one of more.
    pictures
        How many items to draw, 10 by default.
    features
        How many of the model's heaviest patterns to list, 20 by default. 0 saves that time.
    """
    with session(running, "explanations") as commands:
        commands.write_explanations(model, input, output, items, class_name, pictures, features)


@app.command(sort_key=4)
def gram(
    input: str,
    other: str | None = None,
    /,
    *,
    output: Output = "-",
    format: Literal["npy", "zarr", "tsv", "csv", "libsvm"] | None = None,
    reading: Reading = Reading(),
    choice: KernelChoice = KernelChoice(),
    scaling: Scaling = Scaling(),
    running: Running = Running(),
) -> None:
    """Write a kernel matrix.

    The default kernel is spectrum for sequences, wl for graphs and molecules, and rbf for numbers.
    An .npy or .zarr output may be larger than memory. Repeat an interrupted command to resume it.

    Examples:
      strucker gram proteins.fasta --param k=4 -o K.npy
      strucker gram test.fasta train.fasta --target header -o test.libsvm

    Parameters
    ----------
    input
        The items of the rows.
    other
        The items of the columns, if they differ.
    output
        The file to write. Standard output, if omitted.
    format
        By default the output's suffix says it, and standard output gets tsv.
    """
    with session(running, "matrices") as commands:
        commands.gram(input, other, output, format, reading, choice, scaling, running.seed)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 on success, 1 for bad data or files, 2 for bad options and 130 on Ctrl-C."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The shell has closed it.
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has what it wants.
        return 141
    except Exception as error:
        if os.environ.get("STRUCKER_DEBUG"):
            raise
        tell(f"Error: {_explain(error)}")
        return 2 if isinstance(error, CycloptsError | UsageError) else 1
    finally:
        _drop_unwritable_output()
    return 0


def _drop_unwritable_output() -> None:
    """Or Python would try again at exit, print a second error and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _explain(error: Exception) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, CycloptsError):
        return f"{text} See 'strucker --help'."
    if text and isinstance(error, _EXPECTED):
        return text
    return f"{type(error).__name__}: {text} (Set STRUCKER_DEBUG=1 to see where.)"
