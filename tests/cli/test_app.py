import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import strucker

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(strucker.__file__).parents[1])}


def test_help_and_version_load_nothing_heavy():
    code = (
        "import sys; from strucker.cli.app import main\n"
        "assert not (main(['--help']) or main(['train', '--help']) or main(['--version']))\n"
        "assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT, encoding="utf-8")
    assert "evaluate" in out
    assert "--target" in out
    assert out.splitlines()[-1].startswith("strucker ")


def test_gram_between_standard_streams_loads_no_model_and_no_other_reader():
    command = [sys.executable, "-X", "importtime", "-m", "strucker"]
    command += ["gram", "-", "--param", "k=2", "--param", "normalize=none", "-q"]
    table = gzip.compress(b"id,sequence\na,ACGT\nb,ACAC\n")
    done = subprocess.run(command, input=table, capture_output=True, env=ENVIRONMENT, check=True)
    assert done.stdout == b"id\ta\tb\na\t3.0\t2.0\nb\t2.0\t5.0\n"
    lines = done.stderr.decode().splitlines()
    assert all(line.startswith("import time:") for line in lines)
    modules = {line.split()[-1] for line in lines}
    assert "pandas" in modules
    assert not {"Bio", "networkx", "rdkit", "matplotlib", "strucker.models"} & modules


@pytest.mark.parametrize("call", ["stuck()", "ThreadPoolExecutor().submit(stuck).result()"])
def test_ctrl_c_ends_the_process_inside_a_compiled_call(tmp_path, call):
    code = f"""
import hashlib, sys
from concurrent.futures import ThreadPoolExecutor
from strucker.__main__ import run
from strucker.cli.app import app
from strucker.io.atomic import atomic_write

def stuck():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)

@app.default
def command():
    with atomic_write("out"):
        {call}

sys.exit(run())
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{code}"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=ENVIRONMENT, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
        finally:
            process.kill()
        assert process.stderr.read() == b"Interrupted.\n"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("evaluate absent.fa", 1, "absent.fa: No such file"),
        ("evaluate bound.fa", 2, "--target"),
        ("evaluate bound.fa free.fa --bogus", 2, "--bogus"),
        ("evaluate bound.fa free.fa --threads 0", 2, "threads"),
        ("evaluate bound.fa free.fa --kernel nope", 2, "spectrum"),
        ("evaluate bound.fa free.fa --kernel wl", 2, "not for sequences"),
        ("evaluate bound.fa free.fa --param kk=3", 2, "SpectrumKernel takes alphabet, k"),
        ("evaluate bound.fa free.fa --param k=0", 2, "k must be"),
        ("evaluate bound.fa free.fa --scaffold", 2, "for molecules"),
        ("evaluate bound.fa free.fa --task regression", 2, "needs numbers"),
        ("evaluate bound.fa free.fa --param k", 2, "needs a value"),
        ("evaluate bound.fa free.fa --model ridge", 2, "does no classification"),
        ("evaluate bound.fa free.fa --kernel spectrum --hmm x.hmm", 2, "is for --kernel fisher"),
        ("evaluate peptides.csv --target id", 1, "only once"),
        ("evaluate peptides.csv --target charge --alphabet dna", 1, "peptides.csv, line 2: it has"),
        ("predict bound.fa free.fa", 1, "not a strucker model"),
        ("gram bound.fa -o K.bin", 2, "--format"),
        ("gram bound.fa -o absent/K.npy", 2, "folder"),
        ("gram bound.fa numbers.csv", 1, "holds numbers"),
    ],
)
def test_errors_take_one_line(run, line, code, message):
    result = run(f"{line} -q", code)
    assert result.out == ""
    assert len(result.err.splitlines()) == 1
    assert message in result.err


@pytest.mark.parametrize(
    "line",
    [
        "gram peptides.csv -o ./peptides.csv",
        "gram peptides.csv -o link.csv",
        "gram bound.fa --labels peptides.csv -o peptides.csv",
        "gram bound.fa -o free.fa --format tsv",
        "train -o numbers.csv peptides.csv --target charge",
        "predict numbers.csv peptides.csv -o numbers.csv",
    ],
)
def test_inputs_are_never_overwritten(run, line):
    Path("link.csv").symlink_to("peptides.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "will not be overwritten" in run(line, 2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_standard_input_is_never_overwritten(run, monkeypatch):
    with open("peptides.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "is an input" in run("gram - -o peptides.csv", 2).err
